// Parses the operands of one function's instructions, and numbers its registers.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "common/strings.hpp"
#include "inspect/ptx/lexer.hpp"
#include "inspect/ptx/scopes.hpp"
#include "inspect/ptx/syntax.hpp"

namespace onchip::cli::ptx {

inline constexpr std::size_t max_operands = 4096;

inline std::optional<special> special_register(std::string_view name) {
  constexpr std::array<std::string_view, 12> by_lane{
      "%tid.x",  "%tid.y",       "%tid.z",       "%ntid.x",      "%ntid.y",      "%ntid.z",
      "%laneid", "%lanemask_eq", "%lanemask_lt", "%lanemask_le", "%lanemask_gt", "%lanemask_ge"};
  constexpr std::array<std::string_view, 15> uniform_prefixes{
      "%nctaid",     "%warpid",  "%nwarpid",     "%smid",        "%nsmid",
      "%gridid",     "%clock",   "%globaltimer", "%envreg",      "%dynamic_smem",
      "%total_smem", "%cluster", "%ncluster",    "%is_explicit", "%aggr_smem"};
  if (name.size() < 5) return {};
  if (const auto* found = std::ranges::find(by_lane, name); found != by_lane.end()) {
    return static_cast<special>(found - by_lane.begin());
  }
  if (name.starts_with("%ctaid")) return special::block;
  const auto begins = [&](std::string_view prefix) { return name.starts_with(prefix); };
  if (std::ranges::any_of(uniform_prefixes, begins)) return special::uniform;
  return {};
}

class operand_parser {
 public:
  operand_parser(lexer& in, const scopes& names, function& owner)
      : in_(in), names_(names), owner_(owner) {}

  /// Appends all operands to the function's, and stops before the `;`.
  void parse_list(instruction& into) {
    const op operation = into.code.kind;
    const std::size_t first = owner_.operands.size();
    bool writes = operation == op::call ? in_.at("(") : operation != op::no_result && !in_.at("[");
    for (bool more = !in_.at(";"); more; more = in_.accept(",")) {
      parse_group();
      const std::size_t count = owner_.operands.size() - first;
      if (count > max_operands) in_.fail("an instruction has more than 4096 operands");
      into.count = static_cast<std::uint16_t>(count);
      if (std::exchange(writes, false)) into.results = into.count;
    }
  }

  /// An expression that is more than a name plus numbers is `form::other`.
  operand parse_one() {
    if (at_boundary()) in_.fail_for_lack_of("an operand");
    const bool negated = in_.accept("!");
    operand result{operand::form::number};
    if (in_.at(token_kind::name)) result = meaning_of(in_.take().text);
    result.negated = negated;
    auto offset = static_cast<std::uint64_t>(result.number);
    while (in_.at("+") || in_.at("-") || in_.at(token_kind::number)) {
      in_.accept("+");
      const bool minus = in_.accept("-");
      if (!in_.at(token_kind::number)) {
        result = {};
        break;
      }
      offset += minus ? 0 - in_.take_number() : in_.take_number();
    }
    result.number = static_cast<std::int64_t>(offset);
    for (unsigned depth = 0; !in_.at(";") && (depth > 0 || !at_boundary());) {
      if (in_.at(token_kind::directive) && depth == 0) in_.fail_for_lack_of("\";\"");
      const std::string_view text = in_.take().text;
      if (text == "(" || text == "[") ++depth;
      if (text == ")" || text == "]") --depth;
      result = {};
    }
    return result;
  }

  /// Parses the predicate that follows an `@`.
  operand parse_guard() {
    const bool negated = in_.accept("!");
    operand guard = meaning_of(in_.take(token_kind::name, "a predicate").text);
    guard.negated = negated;
    return guard;
  }

  operand new_register() { return {operand::form::reg, false, owner_.registers++}; }

 private:
  /// Parses one operand, `a|b`, or a list in brackets. Brackets nest in a texture's operands.
  void parse_group() {
    unsigned depth = 0;
    do {
      while (in_.accept("[") || in_.accept("{") || in_.accept("(")) {
        if (++depth > max_nesting) in_.fail("brackets are nested more than 64 deep");
      }
      if (!in_.at(")")) owner_.operands.push_back(parse_one());
      while (depth > 0 && (in_.accept("]") || in_.accept("}") || in_.accept(")"))) {
        --depth;
        if (!at_boundary()) {  // the brackets were part of an expression, as in (1 + 2) * 4
          parse_one();
          if (!owner_.operands.empty()) owner_.operands.back() = {};
        }
      }
    } while (in_.accept("|") || (depth > 0 && in_.accept(",")));
    if (depth > 0) in_.fail_for_lack_of("a closing bracket");
  }

  /// Registers are declared by the thousand, as in `%r<9000>`, so each is numbered on first use.
  operand meaning_of(std::string_view name) {
    if (name == "_") return {};
    if (name == "WARP_SZ") return {operand::form::number, false, 0, 32};
    if (const operand* declared = names_.find(name)) return *declared;
    const auto [entry, is_new] = registers_.try_emplace(name);
    if (is_new) {
      const std::optional<special> which = special_register(name);
      entry->second = which ? operand{operand::form::special, false, static_cast<unsigned>(*which)}
                            : new_register();
      if (which >= special::block) {  // the name's hash is the register's symbolic base
        entry->second.number = static_cast<std::int64_t>(std::hash<std::string_view>()(name));
      }
    }
    return entry->second;
  }

  [[nodiscard]] bool at_boundary() const {
    return in_.at(token_kind::sign) && is_one_of(in_.peek().text[0], ",;|]})");
  }

  lexer& in_;
  const scopes& names_;
  function& owner_;
  std::unordered_map<std::string_view, operand> registers_;
};

}  // namespace onchip::cli::ptx
