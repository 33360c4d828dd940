// The parser's symbol table. It has scopes, as inline assembly repeats names and labels in braces.
#pragma once

#include <ranges>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "inspect/ptx/syntax.hpp"

namespace onchip::cli::ptx {

class scopes {
 public:
  /// A branch to a label that has not been found yet.
  struct jump {
    std::string_view label;
    std::uint32_t slot;  ///< in `function::targets`
  };

  [[nodiscard]] std::size_t depth() const { return open_.size(); }

  void open() { open_.emplace_back(); }

  /// Fills in the jumps to this scope's labels, and leaves the others to the scope around it.
  /// Returns the name of a label that no scope has, or nothing.
  std::string_view close(std::vector<std::uint32_t>& targets) {
    const scope closed = std::move(open_.back());
    open_.pop_back();
    for (const auto& [name, meaning] : std::views::reverse(closed.hidden)) {
      if (meaning.kind == operand::form::other) {
        meanings_.erase(name);
      } else {
        meanings_[name] = meaning;
      }
    }
    for (const jump& pending : closed.jumps) {
      if (const auto found = closed.labels.find(pending.label); found != closed.labels.end()) {
        targets[pending.slot] = found->second;
      } else if (open_.empty()) {
        return pending.label;
      } else {
        add(pending);
      }
    }
    return {};
  }

  void declare(std::string_view name, operand meaning) {
    const operand before = std::exchange(meanings_[name], meaning);
    if (!open_.empty()) open_.back().hidden.emplace_back(name, before);
  }

  [[nodiscard]] const operand* find(std::string_view name) const {
    const auto found = meanings_.find(name);
    return found == meanings_.end() ? nullptr : &found->second;
  }

  void label(std::string_view name, std::uint32_t instruction) {
    open_.back().labels[name] = instruction;
  }

  void add(jump pending) { open_.back().jumps.push_back(pending); }

 private:
  struct scope {
    std::vector<std::pair<std::string_view, operand>> hidden;
    std::unordered_map<std::string_view, std::uint32_t> labels;
    std::vector<jump> jumps;
  };

  std::unordered_map<std::string_view, operand> meanings_;
  std::vector<scope> open_;
};

}  // namespace onchip::cli::ptx
