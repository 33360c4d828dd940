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

/// A `table` whose every fill also reaches `Symbol`, in stream order. Kernels read the symbol by
/// name or through `in<place::constant>()`, and all other placements work too.
///
/// An array of any rank is its elements in order, and any other symbol is one entry. A symbol has
/// one owner on a device; a second gets a `refusal`. Streams and graphs follow the rules of
/// `table`.
template <auto& Symbol>
class constant_table : public detail::choosable<constant_table<Symbol>> {
  using symbol_type = std::remove_reference_t<decltype(Symbol)>;
  static_assert(!std::is_const_v<symbol_type>,
                "onchip: the compiler may fold a const symbol into the code; drop the const");

 public:
  using value_type = std::remove_cv_t<std::remove_all_extents_t<symbol_type>>;

  /// Starts with the values that the symbol has, such as those of its initialiser.
  explicit constant_table(cudaStream_t stream, allocator_ref allocator = {})
      : claim_(&Symbol, stream),
        table_(
            [stream](value_type* to) {
              detail::check(cudaMemcpyFromSymbolAsync(to, address(), sizeof(symbol_type), 0,
                                                      cudaMemcpyDeviceToDevice, stream),
                            "read the __constant__ symbol");
            },
            stream, allocator) {}

  /// From host memory, which is read before the call returns.
  constant_table(detail::host_values<value_type> values, cudaStream_t stream,
                 allocator_ref allocator = {})
      : claim_(&Symbol, stream), table_(values, stream, allocator) {
    publish(stream);
  }

  /// From a `table_view` of device memory, or from a function that enqueues a kernel.
  template <class Values, detail::if_device_values<Values, value_type> = 0>
  constant_table(Values values, cudaStream_t stream, allocator_ref allocator = {})
      : claim_(&Symbol, stream), table_(std::move(values), stream, allocator) {
    publish(stream);
  }

  /// See `table::update`.
  void update(detail::host_values<value_type> values, cudaStream_t stream) {
    table_.update(values, stream);
    publish(stream);
  }

  template <class Values, detail::if_device_values<Values, value_type> = 0>
  void update(Values values, cudaStream_t stream) {
    table_.update(std::move(values), stream);
    publish(stream);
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

  /// Untyped, or the runtime's templates would take the pointer itself for the symbol.
  static const void* address() { return &Symbol; }

  /// Only a copy may write constant memory, never a kernel. So values arrive in the table first.
  void publish(cudaStream_t stream) {
    claim_.set_stream(stream);
    detail::check(cudaMemcpyToSymbolAsync(address(), table_.data(), sizeof(symbol_type), 0,
                                          cudaMemcpyDeviceToDevice, stream),
                  "fill the __constant__ symbol");
  }

  detail::symbol_claim claim_;
  table<value_type, entries> table_;
};

namespace detail {

template <auto& Symbol>
struct argument<constant_table<Symbol>> : unplaced_argument<constant_table<Symbol>> {};

}  // namespace detail
}  // namespace onchip
