// The values of --type.
#pragma once

#include <array>
#include <string_view>

namespace onchip::cli {

struct entry_type {
  std::string_view name;
  unsigned bytes;
  std::string_view in_cuda;
  std::string_view header;  ///< that declares `in_cuda`, if the runtime's does not
};

inline constexpr std::array<entry_type, 18> entry_types{{
    {"u8", 1, "std::uint8_t", "cstdint"},
    {"i8", 1, "std::int8_t", "cstdint"},
    {"u16", 2, "std::uint16_t", "cstdint"},
    {"i16", 2, "std::int16_t", "cstdint"},
    {"f16", 2, "__half", "cuda_fp16.h"},
    {"bf16", 2, "__nv_bfloat16", "cuda_bf16.h"},
    {"u32", 4, "std::uint32_t", "cstdint"},
    {"i32", 4, "std::int32_t", "cstdint"},
    {"f32", 4, "float", ""},
    {"f16x2", 4, "__half2", "cuda_fp16.h"},
    {"u64", 8, "std::uint64_t", "cstdint"},
    {"i64", 8, "std::int64_t", "cstdint"},
    {"f64", 8, "double", ""},
    {"u32x2", 8, "uint2", ""},
    {"f32x2", 8, "float2", ""},
    {"u32x4", 16, "uint4", ""},
    {"f32x4", 16, "float4", ""},
    {"f64x2", 16, "double2", ""},
}};

}  // namespace onchip::cli
