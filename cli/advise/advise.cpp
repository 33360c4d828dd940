#include "advise/advise.hpp"

#include <stdexcept>

#include "advise/estimate.hpp"
#include "common/strings.hpp"
#include "indices/patterns.hpp"
#include "measure/measure.hpp"
#include "probe/profile_file.hpp"

namespace onchip::cli {
namespace {

/// Returns the note on how a file was read.
std::string count_indices(const advice_request& request, access_counter& counter) {
  const index_sink sink = [&](std::span<const std::uint32_t> piece) { counter.add(piece); };
  if (!request.file) {
    generate_pattern(request.pattern, request.entries, access_counter::max_sample / warp_size,
                     sink);
    return {};
  }
  try {
    std::string note = read_indices(*request.file, request.entries, sink);
    (void)counter.counts();  // throws here, where the file's name is added, if they are too few
    return note;
  } catch (const std::runtime_error& problem) {
    throw std::runtime_error(request.file->display_name() + ": " + problem.what());
  }
}

}  // namespace

advice advise(const advice_request& request) {
  const unit_rates gpu = load_rates(request.profile);
  advice result;
  result.request = request;
  access_counter indices(request.table());
  result.file_note = count_indices(request, indices);
  result.counts = indices.counts();
  result.why_estimated =
      request.profile ? "from the profile " + quote(*request.profile) : why_no_gpu();
  if (result.why_estimated.empty()) {
    result.throughput = measure(request.table(), indices.sample());
    result.timed_count = indices.sample().size();
  } else {
    result.throughput = estimate(gpu, request.table(), result.counts);
  }
  result.choice = recommend(request.table(), result.throughput, request.reads_per_block);
  return result;
}

}  // namespace onchip::cli
