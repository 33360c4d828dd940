#include <nlohmann/json.hpp>

#include "advise/advise.hpp"

namespace onchip::cli {

std::string as_json(const advice& answer) {
  using json = nlohmann::ordered_json;
  const auto or_null = [](block_reads reads) { return reads ? json(*reads) : json(); };
  json placements = json::array();
  json unavailable = json::array();
  for (const rate& row : answer.speeds.placements) {
    if (row.obstacle.empty()) {
      placements.push_back(
          {{"name", name_of(row.place)},
           {"lookups_per_second", net_rate(answer.speeds, row.place, answer.asked.reads_per_block)},
           {"staging_seconds", row.staging_seconds}});
    } else {
      unavailable.push_back({{"name", name_of(row.place)}, {"reason", row.obstacle}});
    }
  }
  const json report{
      {"schema", 1},
      {"source", answer.speeds.measured ? "measured" : "estimated"},
      {"device", answer.speeds.device},
      {"best", name_of(answer.choice.best)},
      {"table", {{"entries", answer.asked.entries}, {"type", answer.asked.type.name}}},
      {"indices",
       {{"count", answer.counts.count},
        {"distinct_per_warp", answer.counts.distinct},
        {"shared_passes_per_warp", answer.counts.passes},
        {"timed", answer.timed_count},
        {"note", answer.file_note.empty() ? json() : json(answer.file_note)}}},
      {"reads_per_block", or_null(answer.asked.reads_per_block)},
      {"staging_pays_from", or_null(answer.choice.staging_pays_from)},
      {"placements", placements},
      {"unavailable", unavailable}};
  return report.dump(2) + '\n';
}

}  // namespace onchip::cli
