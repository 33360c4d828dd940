// `onchip advise` recommends a placement for a table. It streams the indices through a model of
// bank conflicts and cache traffic (access_counter.hpp, bank_model.hpp). It then times each
// placement on a sample of them (measure/) or, with no GPU, predicts the throughputs with a
// bottleneck model (estimate.hpp), and picks the fastest once the cost of staging is amortised.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "advise/access_counter.hpp"
#include "advise/estimate.hpp"
#include "indices/index_file.hpp"
#include "measure/rates.hpp"

namespace onchip::cli {

struct entry_type {
  std::string_view name;
  unsigned bytes;
  std::string_view in_cuda;
  std::string_view header;  ///< the header for `in_cuda`, or empty if it needs none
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

inline constexpr unsigned max_entries = 1U << 24;

struct advice_request {
  unsigned entries = 0;
  entry_type type{};
  std::string pattern;
  std::optional<index_file> file;  ///< takes the place of the pattern
  block_reads reads_per_block;
  std::optional<std::string> profile;  ///< asks for an estimate, even where there is a GPU

  [[nodiscard]] table_shape table() const { return {entries, type.bytes}; }
};

struct advice {
  advice_request request;
  index_counts counts;
  rates throughput;
  recommendation choice;
  std::string why_estimated;    ///< empty if measured
  std::size_t timed_count = 0;  ///< how many indices the GPU timed
  std::string file_note;        ///< how the file was read
};

/// Measures if there is a GPU and no profile is named, and else estimates. Throws
/// `std::runtime_error`, with the file's name, if the indices or the profile cannot be used.
advice advise(const advice_request& request);

std::string as_text(const advice& result);
std::string as_json(const advice& result);

}  // namespace onchip::cli
