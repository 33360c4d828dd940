// A table that owns one of the user's `__constant__` symbols.
#pragma once

#include <cstddef>
#include <onchip/detail/runtime/allocator.hpp>
#include <onchip/detail/runtime/input_values.hpp>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/detail/table/candidates.hpp>
#include <onchip/detail/table/place.cuh>
#include <onchip/detail/table/symbol_ownership.hpp>
#include <onchip/table.cuh>
#include <type_traits>
#include <utility>

namespace onchip {
namespace detail {

/// Accepts what `input_values` does, or an object of the symbol's type if that is not a 1-D array.
template <class Whole>
struct symbol_values : input_values<std::remove_cv_t<std::remove_all_extents_t<Whole>>> {
  using entry = std::remove_cv_t<std::remove_all_extents_t<Whole>>;
  using input_values<entry>::input_values;

  template <class Same,
            std::enable_if_t<std::is_same_v<Same, Whole> && std::rank_v<Same> != 1, int> = 0>
  __forceinline__ symbol_values(const Same& whole,
                                int /*or clang hides an inherited constructor*/ = 0)
      : input_values<entry>(reinterpret_cast<const entry*>(&whole), sizeof whole / sizeof(entry)) {}
};

}  // namespace detail

/// A `table` whose every fill also writes `Symbol`, in stream order. Kernels read the symbol by
/// name or through `in<place::constant>()`, and all other placements work too.
///
/// An array of any rank is flattened, and any other symbol is one entry. A symbol has one owner on
/// a device; constructing a second throws a `refusal`. Streams and graphs follow the rules of
/// `table`.
template <auto& Symbol>
class constant_table : public detail::choosable<constant_table<Symbol>> {
  using symbol_type = std::remove_reference_t<decltype(Symbol)>;
  static_assert(std::is_same_v<symbol_type, std::remove_cv_t<symbol_type>>,
                "onchip: the symbol is about to be written, so it cannot be const or volatile");

 public:
  using value_type = std::remove_cv_t<std::remove_all_extents_t<symbol_type>>;

  // The constructors take the symbol's address, so must be inlined. See detail/core/attributes.cuh.

  /// Starts with the values that the symbol has, such as those of its initialiser.
  __forceinline__ explicit constant_table(stream_ref stream, const allocator_ref& allocator = {})
      : ownership_(&Symbol), table_(stream, allocator, entries) {
    auto current =
        detail::view_access::make<value_type, entries>(ownership_.address(), entries, nullptr);
    table_.refill(current, stream, nullptr);
  }

  /// Copies a flat sequence of entries, as `table` does, or an object of the symbol's own type.
  __forceinline__ constant_table(detail::symbol_values<symbol_type> values, stream_ref stream,
                                 const allocator_ref& allocator = {})
      : ownership_(&Symbol), table_(stream, allocator, entries) {
    update(values, stream);
  }

  /// Fills from a `table_view` of device memory, or by a function that enqueues a kernel.
  template <class Values, detail::if_device_values<Values, value_type> = 0>
  __forceinline__ constant_table(Values values, stream_ref stream,
                                 const allocator_ref& allocator = {})
      : ownership_(&Symbol), table_(stream, allocator, entries) {
    update(std::move(values), stream);
  }

  /// See `table::update`.
  void update(detail::symbol_values<symbol_type> values, stream_ref stream) {
    refill<detail::input_values<value_type>>(values, stream);
  }

  template <class Values, detail::if_device_values<Values, value_type> = 0>
  void update(Values values, stream_ref stream) {
    refill(std::move(values), stream);
  }

  template <class Place>
  [[nodiscard]] auto in() const& {
    if constexpr (std::is_same_v<Place, place::constant>) {
      using source = detail::symbol_source<value_type, entries, Symbol>;
      return placed<value_type, entries, Place, source>({detail::sync_of_view(view())});
    } else {
      return table_.template in<Place>();
    }
  }

  [[nodiscard]] auto default_candidates() const {
    if constexpr (sizeof(symbol_type) <= detail::param_candidate_bytes) {
      return this->template among<place::global, place::param, place::constant, place::shared,
                                  place::replicated<>>();
    } else {
      return this
          ->template among<place::global, place::constant, place::shared, place::replicated<>>();
    }
  }

  /// The copy in global memory.
  [[nodiscard]] auto view() const& { return table_.view(); }
  [[nodiscard]] const value_type* data() const& { return table_.data(); }
  [[nodiscard]] static constexpr unsigned size() { return entries; }
  [[nodiscard]] cudaStream_t stream() const { return table_.stream(); }

  // Calling these is a compile error. They return a value only to prevent follow-on errors.
  // NOLINTBEGIN(modernize-use-nodiscard)
  template <class Place>
  auto in() const&& {
    return detail::refuse_temporary<Place>(), in<Place>();
  }
  template <class Self = constant_table>
  auto view() const&& {
    return detail::refuse_temporary<Self>(), view();
  }
  template <class Self = constant_table>
  const value_type* data() const&& {
    return detail::refuse_temporary<Self>(), data();
  }
  // NOLINTEND(modernize-use-nodiscard)

 private:
  static constexpr std::size_t entries = sizeof(symbol_type) / sizeof(value_type);

  /// Kernels must not write constant memory, so fill the global copy and copy that to the symbol.
  template <class Values>
  void refill(Values values, cudaStream_t stream) {
    ++detail::symbol_fills;
    table_.refill(values, stream, ownership_.address());
  }

  detail::symbol_ownership ownership_;
  table<value_type, entries> table_;
};

namespace detail {

template <auto& Symbol>
inline constexpr bool is_unplaced<constant_table<Symbol>> = true;

}  // namespace detail
}  // namespace onchip
