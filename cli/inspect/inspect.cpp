#include "inspect/inspect.hpp"

#include <iostream>
#include <sstream>

#include "inspect/fix/fix.hpp"
#include "inspect/report/baseline.hpp"
#include "inspect/report/ignore_comments.hpp"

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
    for (input::unit& work : input::units_of(name, flags.is_cuda)) {
      if (work.kind == input::unit_kind::refused) {
        add_failure(all, display_path(work.file), work.refusal);
      } else {
        units.emplace_back(std::move(work)).flags.append(flags);
      }
    }
  }
  return units;
}

/// Counts what was analysed and names what was not. Returns all findings.
std::vector<finding> account_for(const std::vector<input::unit>& units,
                                 const std::vector<unit_analysis>& results,
                                 const given_shapes& shapes, report::summary& all) {
  std::vector<finding> findings;
  std::set<std::string> names_used;
  for (std::size_t k = 0; k < units.size(); ++k) {
    const unit_analysis& result = results[k];
    const std::string file = display_path(units[k].file);
    for (const std::string& why : result.failures) add_failure(all, file, why);
    if (result.failures.empty() && result.kernels == 0) {
      all.without_kernels.push_back(file);
      print_diagnostic(printable(file) + ": gives no kernel");
    }
    if (!result.why_no_launches.empty()) {
      print_diagnostic(
          printable(file) +
          ": its host code does not compile with these flags, so block shapes are guessed: " +
          result.why_no_launches);
    }
    if (result.failures.empty() || result.kernels > 0) ++all.files;
    all.kernels += result.kernels;
    names_used.insert(result.names_used.begin(), result.names_used.end());
    findings.insert(findings.end(), result.findings.begin(), result.findings.end());
  }
  if (all.kernels == 0 && all.failures.empty()) {
    add_failure(all, "",
                "no kernel was analysed. A template needs an instance, and code behind a macro "
                "needs its flag after --");
  }
  for (const auto& [kernel, shape] : shapes.by_kernel) {
    if (names_used.contains(kernel)) continue;
    add_failure(all, "", "--block: no kernel that was analysed is named " + quote(kernel));
  }
  if (std::ranges::any_of(results, &unit_analysis::lacks_lines)) {
    print_diagnostic("some PTX has no source lines; compile with -lineinfo to get them");
  }
  return findings;
}

void apply_edits(report::summary& all) {
  try {
    fix::write_all(fix::edited_files(all.findings));
    all.fixed =
        std::erase_if(all.findings, [](const finding& found) { return !found.edits.empty(); });
  } catch (const std::runtime_error& problem) {
    add_failure(all, "", std::string(problem.what()) + "; no file was changed");
  }
}

}  // namespace

report::summary inspect(const inspect_request& request) {
  const analysis_options options{request.shapes, load_rates(request.profile), request.jobs};
  const auto known = request.baseline ? report::baseline(*request.baseline) : report::baseline();
  report::summary all;
  const std::vector<input::unit> units = usable_units(request, all);
  const bool is_complete = all.failures.empty();
  std::vector<unit_analysis> results(units.size());
  in_parallel(units.size(), request.jobs, "analysed",
              [&](std::size_t k) { results[k] = analyse_unit(units[k], options); });
  std::vector<finding> findings = account_for(units, results, request.shapes, all);

  // Comments are applied before merging, since findings that merge may lie in different headers.
  const std::size_t before_silencing = report::merge(findings).size();
  report::ignore_comments comments;
  std::erase_if(findings, [&](const finding& found) { return comments.silence(found); });
  for (const std::string& warning : comments.warnings()) print_diagnostic(warning);
  all.findings = known.new_among(report::merge(findings));
  all.silenced = before_silencing - all.findings.size();

  if (request.finds_edits) {
    for (const std::string& why_none :
         fix::add_edits(all.findings, {units, results, options, is_complete}))
      print_diagnostic(why_none);
  }
  if (request.applies_edits) apply_edits(all);
  return all;
}

}  // namespace onchip::cli
