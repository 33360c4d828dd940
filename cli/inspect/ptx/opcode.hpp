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
  extract_bits,
  minimum,
  maximum,
  compare,
  select,
  load,
  store,
  atomic,
  load_matrix,
  store_matrix,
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
  relation test{};
  op combine_with{};  ///< how a comparison is combined with a third operand
  product part{};
  shuffle_mode mode{};
  bool is_volatile = false;

  [[nodiscard]] unsigned bytes() const { return count * result.bits / 8U; }
};

/// `name` has all its modifiers, as in `ld.shared.v2.f32`. It may also be one directive.
opcode decode(std::string_view name);

}  // namespace onchip::cli::ptx
