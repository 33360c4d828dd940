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

void add_analysis(analysis& total, analysis part) {
  total.kernels += part.kernels;
  std::ranges::move(part.findings, std::back_inserter(total.findings));
  std::ranges::move(part.failures, std::back_inserter(total.failures));
  total.names_used.merge(part.names_used);
}

/// Records failures and goes on, so that one bad module does not hide the others of its binary.
analysis analyse_unit(const input::unit& work, const given_shapes& shapes, const unit_rates& gpu) {
  analysis total;
  const auto catch_failure = [&](const auto& step) {
    try {
      step();
    } catch (const std::exception& problem) {
      total.failures.emplace_back(problem.what());
    }
  };
  catch_failure([&] {
    input::for_each_module(work, [&](std::string_view text) {
      catch_failure([&] { add_analysis(total, analyse(text, shapes, gpu)); });
    });
  });
  return total;
}

class inspector {
 public:
  explicit inspector(const inspect_request& request) : request_(request) {}

  report::summary run() {
    const auto known =
        request_.baseline ? report::baseline(*request_.baseline) : report::baseline();
    const std::vector<input::unit> units = plan();
    const std::vector<analysis> results = analyse_in_parallel(units);
    for (std::size_t k = 0; k < units.size(); ++k) collect(units[k], results[k]);
    check_kernel_names();
    if (lacks_lines_)
      print_diagnostic("some PTX has no source lines; compile with -lineinfo to get them");
    merge_and_silence(known);
    return summary_;
  }

 private:
  std::vector<input::unit> plan() {
    const input::nvcc_flags flags = input::sort_flags(request_.nvcc_flags, input::flag_origin::user,
                                                      std::filesystem::current_path());
    std::vector<input::unit> units;
    for (const std::string& name : request_.files) {
      for (input::unit& work : input::units_of(name)) {
        if (work.kind == input::unit_kind::refused) {
          fail(display_path(work.file), work.refusal);
          continue;
        }
        work.flags.append(flags);
        units.push_back(std::move(work));
      }
    }
    return units;
  }

  std::vector<analysis> analyse_in_parallel(const std::vector<input::unit>& units) {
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
        results[k] = analyse_unit(units[k], request_.shapes, gpu_);
        const std::scoped_lock lock(progress);
        show_progress(++done);
      }
    };
    show_progress(0);
    std::vector<std::jthread> threads(std::min<std::size_t>(request_.jobs, units.size()));
    for (std::jthread& thread : threads) thread = std::jthread(take_units);
    threads.clear();
    return results;
  }

  void collect(const input::unit& work, const analysis& result) {
    const std::string file = display_path(work.file);
    for (const std::string& message : result.failures) fail(file, message);
    if (result.failures.empty() || result.kernels > 0) ++summary_.files;
    summary_.kernels += result.kernels;
    names_used_.insert(result.names_used.begin(), result.names_used.end());

    for (finding found : result.findings) {
      for (position* const at : {&found.where, &found.inside}) {
        if (!at->file.empty()) at->file = display_path(work.directory / at->file);
      }
      if (found.where.file.empty()) {
        found.where = {file, work.kind == input::unit_kind::ptx ? found.where.line : 0};
        lacks_lines_ = true;
      }
      findings_.push_back(std::move(found));
    }
  }

  void check_kernel_names() {
    for (const given_shapes::named& given : request_.shapes.by_kernel) {
      if (names_used_.contains(given.kernel)) continue;
      fail("", "--block: no kernel that was analysed is named " + quote(given.kernel));
    }
  }

  /// Comments are applied before merging, since findings that merge may lie in different headers.
  void merge_and_silence(const report::baseline& known) {
    const std::size_t all = report::merge(findings_).size();
    report::ignore_comments comments;
    std::erase_if(findings_, [&](const finding& found) { return comments.silence(found); });
    for (const std::string& error_text : comments.warnings()) print_diagnostic(error_text);
    summary_.findings = known.new_among(report::merge(findings_));
    summary_.silenced = all - summary_.findings.size();
  }

  void fail(const std::string& file, const std::string& message) {
    summary_.failures.push_back({file, message});
    print_diagnostic(file.empty() ? message : printable(file) + ": " + message);
  }

  static void print_diagnostic(const std::string& text) {
    std::istringstream lines("onchip: " + text);
    for (std::string line; std::getline(lines, line);) std::cerr << printable(line) << '\n';
  }

  const inspect_request& request_;
  unit_rates gpu_ = load_rates(request_.profile);
  report::summary summary_;
  std::vector<finding> findings_;
  std::set<std::string> names_used_;
  bool lacks_lines_ = false;
};

}  // namespace

report::summary inspect(const inspect_request& request) { return inspector(request).run(); }

}  // namespace onchip::cli
