// `among`, `visit` and `together`: lists of candidate placements, to pick from at run time.
#pragma once

#include <onchip/detail/core/tuple.cuh>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/detail/table/choices.hpp>
#include <onchip/detail/table/combinations.hpp>
#include <string_view>
#include <type_traits>
#include <utility>

namespace onchip {

/// What `table.among<Places...>()` returns, for tuning and `visit`. It refers to the table.
template <class Table, class... Places>
class candidates : public detail::visitable<candidates<Table, Places...>> {
  static_assert(sizeof...(Places) > 0, "onchip: name at least one placement");

 public:
  explicit candidates(const Table& table) : table_(&table) {}

  static constexpr std::size_t count = sizeof...(Places);

  static const char* name(std::size_t i) {
    const char* const names[] = {Places::name..., ""};
    return names[i];
  }

  static constexpr detail::precedence rank(std::size_t i) {
    const detail::precedence ranks[] = {Places::rank..., detail::precedence{}};
    return ranks[i];
  }

  static constexpr std::size_t without_param(std::size_t i) {
    for (std::size_t k = 0; k < count && rank(i) == detail::precedence::param; ++k) {
      if (rank(k) != detail::precedence::param) return k;
    }
    return i;
  }

  template <class Run>
  void call(std::size_t i, Run&& run) const {
    std::size_t k = 0;
    (void)((i == k++ && ((void)run(in<Places>()), true)) || ...);
  }

 private:
  template <class...>
  friend class detail::combinations;

  template <std::size_t I>
  [[nodiscard]] auto at() const {
    return in<detail::nth_type<I, Places...>>();
  }

  template <class Place>
  [[nodiscard]] auto in() const {
    if constexpr (Place::rank == detail::precedence::param) detail::refuse_captured_fill(*table_);
    return table_->template in<Place>();
  }

  const Table* table_;
};

namespace detail {

/// A CRTP base that adds `among` and `visit`, given `in<Place>()` and `default_candidates()`.
template <class Table>
class choosable {
 public:
  /// Replaces the default candidates of tuning and `visit`.
  template <class... Places>
  [[nodiscard]] candidates<Table, Places...> among() const& {
    return candidates<Table, Places...>(static_cast<const Table&>(*this));
  }

  /// Deleted, since the result would refer to a temporary.
  template <class... Places>
  void among() const&& = delete;

  /// `visitable::visit` over the default candidates.
  template <class Run>
  void visit(std::string_view name, stream_ref stream, Run&& run) const {
    static_cast<const Table&>(*this).default_candidates().visit(name, stream, run);
  }

  template <class Run>
  void visit(std::string_view name, Run&& run) const {
    static_cast<const Table&>(*this).default_candidates().visit(name, run);
  }

 private:
  choosable() = default;
  friend Table;
};

template <class Given>
inline constexpr bool lists_candidates = std::is_base_of_v<any_choices, Given>;

template <class Given, class = void>
inline constexpr bool is_tunable = false;
template <class Table>
inline constexpr bool is_tunable<Table, std::void_t<decltype(&Table::default_candidates)>> = true;
template <class Table, class... Places>
inline constexpr bool is_tunable<candidates<Table, Places...>> = true;

/// The candidates that were given, or the default ones of a table.
template <class Given>
auto candidates_of(const Given& given) {
  if constexpr (lists_candidates<Given>) return given;
  if constexpr (!lists_candidates<Given>) return given.default_candidates();
}

}  // namespace detail

/// Groups the tables of one kernel to be tuned jointly, since they compete for shared memory. Each
/// is a table, a view or the result of `among`, and `run` takes one placed table for each.
/// Candidate names are joined, as in "shared+global". The result refers to the tables.
template <class... Tables>
[[nodiscard]] auto together(Tables&&... tables) {
  constexpr bool are_tables =
      sizeof...(Tables) > 0 && (detail::is_tunable<std::decay_t<Tables>> && ...);
  static_assert(are_tables,
                "onchip: together takes tables, views and results of among. Leave out in<Place>(), "
                "and give all to one call");
  static_assert(!are_tables || ((std::is_lvalue_reference_v<Tables> ||
                                 detail::lists_candidates<std::decay_t<Tables>>) &&
                                ...),
                "onchip: together refers to its tables and views, so give each a name first");
  if constexpr (are_tables) {
    return detail::combinations<decltype(detail::candidates_of(tables))...>(
        detail::candidates_of(tables)...);
  }
}

}  // namespace onchip
