// The parser's symbol table. It has scopes, as inline assembly repeats names and labels in braces.
#pragma once

#include <ranges>
#include <unordered_map>

#include "inspect/ptx/syntax.hpp"

namespace onchip::cli::ptx {

struct scope {
  std::unordered_map<std::string_view, operand> names;
  std::unordered_map<std::string_view, std::uint32_t> labels;  ///< to their instructions
  /// The label of each branch that is not resolved yet, and its place in `function::targets`.
  std::vector<std::pair<std::string_view, std::uint32_t>> jumps;
};

struct scopes {
  std::vector<scope> open{1};  ///< from the module's to the innermost

  /// Fills in the jumps to the innermost scope's labels, and leaves the others to the next.
  void close(std::vector<std::uint32_t>& targets) {
    const scope closed = std::move(open.back());
    open.pop_back();
    for (const auto& [label, slot] : closed.jumps) {
      if (const auto found = closed.labels.find(label); found != closed.labels.end()) {
        targets[slot] = found->second;
      } else {
        open.back().jumps.emplace_back(label, slot);
      }
    }
  }

  void declare(std::string_view name, operand meaning) { open.back().names[name] = meaning; }

  [[nodiscard]] const operand* find(std::string_view name) const {
    for (const scope& each : std::views::reverse(open)) {
      if (const auto found = each.names.find(name); found != each.names.end())
        return &found->second;
    }
    return nullptr;
  }
};

}  // namespace onchip::cli::ptx
