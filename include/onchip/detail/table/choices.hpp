// Enumerates the placements of one table or several, and dispatches a run-time index to its type.
#pragma once

#include <cstddef>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <onchip/detail/shared/table_sync.hpp>
#include <onchip/detail/table/precedence.cuh>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace onchip::detail {

/// The base class by which `lists_candidates` recognises a list of choices.
struct any_choices {};

template <class Table, class = void>
inline constexpr bool has_view = false;
template <class Table>
inline constexpr bool has_view<Table, std::void_t<decltype(std::declval<const Table&>().view())>> =
    true;

/// Refuses `param` for a table whose entries are written by a captured graph. `in<place::param>()`
/// allows that within the same capture, and so queries the stream of the write, which may have been
/// destroyed. Tuning and `visit` avoid `param` during capture, so they need no such query.
template <class Table>
void refuse_captured_fill(const Table& table) {
  if constexpr (has_view<Table>) {
    if (sync_of_view(table.view())->capture() == 0) return;
    throw refusal(cudaErrorInvalidValue,
                  "place::param needs the values on the host, but a captured fill can replace them "
                  "at any replay");
  }
}

/// A CRTP base that adds `visit` to a list of numbered choices. The list provides:
///
///     count                 the number of choices
///     name(i), rank(i)      the name of choice i, and its precedence in a tie
///     without_param(i)      the choice like i, but with each `param` replaced by another placement
///     call(i, run)          calls `run` with the placed tables
template <class Choices>
class visitable : public any_choices {
 public:
  /// Calls `run` once, with the placement that has this name. `run` enqueues its work on `stream`.
  ///
  /// `param` copies the values into the launch, so a graph would miss later updates. The first
  /// other candidate, if any, replaces it during capture, and while the host has no copy of the
  /// values.
  template <class Run>
  void visit(std::string_view name, stream_ref stream, Run&& run) const {
    const std::size_t named = index_of(name);
    const std::size_t fallback = Choices::without_param(named);
    if (named != fallback && capture_id(stream) == 0) {
      bool placed = false;
      try {
        self().call(named, [&](const auto&... tables) {
          placed = true;
          run(tables...);
        });
        return;
      } catch (const refusal&) {
        if (placed) throw;
      }
    }
    self().call(fallback, run);
  }

  /// Without a stream a capture cannot be detected, so `param` is used only if it is the sole
  /// candidate.
  template <class Run>
  void visit(std::string_view name, Run&& run) const {
    self().call(Choices::without_param(index_of(name)), run);
  }

 private:
  visitable() = default;
  friend Choices;

  [[nodiscard]] const Choices& self() const { return static_cast<const Choices&>(*this); }

  static std::size_t index_of(std::string_view name) {
    for (std::size_t i = 0; i < Choices::count; ++i) {
      if (name == Choices::name(i)) return i;
    }
    std::string known;
    for (std::size_t i = 0; i < Choices::count; ++i)
      known += text(i == 0 ? "" : ", ", Choices::name(i));
    throw error(cudaErrorInvalidValue,
                text("no candidate is named \"", name, "\". Choose one of ", known));
  }
};

}  // namespace onchip::detail
