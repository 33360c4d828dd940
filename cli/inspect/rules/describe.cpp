#include "inspect/rules/describe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <set>
#include <utility>

#include "inspect/names.hpp"
#include "inspect/rules/declarations.hpp"

namespace onchip::cli::rules {
namespace {

constexpr std::string_view nameless_array = "a local array";

std::string subject_of(const finding& out, bool parameter = false) {
  const bool named =
      out.symbol.find(' ') == std::string::npos || out.symbol.find('<') != std::string::npos;
  const std::string name =
      named ? fmt::format("{}'{}'", parameter ? "parameter " : "", out.symbol) : out.symbol;
  return out.table_bytes != 0 ? fmt::format("{} ({} bytes)", name, out.table_bytes) : name;
}

std::string ratio(double x) {
  return x < 9.95 ? fmt::format("{:.1f}", x) : fmt::format("{:.0f}", x);
}

/// Its line is that of the kernel's parameters.
lanes::point start_of_kernel(const lanes::trace& trace, const evidence& about) {
  const lanes::point* kernel = &trace.points[about.point];
  while (kernel->caller != none) kernel = &trace.points[kernel->caller];
  return {kernel->code, kernel->code->body.data()};
}

/// The greatest common step between a warp's addresses.
std::int64_t stride_of(const evidence& about) {
  const warp_addresses addresses = addresses_of(about, *about.worst, about.warp);
  return std::accumulate(
      addresses.begin(), addresses.end(), std::int64_t{0},
      [](std::int64_t step, std::int64_t at) { return at < 0 ? step : std::gcd(step, at); });
}

}  // namespace

finding describer::describe(const lanes::trace& trace, const evidence& about, whereabouts place) {
  finding out;
  out.broken = about.broken;
  out.severity = about.firm ? level::warning : level::note;
  out.symbol = symbol_of(trace, about, place);
  if (about.broken == rule::divergent_constant)
    place = before_moving(trace, about, place, out.symbol);
  if (about.broken == rule::per_thread_table && is_parameter(about)) {
    const whereabouts declared = locate(module_, trace, start_of_kernel(trace, about));
    if (!declared.in_library) place = declared;
  }
  out.where = position_of(module_, place.own);
  if (place.innermost.file != place.own.file) out.inside = position_of(module_, place.innermost);
  out.table_bytes = about.table_bytes;
  if (about.broken != rule::per_thread_table) out.ways = about.ways;
  switch (about.broken) {
    case rule::divergent_constant:
      out.cause = why_lanes_differ(trace, about, place);
      describe_constant(about, out);
      if (trace.points[about.point].at->code.home == ptx::space::generic) {
        out.cost +=
            "; but the pointer is generic, and unless ptxas resolves it the read goes through L1 "
            "at the speed of global memory";
      }
      break;
    case rule::per_thread_table: describe_stack_table(about, out); break;
    case rule::bank_conflict: describe_conflict(trace, about, out); break;
  }
  return out;
}

bool describer::is_parameter(const evidence& about) const {
  return about.variable != none && module_.variables[about.variable].kernel_parameter != 0;
}

// A read that nvcc has moved out of a loop has the line of whatever stands before it. If that line
// does not name the table and one that uses the entry does, the read came from there.
whereabouts describer::before_moving(const lanes::trace& trace, const evidence& about,
                                     const whereabouts& place, std::string_view symbol) {
  constexpr std::ptrdiff_t reach = 4096;
  constexpr std::size_t max_steps = 16;
  const auto names_table = [&](const whereabouts& candidate) {
    return std::ranges::any_of(std::array{candidate.own, candidate.innermost},
                               [&](const auto& frame) {
                                 const position line = position_of(module_, frame);
                                 return mentions(sources_.line(line.file, line.line),
                                                 symbol.substr(symbol.rfind(':') + 1));
                               });
  };
  const lanes::point& read = trace.points[about.point];
  if (place.own.file == none || names_table(place)) return place;
  std::set<std::uint32_t> holding;  // the entry, or what is made of it
  const auto holds = [&](const ptx::operand& used) {
    return used.is == ptx::operand::form::reg && holding.contains(used.id);
  };
  const ptx::instruction* const end = read.at + std::min(reach, &read.code->body.back() - read.at);
  for (const ptx::instruction* later = read.at; later != end && holding.size() < max_steps;
       ++later) {
    if (later != read.at && std::ranges::none_of(read.code->inputs_of(*later), holds)) continue;
    const whereabouts used = locate(module_, trace, {read.code, later, read.caller});
    if (names_table(used)) return used;
    for (const ptx::operand& result : read.code->results_of(*later)) holding.insert(result.id);
  }
  return place;
}

std::string describer::parameter_name(const lanes::trace& trace, const evidence& about) {
  const lanes::point start = start_of_kernel(trace, about);
  const ptx::function& code = *start.code;
  const position defined = position_of(module_, locate(module_, trace, start).own);
  const auto names = parameter_names(sources_, defined, family_of(demangle(code.name)));
  const unsigned number = module_.variables[about.variable].kernel_parameter;
  const bool found = names.size() == code.parameters.size() && number <= names.size() &&
                     !names[number - 1].empty();
  return found ? names[number - 1] : fmt::format("parameter {}", number);
}

std::string_view describer::statement_at(const ptx::location& place) {
  const position at = position_of(module_, place);
  const std::string_view line = sources_.line(at.file, at.line);
  return line.substr(std::min<std::size_t>(std::max(at.column, 1U) - 1, line.size()));
}

std::string describer::symbol_of(const lanes::trace& trace, const evidence& about,
                                 const whereabouts& place) {
  if (is_parameter(about)) return parameter_name(trace, about);
  if (about.variable != none) return name_in_source(module_.variables[about.variable].name);
  if (about.broken == rule::divergent_constant) return "constant memory";
  if (about.broken == rule::bank_conflict) return "shared memory";
  // An entry's constructor may be what stores it.
  std::string_view statement = statement_at(place.innermost);
  if (statement.find('[') == std::string_view::npos && mentions(statement_at(place.own), "const"))
    statement = statement_at(place.own);
  const std::string_view name = array_declared_in(statement);
  return std::string(name.empty() ? nameless_array : name);
}

std::string describer::why_lanes_differ(const lanes::trace& trace, const evidence& about,
                                        const whereabouts& place) const {
  const lanes::value& address = about.worst->address;
  if (!address.from_data) return "the index is a function of the thread's index";
  const position loaded =
      position_of(module_, locate(module_, trace, trace.points[address.origin]).own);
  const bool elsewhere = loaded.file != position_of(module_, place.own).file;
  return fmt::format(
      "the index depends on data that each lane gets for itself at line {}{}", loaded.line,
      elsewhere ? " of " + std::filesystem::path(loaded.file).filename().string() : "");
}

void describer::describe_constant(const evidence& about, finding& out) {
  const costs& cost = costs_.of(about);
  const auto gain = [&](placement place) {
    return cost.all.of(place).lookups_per_second /
           cost.all.of(placement::constant).lookups_per_second;
  };
  const bool guessed = about.worst->address.from_data;
  out.problem = fmt::format(
      "the lanes of a warp read {} at {}, which the constant cache serves one by one",
      subject_of(out, is_parameter(about)),
      guessed ? fmt::format("different addresses (about {} if the indices are random)", about.ways)
              : fmt::format("{} different addresses", about.ways));
  const placement best = is_staged(cost.choice.best) ? cost.choice.best : placement::global;
  out.cost =
      fmt::format("{:.0f} billion reads a second on {}; global memory would be {} times as fast",
                  cost.all.of(placement::constant).lookups_per_second / 1e9, cost.all.device,
                  ratio(gain(placement::global)));
  out.fix = is_parameter(about) ? "pass a pointer to a copy in global memory"
                                : "declare it __device__ instead of __constant__";
  if (!is_staged(best)) return;
  out.cost +=
      fmt::format(", and {} memory {} times",
                  best == placement::shared ? "shared" : "replicated shared", ratio(gain(best)));
  out.fix += fmt::format(
      "; if a block reads it {} times or more, also load it into an onchip::staged<T, N{}>",
      cost.choice.staging_pays_from.value_or(1),
      best == placement::shared ? "" : ", onchip::place::replicated<>");
}

void describer::describe_stack_table(const evidence& about, finding& out) {
  const costs& cost = costs_.of(about);
  // Local memory goes through L1, where a warp's word takes a pass, as in shared memory.
  const double microseconds = static_cast<double>(about.table_bytes) / 4 / cost.in_order * 1e12;
  out.cost =
      fmt::format("the stores alone take {} microseconds or more for a million threads on {}",
                  ratio(microseconds), cost.all.device);
  if (is_parameter(about)) {
    out.problem = fmt::format("every thread copies {} to its stack", subject_of(out, true));
    out.cause = "the kernel takes its address or passes it on by value, but only reads it";
    out.fix =
        "declare the parameter const __grid_constant__ and pass it on by reference if a warp's "
        "lanes read it together, "
        "and else pass a pointer to a copy in global memory";
  } else {
    // A few constants with no declaration are most often variables whose values nvcc worked out.
    if (out.symbol == nameless_array && about.table_bytes < 16) out.severity = level::note;
    out.problem = fmt::format("every thread builds {} on its stack", subject_of(out));
    // Seen in ptxas's code for sm_90.
    if (about.table_bytes <= 64)
      out.cost =
          "ptxas may turn a table this small into a compare and a move for each entry at every "
          "read; on the stack, " +
          out.cost;
    out.cause = "it holds only constants, but its index is not known when it is compiled";
    out.fix = "make it static constexpr, which leaves one copy in global memory";
  }
}

void describer::describe_conflict(const lanes::trace& trace, const evidence& about, finding& out) {
  const costs& cost = costs_.of(about);
  const ptx::op does = trace.points[about.point].at->code.does;
  const bool reads = does == ptx::op::load || does == ptx::op::load_matrix;
  const double rate = cost.all.of(placement::shared).lookups_per_second;
  out.problem =
      fmt::format("{}{}-way bank conflict when a warp {} {}", about.worst->thinned ? "up to " : "",
                  about.ways, reads ? "reads" : "writes", subject_of(out));
  const std::int64_t stride = stride_of(about);
  out.cause = fmt::format(
      "its {}-byte accesses are a function of the thread's index that puts {} of them in one bank",
      about.entry_bytes, about.ways);
  if (std::cmp_greater(stride, about.entry_bytes))
    out.cause += fmt::format(", at multiples of {} bytes", stride);
  if (about.worst->thinned) out.cause += ", unless the data turns some lanes away";
  out.cost =
      fmt::format("{:.0f} billion accesses a second on {}, where {:.0f} billion are possible",
                  rate / 1e9, cost.all.device, cost.in_order / 1e9);
  out.fix = fmt::format(
      "let neighbouring lanes take neighbouring entries; to go down a column, pad each row by {} "
      "bytes or swizzle the index with xor",
      std::max(about.entry_bytes, 4U));
}

}  // namespace onchip::cli::rules
