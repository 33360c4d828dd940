// Tracks the contents of arrays in local memory, to find those that need not be there.
#pragma once

#include <map>
#include <vector>

#include "inspect/dataflow/trace.hpp"
#include "inspect/dataflow/transfer.hpp"

namespace onchip::cli::dataflow {

/// Stores are weak updates: they add to what a slot may hold, and never replace it.
class stack_array {
 public:
  stack_array(std::uint32_t variable, word start) : variable_(variable), start_(start) {}

  [[nodiscard]] std::uint32_t variable() const { return variable_; }

  /// `parameter` is the variable that the stored value was loaded from, if any.
  void store(vector_pool& pool, const value& address, unsigned bytes, const value& stored,
             std::uint32_t parameter, std::uint32_t point, word caller) {
    if (first_store_ == none) {
      first_store_ = point;
      caller_ = caller;
      parameter_ = parameter;
    }
    only_parameter_ = only_parameter_ && parameter != none && parameter == parameter_;
    if (const std::optional<word> place = place_of(address)) {
      slot& own = slots_[*place];
      own = {join(pool, own.held, stored), bytes};
      only_constants_ = only_constants_ && own.held.is_literal();
      all_ = join(pool, all_, stored);
    } else {
      // If lanes store at different addresses, any slot may differ between the lanes.
      const bool together = address.kind != form::unknown && groups_of(pool, address) == nullptr;
      anywhere_ = join(pool, anywhere_, together ? stored : apply_opaque(pool, stored, address, 0));
      only_constants_ = false;
      all_ = join(pool, all_, anywhere_);
    }
  }

  value load(vector_pool& pool, const value& address, unsigned bytes, const ptx::instruction& by) {
    const std::optional<word> place = place_of(address);
    const word first_place = places_read_.try_emplace(&by, place.value_or(0)).first->second;
    read_bytes_ = bytes;
    indexed_ = indexed_ || place != first_place;
    if (escaped_ || all_.kind == form::unset) return unknown();
    const word identity = hash_of({address.hash(), by.line});
    if (const auto found = place ? slots_.find(*place) : slots_.end(); found != slots_.end()) {
      const value held = join(pool, found->second.held, anywhere_);
      // A later iteration may store another number here, so even a constant is made symbolic.
      if (found->second.bytes == bytes) return with_symbolic_base(held, identity);
      return apply_opaque(pool, std::array{held}, identity);
    }
    value loaded = apply_opaque(pool, all_, address, identity);
    if (bytes == 8) loaded.object = all_.object;
    return loaded;
  }

  /// Records why an access keeps the array out of registers, if it does.
  void note_index(const value& address, const point& place) {
    if (function_ == nullptr) function_ = place.code;
    needs_stack_ |= place.code != function_ || (!place_of(address) && address.fixed_by == none);
    if (permutation_.second == none) permutation_ = {place, address.fixed_by};
  }

  /// If only fixed entries of a table keep the array on the stack: the first access that they
  /// index, and that table. Else the table is `none`.
  [[nodiscard]] std::pair<point, std::uint32_t> permutation() const {
    const bool is_cause = !needs_stack_ && !escaped_ && !only_constants_ && !only_parameter_;
    return {permutation_.first, is_cause ? permutation_.second : none};
  }

  /// Whether this store begins another table. nvcc overlays the arrays of inlined functions.
  [[nodiscard]] bool is_replaced_by(const value& address, const value& stored, word caller) const {
    return caller != caller_ && indexed_ && only_constants_ && stored.is_literal() &&
           place_of(address) == word{0};
  }

  [[nodiscard]] stack_array emptied() const { return {variable_, start_}; }

  /// Records that code which is not analysed may write to the array.
  void escape() { escaped_ = true; }

  [[nodiscard]] std::optional<stack_table> as_table() const {
    if (escaped_ || first_store_ == none || places_read_.empty()) return {};
    if (only_parameter_) return stack_table{first_store_, parameter_};
    if (!only_constants_ || !indexed_ || all_ == constant(0)) return {};
    stack_table table{first_store_};
    for (const auto& [place, stored] : slots_) table.bytes += stored.bytes;
    table.entry_bytes = read_bytes_;
    return table;
  }

 private:
  struct slot {
    value held;
    unsigned bytes = 0;
  };

  [[nodiscard]] std::optional<word> place_of(const value& address) const {
    if (address.kind != form::affine || address.lanes != nullptr ||
        address.base != base_of_variable(variable_)) {
      return {};
    }
    return address.offset - start_;
  }

  std::uint32_t variable_;
  word start_;
  std::map<word, slot> slots_;
  value anywhere_;  // the join of the values stored at unknown addresses
  value all_;
  std::map<const ptx::instruction*, word> places_read_;

  unsigned read_bytes_ = 1;
  const ptx::function* function_ = nullptr;  // of the first access
  std::pair<point, std::uint32_t> permutation_{{}, none};
  bool needs_stack_ = false;

  std::uint32_t first_store_ = none;
  word caller_ = 0;  // a hash of the inlined call that made the first store
  std::uint32_t parameter_ = none;
  bool only_constants_ = true;
  bool only_parameter_ = true;
  bool indexed_ = false;
  bool escaped_ = false;
};

}  // namespace onchip::cli::dataflow
