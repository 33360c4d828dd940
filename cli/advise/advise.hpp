// `onchip advise`: from a question about a table to its answer.
#pragma once

#include <optional>
#include <string>

#include "advise/entry_type.hpp"
#include "advise/survey.hpp"
#include "advise/verdict.hpp"
#include "measure/rates.hpp"

namespace onchip::cli {

inline constexpr unsigned max_entries = 1U << 24;

struct question {
  unsigned entries = 0;
  entry_type type{};
  std::string pattern;
  std::optional<std::string> file;  ///< takes the place of the pattern
  block_reads reads_per_block;

  [[nodiscard]] table_shape table() const { return {entries, type.bytes}; }
};

struct advice {
  question asked;
  index_counts counts;
  rates speeds;
  verdict choice;
  std::string why_estimated;    ///< empty if measured
  std::size_t timed_count = 0;  ///< the indices that the GPU timed
};

/// Throws `std::runtime_error`, with the file's name, if the indices cannot be used.
survey survey_indices(const question& asked);

/// Measures if there is a GPU, and estimates if not.
advice advise(const question& asked);

std::string text_report(const advice& answer);
std::string json_report(const advice& answer);

}  // namespace onchip::cli
