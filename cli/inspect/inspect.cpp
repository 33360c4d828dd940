#include "inspect/inspect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <iostream>
#include <mutex>
#include <sstream>
#include <thread>

#include "common/status_line.hpp"
#include "common/wording.hpp"
#include "inspect/analyse.hpp"
#include "inspect/input/modules.hpp"
#include "inspect/report/baseline.hpp"
#include "inspect/report/comments.hpp"
#include "inspect/report/shown.hpp"
#include "probe/profile_file.hpp"

namespace onchip::cli {
namespace {

void add_analysis(analysis& total, analysis part) {
  total.kernels += part.kernels;
  std::ranges::move(part.findings, std::back_inserter(total.findings));
  std::ranges::move(part.failures, std::back_inserter(total.failures));
  total.names_used.merge(part.names_used);
}

/// A module that fails does not hide the others of its binary.
analysis analyse_unit(const input::unit& work, const given_shapes& shapes, const unit_rates& gpu) {
  analysis total;
  const auto noting_failure = [&](const auto& step) {
    try {
      step();
    } catch (const std::exception& problem) {
      total.failures.emplace_back(problem.what());
    }
  };
  noting_failure([&] {
    input::for_each_module(work, [&](std::string_view text) {
      noting_failure([&] { add_analysis(total, analyse(text, shapes, gpu)); });
    });
  });
  return total;
}

class inspector {
 public:
  explicit inspector(const inspection& asked) : asked_(asked) {}

  report::summary run() {
    const auto known = asked_.baseline ? report::baseline(*asked_.baseline) : report::baseline();
    const std::vector<input::unit> units = plan();
    const std::vector<analysis> results = analyse_in_parallel(units);
    for (std::size_t k = 0; k < units.size(); ++k) collect(units[k], results[k]);
    check_kernel_names();
    if (lacks_lines_) remark("some PTX has no source lines; compile with -lineinfo to get them");
    merge_and_silence(known);
    return summary_;
  }

 private:
  std::vector<input::unit> plan() {
    const input::nvcc_flags flags = input::sort_flags(asked_.nvcc_flags, input::flag_origin::user,
                                                      std::filesystem::current_path());
    std::vector<input::unit> units;
    for (const std::string& name : asked_.files) {
      for (input::unit& work : input::units_of(name)) {
        if (work.kind == input::unit_kind::refused) {
          fail(report::shown_path(work.file), work.refusal);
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
        results[k] = analyse_unit(units[k], asked_.shapes, gpu_);
        const std::scoped_lock lock(progress);
        show_progress(++done);
      }
    };
    show_progress(0);
    std::vector<std::jthread> threads(std::min<std::size_t>(asked_.jobs, units.size()));
    for (std::jthread& thread : threads) thread = std::jthread(take_units);
    threads.clear();
    return results;
  }

  void collect(const input::unit& work, const analysis& result) {
    const std::string file = report::shown_path(work.file);
    for (const std::string& message : result.failures) fail(file, message);
    if (result.failures.empty() || result.kernels > 0) ++summary_.files;
    summary_.kernels += result.kernels;
    names_used_.insert(result.names_used.begin(), result.names_used.end());

    for (finding found : result.findings) {
      for (position* const at : {&found.where, &found.inside}) {
        if (!at->file.empty()) at->file = report::shown_path(work.directory / at->file);
      }
      if (found.where.file.empty()) {
        found.where = {file, work.kind == input::unit_kind::ptx ? found.where.line : 0};
        lacks_lines_ = true;
      }
      findings_.push_back(std::move(found));
    }
  }

  void check_kernel_names() {
    for (const given_shapes::named& given : asked_.shapes.by_kernel) {
      if (names_used_.contains(given.kernel)) continue;
      fail("", "--block: no kernel that was analysed is named " + quote(given.kernel));
    }
  }

  /// Comments go before merging, since findings that merge may be inside different headers.
  void merge_and_silence(const report::baseline& known) {
    const std::size_t all = report::merge(findings_).size();
    report::ignore_comments comments;
    std::erase_if(findings_, [&](const finding& found) { return comments.silence(found); });
    for (const std::string& complaint : comments.complaints()) remark(complaint);
    summary_.findings = known.new_among(report::merge(findings_));
    summary_.silenced = all - summary_.findings.size();
  }

  void fail(const std::string& file, const std::string& message) {
    summary_.failures.push_back({file, message});
    remark(file.empty() ? message : printable(file) + ": " + message);
  }

  static void remark(const std::string& text) {
    std::istringstream lines("onchip: " + text);
    for (std::string line; std::getline(lines, line);) std::cerr << printable(line) << '\n';
  }

  const inspection& asked_;
  unit_rates gpu_ = load_rates(asked_.profile);
  report::summary summary_;
  std::vector<finding> findings_;
  std::set<std::string> names_used_;
  bool lacks_lines_ = false;
};

}  // namespace

report::summary inspect(const inspection& asked) { return inspector(asked).run(); }

}  // namespace onchip::cli
