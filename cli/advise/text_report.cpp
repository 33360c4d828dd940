#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "advise/advise.hpp"
#include "common/wording.hpp"

namespace onchip::cli {
namespace {

double rate_of(const advice& answer, placement place) {
  return net_rate(answer.speeds, place, answer.asked.reads_per_block);
}

std::string heading(const advice& answer) {
  const question& asked = answer.asked;
  return fmt::format(
      "Table    {} of {}, {}\n"
      "Indices  {} {}{}\n"
      "A warp   reads {:.1f} distinct entries, in {:.2f} passes over the 32 banks\n",
      counted(asked.entries, "entry", "entries"), asked.type.name,
      counted(asked.table().bytes(), "byte", "bytes"), grouped(answer.counts.count),
      asked.file ? "from " + asked.file->display_name()
                 : fmt::format("in the {} pattern", asked.pattern),
      answer.file_note.empty() ? "" : " (" + answer.file_note + ")", answer.counts.distinct,
      answer.counts.passes);
}

std::string source(const advice& answer) {
  std::string text = answer.speeds.measured
                         ? fmt::format("Measured on {}", answer.speeds.device)
                         : fmt::format("This is an estimate for {}, not a measurement ({})",
                                       printable(answer.speeds.device), answer.why_estimated);
  if (answer.speeds.measured && answer.counts.count - answer.timed_count >= 32) {
    text += fmt::format(", on a sample of {} indices", grouped(answer.timed_count));
  }
  text += ". Billions of lookups a second";
  if (const block_reads reads = answer.asked.reads_per_block) {
    text +=
        fmt::format(", with staging paid for by {} per block", counted(*reads, "read", "reads"));
  }
  return paragraph(text + ":");
}

std::string bars(const advice& answer) {
  constexpr int width = 44;
  std::vector<rate> rows = answer.speeds.placements;
  for (rate& row : rows) {
    row.lookups_per_second = row.obstacle.empty() ? rate_of(answer, row.place) : 0;
  }
  std::ranges::stable_sort(rows, std::greater{}, &rate::lookups_per_second);
  std::string text;
  for (const rate& row : rows) {
    text += fmt::format("  {:<12}", name_of(row.place));
    if (!row.obstacle.empty()) {
      text += fmt::format("does not fit: {}\n", row.obstacle);
      continue;
    }
    const long length = std::lround(width * row.lookups_per_second / rows[0].lookups_per_second);
    const double billions = row.lookups_per_second / 1e9;
    text += fmt::format("{:█<{}}{:<{}}{:>7.{}f}{}\n", length == 0 ? "▏" : "", std::max(length, 1L),
                        "", width - std::max(length, 1L), billions, billions < 10 ? 1 : 0,
                        row.place == answer.choice.best ? "  <- use this" : "");
  }
  return text;
}

std::string reason(const advice& answer) {
  const placement best = answer.choice.best;
  if (answer.asked.entries == 1) {
    return "Do not use shared memory: a single value needs no index, so the rates above do not "
           "apply, and as a kernel parameter or a literal it costs no load at all.";
  }
  if (!is_staged(best)) {
    std::string why = "it is no faster for these indices";
    if (answer.choice.staging_pays_from) why = "a block makes too few reads to repay staging";
    if (!answer.speeds.of(placement::shared).obstacle.empty()) why = "the table does not fit there";
    return fmt::format("Use {}. Do not use shared memory: {}.", name_of(best), why);
  }
  const double gain = rate_of(answer, best) / rate_of(answer, placement::global);
  if (best == placement::replicated) {
    return fmt::format(
        "Use replicated: lanes collide in the banks of a single copy, and {} copies ({} bytes) end "
        "that, for {:.1f} times the rate of global memory.",
        answer.asked.table().replicas().copies(), grouped(answer.asked.table().bytes_in(best)),
        gain);
  }
  std::string why = "more copies would gain nothing";
  if (answer.choice.replicas_pay_from) why = "a block makes too few reads to repay more copies";
  const double least_passes = std::max(answer.asked.type.bytes, 4U) / 4.0;
  if (answer.counts.split_passes > least_passes &&
      !answer.speeds.of(placement::replicated).obstacle.empty()) {
    why = fmt::format("the {} copies that would end its bank conflicts do not fit",
                      answer.asked.table().replicas().copies());
  }
  return fmt::format("Use shared: it gives {:.1f} times the rate of global memory, and {}.", gain,
                     why);
}

std::string staging(const advice& answer) {
  const verdict& choice = answer.choice;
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
  if (answer.counts.distinct == 1 && answer.speeds.of(placement::param).obstacle.empty()) {
    text +=
        " If the indices are known when compiling, as in an unrolled loop, use param instead: "
        "its entries then need no load.";
  }
  return text;
}

std::string code(const advice& answer) {
  const question& asked = answer.asked;
  const placement best = answer.choice.best;
  const bool loops = is_staged(best) && !asked.reads_per_block;
  const char* const shape = loops ? "onchip::one_wave, 1024" : "blocks, threads";
  const std::string fixed = fmt::format(
      "{}  #include <onchip/table.cuh>\n"
      "\n"
      "  struct my_kernel {{\n"
      "    template <class Table>\n"
      "    __device__ void operator()(Table table) const {{ /* {} */ }}\n"
      "  }};\n"
      "\n"
      "  const onchip::table<{}, {}> table(values, stream);\n"
      "  onchip::launch({{{}, stream}}, my_kernel{{}},\n"
      "                 table.in<onchip::place::{}{}>());\n",
      asked.type.header.empty() ? "" : fmt::format("  #include <{}>\n", asked.type.header),
      loops ? "loop, read table[i]" : "read table[i]", asked.type.in_cuda, asked.entries, shape,
      name_of(best), best == placement::replicated ? "<>" : "");
  return fmt::format(
      "{}\n"
      "Or let a tuner pick the placement from your kernel's real calls:\n"
      "\n"
      "  #include <onchip/tuner.cuh>\n"
      "\n"
      "  onchip::tuner tuner;  // keep it for as long as the work recurs\n"
      "  tuner(table, n, stream, [&](auto placed) {{  // n is the size of this call's work\n"
      "    onchip::launch({{{}, stream}}, my_kernel{{}}, placed);\n"
      "  }});\n",
      fixed, shape);
}

}  // namespace

std::string as_text(const advice& answer) {
  return fmt::format("{}\n{}\n{}\n{}{}\n{}", heading(answer), source(answer), bars(answer),
                     paragraph(reason(answer)), paragraph(staging(answer)), code(answer));
}

}  // namespace onchip::cli
