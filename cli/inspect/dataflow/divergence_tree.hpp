// Tracks where control flow has diverged, and merges the threads' states where it reconverges.
#pragma once

#include <map>
#include <vector>

#include "inspect/dataflow/transfer.hpp"
#include "inspect/dataflow/value.hpp"

namespace onchip::cli::dataflow {

inline void add_threads(thread_set& into, const thread_set& more) {
  for (std::size_t warp = 0; warp < into.size(); ++warp) into[warp] |= more[warp];
}

struct state {
  std::vector<value> live;  ///< the live registers, in the order of `block::live`
  thread_set active{};
};

/// The states that wait at one basic block, by the path on which they arrived.
using states_by_path = std::map<std::uint32_t, state>;

/// A tree of divergent branches, whose nodes are called paths. Path 0 is the root, and the n-th
/// branch adds path 2n + 1, where its predicate holds, and path 2n + 2, where it does not.
class divergence_tree {
 public:
  explicit divergence_tree(vector_pool& pool) : pool_(pool) {}

  /// Returns the path on which the predicate holds. The other side is that path plus 1.
  std::uint32_t split(std::uint32_t path, const value& predicate, bool ends_loop = false) {
    splits_.push_back(
        {path, predicate, data_masked(path) || predicate.kind != form::affine, ends_loop});
    return static_cast<std::uint32_t>(2 * splits_.size() - 1);
  }

  /// Whether a predicate that depends on data has decided which lanes are on the path.
  [[nodiscard]] bool data_masked(std::uint32_t path) const {
    return path != 0 && splits_[(path - 1) / 2].data_masked;
  }

  void arrive(states_by_path& waiting, std::uint32_t path, state arriving) {
    work_ += 1 + arriving.live.size();
    const auto found = waiting.find(path);
    if (found == waiting.end()) {
      waiting.emplace(path, std::move(arriving));
      return;
    }
    state& there = found->second;
    add_threads(there.active, arriving.active);
    for (std::size_t i = 0; i < there.live.size(); ++i) {
      there.live[i] = join(pool_, there.live[i], arriving.live[i]);
    }
  }

  /// Merges the states at a block into one, like a gated phi function: a register that differs
  /// between the two sides of a branch becomes a selection by that branch's predicate.
  std::pair<std::uint32_t, state> reconverge(states_by_path waiting) {
    // The newest path is a leaf among those that wait, so merging starts there and climbs.
    while (waiting.size() > 1) {
      auto newest = waiting.extract(std::prev(waiting.end()));
      state& own = newest.mapped();
      const branch& split_at = splits_[(newest.key() - 1) / 2];
      if (newest.key() % 2 == 0 && waiting.contains(newest.key() - 1)) {
        const state other = std::move(waiting.extract(newest.key() - 1).mapped());
        add_threads(own.active, other.active);
        for (std::size_t i = 0; i < own.live.size(); ++i) {
          if (own.live[i] == other.live[i]) continue;
          own.live[i] = select_by(pool_, split_at.predicate, other.live[i], own.live[i]);
          if (split_at.ends_loop)
            own.live[i].cardinality = max_cardinality;  // loops add more values
        }
      }
      arrive(waiting, split_at.parent, std::move(own));
    }
    return {waiting.begin()->first, std::move(waiting.begin()->second)};
  }

  /// The number of values and nodes that were merged so far, which counts against the budget.
  [[nodiscard]] std::size_t work() const { return work_; }

 private:
  struct branch {
    std::uint32_t parent;
    value predicate;
    bool data_masked;
    bool ends_loop;
  };

  vector_pool& pool_;
  std::vector<branch> splits_;
  std::size_t work_ = 0;
};

}  // namespace onchip::cli::dataflow
