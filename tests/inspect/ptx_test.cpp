// PTX as people and other compilers write it, damaged PTX, and the limits.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "inspect/analyse.hpp"

namespace onchip::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// A kernel whose body starts at line 6 with `%r1` as each lane's own data, and whose last
/// instruction reads a table at `%r1`.
std::string kernel_with(const std::string& body, const std::string& before = "") {
  return ".version 8.0\n.target sm_90, debug\n.const .align 4 .b8 table[1024] = {1, 2};" + before +
         "\n.visible .entry k(.param .u64 .ptr .global .align 1 in) {\n"
         "ld.param.u64 %a, [in]; mov.u32 %t, %tid.x; mad.wide.u32 %a, %t, 4, %a; ld.global.u32 "
         "%r1, [%a];\n" +
         body + "\nmov.u64 %b, table; mad.wide.u32 %b, %r1, 4, %b; ld.const.u32 %r2, [%b+-4];\n}\n";
}

std::size_t count_in(const std::string& ptx) {
  const analysis result = analyse(ptx, {});
  EXPECT_THAT(result.failures, IsEmpty());
  return result.findings.size();
}

void expect_refusal(const std::string& ptx, const std::string& words) {
  EXPECT_THAT([&] { analyse(ptx, {}); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr(words)));
}

std::string repeated(unsigned times, const std::string& thread_vector) {
  std::string text;
  for (unsigned i = 0; i < times; ++i)
    text += fmt::format(fmt::runtime(thread_vector), i, i + 1, times - 1 - i);
  return text;
}

TEST(ptx, without_line_information_gives_its_own_line) {
  const finding found = analyse(kernel_with(""), {}).findings.at(0);
  EXPECT_EQ(found.where.file, "");
  EXPECT_EQ(found.where.line, 7);
  EXPECT_EQ(found.symbol, "table");
}

TEST(ptx, without_line_information_has_one_finding_for_each_table) {
  EXPECT_EQ(count_in(kernel_with("mov.u64 %c, table; add.u64 %c, %c, %r1;" +
                                 repeated(9, "\nld.const.u8 %x, [%c];"))),
            1);
}

TEST(ptx, is_read_however_it_was_saved) {
  std::string windows = "\xEF\xBB\xBF";
  for (const char c : kernel_with("// a comment\n/* and\nanother */"))
    windows += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_EQ(analyse(windows + '\0', {}).findings.at(0).where.line, 9);
  expect_refusal(std::string("\xFF\xFE.\0v\0", 6), "UTF-16");
}

TEST(ptx, file_names_have_escapes) {
  const std::string ptx =
      kernel_with(".loc 1 5 3") + R"(.file 1 "a\tb\\c\"\303\251.cu", 1700000000, 99)";
  EXPECT_EQ(analyse(ptx, {}).findings.at(0).where.file, "a\tb\\c\"\xC3\xA9.cu");
}

TEST(ptx, an_unknown_instruction_makes_only_its_results_unknown) {
  EXPECT_EQ(count_in(kernel_with(
                "novel.thing::big.b32 {%x, %y}|%p, [%a, {%r1, %t}], 1.5e-3, (1 << 4) * 2;")),
            1);
  EXPECT_EQ(count_in(kernel_with("novel.b32 %r1, %r1;")), 0);
}

TEST(ptx, an_unknown_directive_hides_nothing_after_it) {
  for (const char* directive :
       {".loc_intermediate 2 1 1\n", ".novel a,\n b\n", ".novel\n(a; b) c;", ".novel 1;"}) {
    EXPECT_EQ(count_in(kernel_with(std::string(directive) + "mov.u32 %r1, 0;")), 0) << directive;
    EXPECT_EQ(count_in(kernel_with("", std::string("\n") + directive)), 1) << directive;
  }
  const std::string section =
      ".nv_intermediate_source_section {\n.code_block {\n.ir_name: \"TileIR\"\n.source_begin\n"
      "entry @k() { /* \" }}\n.source_end\n}\n}\n";
  EXPECT_EQ(count_in(kernel_with("", section) + section), 1);
  expect_refusal(kernel_with("") + ".section { .source_begin }", "a source section never ends");
}

TEST(ptx, a_matrix_takes_an_address_for_each_of_its_rows) {
  // Only lanes 8 to 15 collide.
  const auto ways = [](const std::string& shape) {
    const std::string ptx = kernel_with(
        ".shared .b8 s[4096]; and.b32 %m, %t, 8; mad.lo.u32 %m, %m, 14, 16; mov.u32 %s, s;"
        "mad.lo.u32 %s, %t, %m, %s; ldmatrix.sync.aligned." +
        shape + " {%x}, [%s]; mov.u32 %r1, 0;");
    const std::vector<finding> found = analyse(ptx, {block_shape{32}, {}}).findings;
    return found.empty() ? 1 : found[0].ways;
  };
  EXPECT_EQ(ways("m8n8.x1.shared.b16"), 1);
  EXPECT_EQ(ways("m8n16.x1.shared.b8x16.b6x16_p32"), 1);
  EXPECT_EQ(ways("m8n8.x2.shared.b16"), 8);
  EXPECT_EQ(ways("m16n16.x1.trans.shared.b8"), 8);
}

TEST(ptx, a_parameter_is_still_a_copy_after_its_bytes_are_packed) {
  for (const char* pack : {"shl.b16 %y, %y, 8; or.b16 %x, %x, %y;", "prmt.b32 %x, %x, %y, 0x3340;",
                           "mov.b32 %x, {%x, %y};"}) {
    const std::string ptx =
        std::string(
            ".version 9.0 .entry k(.param .b8 p[64]) { .local .b8 depot[64]; mov.u64 %s, depot;"
            "ld.param.u8 %x, [p]; ld.param.u8 %y, [p+1];") +
        pack + "st.local.u16 [%s], %x; add.u64 %s, %s, %tid.x; ld.local.u8 %x, [%s]; }";
    EXPECT_EQ(analyse(ptx, {}).findings.at(0).violated, rule::per_thread_table) << pack;
  }
}

TEST(ptx, a_doubtful_line_or_array_is_called_so) {
  const std::string body =
      ".shared .b8 a[4096]; .shared .b8 b[4096]; .loc 1 4 1\n setp.eq.u32 %p, %ctaid.x, 0;"
      "mov.u32 %x, a; mov.u32 %y, b; selp.u32 %s, %x, %y, %p; mad.lo.u32 %s, %t, 128, %s;\n"
      ".loc 1 5 1\n mov.u32 %r1, 0;\n .loc 1 6 1\n mov.u32 %z, 0;\n .loc 1 0 0\n st.shared.u32 "
      "[%s], %r1;";
  const finding found = analyse(kernel_with(body) + R"(.file 1 "a.cu")", {}).findings.at(0);
  EXPECT_EQ(found.where.line, 5);
  EXPECT_EQ(found.unsure,
            "nvcc moved or merged this store, so its line is inferred; the array may also be 'b'");
}

TEST(ptx, an_instruction_with_too_few_operands_is_passed_over) {
  for (const char* name :
       {"bfi.b32", "prmt.b32", "mad.lo.s32", "min.s32", "shl.b32", "popc.b32", "elect.sync"}) {
    for (const char* operands : {" %x;", " %x, %ctaid.x;"}) {
      EXPECT_EQ(count_in(kernel_with(std::string(name) + operands)), 1) << name << operands;
    }
  }
}

TEST(ptx, the_empty_kernel_of_cub_does_not_count) {
  EXPECT_EQ(analyse(".version 8.0 .entry _ZN3cub3v1_11EmptyKernelIvEEvv() { ret; }", {}).kernels,
            0);
}

TEST(ptx, inline_assembly_has_its_own_names_and_labels) {
  const std::string block =
      "{ .reg.pred p; .reg .b32 table; again: mov .b32 table, %clock;"
      "setp.eq.u32 p, table, 0; @!p bra again; }";
  EXPECT_EQ(analyse(kernel_with(block + block), {}).findings.at(0).symbol, "table");
}

TEST(ptx, a_jump_table_diverges_only_if_its_index_does) {
  const std::string arms =
      "list: .branchtargets one, two; brx.idx {}, list;"
      "one: mov.u32 %r1, 1; bra.uni done; two: mov.u32 %r1, 2; done:";
  EXPECT_EQ(count_in(kernel_with(fmt::format(fmt::runtime(arms), "%r1"))), 1);
  EXPECT_EQ(count_in(kernel_with(fmt::format(fmt::runtime(arms), "%ctaid.x"))), 0);
}

TEST(ptx, a_predicated_write_keeps_the_other_lanes) {
  EXPECT_EQ(count_in(kernel_with("setp.lt.u32 %p, %laneid, 16; @%p mov.u32 %r1, 0;")), 1);
  EXPECT_EQ(count_in(kernel_with("setp.lt.u32 %p, %laneid, 32; @%p mov.u32 %r1, 0;")), 0);
  EXPECT_EQ(count_in(kernel_with("elect.sync _|%p, -1; @!%p exit;")), 0);
}

TEST(ptx, a_loop_with_two_ways_in_ends) {
  EXPECT_EQ(count_in(kernel_with("setp.eq.u32 %p, %ctaid.x, 0; mov.u32 %k, 0; @%p bra second;"
                                 "first: add.u32 %k, %k, 1; second: add.u32 %k, %k, 2;"
                                 "setp.lt.u32 %q, %k, %nctaid.x; @%q bra first;")),
            1);
}

TEST(ptx, required_threads_give_the_shape) {
  std::string ptx = kernel_with("mov.u32 %r1, %tid.y;");
  ptx.insert(ptx.find("in) {") + 3, ".reqntid 4, 16 .pragma \"nounroll\";");
  const finding found = analyse(ptx, {block_shape{32, 8}, {}}).findings.at(0);
  EXPECT_EQ(found.severity, level::warning);
  EXPECT_EQ(found.ways, 8);
}

TEST(ptx, a_library_s_own_kernel_is_passed_over) {
  const std::string ptx = kernel_with(".loc 1 5 3");
  EXPECT_EQ(count_in(ptx + R"(.file 1 "/cuda/include/cccl/cub/sort.cuh")"), 0);
  EXPECT_EQ(count_in(kernel_with(".loc 2 9 1\n.loc 1 5 3, function_name f, inlined_at 2 9 1") +
                     R"(.file 1 "/cuda/cub/block/scan.cuh" .file 2 "own.cu")"),
            0);
  EXPECT_EQ(count_in(ptx + R"(.file 1 "/project/include/cuda/sort.cuh")"), 1);
}

TEST(ptx, a_few_constants_with_no_declaration_are_a_note) {
  const std::string body =
      ".local .b8 depot[8]; mov.u64 %s, depot; add.u64 %s, %s, 0;"
      "st.local.u64 [%s], 1600; add.u64 %s, %s, %ctaid.x; ld.local.u8 %r1, [%s];";
  const finding found = analyse(kernel_with(body), {}).findings.at(0);
  EXPECT_EQ(found.violated, rule::per_thread_table);
  EXPECT_EQ(found.severity, level::note);
}

TEST(ptx, damage_is_refused_with_its_line) {
  expect_refusal("", "this is not PTX");
  expect_refusal("int main() {}", "this is not PTX");
  expect_refusal(kernel_with("bra nowhere;"), "no label \"nowhere\"");
  expect_refusal(kernel_with("add.u32 %r1, , 1;"), "line 6 of the PTX: expected an operand");
  expect_refusal(kernel_with("ld.global.u32 %r1, [%a;"), "expected a closing bracket");
  expect_refusal(kernel_with("/* open"), "a comment never ends");
}

TEST(ptx, a_kernel_that_is_cut_off_is_never_clean) {
  const std::string whole = kernel_with("");
  for (std::size_t size = whole.find(".entry") + 1; size <= whole.rfind('}'); ++size) {
    expect_refusal(whole.substr(0, size), "of the PTX");
  }
}

TEST(ptx, nesting_has_a_limit) {
  const auto scopes = [](unsigned depth) {
    return kernel_with(std::string(depth - 1, '{') + std::string(depth - 1, '}'));
  };
  EXPECT_EQ(count_in(scopes(64)), 1);
  expect_refusal(scopes(65), "nested more than 64 deep");
  expect_refusal(kernel_with("mov.b32 %x, " + std::string(1000, '{')), "nested more than 64 deep");

  const auto loops = [](unsigned depth) {
    return kernel_with(repeated(depth, "mov.u32 %k{0}, 0; loop{0}: add.u32 %k{0}, %k{0}, 1;") +
                       repeated(depth, "setp.lt.u32 %p, %k{2}, 100; @%p bra loop{2};"));
  };
  EXPECT_EQ(count_in(loops(64)), 1);
  EXPECT_THAT(analyse(loops(65), {}).failures,
              ElementsAre("cannot analyse k: loops nest more than 64 deep"));
}

TEST(ptx, calls_that_double_at_each_depth_are_followed) {
  const auto calls = [](unsigned depth) {
    return kernel_with(
        fmt::format("call f{};", depth),
        ".func f0() { ret; }" + repeated(depth, ".func f{1}() {{ call f{0}; call f{0}, (); }}"));
  };
  EXPECT_EQ(count_in(calls(60)), 1);
  EXPECT_THAT(analyse(calls(70), {}).failures,
              ElementsAre(HasSubstr("calls nest more than 64 deep")));
}

}  // namespace
}  // namespace onchip::cli
