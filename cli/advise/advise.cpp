#include "advise/advise.hpp"

#include <cerrno>
#include <fstream>
#include <stdexcept>
#include <system_error>

#include "advise/estimate.hpp"
#include "advise/indices.hpp"
#include "advise/quote.hpp"
#include "measure/measure.hpp"

namespace onchip::cli {

survey survey_indices(const question& asked) {
  survey result(asked.table());
  const index_sink sink = [&](std::span<const std::uint32_t> piece) { result.add(piece); };
  if (!asked.file) {
    generate_pattern(asked.pattern, asked.entries, sink);
    return result;
  }
  try {
    std::ifstream in(*asked.file, std::ios::binary);
    in.peek();  // a folder opens, and fails only here
    if (!in.is_open() || in.bad()) throw std::system_error(errno, std::generic_category());
    read_npy(in, asked.entries, sink);
    (void)result.counts();  // throws if they are too few
  } catch (const std::runtime_error& problem) {
    throw std::runtime_error(quote(*asked.file) + ": " + problem.what());
  }
  return result;
}

advice advise(const question& asked) {
  const survey indices = survey_indices(asked);
  advice answer{asked, indices.counts(), {}, {}, why_no_gpu()};
  if (answer.why_estimated.empty()) {
    answer.speeds = measure(asked.table(), indices.sample());
    answer.timed_count = indices.sample().size();
  } else {
    answer.speeds = estimate(asked.table(), answer.counts);
  }
  answer.choice = decide(asked.table(), answer.speeds, asked.reads_per_block);
  return answer;
}

}  // namespace onchip::cli
