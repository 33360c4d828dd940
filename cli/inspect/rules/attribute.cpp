#include "inspect/rules/attribute.hpp"

#include <fmt/format.h>

#include "inspect/names.hpp"

namespace onchip::cli::rules {
namespace {

register_uses uses_in(const ptx::function& code) {
  register_uses uses(code.registers);
  for (const ptx::instruction& each : code.body) {
    for (const ptx::operand& input : code.inputs_of(each)) {
      if (input.kind == ptx::operand::form::reg) uses[input.id].push_back(&each);
    }
  }
  return uses;
}

struct attribution {
  const ptx::module& module;
  source_files& sources;
  std::map<const ptx::function*, register_uses>& uses;
  const dataflow::trace& trace;
  const assessment& assessed;
  const dataflow::point& access = trace.points[assessed.point];

  /// The kernel's first instruction, whose source line is that of the kernel's signature.
  [[nodiscard]] dataflow::point start_of_kernel() const {
    const dataflow::point* kernel = &access;
    while (kernel->caller != none) kernel = &trace.points[kernel->caller];
    return {kernel->code, kernel->code->body.data()};
  }

  [[nodiscard]] source_site site_of(const ptx::instruction& at) const {
    return locate(module, trace, {access.code, &at, access.caller});
  }

  /// Whether the line, or the rest of its last statement, has the symbol.
  [[nodiscard]] bool names(const source_site& place, std::string_view symbol) const {
    constexpr std::size_t max_statement_bytes = 1024;
    const std::string name = template_name(symbol);
    return std::ranges::any_of(std::array{place.own, place.innermost}, [&](const auto& frame) {
      const position at = position_of(module, frame);
      const std::string_view code =
          code_at({at.file, at.line, 1}, false).substr(0, max_statement_bytes);
      const std::string_view line = trimmed(code.substr(0, code.find('\n')));
      const bool is_whole = line.empty() || is_one_of(line.back(), ";{})");
      const std::string_view statement =
          is_whole ? line : code.substr(0, code.find(';', code.find('\n')));
      return find_word(statement, name.substr(name.rfind(':') + 1)) != std::string_view::npos;
    });
  }

  /// A read that nvcc has hoisted out of a loop gets the line of whatever precedes it. Returns a
  /// line that uses the entry and names the table.
  [[nodiscard]] std::optional<source_site> use_that_names(std::string_view symbol) const {
    constexpr std::size_t max_steps = 16;
    if (names(site_of(*access.at), symbol)) return site_of(*access.at);
    if (!uses.contains(access.code)) uses[access.code] = uses_in(*access.code);
    std::set<const ptx::instruction*> pending{access.at};  // those that depend on the entry
    for (std::size_t step = 0; step < max_steps && !pending.empty(); ++step) {
      const ptx::instruction* const next = pending.extract(pending.begin()).value();
      if (names(site_of(*next), symbol)) return site_of(*next);
      for (const ptx::operand& result : access.code->results_of(*next)) {
        if (result.kind != ptx::operand::form::reg) continue;
        const auto& readers = uses[access.code][result.id];
        const auto later = std::ranges::upper_bound(readers, next);
        pending.insert(later, later + std::min<std::ptrdiff_t>(max_steps, readers.end() - later));
      }
    }
    return {};
  }

  /// nvcc merges the stores of two branches into one that has no line. Returns a line in a branch
  /// that computes the stored value.
  [[nodiscard]] std::optional<source_site> definition_of_stored() const {
    constexpr std::ptrdiff_t search_reach = 256;
    const auto inputs = access.code->inputs_of(*access.at);
    if (inputs.size() < 2 || inputs[1].kind != ptx::operand::form::reg) return {};
    const auto* const first =
        access.at - std::min(search_reach, access.at - access.code->body.data());
    std::optional<source_site> literal;  // the branch that stores a plain 0 is the less telling one
    for (const auto* earlier = access.at; earlier != first;) {
      const auto results = access.code->results_of(*--earlier);
      if (!earlier->has_own_location ||
          std::ranges::count(results, inputs[1].id, &ptx::operand::id) == 0)
        continue;
      if (earlier->code.kind != ptx::op::move) return site_of(*earlier);
      if (!literal) literal = site_of(*earlier);
    }
    return literal;
  }

  [[nodiscard]] std::string parameter_name() const {
    const dataflow::point start = start_of_kernel();
    const position defined = position_of(module, locate(module, trace, start).own);
    const auto all = parameter_names(sources, defined, template_name(demangle(start.code->name)));
    const unsigned number = module.variables[assessed.variable].kernel_parameter;
    const bool found = all.size() == start.code->parameters.size() && number <= all.size() &&
                       !all[number - 1].empty();
    return found ? all[number - 1] : fmt::format("parameter {}", number);
  }

  /// The code from a position to the end of its line, or of its file.
  [[nodiscard]] std::string_view code_at(const position& at, bool one_line = true) const {
    source_file& source = sources[at.file];
    const std::string_view rest = source.code().substr(source.offset_of(at.line, at.column));
    return one_line ? rest.substr(0, rest.find('\n')) : rest;
  }

  /// A column counts in the preprocessed line, so macros and comments before it shift it. Returns
  /// the start of the statement that is nearest.
  [[nodiscard]] position statement_near(const ptx::location& place) const {
    position at = position_of(module, place);
    const std::string_view line = code_at({at.file, at.line, 1});
    const auto distance = [&](std::size_t offset) {
      return std::abs(static_cast<long>(offset) + 1 - place.column);
    };
    std::size_t nearest = line.find_first_not_of(blanks);
    for (std::size_t end = 0; (end = line.find_first_of(";{})", end)) != std::string_view::npos;) {
      const std::size_t start = line.find_first_not_of(blanks, ++end);
      const bool is_statement =
          start < line.size() && (is_alpha(line[start]) || line[start] == '_');
      if (is_statement && distance(start) < distance(nearest)) nearest = start;
    }
    if (nearest < line.size() &&
        line.substr(nearest).starts_with("alignas")) {  // it must stay first
      nearest = line.find_first_not_of(blanks, line.find(')', nearest) + 1);
    }
    if (nearest < line.size()) at.column = static_cast<unsigned>(nearest) + 1;
    return at;
  }

  void name_local_table(const source_site& place, finding& out) const {
    // The store may be in an entry's constructor, and the declaration is then on the caller's line.
    position at = statement_near(place.innermost);
    const position own = statement_near(place.own);
    if (!is_one_of('[', code_at(at)) && find_word(code_at(own), "const") != std::string_view::npos)
      at = own;
    const std::string_view line = code_at(at);
    if (declares_with_initialiser(code_at(at, false))) {
      out.symbol = array_declared_in(line);
      out.declaration = at;
    } else if (const std::size_t index = line.find('['); index != std::string_view::npos) {
      out.symbol = name_at_end(line.substr(0, index));  // it is filled entry by entry
    }
    if (out.symbol.empty()) out.symbol = "a local array";
  }

  [[nodiscard]] std::string other_array() const {
    const std::uint32_t other = assessed.worst != nullptr ? assessed.worst->address.alias : none;
    if (other >= module.variables.size() || other == assessed.variable) return {};
    return name_in_source(module.variables[other].name);
  }

  /// For a read whose table no line names. It may go through a pointer, or have been moved.
  [[nodiscard]] std::string doubt_about_read(const source_site& place, bool has_line) const {
    if (!has_line) return "nvcc moved or merged this read, so its line is inferred";
    if (assessed.variable == none || code_at(position_of(module, place.own)).empty()) return {};
    return "the line does not name the table, so nvcc may have moved the read there";
  }

  [[nodiscard]] finding run(source_site place) const {
    finding out;
    if (is_parameter(module, assessed)) {
      out.symbol = parameter_name();
    } else if (assessed.variable != none) {
      out.symbol = name_in_source(module.variables[assessed.variable].name);
    } else if (assessed.violated == rule::per_thread_table) {
      name_local_table(place, out);
    } else {
      out.symbol = assessed.violated == rule::bank_conflict ? "shared memory" : "constant memory";
    }

    const bool has_line = access.at->has_own_location;
    if (assessed.violated == rule::per_thread_table) {
      const source_site signature = locate(module, trace, start_of_kernel());
      if (is_parameter(module, assessed) && !signature.in_library) place = signature;
    } else if (access.at->code.kind == ptx::op::store && !has_line) {
      place = definition_of_stored().value_or(place);
      out.unsure = "nvcc moved or merged this store, so its line is inferred";
    } else if (place.own.file != none &&
               (assessed.violated == rule::divergent_constant || !has_line)) {
      const std::optional<source_site> use = use_that_names(out.symbol);
      place = use.value_or(place);
      if (!use) out.unsure = doubt_about_read(place, has_line);
    }
    if (const std::string other = other_array();
        assessed.violated == rule::bank_conflict && !other.empty()) {
      out.unsure +=
          fmt::format("{}the array may also be '{}'", out.unsure.empty() ? "" : "; ", other);
    }
    out.where = position_of(module, place.own);
    if (place.innermost.file != place.own.file) out.inside = position_of(module, place.innermost);
    return out;
  }
};

}  // namespace

finding attributor::attribute(const dataflow::trace& trace, const assessment& assessed,
                              const source_site& place) {
  return attribution{module, sources, uses, trace, assessed}.run(place);
}

}  // namespace onchip::cli::rules
