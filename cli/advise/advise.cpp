#include "advise/advise.hpp"

#include <stdexcept>

#include "advise/estimate.hpp"
#include "common/wording.hpp"
#include "indices/patterns.hpp"
#include "measure/measure.hpp"
#include "probe/profile_file.hpp"

namespace onchip::cli {
namespace {

/// Returns the note on how a file was read.
std::string survey_indices(const question& asked, survey& counter) {
  const index_sink sink = [&](std::span<const std::uint32_t> piece) { counter.add(piece); };
  if (!asked.file) {
    generate_pattern(asked.pattern, asked.entries, survey::max_sample / lanes_in_warp, sink);
    return {};
  }
  try {
    std::string note = read_indices(*asked.file, asked.entries, sink);
    (void)counter.counts();  // throws if they are too few
    return note;
  } catch (const std::runtime_error& problem) {
    throw std::runtime_error(asked.file->display_name() + ": " + problem.what());
  }
}

}  // namespace

advice advise(const question& asked) {
  const unit_rates gpu = load_rates(asked.profile);
  advice answer;
  answer.asked = asked;
  survey indices(asked.table());
  answer.file_note = survey_indices(asked, indices);
  answer.counts = indices.counts();
  answer.why_estimated = asked.profile ? "from the profile " + quote(*asked.profile) : why_no_gpu();
  if (answer.why_estimated.empty()) {
    answer.speeds = measure(asked.table(), indices.sample());
    answer.timed_count = indices.sample().size();
  } else {
    answer.speeds = estimate(gpu, asked.table(), answer.counts);
  }
  answer.choice = decide(asked.table(), answer.speeds, asked.reads_per_block);
  return answer;
}

}  // namespace onchip::cli
