#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "common/strings.hpp"
#include "indices/patterns.hpp"
#include "probe/profile_file.hpp"
#include "probe/unit_rates.hpp"

namespace onchip::cli {
namespace {

std::string labelled_row(std::string_view what, const std::string& figure) {
  return fmt::format("  {:<56}{:>10}\n", what, figure);
}

std::string microseconds(double seconds) { return fmt::format("{:.2f}", seconds * 1e6); }

std::string budget_section(const profile& found) {
  const shared_budget& shared = found.shared;
  std::string blocks = fmt::format("  {:<7}", "blocks");
  std::string bytes = fmt::format("  {:<7}", "bytes");
  for (const occupancy& row : shared.blocks_per_sm) {
    blocks += fmt::format("{:>7}", row.blocks);
    bytes += fmt::format("{:>7}", row.bytes);
  }
  return "The budget in bytes, by real launches\n" +
         labelled_row("Shared memory for a block", grouped(shared.without_opt_in)) +
         labelled_row("The same after opting in", grouped(shared.with_opt_in)) +
         labelled_row("Reserved by the system for each block", grouped(shared.reserved)) +
         labelled_row("Dynamic shared memory starts at", grouped(shared.dynamic_start)) +
         labelled_row("Shared memory that kernel parameters take",
                      grouped(shared.taken_by_parameters)) +
         labelled_row("Parameters of a kernel", grouped(found.limits.parameter_bytes)) +
         labelled_row("Constant memory", grouped(found.limits.constant_bytes)) +
         "\nThe most shared memory for a block that leaves so many blocks on an SM\n" + blocks +
         '\n' + bytes + '\n';
}

std::string persistence_section(const shared_persistence& found) {
  const auto percent = [](double share) { return fmt::format("{:.1f}%", 100 * share); };
  return "What a launch finds of the shared memory that the one before wrote\n" +
         labelled_row("With nothing in between", percent(found.after_nothing)) +
         labelled_row("With a kernel in between that uses no shared memory",
                      percent(found.after_another_kernel)) +
         paragraph(
             "Never rely on it. CUDA does not promise a block the same SM or the same bytes, L1 "
             "is made of the same cells, and another stream or program may run at any time. "
             "onchip::chain and onchip::resident keep shared memory safely.",
             "  ");
}

std::string argument_section(const std::vector<argument_cost>& rows) {
  constexpr const char* line = "  {:>8}{:>14}{:>22}{:>22}\n";
  std::string text =
      "Microseconds for a launch with new arguments\n" +
      fmt::format(line, "bytes", "as parameters", "copied to constant", "copied to global");
  for (const argument_cost& row : rows) {
    text += fmt::format(line, grouped(row.bytes), microseconds(row.param),
                        microseconds(row.constant), microseconds(row.global));
  }
  return text;
}

std::string latency_section(const sync_latencies& seconds) {
  return "Microseconds from one piece of work to the next\n" +
         labelled_row("A launch, in a series", microseconds(seconds.launch)) +
         labelled_row("A launch that the host waits for", microseconds(seconds.launch_and_wait)) +
         labelled_row("A grid barrier, with a block on every SM",
                      microseconds(seconds.grid_barrier)) +
         labelled_row("A round trip to a resident kernel", microseconds(seconds.resident_call));
}

/// The report lists only every second size of the tables with 4-byte entries.
bool is_listed(table_shape table) {
  return table.entry_bytes == 4 && std::countr_zero(table.entries) % 2 == 0;
}

std::string staging_section(const std::vector<staging_trial>& trials) {
  constexpr const char* line = "  {:>8}{:>14}{:>14}\n";
  std::string text = "Microseconds for a block to stage a table of 4-byte entries\n" +
                     fmt::format(line, "table", "shared", "replicated");
  for (const staging_trial& trial : trials) {
    if (!is_listed(trial.table)) continue;
    const auto cell = [&](placement place) {
      return trial.seconds.contains(place) ? microseconds(trial.seconds.at(place)) : "-";
    };
    text += fmt::format(line, in_units(trial.table.bytes()), cell(placement::shared),
                        cell(placement::replicated));
  }
  return text;
}

std::string lookup_row(const gpu_identity& gpu, const lookup_trial& trial,
                       const std::string& label) {
  std::string text = fmt::format("{:>8}", label);
  double best = 0;
  for (const placement place : all_placements) {
    if (!trial.lookups_per_second.contains(place) || !trial.latency_cycles.contains(place)) {
      text += fmt::format("{:>11}", "-");
      continue;
    }
    const double rate = trial.lookups_per_second.at(place);
    best = std::max(best, rate);
    text += fmt::format(" {:>10}",
                        fmt::format("{:.0f}/{:.0f}", rate / 1e9, trial.latency_cycles.at(place)));
  }
  return text + fmt::format("{:>5.0f}%\n", 100 * best / bank_limit(gpu, trial.table.entry_bytes));
}

/// `label` is empty for a table that is left out.
std::string lookup_tables(const profile& found, std::string (*label)(table_shape)) {
  std::string text;
  for (const std::string_view pattern : pattern_names) {
    text += fmt::format("\n{:<8}", pattern);
    for (const placement place : all_placements) text += fmt::format("{:>11}", name_of(place));
    text += "  best\n";
    for (const lookup_trial& trial : found.lookups) {
      if (trial.pattern != pattern || label(trial.table).empty()) continue;
      text += lookup_row(found.gpu, trial, label(trial.table));
    }
  }
  return text;
}

std::string lookups_section(const profile& found) {
  const auto by_size = [](table_shape table) {
    return is_listed(table) ? in_units(table.bytes()) : "";
  };
  const auto by_width = [](table_shape table) {
    return table.entries == 512 ? in_units(table.entry_bytes) : "";
  };
  return "Lookups of 4-byte entries, by the size of the table\n" +
         paragraph(
             fmt::format(
                 "Billions a second / cycles for a read that waits for the one before. A warp "
                 "reads one entry (uniform), 32 in a row (linear) or any 32 (random). The best is "
                 "a share of the bank limit: 32 banks x {} SMs x {:.0f} MHz = {:.0f} billion words "
                 "a second.",
                 found.gpu.sm_count, found.gpu.clock_hz / 1e6, bank_limit(found.gpu, 4) / 1e9),
             "  ") +
         lookup_tables(found, by_size) +
         "\nLookups in a table of 512 entries, by the size of an entry\n" +
         paragraph("Lanes that read the same wide entry share its words, and can pass the limit.",
                   "  ") +
         lookup_tables(found, by_width);
}

}  // namespace

std::string as_text(const profile& found) {
  return fmt::format("{}: sm_{}, {} SMs at {:.0f} MHz\n\n{}\n{}\n{}\n{}\n{}\n{}",
                     printable(found.gpu.name), found.gpu.compute_capability, found.gpu.sm_count,
                     found.gpu.clock_hz / 1e6, budget_section(found),
                     persistence_section(found.persistence), argument_section(found.argument_costs),
                     latency_section(found.seconds), staging_section(found.staging),
                     lookups_section(found));
}

}  // namespace onchip::cli
