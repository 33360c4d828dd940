#include "inspect/ptx/opcode.hpp"

#include <algorithm>
#include <initializer_list>
#include <unordered_map>
#include <utility>

namespace onchip::cli::ptx {
namespace {

/// Maps words to meanings. Each row lists its words with spaces between them.
template <class Meaning>
class keyword_table {
 public:
  keyword_table(std::initializer_list<std::pair<Meaning, std::string_view>> rows) {
    for (auto [meaning, words] : rows) {
      while (!words.empty()) {
        const std::string_view word = words.substr(0, words.find(' '));
        meanings_.emplace(word, meaning);
        words.remove_prefix(std::min(word.size() + 1, words.size()));
      }
    }
  }

  bool look_up(std::string_view word, Meaning& meaning) const {
    const auto found = meanings_.find(word);
    if (found != meanings_.end()) meaning = found->second;
    return found != meanings_.end();
  }

 private:
  std::unordered_map<std::string_view, Meaning> meanings_;
};

const keyword_table<op> operations{
    {op::no_result,
     "bar barrier membar fence nanosleep prefetch prefetchu cp sust sured pmevent brkpt "
     "griddepcontrol setmaxnreg discard applypriority stackrestore"},
    {op::opaque,
     "addc subc madc fma fns rcp sqrt rsqrt sin cos lg2 ex2 tanh testp copysign isspacep mapa "
     "getctarank createpolicy txq suq vadd vadd2 vadd4 vsub vsub2 vsub4 vmad vavrg2 vavrg4 "
     "vabsdiff vabsdiff2 vabsdiff4 vmin vmin2 vmin4 vmax vmax2 vmax4 vshl vshr vset vset2 vset4"},
    {op::move, "mov cvta"},
    {op::convert, "cvt"},
    {op::add, "add"},
    {op::subtract, "sub"},
    {op::multiply, "mul mul24"},
    {op::multiply_add, "mad mad24"},
    {op::divide, "div"},
    {op::remainder, "rem"},
    {op::negate, "neg"},
    {op::bit_not, "not"},
    {op::bit_and, "and"},
    {op::bit_or, "or"},
    {op::bit_xor, "xor"},
    {op::shift_left, "shl"},
    {op::shift_right, "shr"},
    {op::minimum, "min"},
    {op::maximum, "max"},
    {op::compare, "setp"},
    {op::select, "selp"},
    {op::extract_bits, "bfe"},
    {op::insert_bits, "bfi"},
    {op::extend_bits, "szext"},
    {op::bit_mask, "bmsk"},
    {op::funnel_shift, "shf"},
    {op::permute_bytes, "prmt"},
    {op::truth_table, "lop3"},
    {op::absolute, "abs"},
    {op::absolute_difference, "sad"},
    {op::dot_product, "dp2a dp4a"},
    {op::count_ones, "popc"},
    {op::leading_zeros, "clz"},
    {op::highest_bit, "bfind"},
    {op::reverse_bits, "brev"},
    {op::logical_not, "cnot"},
    {op::compare_to_mask, "set"},
    {op::select_by_sign, "slct"},
    {op::load, "ld ldu"},
    {op::store, "st"},
    {op::atomic, "atom red"},
    {op::load_matrix, "ldmatrix"},
    {op::store_matrix, "stmatrix"},
    {op::fetch, "tex tld4 suld"},
    {op::shuffle, "shfl"},
    {op::vote, "vote redux activemask mbarrier"},
    {op::elect, "elect"},
    {op::per_lane, "mma wmma wgmma movmatrix match"},
    {op::branch, "bra brx"},
    {op::call, "call"},
    {op::ret, "ret"},
    {op::exit, "exit trap"}};

const keyword_table<type> types{{{1}, "pred"},
                                {{8}, "b8 u8"},
                                {{16}, "b16 u16"},
                                {{32}, "b32 u32"},
                                {{64}, "b64 u64"},
                                {{8, true}, "s8"},
                                {{16, true}, "s16"},
                                {{32, true}, "s32"},
                                {{64, true}, "s64"},
                                {{8, false, true}, "e2m1x2"},
                                {{16, false, true}, "f16 bf16 e4m3x2 e5m2x2 e2m3x2 e3m2x2 ue8m0x2"},
                                {{32, false, true}, "f32 tf32 f16x2 bf16x2 u16x2 s16x2"},
                                {{64, false, true}, "f64 f32x2"},
                                {{128, false, true}, "b128"}};

const keyword_table<state_space> spaces{{state_space::global, "global"},
                                        {state_space::shared, "shared shared::cta shared::cluster"},
                                        {state_space::constant, "const"},
                                        {state_space::local, "local"},
                                        {state_space::param, "param param::entry param::func"}};

const keyword_table<std::uint8_t> counts{{2, "v2 x2"}, {4, "v4 x4"}, {8, "v8"}};
const keyword_table<op> combinations{
    {op::bit_and, "and"}, {op::bit_or, "or"}, {op::bit_xor, "xor"}};
const keyword_table<product> products{{product::high, "hi"}, {product::wide, "wide"}};

const keyword_table<relation> relations{{relation::unequal, "ne"},
                                        {relation::less, "lt lo"},
                                        {relation::at_most, "le ls"},
                                        {relation::greater, "gt hi"},
                                        {relation::at_least, "ge hs"}};

const keyword_table<shuffle_mode> exchanges{
    {shuffle_mode::up, "up"}, {shuffle_mode::down, "down"}, {shuffle_mode::butterfly, "bfly"}};

}  // namespace

opcode decode(std::string_view name) {
  opcode code;
  if (name.starts_with("cp.async.ca.") || name.starts_with("cp.async.cg.")) {
    code.kind = op::copy_async;
    code.space = state_space::shared;
    return code;
  }
  if (name.starts_with("match.all.")) name = "vote";
  operations.look_up(name.substr(0, name.find('.')), code.kind);
  if (name.starts_with("wmma.load.") || name.starts_with("wmma.store.")) code.kind = op::fragment;
  if (code.kind == op::dot_product) code.count = name.starts_with("dp2a") ? 2 : 4;
  if (code.kind == op::permute_bytes && name != "prmt.b32") code.kind = op::opaque;  // has a mode
  for (std::size_t dot = name.find('.'); dot != std::string_view::npos;) {
    name.remove_prefix(dot + 1);
    dot = name.find('.');
    const std::string_view modifier = name.substr(0, dot);
    if (types.look_up(modifier, code.source) && code.result.bits == 0) code.result = code.source;
    spaces.look_up(modifier, code.space);
    counts.look_up(modifier, code.count);
    combinations.look_up(modifier, code.combine_with);
    products.look_up(modifier, code.part);
    relations.look_up(modifier, code.test);
    exchanges.look_up(modifier, code.mode);
    code.is_volatile |= modifier == "volatile";
    code.wraps |= modifier == "wrap";
    code.from_top |= modifier == "l" || modifier == "shiftamt";
    if (modifier == "m16n16") code.rows = 16;
    if (code.kind == op::no_result && modifier == "red") code.kind = op::vote;  // __syncthreads_or
  }
  return code;
}

}  // namespace onchip::cli::ptx
