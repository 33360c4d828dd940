#include "advise/advise.hpp"

#include <stdexcept>

#include "common/strings.hpp"
#include "indices/patterns.hpp"
#include "measure/measure.hpp"
#include "probe/profile_file.hpp"

namespace onchip::cli {

advice advise(const advice_request& request) {
  const unit_rates gpu = load_rates(request.profile);
  advice result;
  result.request = request;
  access_counter indices(request.table());
  const index_sink sink = [&](std::span<const std::uint32_t> piece) { indices.add(piece); };
  if (request.file) {
    try {
      result.file_note = read_indices(*request.file, request.entries, sink);
      result.counts = indices.counts();
    } catch (const std::runtime_error& problem) {
      throw std::runtime_error(request.file->display_name() + ": " + problem.what());
    }
  } else {
    constexpr unsigned warps = access_counter::max_sample / warp_size;
    generate_pattern(request.pattern, request.entries, warps, sink);
    result.counts = indices.counts();
  }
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
