#include "inspect/inspect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <iostream>
#include <mutex>
#include <sstream>
#include <thread>

#include "common/files.hpp"
#include "common/status_line.hpp"
#include "common/strings.hpp"
#include "inspect/analyse.hpp"
#include "inspect/input/units.hpp"
#include "inspect/report/suppression.hpp"
#include "probe/profile_file.hpp"

namespace onchip::cli {
namespace {

void print_diagnostic(const std::string& text) {
  std::istringstream lines("onchip: " + text);
  for (std::string line; std::getline(lines, line);) std::cerr << printable(line) << '\n';
}

void add_failure(report::summary& all, const std::string& file, const std::string& message) {
  all.failures.push_back({file, message});
  print_diagnostic(file.empty() ? message : printable(file) + ": " + message);
}

std::vector<input::unit> usable_units(const inspect_request& request, report::summary& all) {
  const input::nvcc_flags flags = input::sort_flags(request.nvcc_flags, input::flag_origin::user,
                                                    std::filesystem::current_path());
  std::vector<input::unit> units;
  for (const std::string& name : request.files) {
    for (input::unit& work : input::units_of(name)) {
      if (work.kind == input::unit_kind::refused) {
        add_failure(all, display_path(work.file), work.refusal);
      } else {
        units.emplace_back(std::move(work)).flags.append(flags);
      }
    }
  }
  return units;
}

/// Records failures and goes on, so that one bad module does not hide the others of its binary.
analysis analyse_unit(const input::unit& work, const given_shapes& shapes, const unit_rates& gpu) {
  analysis total;
  try {
    input::for_each_module(work, [&](std::string_view text) {
      try {
        analysis part = analyse(text, shapes, gpu);
        total.kernels += part.kernels;
        std::ranges::move(part.findings, std::back_inserter(total.findings));
        std::ranges::move(part.failures, std::back_inserter(total.failures));
        total.names_used.merge(part.names_used);
      } catch (const std::exception& problem) {
        total.failures.emplace_back(problem.what());
      }
    });
  } catch (const std::exception& problem) {
    total.failures.emplace_back(problem.what());
  }
  return total;
}

std::vector<analysis> analyse_in_parallel(const std::vector<input::unit>& units,
                                          const inspect_request& request, const unit_rates& gpu) {
  std::vector<analysis> results(units.size());
  std::atomic<std::size_t> next = 0;
  std::size_t done = 0;
  std::mutex progress;
  const status_line status;
  const auto show_progress = [&](std::size_t files) {
    status.show(fmt::format("onchip: {} of {} files done", files, units.size()));
  };
  const auto take_units = [&] {
    for (std::size_t k = next++; k < units.size(); k = next++) {
      results[k] = analyse_unit(units[k], request.shapes, gpu);
      const std::scoped_lock lock(progress);
      show_progress(++done);
    }
  };
  show_progress(0);
  std::vector<std::jthread> threads(std::min<std::size_t>(request.jobs, units.size()));
  for (std::jthread& thread : threads) thread = std::jthread(take_units);
  threads.clear();
  return results;
}

/// Gives a finding the paths that the report shows. One with no source line names its unit's file.
finding with_display_paths(finding found, const input::unit& work) {
  for (position* const at : {&found.where, &found.inside}) {
    if (!at->file.empty()) at->file = display_path(work.directory / at->file);
  }
  if (found.where.file.empty()) {
    const unsigned line = work.kind == input::unit_kind::ptx ? found.where.line : 0;
    found.where = {display_path(work.file), line};
  }
  return found;
}

}  // namespace

report::summary inspect(const inspect_request& request) {
  const unit_rates gpu = load_rates(request.profile);
  const auto known = request.baseline ? report::baseline(*request.baseline) : report::baseline();
  report::summary all;
  const std::vector<input::unit> units = usable_units(request, all);
  const std::vector<analysis> results = analyse_in_parallel(units, request, gpu);
  std::vector<finding> findings;
  std::set<std::string> names_used;
  bool lacks_lines = false;
  for (std::size_t k = 0; k < units.size(); ++k) {
    const analysis& result = results[k];
    for (const auto& why : result.failures) add_failure(all, display_path(units[k].file), why);
    if (result.failures.empty() || result.kernels > 0) ++all.files;
    all.kernels += result.kernels;
    names_used.insert(result.names_used.begin(), result.names_used.end());
    for (const finding& found : result.findings) {
      lacks_lines |= found.where.file.empty();
      findings.push_back(with_display_paths(found, units[k]));
    }
  }
  for (const auto& [kernel, shape] : request.shapes.by_kernel) {
    if (names_used.contains(kernel)) continue;
    add_failure(all, "", "--block: no kernel that was analysed is named " + quote(kernel));
  }
  if (lacks_lines)
    print_diagnostic("some PTX has no source lines; compile with -lineinfo to get them");

  // Comments are applied before merging, since findings that merge may lie in different headers.
  const std::size_t before_silencing = report::merge(findings).size();
  report::ignore_comments comments;
  std::erase_if(findings, [&](const finding& found) { return comments.silence(found); });
  for (const std::string& warning : comments.warnings()) print_diagnostic(warning);
  all.findings = known.new_among(report::merge(findings));
  all.silenced = before_silencing - all.findings.size();
  return all;
}

}  // namespace onchip::cli
