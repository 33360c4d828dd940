// The abstract memory: it gives loads their values, and records accesses in the trace.
#pragma once

#include <map>
#include <set>
#include <span>
#include <unordered_map>

#include "inspect/dataflow/stack.hpp"
#include "inspect/dataflow/trace.hpp"

namespace onchip::cli::dataflow {

/// One execution of an instruction, with the threads that are active in it.
struct step {
  point place;
  thread_set active{};
  bool data_masked = false;
  std::uint32_t loop = none;
  std::uint32_t loop_depth = 0;  ///< including the loops of its callers
};

class memory {
 public:
  memory(const ptx::module& module, trace& out) : module_(module), out_(out), pool_(*out.pool) {}

  [[nodiscard]] value address_of(std::uint32_t variable) const;

  /// Whether it points into a variable, at an offset that is known and the same for all threads.
  [[nodiscard]] bool is_fixed_address(const value& pointer) const;

  /// nvcc puts all local arrays of a function into one variable, and addresses each by adding an
  /// offset to it. This tags such a pointer with its array, and leaves others unchanged.
  value into_array(value pointer);

  void load(const step& now, const value& address, std::span<value> results);
  void store(const step& now, const value& address, std::span<const value> stored);

  /// Records an atomic or a matrix access, whose results reveal nothing about what was stored.
  void access_opaque(const step& now, const value& address);
  void escape(const value& pointer);

  /// A load of shared memory that repeats one since the last call of this is not recorded.
  void forget_loads() { loaded_.clear(); }

  /// Records that lanes fetch `entry` from each other by an index, so the warp holds its table.
  void note_lookup_by_shuffle(const value& entry);

  /// Returns a value that was loaded from memory. Lanes agree on it where they agree on `groups`.
  value data(const step& now, const value& groups);

  /// Records a struct passed by value, which lives on the stack if the callee takes its address.
  void pass(const step& now, std::uint32_t parameter, word offset, const value& part);

  /// Records that the entries of two reads were combined. Returns the read that stands for both.
  std::uint32_t link_reads(std::uint32_t access, std::uint32_t other);

  std::uint32_t number_of(const point& place);
  void finish();

 private:
  using access_pairs = std::set<std::pair<std::uint32_t, std::uint32_t>>;

  /// Whether a store to shared memory ran more than once, and whether its address changed.
  struct store_history {
    word first_address = 0;
    bool again = false;
    bool moves = false;
  };

  [[nodiscard]] bool is_on_stack(std::uint32_t variable) const;
  std::uint32_t record_table_read(const step& now, const value& address);
  void store_on_stack(const step& now, const value& address, const value& stored, unsigned bytes);
  std::uint32_t record_depth(const step& now, const value& address);
  std::uint32_t load_alias(const step& now, const value& address, std::uint32_t own);
  bool repeats_a_load(const step& now, const value& address);
  void mark_staged();
  [[nodiscard]] std::uint32_t variable_of(const value& pointer) const;
  [[nodiscard]] ptx::state_space space_of(const step& now, const value& address) const;
  stack_array* array_at(const value& pointer);
  std::uint32_t record(const step& now, ptx::state_space space, const value& address);

  const ptx::module& module_;
  trace& out_;
  vector_pool& pool_;
  std::map<std::pair<const void*, std::uint32_t>, std::uint32_t> points_;
  std::unordered_map<word, std::uint32_t> accesses_;
  std::map<std::uint32_t, store_history> stores_;  // by access
  access_pairs copies_;                            // a read, and a store of its entries
  access_pairs linked_reads_;                      // reads that are staged together
  std::set<word> loaded_;
  std::vector<stack_array> replaced_;
  std::vector<stack_array> arrays_;  // their object numbers follow those of the variables
  std::map<std::pair<std::uint32_t, word>, std::uint32_t> array_numbers_;
};

}  // namespace onchip::cli::dataflow
