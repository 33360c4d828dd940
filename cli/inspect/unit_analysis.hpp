// Analyses units, several at a time.
#pragma once

#include <fmt/format.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "common/files.hpp"
#include "common/status_line.hpp"
#include "inspect/analyse.hpp"
#include "inspect/input/compiler.hpp"

namespace onchip::cli {

struct analysis_options {
  given_shapes shapes;
  unit_rates gpu;
  unsigned jobs = 1;
};

struct unit_analysis : analysis {
  bool lacks_lines = false;
  std::string why_no_launches;  ///< if the host code was needed and did not compile
};

/// Gives a finding the paths that the report shows. One with no source line names its unit's file.
inline finding with_display_paths(finding found, const input::unit& work) {
  for (position* const at : {&found.where, &found.inside, &found.declaration}) {
    if (!at->file.empty()) at->file = display_path(work.directory / at->file);
  }
  if (found.where.file.empty()) {
    const unsigned line = work.kind == input::unit_kind::ptx ? found.where.line : 0;
    found.where = {display_path(work.file), line};
  }
  return found;
}

/// Records failures and goes on, so that one bad module does not hide the others of its binary.
/// `launches` saves compiling the host code again.
inline unit_analysis analyse_unit(const input::unit& work, const analysis_options& options,
                                  const launch_shapes* launches = nullptr) {
  unit_analysis total;
  const launch_finder find_launches = [&] {
    try {
      return launches != nullptr ? *launches : input::find_launches(work);
    } catch (const std::runtime_error& problem) {
      total.why_no_launches = input::first_error_in(problem.what());
    }
    return launch_shapes();
  };
  try {
    input::for_each_module(work, [&](std::string_view text) {
      try {
        analysis part =
            analyse(text, options.shapes, options.gpu,
                    work.kind == input::unit_kind::source ? find_launches : launch_finder());
        total.kernels += part.kernels;
        for (finding& found : part.findings) {
          total.lacks_lines |= found.where.file.empty();
          total.findings.push_back(with_display_paths(std::move(found), work));
        }
        std::ranges::move(part.failures, std::back_inserter(total.failures));
        total.names_used.merge(part.names_used);
        total.tables.merge(part.tables);
      } catch (const std::exception& problem) {
        total.failures.emplace_back(problem.what());
      }
    });
  } catch (const std::exception& problem) {
    total.failures.emplace_back(problem.what());
  }
  return total;
}

/// Calls `task(k)` for each k below `count`, which must not throw. A terminal shows the progress.
inline void in_parallel(std::size_t count, unsigned jobs, const char* verb,
                        const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  std::size_t done = 0;
  std::mutex progress;
  const status_line status;
  const auto show = [&] {
    status.show(fmt::format("onchip: {} of {} files {}", done, count, verb));
  };
  const auto take_tasks = [&] {
    for (std::size_t k = next++; k < count; k = next++) {
      task(k);
      const std::scoped_lock lock(progress);
      ++done;
      show();
    }
  };
  show();
  std::vector<std::jthread> threads(std::min<std::size_t>(jobs, count));
  for (std::jthread& thread : threads) thread = std::jthread(take_tasks);
}

}  // namespace onchip::cli
