// Decodes an instruction's name and modifiers, as far as the analysis depends on them.
#pragma once

#include <cstdint>
#include <string_view>

namespace onchip::cli::ptx {

enum class state_space : std::uint8_t { generic, global, shared, constant, local, param };

enum class op : std::uint8_t {
  unknown,
  no_result,  ///< writes no register
  opaque,     ///< a function of each lane's own operands that is not evaluated
  move,
  convert,
  add,
  subtract,
  multiply,
  multiply_add,
  divide,
  remainder,
  negate,
  bit_not,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  minimum,
  maximum,
  compare,
  select,
  extract_bits,  ///< the first of those that `compound` evaluates
  insert_bits,
  extend_bits,
  bit_mask,
  funnel_shift,
  permute_bytes,
  truth_table,
  absolute,
  absolute_difference,
  dot_product,
  count_ones,
  leading_zeros,
  highest_bit,
  reverse_bits,
  logical_not,
  compare_to_mask,
  select_by_sign,  ///< the last of them
  load,
  store,
  atomic,
  load_matrix,
  store_matrix,
  fragment,    ///< a load or store of wmma
  copy_async,  ///< to shared memory, of as many bytes as its third operand says
  fetch,       ///< from a texture or surface
  shuffle,
  vote,      ///< gives the whole warp one result
  elect,     ///< gives one lane true
  per_lane,  ///< gives each lane a result of its own
  branch,
  call,
  ret,   ///< leaves the function
  exit,  ///< leaves the kernel
};

enum class relation : std::uint8_t { equal, unequal, less, at_most, greater, at_least };
enum class product : std::uint8_t { low, high, wide };
enum class shuffle_mode : std::uint8_t { index, up, down, butterfly };

struct type {
  std::uint8_t bits = 0;  ///< 1 for a predicate
  bool is_signed = false;
  bool is_float = false;  ///< also set for packed types, which are not one integer
};

struct opcode {
  op kind{};
  state_space space{};
  type result;
  type source;
  std::uint8_t count = 1;  ///< elements of a vector, or matrices
  std::uint8_t rows = 8;   ///< of each matrix
  relation test{};
  op combine_with{};  ///< how a comparison is combined with a third operand
  product part{};
  shuffle_mode mode{};
  bool is_volatile = false;
  bool wraps = false;     ///< a count of bits is taken modulo 32, and not clamped
  bool from_top = false;  ///< a funnel shift goes left, or bfind gives a shift amount

  [[nodiscard]] unsigned bytes() const { return count * result.bits / 8U; }
};

/// `name` has all its modifiers, as in `ld.shared.v2.f32`. It may also be one directive.
opcode decode(std::string_view name);

}  // namespace onchip::cli::ptx
