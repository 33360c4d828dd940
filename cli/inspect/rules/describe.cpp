#include "inspect/rules/describe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <numeric>
#include <random>
#include <utility>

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
  attributor& places;
  const dataflow::trace& trace;
  const assessment& assessed;

  /// Estimates reads like those of the worst warp, or consecutive reads if there is no such warp.
  const costs& costs_of() {
    warp_addresses in_order{};
    std::iota(in_order.begin(), in_order.end(), 0);
    const bool on_stack = assessed.violated == rule::per_thread_table;  // it is stored in words
    const unsigned width = on_stack ? 4 : std::bit_ceil(assessed.entry_bytes);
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

  finding run(const source_site& place) {
    finding out = places.attribute(trace, assessed, place);
    out.violated = assessed.violated;
    out.severity = assessed.is_warning ? level::warning : level::note;
    out.table_bytes = assessed.table_bytes;
    switch (assessed.violated) {
      case rule::divergent_constant: describe_constant(out); break;
      case rule::per_thread_table: describe_stack_table(out); break;
      case rule::bank_conflict: describe_conflict(out); break;
      case rule::permuted_array: describe_permutation(out); break;
      case rule::unloaded_table: describe_unloaded(out); break;
    }
    return out;
  }

  [[nodiscard]] bool is_parameter() const { return rules::is_parameter(module, assessed); }

  [[nodiscard]] std::string why_lanes_differ(const finding& out) const {
    const dataflow::value& address = assessed.worst->address;
    if (address.clamped_to != 0) {
      return "the index runs across the grid and is clamped, so the lanes differ only in the warps "
             "before the limit";
    }
    if (!address.from_data) return "the index is a function of the thread's index";
    const position loaded =
        position_of(module, locate(module, trace, trace.points[address.origin]).own);
    const bool elsewhere = loaded.file != out.where.file;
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
    const bool guessed = assessed.worst->address.kind == dataflow::form::divergent;
    out.ways = assessed.ways;
    out.cause = why_lanes_differ(out);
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
    if (is_staged(best)) {
      out.cost += fmt::format(", and {} memory {} times",
                              best == placement::shared ? "shared" : "replicated shared",
                              ratio(gain(best)));
      out.fix += fmt::format(
          "; if a block reads it {} times or more, also load it into an onchip::staged<T, N{}> in "
          "every kernel that reads it",
          cost.choice.staging_pays_from.value_or(1),
          best == placement::shared ? "" : ", onchip::place::replicated<>");
    }
    if (trace.points[assessed.point].at->code.space == ptx::state_space::generic) {
      out.cost +=
          "; but the pointer is generic, and unless ptxas resolves it the read goes through L1 "
          "at the speed of global memory";
    }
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
      return;
    }
    // A few constants with no declaration are usually variables that nvcc has constant-folded.
    if (out.declaration.line == 0 && assessed.table_bytes < 16) out.severity = level::note;
    out.entries = assessed.table_bytes / std::max(assessed.entry_bytes, 1U);
    out.problem = fmt::format("every thread builds {} on its stack", subject_of(out));
    // This threshold was observed in the code that ptxas generates for sm_90.
    if (assessed.table_bytes <= 64) {
      out.cost =
          "ptxas may turn a table this small into a compare and a move for each entry at every "
          "read; on the stack, " +
          out.cost;
    }
    out.cause = "it holds only constants, but its index is not known when it is compiled";
    source_file& source = places.sources[out.declaration.file];
    const std::size_t start = source.offset_of(out.declaration.line, out.declaration.column);
    out.fix = out.declaration.line != 0 && has_only_literals(source.code().substr(start))
                  ? "make it static constexpr, which leaves one copy in global memory"
                  : "keep one copy of its values in a __device__ array, or compute an entry from "
                    "its index";
  }

  /// Whether a line of the finding's file has the table and a call such as cudaMemcpyToSymbol.
  [[nodiscard]] bool is_set_by_host(const finding& out) const {
    source_file& source = places.sources[out.where.file];
    for (std::size_t at = 0; (at = source.code().find("Symbol", at)) != std::string_view::npos;
         ++at) {
      if (find_word(source.line(source.line_at(at)), out.symbol) != std::string_view::npos)
        return true;
    }
    return false;
  }

  void describe_permutation(finding& out) const {
    if (is_set_by_host(out)) out.severity = level::note;
    out.problem = fmt::format("a local array is on the stack only because {} gives its indices",
                              subject_of(out));
    out.cause =
        "every entry that indexes it is fixed, but the host could change the table, so the "
        "compiler must load them";
    out.cost = "each access to the array goes through L1, and would cost nothing in registers";
    out.fix =
        "if the host never changes the table, declare it const or make it an onchip::immediate, "
        "and unroll the loops that read it";
  }

  void describe_unloaded(finding& out) const {
    out.problem =
        fmt::format("the kernel reads the staged table {}, and never loads it", subject_of(out));
    out.cause =
        "shared memory starts with whatever an earlier block left, so the entries are arbitrary";
    if (trace.has_unknown_call) out.cause += ", unless a function that cannot be followed loads it";
    out.fix =
        fmt::format("call {}.load(values) at the start of the kernel, in all threads", out.symbol);
  }

  void describe_conflict(finding& out) {
    const costs& cost = costs_of();
    const ptx::op operation = trace.points[assessed.point].at->code.kind;
    const bool reads = operation == ptx::op::load || operation == ptx::op::load_matrix;
    const double rate = cost.all.of(placement::shared).lookups_per_second;
    out.problem = fmt::format("{}{}-way bank conflict when a warp {} {}",
                              assessed.worst->data_masked ? "up to " : "", assessed.ways,
                              reads ? "reads" : "writes", subject_of(out));
    out.ways = assessed.ways;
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
    out.fix = "let neighbouring lanes take neighbouring entries";
    const unsigned padding = std::max(assessed.entry_bytes, assessed.holds_fragments ? 16U : 4U);
    if (assessed.indexed_by_data) {
      out.fix +=
          ", and keep the layout: data indexes the array too, and if it is replicated, "
          "another row length would give those reads conflicts";
    } else if (assessed.holds_fragments) {
      out.fix += fmt::format(
          "; or pad each row by {} bytes, and give the new stride to every "
          "load_matrix_sync and store_matrix_sync",
          padding);
    } else {
      out.fix += fmt::format(
          "; to go down a column, pad each row by {} bytes or swizzle the index with xor", padding);
    }
  }
};

}  // namespace

finding describer::describe(const dataflow::trace& trace, const assessment& assessed,
                            const source_site& place) {
  return description{module, gpu, known_costs, places, trace, assessed}.run(place);
}

}  // namespace onchip::cli::rules
