// `onchip advise`: from a question about a table to its answer.
#pragma once

#include <optional>
#include <string>

#include "advise/entry_type.hpp"
#include "advise/survey.hpp"
#include "advise/verdict.hpp"
#include "indices/index_file.hpp"
#include "measure/rates.hpp"

namespace onchip::cli {

inline constexpr unsigned max_entries = 1U << 24;

struct question {
  unsigned entries = 0;
  entry_type type{};
  std::string pattern;
  std::optional<index_file> file;  ///< takes the place of the pattern
  block_reads reads_per_block;
  std::optional<std::string> profile;  ///< asks for an estimate, even where there is a GPU

  [[nodiscard]] table_shape table() const { return {entries, type.bytes}; }
};

struct advice {
  question asked;
  index_counts counts;
  rates speeds;
  verdict choice;
  std::string why_estimated;    ///< empty if measured
  std::size_t timed_count = 0;  ///< the indices that the GPU timed
  std::string file_note;        ///< on how the file was read
};

/// Measures if there is a GPU and no profile is named, and else estimates. Throws
/// `std::runtime_error`, with the file's name, if the indices or the profile cannot be used.
advice advise(const question& asked);

std::string as_text(const advice& answer);
std::string as_json(const advice& answer);

}  // namespace onchip::cli
