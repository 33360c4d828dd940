// A table that owns one of the user's `__constant__` symbols.
#pragma once

#include <cstddef>
#include <onchip/allocator.cuh>
#include <onchip/candidates.cuh>
#include <onchip/detail/host_values.hpp>
#include <onchip/detail/symbol_claim.cuh>
#include <onchip/error.cuh>
#include <onchip/place.cuh>
#include <onchip/table.cuh>
#include <type_traits>
#include <utility>

namespace onchip {
namespace detail {

/// What `host_values` takes, or a `Whole` that is no plain row of entries.
template <class Whole>
struct host_image : host_values<std::remove_cv_t<std::remove_all_extents_t<Whole>>> {
  using entry = std::remove_cv_t<std::remove_all_extents_t<Whole>>;
  using host_values<entry>::host_values;

  template <class Same,
            std::enable_if_t<std::is_same_v<Same, Whole> && std::rank_v<Same> != 1, int> = 0>
  host_image(const Same& whole, int /*or clang lets it hide an inherited one*/ = 0)
      : host_values<entry>(reinterpret_cast<const entry*>(&whole), sizeof whole / sizeof(entry)) {}
};

}  // namespace detail

/// A `table` whose every fill also reaches `Symbol`, in stream order. Kernels read the symbol by
/// name or through `in<place::constant>()`, and all other placements work too.
///
/// An array of any rank is its elements in order, and any other symbol is one entry. A symbol has
/// one owner on a device; a second gets a `refusal`. Streams and graphs follow the rules of
/// `table`.
template <auto& Symbol>
class constant_table : public detail::choosable<constant_table<Symbol>> {
  using symbol_type = std::remove_reference_t<decltype(Symbol)>;
  static_assert(std::is_same_v<symbol_type, std::remove_cv_t<symbol_type>>,
                "onchip: the symbol is about to be written, so it cannot be const or volatile");

 public:
  using value_type = std::remove_cv_t<std::remove_all_extents_t<symbol_type>>;

  // The constructors name the symbol, and so are always inlined. See detail/local.hpp.

  /// Starts with the values that the symbol has, such as those of its initialiser.
  __forceinline__ explicit constant_table(cudaStream_t stream, allocator_ref allocator = {})
      : claim_(&Symbol, stream),
        table_([this, stream](value_type* to) { copy(to, claim_.address(), stream); }, stream,
               allocator) {}

  /// From host memory, which is read before the call returns: the entries in a row, or an object of
  /// the symbol's own type.
  __forceinline__ constant_table(detail::host_image<symbol_type> values, cudaStream_t stream,
                                 allocator_ref allocator = {})
      : claim_(&Symbol, stream), table_(values, stream, allocator) {
    copy(claim_.address(), data(), stream);
  }

  /// From a `table_view` of device memory, or from a function that enqueues a kernel.
  template <class Values, detail::if_device_values<Values, value_type> = 0>
  __forceinline__ constant_table(Values values, cudaStream_t stream, allocator_ref allocator = {})
      : claim_(&Symbol, stream), table_(std::move(values), stream, allocator) {
    copy(claim_.address(), data(), stream);
  }

  /// See `table::update`.
  void update(detail::host_image<symbol_type> values, cudaStream_t stream) {
    refill(values, stream);
  }

  template <class Values, detail::if_device_values<Values, value_type> = 0>
  void update(Values values, cudaStream_t stream) {
    refill(std::move(values), stream);
  }

  template <class Place>
  [[nodiscard]] auto in() const {
    if constexpr (std::is_same_v<Place, place::constant>) {
      using source = detail::symbol_source<value_type, entries, Symbol>;
      (void)view();  // throws if the table was moved from
      return placed<value_type, entries, Place, source>(source{});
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
  [[nodiscard]] auto view() const { return table_.view(); }
  [[nodiscard]] const value_type* data() const { return table_.data(); }
  [[nodiscard]] static constexpr unsigned size() { return entries; }
  [[nodiscard]] cudaStream_t stream() const { return table_.stream(); }

 private:
  static constexpr std::size_t entries = sizeof(symbol_type) / sizeof(value_type);

  static void copy(void* to, const void* from, cudaStream_t stream) {
    detail::check(cudaMemcpyAsync(to, from, sizeof(symbol_type), cudaMemcpyDeviceToDevice, stream),
                  "copy the __constant__ symbol's values");
  }

  /// Only a copy may write constant memory, never a kernel. So values arrive in the table first.
  template <class Values>
  void refill(Values values, cudaStream_t stream) {
    try {
      table_.update(std::move(values), stream);
    } catch (...) {
      claim_.set_stream(table_.stream());  // which may have changed all the same
      throw;
    }
    claim_.set_stream(stream);
    copy(claim_.address(), data(), stream);
  }

  detail::symbol_claim claim_;
  table<value_type, entries> table_;
};

namespace detail {

template <auto& Symbol>
struct argument<constant_table<Symbol>> : unplaced_argument<constant_table<Symbol>> {};

}  // namespace detail
}  // namespace onchip
