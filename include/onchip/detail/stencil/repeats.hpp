// The host's side of `repeat`: the phases of a stencil that has some, and their schedule.
#pragma once

#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/stencil/description.cuh>
#include <onchip/detail/stencil/substeps.cuh>
#include <type_traits>

namespace onchip {

namespace detail {

template <class T>
inline constexpr bool is_phase = false;
template <class... Parts>
inline constexpr bool is_phase<phase_t<Parts...>> = true;
template <class... Phases>
inline constexpr bool is_phase<repeat_t<Phases...>> = true;

}  // namespace detail

/// Runs those phases in turn, `count` times in each step, as an inner iteration does. The stencil
/// throws unless `count` is from 1 to 65,536.
template <class Count, class First, class... More,
          std::enable_if_t<detail::is_phase<First>, int> = 0>
[[nodiscard]] repeat_t<First, More...> repeat(Count count, const First& first,
                                              const More&... more) {
  return {detail::widened_size(count), {{first}, {more}...}};
}

/// Any other call, unless it is that of chain.cuh, gives what a stencil refuses with a message.
template <class... Wrong>
[[nodiscard]] repeat_t<void*> repeat(const Wrong&... /*given*/) {
  return {};
}

namespace detail {

/// One of a stencil's parts, which are its phases and its `repeat`s.
template <class Part>
struct part_traits {
  using phases = type_list<Part>;
  static constexpr int repeated = 0;
};

template <class... Phases>
struct part_traits<repeat_t<Phases...>> {
  using phases = type_list<Phases...>;
  static constexpr int repeated = sizeof...(Phases);
};

template <class... Parts>
struct phases_of {
  using type = decltype((type_list<>{} + ... + typename part_traits<Parts>::phases{}));
};

template <class Phase>
struct counted_phase {
  const Phase& phase;
  long long count;  // how often it runs in a step
};

template <class Phase>
counted_phase(const Phase&, long long) -> counted_phase<Phase>;

/// Phase `K` of those parts.
template <int K, class First, class... More>
auto phase_among([[maybe_unused]] const First& first, [[maybe_unused]] const More&... more) {
  constexpr int phases = part_traits<First>::phases::size;
  if constexpr (K >= phases) {
    return detail::phase_among<K - phases>(more...);
  } else if constexpr (part_traits<First>::repeated != 0) {
    return counted_phase{first.phases.template get<K>(), first.count};
  } else {
    return counted_phase{first, 1};
  }
}

inline constexpr unsigned max_repeat_count = 65536;

/// `counts` says how often each phase runs in a step.
inline substep_schedule checked_schedule(const stencil_layout& layout, const long long* counts) {
  substep_schedule schedule;
  for (int phase = 0; phase < layout.phases; ++phase) {
    schedule.first[phase] = schedule.substeps - 1;
    schedule.count[phase] =
        checked_size(counts[phase], 1, max_repeat_count, "the count of a repeat");
    if (layout.ends_repeat(phase)) schedule.substeps += schedule.count[phase] - 1;
  }
  return schedule;
}

/// The schedule in which no phase runs more than `most` times.
inline substep_schedule shortened(const substep_schedule& schedule, const stencil_layout& layout,
                                  unsigned most) {
  long long counts[max_phases];
  for (int phase = 0; phase < max_phases; ++phase)
    counts[phase] = min_of(schedule.count[phase], most);
  return checked_schedule(layout, counts);
}

}  // namespace detail
}  // namespace onchip
