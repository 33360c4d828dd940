// Hardware limits that are the same on every supported GPU. It also compiles without CUDA.
#pragma once

namespace onchip::detail {

inline constexpr unsigned bank_count = 32;
inline constexpr unsigned bank_bytes = 4;

/// The most that one thread loads with one instruction.
inline constexpr unsigned widest_load = 16;

/// The most that a kernel's parameters take together.
inline constexpr unsigned max_parameter_bytes = 32764;

/// The most static shared memory that a kernel has, and the most of any kind without an opt-in.
inline constexpr unsigned max_static_bytes = 48 * 1024;

}  // namespace onchip::detail
