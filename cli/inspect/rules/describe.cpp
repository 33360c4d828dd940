#include "inspect/rules/describe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <numeric>
#include <random>
#include <set>
#include <utility>

#include "inspect/names.hpp"

namespace onchip::cli::rules {
namespace {

/// Enough to touch nearly all of constant memory.
constexpr unsigned random_warps = 256;
constexpr std::uint64_t usual_entries = 256;
constexpr std::uint64_t max_table_bytes = constant_capacity;

/// Estimates the rates for warps in which lanes with equal `keys` read the same entry. That entry
/// is the key itself if `choices` is 0, and else one of the first `choices` at random.
rates rates_for(const unit_rates& gpu, table_shape table, const warp_addresses& keys,
                unsigned choices) {
  access_counter counter(table);
  std::mt19937 random;
  for (unsigned warp = 0; warp < (choices != 0 ? random_warps : 1); ++warp) {
    std::array<std::uint32_t, warp_size> indices{};
    for (std::size_t lane = 0; lane < indices.size(); ++lane) {
      const auto first =
          static_cast<std::size_t>(std::ranges::find(keys, keys[lane]) - keys.begin());
      const auto own = choices != 0 ? random() % choices : static_cast<std::uint64_t>(keys[lane]);
      indices[lane] =
          first < lane ? indices[first] : static_cast<std::uint32_t>(own % table.entries);
    }
    counter.add(indices);
  }
  return estimate(gpu, table, counter.counts());
}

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

/// Returns the kernel's first instruction, whose source line is that of the kernel's signature.
dataflow::point start_of_kernel(const dataflow::trace& trace, const assessment& assessed) {
  const dataflow::point* kernel = &trace.points[assessed.point];
  while (kernel->caller != none) kernel = &trace.points[kernel->caller];
  return {kernel->code, kernel->code->body.data()};
}

/// The greatest common divisor of the distances between a warp's addresses.
std::int64_t stride_of(const assessment& assessed) {
  const warp_addresses addresses = addresses_of(assessed, *assessed.worst, assessed.warp);
  return std::accumulate(
      addresses.begin(), addresses.end(), std::int64_t{0},
      [](std::int64_t step, std::int64_t at) { return at < 0 ? step : std::gcd(step, at); });
}

struct description {
  const ptx::module& module;
  const unit_rates& gpu;
  std::map<std::vector<std::int64_t>, costs>& known_costs;
  source_files& sources;
  const dataflow::trace& trace;
  const assessment& assessed;

  /// Estimates reads like those of the worst warp, or consecutive reads if there is no such warp.
  const costs& costs_of() {
    warp_addresses in_order{};
    std::iota(in_order.begin(), in_order.end(), 0);
    const unsigned width = std::bit_ceil(assessed.entry_bytes);
    std::uint64_t entries =
        assessed.table_bytes != 0 ? assessed.table_bytes / width : usual_entries;
    if (assessed.violated != rule::divergent_constant) entries = max_table_bytes;
    const table_shape table{
        static_cast<unsigned>(std::clamp<std::uint64_t>(entries, 2, max_table_bytes / width)),
        width};

    warp_addresses keys = in_order;
    unsigned choices = 0;
    if (assessed.worst != nullptr) {
      const dataflow::value& address = assessed.worst->address;
      const bool exact = address.kind == dataflow::form::affine && address.exact;
      keys = addresses_of(assessed, *assessed.worst, assessed.warp);
      for (std::int64_t& key : keys) key = std::max<std::int64_t>(key, 0) / (exact ? width : 1);
      if (!exact) choices = std::min(address.cardinality, table.entries);
    }
    std::vector<std::int64_t> cache_key(keys.begin(), keys.end());
    cache_key.insert(cache_key.end(), {table.entries, width, choices});
    const auto [entry, is_new] = known_costs.try_emplace(std::move(cache_key));
    if (is_new) {
      const table_shape one_row{warp_size, width};
      costs& answer = entry->second;
      answer.all = rates_for(gpu, table, keys, choices);
      answer.choice = recommend(table, answer.all, {});
      answer.in_order =
          rates_for(gpu, one_row, in_order, 0).of(placement::shared).lookups_per_second;
    }
    return entry->second;
  }

  finding run(source_site place) {
    finding out;
    out.violated = assessed.violated;
    out.severity = assessed.is_warning ? level::warning : level::note;
    out.symbol = symbol_of(place);
    if (assessed.violated == rule::divergent_constant) place = undo_hoisting(place, out.symbol);
    if (assessed.violated == rule::per_thread_table && is_parameter()) {
      const source_site declared = locate(module, trace, start_of_kernel(trace, assessed));
      if (!declared.in_library) place = declared;
    }
    out.where = position_of(module, place.own);
    if (place.innermost.file != place.own.file) out.inside = position_of(module, place.innermost);
    out.table_bytes = assessed.table_bytes;
    if (assessed.violated != rule::per_thread_table) out.ways = assessed.ways;
    switch (assessed.violated) {
      case rule::divergent_constant:
        out.cause = why_lanes_differ(place);
        describe_constant(out);
        if (trace.points[assessed.point].at->code.space == ptx::state_space::generic) {
          out.cost +=
              "; but the pointer is generic, and unless ptxas resolves it the read goes through L1 "
              "at the speed of global memory";
        }
        break;
      case rule::per_thread_table: describe_stack_table(out); break;
      case rule::bank_conflict: describe_conflict(out); break;
    }
    return out;
  }

  [[nodiscard]] bool is_parameter() const {
    return assessed.variable != none && module.variables[assessed.variable].kernel_parameter != 0;
  }

  // A read that nvcc has hoisted out of a loop gets the line of whatever precedes it. If that line
  // does not name the table and a line that uses the entry does, the read is reported at the
  // latter.
  source_site undo_hoisting(const source_site& place, std::string_view symbol) {
    constexpr std::ptrdiff_t reach = 4096;
    constexpr std::size_t max_steps = 16;
    const auto names_table = [&](const source_site& candidate) {
      return std::ranges::any_of(std::array{candidate.own, candidate.innermost},
                                 [&](const auto& frame) {
                                   const position line = position_of(module, frame);
                                   return mentions(sources.line(line.file, line.line),
                                                   symbol.substr(symbol.rfind(':') + 1));
                                 });
    };
    const dataflow::point& read = trace.points[assessed.point];
    if (place.own.file == none || names_table(place)) return place;
    std::set<std::uint32_t> holding;  // the registers that depend on the entry
    const auto holds = [&](const ptx::operand& used) {
      return used.kind == ptx::operand::form::reg && holding.contains(used.id);
    };
    const ptx::instruction* const end =
        read.at + std::min(reach, &read.code->body.back() - read.at);
    for (const ptx::instruction* later = read.at; later != end && holding.size() < max_steps;
         ++later) {
      if (later != read.at && std::ranges::none_of(read.code->inputs_of(*later), holds)) continue;
      const source_site used = locate(module, trace, {read.code, later, read.caller});
      if (names_table(used)) return used;
      for (const ptx::operand& result : read.code->results_of(*later)) holding.insert(result.id);
    }
    return place;
  }

  std::string parameter_name() {
    const dataflow::point start = start_of_kernel(trace, assessed);
    const ptx::function& code = *start.code;
    const position defined = position_of(module, locate(module, trace, start).own);
    const auto names = parameter_names(sources, defined, template_name(demangle(code.name)));
    const unsigned number = module.variables[assessed.variable].kernel_parameter;
    const bool found = names.size() == code.parameters.size() && number <= names.size() &&
                       !names[number - 1].empty();
    return found ? names[number - 1] : fmt::format("parameter {}", number);
  }

  std::string_view statement_at(const ptx::location& place) {
    const position at = position_of(module, place);
    const std::string_view line = sources.line(at.file, at.line);
    return line.substr(std::min<std::size_t>(std::max(at.column, 1U) - 1, line.size()));
  }

  std::string symbol_of(const source_site& place) {
    if (is_parameter()) return parameter_name();
    if (assessed.variable != none) return name_in_source(module.variables[assessed.variable].name);
    if (assessed.violated == rule::divergent_constant) return "constant memory";
    if (assessed.violated == rule::bank_conflict) return "shared memory";
    // The store may be in an entry's constructor, and the declaration is then on the caller's line.
    std::string_view statement = statement_at(place.innermost);
    if (statement.find('[') == std::string_view::npos && mentions(statement_at(place.own), "const"))
      statement = statement_at(place.own);
    const std::string_view name = array_declared_in(statement);
    return std::string(name.empty() ? nameless_array : name);
  }

  [[nodiscard]] std::string why_lanes_differ(const source_site& place) const {
    const dataflow::value& address = assessed.worst->address;
    if (!address.from_data) return "the index is a function of the thread's index";
    const position loaded =
        position_of(module, locate(module, trace, trace.points[address.origin]).own);
    const bool elsewhere = loaded.file != position_of(module, place.own).file;
    return fmt::format(
        "the index depends on data that each lane gets for itself at line {}{}", loaded.line,
        elsewhere ? " of " + std::filesystem::path(loaded.file).filename().string() : "");
  }

  void describe_constant(finding& out) {
    const costs& cost = costs_of();
    const auto gain = [&](placement place) {
      return cost.all.of(place).lookups_per_second /
             cost.all.of(placement::constant).lookups_per_second;
    };
    const bool guessed = assessed.worst->address.from_data;
    out.problem = fmt::format(
        "the lanes of a warp read {} at {}, which the constant cache serves one by one",
        subject_of(out, is_parameter()),
        guessed
            ? fmt::format("different addresses (about {} if the indices are random)", assessed.ways)
            : fmt::format("{} different addresses", assessed.ways));
    const placement best = is_staged(cost.choice.best) ? cost.choice.best : placement::global;
    out.cost =
        fmt::format("{:.0f} billion reads a second on {}; global memory would be {} times as fast",
                    cost.all.of(placement::constant).lookups_per_second / 1e9, cost.all.device,
                    ratio(gain(placement::global)));
    out.fix = is_parameter() ? "pass a pointer to a copy in global memory"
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

  void describe_stack_table(finding& out) {
    const costs& cost = costs_of();
    // Local memory goes through L1, where a warp's word takes one pass, as it does in shared
    // memory.
    const double microseconds =
        static_cast<double>(assessed.table_bytes) / 4 / cost.in_order * 1e12;
    out.cost =
        fmt::format("the stores alone take {} microseconds or more for a million threads on {}",
                    ratio(microseconds), cost.all.device);
    if (is_parameter()) {
      out.problem = fmt::format("every thread copies {} to its stack", subject_of(out, true));
      out.cause = "the kernel takes its address or passes it on by value, but only reads it";
      out.fix =
          "declare the parameter const __grid_constant__ and pass it on by reference if a warp's "
          "lanes read it together, "
          "and else pass a pointer to a copy in global memory";
    } else {
      // A few constants with no declaration are usually variables that nvcc has constant-folded.
      if (out.symbol == nameless_array && assessed.table_bytes < 16) out.severity = level::note;
      out.problem = fmt::format("every thread builds {} on its stack", subject_of(out));
      // This threshold was observed in the code that ptxas generates for sm_90.
      if (assessed.table_bytes <= 64)
        out.cost =
            "ptxas may turn a table this small into a compare and a move for each entry at every "
            "read; on the stack, " +
            out.cost;
      out.cause = "it holds only constants, but its index is not known when it is compiled";
      out.fix = "make it static constexpr, which leaves one copy in global memory";
    }
  }

  void describe_conflict(finding& out) {
    const costs& cost = costs_of();
    const ptx::op operation = trace.points[assessed.point].at->code.kind;
    const bool reads = operation == ptx::op::load || operation == ptx::op::load_matrix;
    const double rate = cost.all.of(placement::shared).lookups_per_second;
    out.problem = fmt::format("{}{}-way bank conflict when a warp {} {}",
                              assessed.worst->data_masked ? "up to " : "", assessed.ways,
                              reads ? "reads" : "writes", subject_of(out));
    const std::int64_t stride = stride_of(assessed);
    out.cause = fmt::format(
        "its {}-byte accesses are a function of the thread's index that puts {} of them in one "
        "bank",
        assessed.entry_bytes, assessed.ways);
    if (std::cmp_greater(stride, assessed.entry_bytes))
      out.cause += fmt::format(", at multiples of {} bytes", stride);
    if (assessed.worst->data_masked) out.cause += ", unless the data turns some lanes away";
    out.cost =
        fmt::format("{:.0f} billion accesses a second on {}, where {:.0f} billion are possible",
                    rate / 1e9, cost.all.device, cost.in_order / 1e9);
    out.fix = fmt::format(
        "let neighbouring lanes take neighbouring entries; to go down a column, pad each row by {} "
        "bytes or swizzle the index with xor",
        std::max(assessed.entry_bytes, 4U));
  }
};

}  // namespace

finding describer::describe(const dataflow::trace& trace, const assessment& assessed,
                            source_site place) {
  return description{module, gpu, known_costs, sources, trace, assessed}.run(place);
}

}  // namespace onchip::cli::rules
