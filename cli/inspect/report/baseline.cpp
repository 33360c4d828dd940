#include "inspect/report/baseline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "common/files.hpp"
#include "common/wording.hpp"
#include "inspect/names.hpp"
#include "inspect/report/shown.hpp"

namespace onchip::cli::report {
namespace {

const nlohmann::json& findings_in(const nlohmann::json& earlier) {
  if (earlier.contains("schema") && earlier["schema"] != 1) {
    throw std::runtime_error(
        fmt::format("has schema {:.20}, and this onchip reads schema 1", earlier["schema"].dump()));
  }
  if (!earlier.contains("schema") || !earlier.contains("findings") ||
      !earlier["findings"].is_array()) {
    throw std::runtime_error("is not a report of onchip inspect --format json");
  }
  return earlier["findings"];
}

level level_named(const std::string& name) {
  for (const level each : {level::note, level::warning}) {
    if (name == name_of(each)) return each;
  }
  throw std::runtime_error("no level is named " + quote(name));
}

}  // namespace

baseline::baseline(const std::string& file) {
  std::size_t number = 0;
  try {
    const nlohmann::json earlier = read_json(file);
    const std::filesystem::path here = std::filesystem::current_path();
    const std::filesystem::path home = (here / file).parent_path();
    for (const nlohmann::json& found : findings_in(earlier)) {
      ++number;
      const std::string name = found.at("file");
      known_[identify(found.at("rule"), found.at("kernel"), found.at("symbol"))].push_back(
          {{quote(shown_path(here / name)), quote(shown_path(home / name))},
           level_named(found.at("level")),
           found.at("line"),
           found.value("column", 0U)});
    }
  } catch (const std::exception& problem) {
    throw std::runtime_error(fmt::format("baseline {}: {}{}", quote(file),
                                         number == 0 ? "" : fmt::format("finding {}: ", number),
                                         cause_of(problem)));
  }
}

baseline::identity baseline::identify(const std::string& rule_name, const std::string& kernel,
                                      const std::string& symbol) {
  // Quoting replaces invalid UTF-8, as writing the report did.
  return {rule_name, quote(family_of(kernel)), quote(family_of(symbol))};
}

std::vector<merged_finding> baseline::new_among(const std::vector<merged_finding>& findings) const {
  std::vector<merged_finding> fresh = findings;
  auto unused = known_;
  const auto silence_if = [&](auto matches) {
    std::erase_if(fresh, [&](const finding& now) {
      std::vector<sighting>& earlier =
          unused[identify(name_of(now.broken), now.kernel, now.symbol)];
      const std::string file = quote(now.where.file);
      const auto match = std::ranges::find_if(earlier, [&](const sighting& then) {
        return std::ranges::count(then.files, file) > 0 && matches(then, now);
      });
      if (match == earlier.end()) return false;
      earlier.erase(match);
      return true;
    });
  };
  // The likeliest pairs go first, so that the finding that is left is the one that was added.
  silence_if([](const sighting& then, const finding& now) {
    return then.severity == now.severity && then.line == now.where.line;
  });
  silence_if([](const sighting& then, const finding& now) {
    return then.severity == now.severity && then.column == now.where.column;
  });
  silence_if(
      [](const sighting& then, const finding& now) { return then.severity == now.severity; });
  silence_if([](const sighting& then, const finding& now) { return then.severity > now.severity; });
  return fresh;
}

}  // namespace onchip::cli::report
