// A warp's read passes through several units, and takes as long as the busiest of them needs.
#include "advise/estimate.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "h100_json.hpp"

namespace onchip::cli {
namespace {

class model {
 public:
  model(table_shape table, const index_counts& counts) : table_(table), counts_(counts) {}

  [[nodiscard]] rates predict() const {
    rates result{false, gpu_.at("device"), gpu_.at("sm_count"), {}};
    for (const placement place : all_placements) {
      rate row{place, obstacle(table_, place, gpu_.at("shared_bytes_per_block"))};
      if (row.obstacle.empty()) {
        row.lookups_per_second = 32 / warp_seconds(place);
        if (is_staged(place)) row.staging_seconds = staging_seconds(place);
      }
      result.placements.push_back(row);
    }
    return result;
  }

 private:
  [[nodiscard]] double figure(const char* unit, const char* name) const {
    return gpu_.at(unit).at(name);
  }

  /// The share of reads that miss a unit's cache, if they fall evenly on what the stream touches.
  [[nodiscard]] double misses(const char* unit) const {
    return std::max(0.0,
                    1 - figure(unit, "cache_bytes") / static_cast<double>(counts_.touched_bytes));
  }

  [[nodiscard]] double warp_seconds(placement place) const {
    const double pass = 1 / figure("shared", "passes_per_second");
    const double words = std::max(table_.entry_bytes, 4U) / 4.0;
    const double double_words = std::max(table_.entry_bytes, 8U) / 8.0;
    const double from_l2 =
        misses("global") * counts_.sectors / figure("global", "missed_sectors_per_second");
    switch (place) {
      case placement::shared: return counts_.split_passes * pass;
      case placement::replicated:
        return packed(place) ? 1 / figure("packed", "warps_per_second") : words * pass;
      case placement::global:  // L1 is the same memory as shared, with the same banks
        return std::max({1 / figure("global", "warps_per_second"),
                         std::max({words, counts_.split_passes, counts_.tag_passes}) * pass,
                         from_l2});
      case placement::texture:
        return std::max({double_words / figure("texture", "warps_per_second"),
                         counts_.sectors / figure("texture", "sectors_per_second"), from_l2});
      case placement::param:
      case placement::constant: break;
    }
    return std::max(
        counts_.distinct * double_words / figure("constant", "reads_per_second"),
        misses("constant") * counts_.lines / figure("constant", "missed_lines_per_second"));
  }

  [[nodiscard]] double staging_seconds(placement place) const {
    const char* const layout = packed(place) ? "packed" : name_of(place);
    return figure(layout, "staging_seconds") +
           static_cast<double>(table_.bytes_in(place)) / figure(layout, "staged_bytes_per_second");
  }

  [[nodiscard]] bool packed(placement place) const {
    return place == placement::replicated && table_.replicas().packed();
  }

  nlohmann::json gpu_ = nlohmann::json::parse(h100_json);
  table_shape table_;
  index_counts counts_;
};

}  // namespace

rates estimate(table_shape table, const index_counts& counts) {
  return model(table, counts).predict();
}

}  // namespace onchip::cli
