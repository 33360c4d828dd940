// A table with a list of placements, one of which is picked by name at run time.
#pragma once

#include <onchip/error.cuh>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace onchip {

/// What `table.among<Places...>()` returns, for `tune` and `visit`. It refers to the table.
template <class Table, class... Places>
class candidates {
  static_assert(sizeof...(Places) > 0, "onchip: name at least one placement");

 public:
  explicit candidates(const Table& table) : table_(&table) {}

  /// Calls `run(table.in<Place>())` for the placement that has this name.
  template <class Run>
  void visit(std::string_view name, Run&& run) const {
    if (((name == Places::name && ((void)run(table_->template in<Places>()), true)) || ...)) return;
    std::string known;
    ((known += detail::text(known.empty() ? "" : ", ", Places::name)), ...);
    throw error(cudaErrorInvalidValue,
                detail::text("no candidate is named \"", name, "\". Choose one of ", known));
  }

 private:
  const Table* table_;
};

namespace detail {

/// Gives `among` and `visit` to a class that has `in<Place>()` and `default_candidates()`.
template <class Table>
class choosable {
 public:
  /// Replaces the default candidates of `tune` and `visit`.
  template <class... Places>
  [[nodiscard]] candidates<Table, Places...> among() const& {
    return candidates<Table, Places...>(static_cast<const Table&>(*this));
  }

  /// The result would refer to a temporary.
  template <class... Places>
  void among() const&& = delete;

  /// Calls `run(in<Place>())` for the default candidate that has this name.
  template <class Run>
  void visit(std::string_view name, Run&& run) const {
    static_cast<const Table&>(*this).default_candidates().visit(name, std::forward<Run>(run));
  }

 private:
  choosable() = default;
  friend Table;
};

}  // namespace detail
}  // namespace onchip
