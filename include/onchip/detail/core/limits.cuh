// Hardware limits that are the same on every supported GPU. This file compiles without CUDA.
#pragma once

namespace onchip::detail {

inline constexpr unsigned bank_count = 32;
inline constexpr unsigned bank_bytes = 4;

/// The bytes that one thread can load with one instruction on every supported GPU. It is also the
/// size of the widest slot of a replicated table, and the alignment of tables, arrays and messages
/// in dynamic shared memory, whose start is aligned to only 16 bytes. So wider words need a limit
/// of their own.
inline constexpr unsigned widest_load = 16;

/// The limit on the total size of a kernel's parameters.
inline constexpr unsigned max_parameter_bytes = 32764;

/// The limit on a block's static shared memory, and on all its shared memory without an opt-in.
inline constexpr unsigned max_static_bytes = 48 * 1024;

}  // namespace onchip::detail
