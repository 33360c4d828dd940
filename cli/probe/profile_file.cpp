#include "probe/profile_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "built_in_profiles.hpp"
#include "common/files.hpp"
#include "common/strings.hpp"
#include "indices/patterns.hpp"

namespace onchip::cli {
namespace profile_format {

/// A field's range is wide enough for any GPU, and narrow enough that no sum or ratio overflows.
struct range {
  double least;
  double most;
};

constexpr range a_count{1, 1 << 24};
constexpr range a_size{0, 1 << 24};
constexpr range a_share{0, 1};
constexpr range a_time{0, 1e3};
constexpr range a_rate{1e3, 1e18};

// The schema is written once for both directions: `field` is either a `writer` or a `reader`.

void describe(const auto& field, occupancy& row) {
  field("blocks", row.blocks, a_count);
  field("bytes", row.bytes, a_size);
}

void describe(const auto& field, argument_cost& row) {
  field("bytes", row.bytes, a_count);
  field("param", row.param, a_time);
  field("constant", row.constant, a_time);
  field("global", row.global, a_time);
}

void describe(const auto& field, table_shape& table) {
  field.one_of("entry_bytes", table.entry_bytes, entry_widths);
  field("entries", table.entries, a_count);
}

void describe(const auto& field, staging_trial& trial) {
  describe(field, trial.table);
  field("seconds", trial.seconds, a_time);
}

void describe(const auto& field, lookup_trial& trial) {
  describe(field, trial.table);
  field.one_of("pattern", trial.pattern, pattern_names);
  field("lookups_per_second", trial.lookups_per_second, a_rate);
  field("latency_cycles", trial.latency_cycles, a_count);
}

void describe(const auto& field, profile& all) {
  field("device", all.gpu.name);
  field("compute_capability", all.gpu.compute_capability, a_count);
  field("sm_count", all.gpu.sm_count, a_count);
  field("clock_hz", all.gpu.clock_hz, a_rate);
  const auto shared = field.inside("shared_bytes");
  shared("without_opt_in", all.shared.without_opt_in, a_count);
  shared("with_opt_in", all.shared.with_opt_in, a_count);
  shared("reserved", all.shared.reserved, a_size);
  shared("dynamic_start", all.shared.dynamic_start, a_size);
  shared("taken_by_parameters", all.shared.taken_by_parameters, a_size);
  field.list("blocks_per_sm", all.shared.blocks_per_sm);
  field("parameter_bytes", all.limits.parameter_bytes, a_count);
  field("constant_bytes", all.limits.constant_bytes, a_count);
  const auto marks = field.inside("marks_found");
  marks("after_nothing", all.persistence.after_nothing, a_share);
  marks("after_another_kernel", all.persistence.after_another_kernel, a_share);
  field.list("delivery_seconds", all.argument_costs);
  const auto waits = field.inside("wait_seconds");
  waits("launch", all.seconds.launch, a_time);
  waits("launch_and_wait", all.seconds.launch_and_wait, a_time);
  waits("grid_barrier", all.seconds.grid_barrier, a_time);
  waits("resident_call", all.seconds.resident_call, a_time);
  field.list("staging", all.staging);
  field.list("lookups", all.lookups);
}

/// A writer from `inside` is valid only until the outer one writes its next field.
struct writer {
  nlohmann::ordered_json& out;

  void operator()(const char* key, const auto& value, range /*valid*/ = {}) const {
    out[key] = value;
  }
  void operator()(const char* key, double value, range /*valid*/) const {
    out[key] = std::stod(fmt::format("{:.4g}", value));
  }
  void operator()(const char* key, const by_placement& figures, range valid) const {
    for (const auto& [place, figure] : figures) inside(key)(name_of(place), figure, valid);
  }
  void one_of(const char* key, const auto& value, const auto& /*choices*/) const {
    out[key] = value;
  }
  void list(const char* key, auto& rows) const {
    for (auto& row : rows) describe(writer{out[key].emplace_back()}, row);
  }
  [[nodiscard]] writer inside(const char* key) const { return {out[key]}; }
};

/// Ignores unknown fields, which a later release may have added.
class reader {
 public:
  reader(const nlohmann::json& in, std::string path) : in_(in), path_(std::move(path)) {}

  void operator()(const char* key, std::string& text) const {
    if (!at(key).is_string()) fail(key, "text");
    text = at(key);
  }

  template <class Number>
  void operator()(const char* key, Number& number, range valid) const {
    constexpr bool whole = std::is_integral_v<Number>;
    const double value = at(key).is_number() ? at(key).get<double>() : -1;
    if (value < valid.least || value > valid.most || (whole && value != std::floor(value))) {
      fail(key,
           fmt::format("a {}number from {} to {}", whole ? "whole " : "", valid.least, valid.most));
    }
    number = static_cast<Number>(value);
  }

  void operator()(const char* key, by_placement& figures, range valid) const {
    const reader inner = inside(key);
    for (const placement place : all_placements) {
      if (inner.in_.contains(name_of(place))) inner(name_of(place), figures[place], valid);
    }
  }

  void one_of(const char* key, auto& value, const auto& choices) const {
    const nlohmann::json all = choices;
    if (std::ranges::count(all.get_ref<const nlohmann::json::array_t&>(), at(key)) == 0)
      fail(key, "one of " + all.dump());
    at(key).get_to(value);
  }

  void list(const char* key, auto& rows) const {
    if (!at(key).is_array() || at(key).empty()) fail(key, "a list with something in it");
    for (const nlohmann::json& row : at(key)) {
      const reader inner(row, fmt::format("{}{}[{}].", path_, key, rows.size()));
      describe(inner, rows.emplace_back());
    }
  }

  [[nodiscard]] reader inside(const char* key) const {
    if (!at(key).is_object()) fail(key, "an object");
    return {at(key), path_ + key + '.'};
  }

 private:
  [[nodiscard]] const nlohmann::json& at(const char* key) const {
    if (!in_.contains(key)) throw std::runtime_error(fmt::format("{}{} is missing", path_, key));
    return in_[key];
  }

  [[noreturn]] void fail(const char* key, const std::string& wanted) const {
    throw std::runtime_error(fmt::format("{}{} is {:.40}, but must be {}", path_, key,
                                         at(key).dump(-1, ' ', true), wanted));
  }

  const nlohmann::json& in_;
  std::string path_;
};

profile from_json(const nlohmann::json& stored) {
  unsigned schema = 0;
  const reader top(stored, "");
  if (stored.contains("schema")) top("schema", schema, a_count);
  if (schema > profile_schema) {
    throw std::runtime_error(
        fmt::format("it has schema {}, and this onchip reads up to {}. Use a newer onchip, or "
                    "probe with this one",
                    schema, profile_schema));
  }
  if (!stored.contains("lookups") && !stored.contains("shared_bytes")) {
    throw std::runtime_error("it is not a profile");
  }
  top("schema", schema, a_count);
  profile found;
  describe(top, found);
  if (found.shared.with_opt_in < found.shared.without_opt_in) {
    throw std::runtime_error("shared_bytes.with_opt_in is less than without_opt_in");
  }
  for (std::size_t k = 0; k < found.lookups.size(); ++k) {
    if (found.lookups[k].lookups_per_second.size() == found.lookups[k].latency_cycles.size())
      continue;
    throw std::runtime_error(
        fmt::format("lookups[{}] has a rate or a latency without the other", k));
  }
  (void)unit_rates(found);  // throws if a trial that it needs is missing
  return found;
}

}  // namespace profile_format

std::string as_json(const profile& found) {
  nlohmann::ordered_json all{{"schema", profile_schema}};
  profile copy = found;
  profile_format::describe(profile_format::writer{all}, copy);
  const auto dump = [](const nlohmann::ordered_json& value) {
    return value.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  };
  std::vector<std::string> members;
  for (const auto& [key, value] : all.items()) {
    std::vector<std::string> rows;
    if (value.is_array()) std::ranges::transform(value, std::back_inserter(rows), dump);
    members.push_back(
        rows.empty() ? fmt::format("  \"{}\": {}", key, dump(value))
                     : fmt::format("  \"{}\": [\n    {}\n  ]", key, fmt::join(rows, ",\n    ")));
  }
  return fmt::format("{{\n{}\n}}\n", fmt::join(members, ",\n"));
}

profile built_in_profile(const std::string& name) {
  return profile_format::from_json(nlohmann::json::parse(name == "h200" ? h200_json : h100_json));
}

profile load_profile(const std::string& name) {
  if ((name == "h100" || name == "h200") && !std::filesystem::is_regular_file(name))
    return built_in_profile(name);
  try {
    return profile_format::from_json(read_json(name, max_profile_bytes));
  } catch (const std::exception& problem) {
    throw std::runtime_error(fmt::format(
        "profile {}: {}. A profile is h100, h200 or what onchip probe --format json writes",
        quote(name), problem.what()));
  }
}

const unit_rates& default_rates() {
  static const unit_rates units(built_in_profile("h100"));
  return units;
}

unit_rates load_rates(const std::optional<std::string>& name) {
  return name ? unit_rates(load_profile(*name)) : default_rates();
}

}  // namespace onchip::cli
