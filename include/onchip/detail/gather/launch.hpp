// The host's side of `gather`: checks the arguments, plans, and launches the kernel.
#pragma once

#include <cstddef>
#include <cstring>
#include <cuda/std/span>
#include <onchip/detail/core/address_range.hpp>
#include <onchip/detail/core/device_arrays.hpp>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/gather/kernel.cuh>
#include <onchip/detail/gather/plan.hpp>
#include <onchip/detail/table/outside.cuh>
#include <onchip/launch.cuh>
#include <onchip/table_view.cuh>
#include <type_traits>
#include <utility>

namespace onchip::detail {

/// Returns a view of all entries, given a view, a table that owns its memory or a device array.
template <class T, std::size_t N>
table_view<T, N> as_view(const table_view<T, N>& view) {
  return view;
}

template <class Owner>
auto as_view(const Owner& owner) -> decltype(owner.view()) {
  return owner.view();
}

template <class Array, if_device_array<Array> = 0>
__forceinline__ auto as_view(const Array& entries) {
  return table_view(entries);
}

template <class Table, class = void>
inline constexpr bool is_whole_table = false;
template <class Table>
inline constexpr bool
    is_whole_table<Table, std::void_t<decltype(detail::as_view(std::declval<const Table&>()))>> =
        true;

/// Rejects other ranges with one `static_assert`. Callers instantiate nothing further unless this
/// returns true.
template <class In, class Out>
constexpr bool check_array_types() {
  constexpr bool are_arrays = is_device_array<In> && is_device_array<Out>;
  static_assert(are_arrays,
                "onchip: the input and the output are each a cuda::std::span(pointer, count) of "
                "device memory, or a device vector of Thrust or RMM");
  return are_arrays;
}

/// Returns the rule that the kernel receives. `no_rule` becomes `unchecked`, since `gather_checked`
/// accepts it only if no index can be out of range.
template <class T, class Rule>
auto rule_for([[maybe_unused]] Rule rule) {
  constexpr bool known = std::is_same_v<Rule, outside::clamp_t> ||
                         std::is_same_v<Rule, outside::wrap_t> ||
                         std::is_same_v<Rule, outside::unchecked_t>;
  static_assert(known || std::is_same_v<Rule, no_rule>,
                "onchip: the last argument is outside::clamp, outside::wrap, outside::fill(value) "
                "or outside::unchecked");
  if constexpr (known) return rule;
  if constexpr (!known) return outside::unchecked;
}

/// Converts the fill value to the raw bits of an entry. Throws if an integer does not fit.
template <class T, class Given>
auto rule_for(const outside::fill<Given>& rule) {
  static_assert(
      std::is_convertible_v<Given, T> &&
          !(std::is_floating_point_v<Given> && std::is_integral_v<T>),
      "onchip: the fill value does not convert to the table's entries. Give it their type");
  using converted = std::conditional_t<std::is_convertible_v<Given, T>, T, Given>;
  const auto value = static_cast<converted>(rule.value);
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool> && std::is_integral_v<Given>) {
    // A signed value may fit as either signed or unsigned, so -1 is valid for an unsigned entry.
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): sign extension is intended
    const auto as_signed = static_cast<Given>(static_cast<std::make_signed_t<T>>(value));
    const auto as_unsigned = static_cast<Given>(static_cast<std::make_unsigned_t<T>>(value));
    if (as_unsigned != rule.value && (std::is_unsigned_v<Given> || as_signed != rule.value)) {
      throw error(cudaErrorInvalidValue,
                  text("the fill value does not fit in an entry of ", 8 * sizeof(T), " bits"));
    }
  }
  entry_bits<sizeof(T)> bits;
  std::memcpy(&bits, static_cast<const void*>(&value), sizeof(T));
  return outside::fill(bits);
}

/// Throws unless the arrays have one size, and are either apart or the same memory. Returns whether
/// they have any elements.
template <class In, class Out>
bool check_arrays(const char* name, const In* in, std::size_t count, const Out* out,
                  std::size_t out_count) {
  if (out_count != count) {
    throw error(cudaErrorInvalidValue, text("there are ", count, " ", name, ", but the output has ",
                                            out_count, " elements. Give two arrays of one size"));
  }
  if (count == 0) return false;
  const address_range read(in, count, name);
  const address_range written(out, count, "elements of the output");
  if (written.overlaps(read) && (written.first != read.first || written.end != read.end)) {
    throw error(cudaErrorInvalidValue,
                text("the output overlaps the ", name,
                     ". In place, the two start at one address, and their elements have one size; "
                     "otherwise give the output memory of its own"));
  }
  return true;
}

template <class T, class Out>
void check_apart(const T* table, std::size_t entries, const Out* out, std::size_t count) {
  if (address_range(out, count, "elements of the output").overlaps({table, entries, "entries"})) {
    throw error(cudaErrorInvalidValue, "the output overlaps the table. Give it memory of its own");
  }
}

/// Enqueues `out[i] = read(indices[i], tables...)`.
template <class Arrays, class Read, class... Tables>
void launch_gather(const gather_plan& plan, const Arrays& arrays, cudaStream_t stream, Read read,
                   const Tables&... tables) {
  const std::size_t last_packet = arrays.packets() == 0 ? 0 : arrays.packets() - 1;
  launch({last_packet / plan.packets_per_block + 1, plan.threads, stream},
         gather_kernel<(argument<Tables>::stages || ...), Read>{}, arrays, plan.packets_per_block,
         read, tables...);
}

/// The same for one table, which the plan places.
template <class Arrays, class Read, class Bits>
void gather_as_planned(const gather_plan& plan, const Arrays& arrays, cudaStream_t stream,
                       const Read& read, const table_view<Bits>& entries) {
  if (plan.staged) {
    detail::launch_gather(plan, arrays, stream, read, entries.template in<place::shared>());
  } else {
    detail::launch_gather(plan, arrays, stream, read, entries.template in<place::global>());
  }
}

template <class T, std::size_t N, class Index, class Rule>
void gather_as_planned(const gather_plan& plan, const table_view<T, N>& table, const Index* indices,
                       T* out, std::size_t count, cudaStream_t stream, const Rule& rule) {
  using bits = entry_bits<sizeof(T)>;
  const auto entries =
      view_access::make<bits, dynamic_extent>(table.data(), table.size(), sync_of_view(table));
  const gather_arrays<Index, sizeof(T), alignof(T)> arrays(indices, out, count);
  const read_entry<decltype(detail::rule_for<T>(rule))> read{detail::rule_for<T>(rule)};
  detail::gather_as_planned(plan, arrays, stream, read, entries);
}

template <class T, std::size_t N, class Index, class Rule>
void gather_checked(const table_view<T, N>& table, const Index* indices, std::size_t count,
                    cuda::std::span<T> out, cudaStream_t stream, const Rule& rule) {
  static_assert(
      !std::is_same_v<Rule, no_rule> || covers<N, Index>,
      "onchip: say what an index outside the table gives: after the stream, pass "
      "onchip::outside::clamp, outside::wrap, outside::fill(value) or outside::unchecked");
  if (!detail::check_arrays("indices", indices, count, out.data(), out.size())) return;
  detail::check_apart(table.data(), table.size(), out.data(), count);
  const gather_plan plan =
      plan_gather(device::of(stream), {count, sizeof(Index), sizeof(T), table.size() * sizeof(T)});
  detail::gather_as_planned(plan, table, indices, out.data(), count, stream, rule);
}

}  // namespace onchip::detail
