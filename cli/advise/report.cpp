#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "advise/advise.hpp"
#include "common/strings.hpp"

namespace onchip::cli {
namespace {

double rate_of(const advice& result, placement place) {
  return net_rate(result.throughput, place, result.request.reads_per_block);
}

std::string heading(const advice& result) {
  const advice_request& request = result.request;
  return fmt::format(
      "Table    {} of {}, {}\n"
      "Indices  {} {}{}\n"
      "A warp   reads {:.1f} distinct entries, in {:.2f} passes over the 32 banks\n",
      counted(request.entries, "entry", "entries"), request.type.name,
      counted(request.table().bytes(), "byte", "bytes"), grouped(result.counts.count),
      request.file ? "from " + request.file->display_name()
                   : fmt::format("in the {} pattern", request.pattern),
      result.file_note.empty() ? "" : " (" + result.file_note + ")", result.counts.distinct,
      result.counts.passes);
}

std::string source(const advice& result) {
  std::string text = result.throughput.measured
                         ? fmt::format("Measured on {}", result.throughput.device)
                         : fmt::format("This is an estimate for {}, not a measurement ({})",
                                       printable(result.throughput.device), result.why_estimated);
  if (result.throughput.measured && result.counts.count - result.timed_count >= 32) {
    text += fmt::format(", on a sample of {} indices", grouped(result.timed_count));
  }
  text += ". Billions of lookups a second";
  if (const block_reads reads = result.request.reads_per_block) {
    text +=
        fmt::format(", with staging paid for by {} per block", counted(*reads, "read", "reads"));
  }
  return paragraph(text + ":");
}

std::string bars(const advice& result) {
  constexpr int width = 44;
  std::vector<rate> rows = result.throughput.placements;
  for (rate& row : rows) {
    row.lookups_per_second = row.why_unavailable.empty() ? rate_of(result, row.place) : 0;
  }
  std::ranges::stable_sort(rows, std::greater{}, &rate::lookups_per_second);
  std::string text;
  for (const rate& row : rows) {
    text += fmt::format("  {:<12}", name_of(row.place));
    if (!row.why_unavailable.empty()) {
      text += fmt::format("does not fit: {}\n", row.why_unavailable);
      continue;
    }
    const long length = std::lround(width * row.lookups_per_second / rows[0].lookups_per_second);
    const double billions = row.lookups_per_second / 1e9;
    text += fmt::format("{:█<{}}{:<{}}{:>7.{}f}{}\n", length == 0 ? "▏" : "", std::max(length, 1L),
                        "", width - std::max(length, 1L), billions, billions < 10 ? 1 : 0,
                        row.place == result.choice.best ? "  <- use this" : "");
  }
  return text;
}

std::string reason(const advice& result) {
  const placement best = result.choice.best;
  if (result.request.entries == 1) {
    return "Do not use shared memory: a single value needs no index, so the rates above do not "
           "apply, and as a kernel parameter or a literal it costs no load at all.";
  }
  if (!is_staged(best)) {
    std::string why = "it is no faster for these indices";
    if (result.choice.staging_pays_from) why = "a block makes too few reads to repay staging";
    if (!result.throughput.of(placement::shared).why_unavailable.empty())
      why = "the table does not fit there";
    return fmt::format("Use {}. Do not use shared memory: {}.", name_of(best), why);
  }
  const double gain = rate_of(result, best) / rate_of(result, placement::global);
  if (best == placement::replicated) {
    return fmt::format(
        "Use replicated: lanes collide in the banks of a single copy, and {} copies ({} bytes) end "
        "that, for {:.1f} times the rate of global memory.",
        result.request.table().replicas().copies(), grouped(result.request.table().bytes_in(best)),
        gain);
  }
  std::string why = "more copies would gain nothing";
  if (result.choice.replicas_pay_from) why = "a block makes too few reads to repay more copies";
  const double least_passes = std::max(result.request.type.bytes, 4U) / 4.0;
  if (result.counts.split_passes > least_passes &&
      !result.throughput.of(placement::replicated).why_unavailable.empty()) {
    why = fmt::format("the {} copies that would end its bank conflicts do not fit",
                      result.request.table().replicas().copies());
  }
  return fmt::format("Use shared: it gives {:.1f} times the rate of global memory, and {}.", gain,
                     why);
}

std::string staging(const advice& result) {
  const recommendation& choice = result.choice;
  if (!choice.staging_pays_from) return "Staging never pays here.";
  std::string text = fmt::format("Staging pays from {} per block",
                                 counted(*choice.staging_pays_from, "read", "reads"));
  if (choice.replicas_pay_from > choice.staging_pays_from) {
    text += fmt::format(", and replicating from {}", grouped(choice.replicas_pay_from.value_or(0)));
  }
  if (!is_staged(choice.best_with_few_reads)) {
    text += fmt::format("; with fewer, use {}", name_of(choice.best_with_few_reads));
  }
  text += '.';
  if (result.counts.distinct == 1 &&
      result.throughput.of(placement::param).why_unavailable.empty()) {
    text +=
        " If the indices are known when compiling, as in an unrolled loop, use param instead: "
        "its entries then need no load.";
  }
  return text;
}

std::string code(const advice& result) {
  const advice_request& request = result.request;
  const placement best = result.choice.best;
  const bool loops = is_staged(best) && !request.reads_per_block;
  const char* const shape = loops ? "onchip::one_wave, 1024" : "blocks, threads";
  return fmt::format(
      "{}  #include <onchip/table.cuh>\n"
      "\n"
      "  struct my_kernel {{\n"
      "    template <class Table>\n"
      "    __device__ void operator()(Table table) const {{ /* {} */ }}\n"
      "  }};\n"
      "\n"
      "  const onchip::table<{}, {}> table(values, stream);\n"
      "  onchip::launch({{{}, stream}}, my_kernel{{}},\n"
      "                 table.in<onchip::place::{}{}>());\n"
      "\n"
      "Or let a tuner pick the placement from your kernel's real calls:\n"
      "\n"
      "  #include <onchip/tuner.cuh>\n"
      "\n"
      "  onchip::tuner tuner;  // keep it for as long as the work recurs\n"
      "  tuner(table, n, stream, [&](auto placed) {{  // n is the size of this call's work\n"
      "    onchip::launch({{{}, stream}}, my_kernel{{}}, placed);\n"
      "  }});\n",
      request.type.header.empty() ? "" : fmt::format("  #include <{}>\n", request.type.header),
      loops ? "loop, read table[i]" : "read table[i]", request.type.in_cuda, request.entries, shape,
      name_of(best), best == placement::replicated ? "<>" : "", shape);
}

}  // namespace

std::string as_text(const advice& result) {
  return fmt::format("{}\n{}\n{}\n{}{}\n{}", heading(result), source(result), bars(result),
                     paragraph(reason(result)), paragraph(staging(result)), code(result));
}

std::string as_json(const advice& result) {
  using json = nlohmann::ordered_json;
  const auto or_null = [](block_reads reads) { return reads ? json(*reads) : json(); };
  json placements = json::array();
  json unavailable = json::array();
  for (const rate& row : result.throughput.placements) {
    if (row.why_unavailable.empty()) {
      placements.push_back({{"name", name_of(row.place)},
                            {"lookups_per_second", rate_of(result, row.place)},
                            {"staging_seconds", row.staging_seconds}});
    } else {
      unavailable.push_back({{"name", name_of(row.place)}, {"reason", row.why_unavailable}});
    }
  }
  const json report{
      {"schema", 1},
      {"source", result.throughput.measured ? "measured" : "estimated"},
      {"device", result.throughput.device},
      {"best", name_of(result.choice.best)},
      {"table", {{"entries", result.request.entries}, {"type", result.request.type.name}}},
      {"indices",
       {{"count", result.counts.count},
        {"distinct_per_warp", result.counts.distinct},
        {"shared_passes_per_warp", result.counts.passes},
        {"timed", result.timed_count},
        {"note", result.file_note.empty() ? json() : json(result.file_note)}}},
      {"reads_per_block", or_null(result.request.reads_per_block)},
      {"staging_pays_from", or_null(result.choice.staging_pays_from)},
      {"placements", placements},
      {"unavailable", unavailable}};
  return report.dump(2) + '\n';
}

}  // namespace onchip::cli
