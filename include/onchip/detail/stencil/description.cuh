// The compile-time description of a stencil, which every back end runs: its fields and phases, the
// planes that they come to, and what each phase reads and writes.
#pragma once

#include <cuda/std/array>
#include <cuda/std/type_traits>
#include <onchip/detail/core/tuple.cuh>
#include <onchip/detail/stencil/layer_map.cuh>
#include <onchip/detail/stencil/layout.cuh>
#include <onchip/detail/stencil/volume.cuh>
#include <onchip/neighbourhood.cuh>

namespace onchip {

/// The fields that a phase writes, by their positions in `fields`.
template <int... Fields>
struct writes_t {};

template <int... Fields>
inline constexpr writes_t<Fields...> writes{};

/// What `phase` returns.
template <class Writes, class Shape, class Update, class... Arguments>
struct phase_t {
  Update update;
  detail::tuple<Arguments...> arguments;
};

/// What `repeat` returns.
template <class... Phases>
struct repeat_t {
  long long count;
  detail::tuple<Phases...> phases;
};

namespace detail {

template <class... Ts>
struct type_list {
  static constexpr int size = sizeof...(Ts);

  template <int I>
  using at = nth_type<I, Ts...>;
};

/// For fold expressions within `decltype`.
template <class... As, class... Bs>
__host__ __device__ type_list<As..., Bs...> operator+(type_list<As...>, type_list<Bs...>);

template <class T, int>
using same_type = T;

template <class T, int... Is>
__host__ __device__ type_list<same_type<T, Is>...> repeated(
    cuda::std::integer_sequence<int, Is...>);

/// A field is described by its cell type, `T` or `const T`, and one of `Q` planes by `T[Q]`.
template <class Field>
struct field_traits {
  using cell = cuda::std::remove_const_t<cuda::std::remove_extent_t<Field>>;
  static constexpr bool has_planes = cuda::std::is_array_v<Field>;
  static constexpr bool is_const = cuda::std::is_const_v<Field>;
  static constexpr int count = has_planes ? static_cast<int>(cuda::std::extent_v<Field>) : 1;
  using planes = decltype(repeated<cell>(indices<count>{}));

  /// One `T`, or one for each plane.
  template <class T>
  using each = cuda::std::conditional_t<has_planes, cuda::std::array<T, size_t{count}>, T>;
  using value = each<cell>;
};

/// Any argument but a coefficient field has no planes.
template <class Argument>
struct coefficient_traits {
  using planes = type_list<>;
  using cell = void;
  static constexpr int rank = 0;
  static constexpr bool is_pointwise = false;
};

template <class T, int Rank, bool IsPointwise>
struct coefficient_plane_traits {
  using cell = cuda::std::remove_const_t<T>;
  using planes = type_list<cell>;
  static constexpr int rank = Rank;
  static constexpr bool is_pointwise = IsPointwise;
};

template <class T>
struct coefficient_traits<field<T>> : coefficient_plane_traits<T, 2, false> {};
template <class T>
struct coefficient_traits<volume<T>> : coefficient_plane_traits<T, 3, false> {};
template <class T, int Rank>
struct coefficient_traits<pointwise_t<T, Rank>> : coefficient_plane_traits<T, Rank, true> {};

template <class Result, class Class, class... Parameters>
__host__ __device__ type_list<cuda::std::decay_t<Parameters>...> parameters_of(
    Result (Class::*)(Parameters...) const);

/// nvcc hides a `__device__` lambda's parameters from the host, so neither side may use them.
template <class Functor>
inline constexpr bool is_device_lambda =
#ifdef __CUDACC_EXTENDED_LAMBDA__
    __nv_is_extended_device_lambda_closure_type(Functor) ||
#endif
    false;

template <class Functor, int I, class = void>
struct parameter_of {
  using type = void;
};
template <class Functor, int I>
struct parameter_of<
    Functor, I, cuda::std::enable_if_t<(I < decltype(parameters_of(&Functor::operator()))::size)>> {
  using type = typename decltype(parameters_of(&Functor::operator()))::template at<I>;
};

/// The decayed type of a functor's parameter `I`, or `void` if the call operator is a template.
template <class Functor, int I>
using declared_parameter_t = typename parameter_of<Functor, I>::type;

/// The same where the host and the device must agree, so it is `void` for a `__device__` lambda.
template <class Functor, int I>
using parameter_t =
    declared_parameter_t<cuda::std::conditional_t<is_device_lambda<Functor>, void, Functor>, I>;

template <class Functor, int I, class Value>
inline constexpr bool takes_value = cuda::std::is_same_v<parameter_t<Functor, I>, Value>;

/// Stands for a `writes_t` of all fields that are not const.
struct writes_all {};

template <class Shape>
struct shape_traits {
  static constexpr int count = 0;  // any number of planes
  __host__ __device__ static constexpr reach of(int /*plane*/) { return Shape::as_reach(); }
};

/// A coefficient field, whose plane comes after those of the fields, may be read as any field is.
template <class... Shapes>
struct shape_traits<shapes_t<Shapes...>> {
  static constexpr int count = sizeof...(Shapes);
  __host__ __device__ static constexpr reach of(int plane) {
    const reach each[] = {Shapes::as_reach()...};
    return plane < count ? each[plane] : (Shapes::as_reach() | ...);
  }
};

/// The sum of the first `length` terms.
template <class... Terms>
__host__ __device__ constexpr int prefix_sum([[maybe_unused]] int length, Terms... terms) {
  int sum = 0;
  ((sum += length-- > 0 ? terms : 0), ...);
  return sum;
}

template <class Fields>
struct field_list;

template <class... Fields>
struct field_list<type_list<Fields...>> : type_list<Fields...> {
  using planes = decltype((type_list<>{} + ... + typename field_traits<Fields>::planes{}));

  __host__ __device__ static constexpr int first_plane(int which) {
    return prefix_sum(which, field_traits<Fields>::count...);
  }

  __host__ __device__ static constexpr plane_mask planes_of(int which) {
    return ~plane_mask{0} >> (max_planes - (first_plane(which + 1) - first_plane(which)))
                                 << first_plane(which);
  }

  /// The position of the `nth` field that is not const, or the number of fields if there is none.
  __host__ __device__ static constexpr int nth_writable(int nth) {
    int which = 0;
    for (const bool is_const : {field_traits<Fields>::is_const...}) {
      if (!is_const && nth-- == 0) break;
      ++which;
    }
    return which;
  }

  template <int... Ns>
  __host__ __device__ static writes_t<nth_writable(Ns)...> writable_among(
      cuda::std::integer_sequence<int, Ns...>);
  using writable = decltype(writable_among(indices<(0 + ... + !field_traits<Fields>::is_const)>{}));
};

template <class Fields, class Phase>
struct phase_traits;

template <class... Fields, class Writes, class Shape, class Update, class... Arguments>
struct phase_traits<type_list<Fields...>, phase_t<Writes, Shape, Update, Arguments...>> {
  using fields = field_list<type_list<Fields...>>;
  using update = Update;
  using arguments = type_list<Arguments...>;
  using written = cuda::std::conditional_t<cuda::std::is_same_v<Writes, writes_all>,
                                           typename fields::writable, Writes>;
  using planes = decltype((type_list<>{} + ... + typename coefficient_traits<Arguments>::planes{}));

  /// The number of coefficient fields before that argument.
  __host__ __device__ static constexpr int planes_before(int argument) {
    return prefix_sum(argument, coefficient_traits<Arguments>::planes::size...);
  }

  /// Appends the phase. A field that the update takes by value is read in no direction.
  __host__ __device__ static constexpr void add_to(stencil_layout& layout) {
    add_to(layout, written{}, indices<sizeof...(Fields)>{}, indices<sizeof...(Arguments)>{});
  }

 private:
  template <int... Ws, int... Fs, int... As>
  __host__ __device__ static constexpr void add_to(
      stencil_layout& layout, writes_t<Ws...> /*set*/,
      cuda::std::integer_sequence<int, Fs...> /*all*/,
      cuda::std::integer_sequence<int, As...> /*all*/) {
    const int phase = layout.phases++;
    layout.writes[phase] = (plane_mask{0} | ... | fields::planes_of(Ws));
    (set_reads(layout, fields::first_plane(Fs), field_traits<Fields>::count,
               takes_value<Update, Fs, typename field_traits<Fields>::value>),
     ...);
    (set_reads(
         layout, layout.planes + planes_before(As), coefficient_traits<Arguments>::planes::size,
         coefficient_traits<Arguments>::is_pointwise ||
             takes_value<Update, fields::size + As, typename coefficient_traits<Arguments>::cell>),
     ...);
    layout.planes += planes::size;
  }

  __host__ __device__ static constexpr void set_reads(stencil_layout& layout, int first, int count,
                                                      bool by_value) {
    for (int plane = first; plane < first + count && !by_value; ++plane) {
      layout.reads[layout.phases - 1][plane] = shape_traits<Shape>::of(plane).in_rank(layout.rank);
    }
  }
};

template <int Rank, class Fields, class... Phases, class... Cells>
__host__ __device__ constexpr stencil_layout layout_of(type_list<Cells...> /*planes*/) {
  constexpr int field_planes = field_list<Fields>::planes::size;
  stencil_layout layout{Rank, field_planes, field_planes, 0, {sizeof(Cells)...}, {}, {}};
  (phase_traits<Fields, Phases>::add_to(layout), ...);
  return layout;
}

/// `Fields` is a `type_list`, and each of `Phases` is a `phase_t`.
template <int Rank, class Fields, class... Phases>
struct description {
  using fields = field_list<Fields>;
  using phase_list = type_list<Phases...>;
  using layers = whole_field;
  using cells =
      decltype((typename fields::planes{} + ... + typename phase_traits<Fields, Phases>::planes{}));

  template <int Phase>
  using phase = phase_traits<Fields, nth_type<Phase, Phases...>>;

  template <int Plane>
  using cell = typename cells::template at<Plane>;

  // Device code can use `layout` only in constant expressions.
  static constexpr stencil_layout layout = layout_of<Rank, Fields, Phases...>(cells{});
  static constexpr int rank = Rank;
  static constexpr int planes = layout.planes;
  static constexpr int field_planes = layout.field_planes;
  static constexpr int phases = layout.phases;
  static constexpr int radius = layout.widest_reach().radius();
  static constexpr plane_mask written = layout.written();
  static constexpr bool repeats = false;

  template <int Phase>
  static constexpr plane_mask writes = layout.writes[Phase];

  template <int Phase>
  static constexpr plane_mask moves = layout.moves(Phase);

  /// Whether some planes may be a column, a row or a slice smaller than others.
  static constexpr bool may_be_staggered = fields::size > 1;

  /// The plane of a phase's argument, which must be a coefficient field.
  template <int Phase, int Argument>
  static constexpr int coefficient_plane =
      field_planes + prefix_sum(Phase, phase_traits<Fields, Phases>::planes::size...) +
      phase<Phase>::planes_before(Argument);

  /// The shape in which a phase reads each plane.
  template <int Phase>
  struct reads {
    template <int Plane>
    using of = shape_tag<layout.reads[Phase][Plane].left, layout.reads[Phase][Plane].right,
                         layout.reads[Phase][Plane].up, layout.reads[Phase][Plane].down,
                         layout.reads[Phase][Plane].front, layout.reads[Phase][Plane].back,
                         layout.reads[Phase][Plane].corners>;
  };
};

template <int... Lengths>
__host__ __device__ constexpr stencil_layout with_repeats(stencil_layout layout) {
  int phase = 0;
  int repeat = 0;
  for (const int length : {Lengths...}) {
    if (length == 0) ++phase;
    if (length != 0) ++repeat;
    for (int k = 0; k < length; ++k) layout.repeat_of[phase++] = repeat;
  }
  return layout;
}

/// The same stencil with some of its phases in `repeat`s. `Lengths` has, in order, the number of
/// phases in each `repeat`, and a 0 for each other phase.
template <class Description, int... Lengths>
struct repeating : Description {
  static constexpr stencil_layout layout = with_repeats<Lengths...>(Description::layout);
  static constexpr bool repeats = true;
};

/// The same stencil on a part of its field. It has kernels of its own, since mapping positions
/// costs an H100 up to a tenth of a step.
template <class Description>
struct on_slab : Description {
  using layers = layer_map;
};

/// Like `description::reads`, with one shape for all planes.
template <class Shape>
struct reads_all {
  template <int Plane>
  using of = Shape;
};

}  // namespace detail
}  // namespace onchip
