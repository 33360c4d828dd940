// The combinations of placements that `together` offers for several tables.
#pragma once

#include <cstddef>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/core/tuple.cuh>
#include <onchip/detail/table/choices.hpp>
#include <string>
#include <utility>

namespace onchip::detail {

/// The first candidate of `List` with this rank. Failing that, its last one in place of a staged
/// placement, and otherwise its first; but neither is `param`.
template <class List>
constexpr std::size_t nearest_candidate(precedence wanted) {
  for (std::size_t i = 0; i < List::count; ++i) {
    if (List::rank(i) == wanted) return i;
  }
  const bool stages = wanted == precedence::shared || wanted == precedence::replicated;
  return List::without_param(stages ? List::count - 1 : 0);
}

/// Each combination is a kernel to compile and to time, so their number grows only linearly with
/// the tables. Tables affect each other mainly by competing for shared memory, and these cover
/// that:
///
///   - one table in each of its placements, while the others are all global or all shared;
///   - the first few tables shared, and the others global;
///   - all tables in the same kind of placement.
template <class... Lists>
struct combination_list {
  static constexpr std::size_t tables = sizeof...(Lists);
  static constexpr auto ranks = static_cast<std::size_t>(precedence::texture) + 1;

  /// The index of a candidate for each table.
  struct combination {
    std::size_t of[tables];
  };

  combination all[2 * (2 * (Lists::count + ...) + tables + ranks)] = {};
  std::size_t count = 0;

  constexpr combination_list() {
    const std::size_t counts[] = {Lists::count...};
    for (const precedence others : {precedence::global, precedence::shared}) {
      for (std::size_t table = tables; table-- > 0;) {
        combination next = all_in(others);
        for (next.of[table] = 0; next.of[table] < counts[table]; ++next.of[table]) add(next);
      }
    }
    combination next = all_in(precedence::global);
    for (std::size_t table = 0; table < tables; ++table) {
      next.of[table] = all_in(precedence::shared).of[table];
      add(next);
    }
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      const auto kind = static_cast<precedence>(rank);
      if (((Lists::rank(nearest_candidate<Lists>(kind)) == kind) || ...)) add(all_in(kind));
    }
  }

  /// The index of a combination, or `count`.
  [[nodiscard]] constexpr std::size_t find(const combination& wanted) const {
    for (std::size_t i = 0; i < count; ++i) {
      std::size_t table = 0;
      while (table < tables && all[i].of[table] == wanted.of[table]) ++table;
      if (table == tables) return i;
    }
    return count;
  }

  static constexpr combination without_param(const combination& given) {
    std::size_t table = 0;
    return {{Lists::without_param(given.of[table++])...}};
  }

 private:
  static constexpr combination all_in(precedence rank) {
    return {{nearest_candidate<Lists>(rank)...}};
  }

  /// Also adds what replaces the combination during capture.
  constexpr void add(const combination& given) {
    for (const combination& one : {given, without_param(given)}) {
      if (find(one) == count) all[count++] = one;
    }
  }
};

/// What `together` returns: a list of choices (choices.hpp).
template <class... Lists>
class combinations : public visitable<combinations<Lists...>> {
  static constexpr combination_list<Lists...> list{};

 public:
  explicit combinations(const Lists&... lists) : lists_{{lists}...} {}

  static constexpr std::size_t count = list.count;

  static std::string name(std::size_t i) {
    std::string joined;
    std::size_t table = 0;
    ((joined += text(table == 0 ? "" : "+", Lists::name(list.all[i].of[table])), ++table), ...);
    return joined;
  }

  /// The sum serves only for comparison, and need not name a placement.
  static precedence rank(std::size_t i) {
    int sum = 0;
    std::size_t table = 0;
    ((sum += static_cast<int>(Lists::rank(list.all[i].of[table++]))), ...);
    return static_cast<precedence>(sum);
  }

  static std::size_t without_param(std::size_t i) {
    return list.find(list.without_param(list.all[i]));
  }

  template <class Run>
  void call(std::size_t i, Run&& run) const {
    call_among(i, run, std::make_index_sequence<count>{});
  }

 private:
  template <class Run, std::size_t... Is>
  void call_among(std::size_t i, Run& run, std::index_sequence<Is...> /*all*/) const {
    (void)((i == Is && (call_at<Is>(run, std::index_sequence_for<Lists...>{}), true)) || ...);
  }

  template <std::size_t I, class Run, std::size_t... Tables>
  void call_at(Run& run, std::index_sequence<Tables...> /*all*/) const {
    run(lists_.template get<Tables>().template at<list.all[I].of[Tables]>()...);
  }

  tuple<Lists...> lists_;
};

}  // namespace onchip::detail
