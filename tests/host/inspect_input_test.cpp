// What `onchip inspect` makes of options, command lines, databases and dumps, with no compiler.
#include "command.hpp"
#include "common/files.hpp"
#include "inspect/block_shape.hpp"
#include "inspect/input/units.hpp"

namespace onchip::cli::input {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

auto throws_with(const std::string& words) {
  return testing::ThrowsMessage<std::runtime_error>(HasSubstr(words));
}

nvcc_flags users(const std::string& command) {
  return sort_flags(split_command(command), flag_origin::user, "/no/such/folder");
}

TEST(block_option, gives_shapes_to_all_kernels_and_to_one) {
  given_shapes shapes;
  for (const char* text : {"64", "010,2,4", "operator==8", "operator==32,32"}) {
    add_block_option(shapes, text);
  }
  const block_shape all = shapes.for_all.value_or(block_shape{});
  EXPECT_EQ(std::tuple(all.x, all.y, all.z), std::tuple(10, 2, 4));
  EXPECT_EQ(shapes.by_kernel.back().kernel, "operator=");
  EXPECT_EQ(shapes.by_kernel.back().shape.threads(), 1024);
}

TEST(block_option, refuses_what_is_no_shape) {
  given_shapes shapes;
  for (const char* text : {"", "0", "-1", "+1", "1025", "32,33", "8,", ",8", "1,1,1,1", "0x10",
                           "16x16", "65536,65536", "4294967297", "=32", "k=", "k"}) {
    EXPECT_THAT([&] { add_block_option(shapes, text); }, throws_with("1 to 1024")) << text;
  }
}

TEST(shell_words, are_split_as_by_a_shell) {
  EXPECT_THAT(split_command(R"( a\ b 'c\ "d' "e\"\f\\" -DX=\"y\" '' $(z))"
                            "\r\ng\\\nh"),
              ElementsAre("a b", R"(c\ "d)", R"(e"\f\)", R"(-DX="y")", "", "$(z)", "gh"));
  EXPECT_THAT([] { split_command("a 'b"); }, throws_with("not closed"));
}

TEST(nvcc_flags, keep_macros_and_paths_from_the_shell) {
  const nvcc_flags flags = users(
      R"(-D 'A=$(x)' '-DB="1,2",C=3\,4' -U D '-I`y`,z' -isystem=s -include h -Xcompiler '-p,-q;r')");
  EXPECT_THAT(flags.for_host, ElementsAre("-DA=$(x)", R"(-DB="1,2")", "-DC=3,4", "-UD", "-I`y`",
                                          "-Iz", "-isystems", "-p", "-q;r"));
  EXPECT_THAT(flags.headers, ElementsAre("h"));
  EXPECT_THAT(flags.for_nvcc, IsEmpty());
}

TEST(nvcc_flags, pass_from_a_user_unless_they_pick_an_output_or_need_a_shell) {
  EXPECT_THAT(users("-O3 -G -c -o a.o --keep -new 7 --std c++20").for_nvcc,
              ElementsAre("-O3", "-new", "7", "-std=c++20"));
  EXPECT_THAT([] { users("-Xcudafe 'a;b'"); }, throws_with(R"(character ";" in "a;b")"));
  EXPECT_THAT([] { users("'-arch=`a`'"); }, throws_with(R"(character "`")"));
  EXPECT_THAT([] { users("-I"); }, throws_with("-I needs a value"));
}

TEST(nvcc_flags, name_the_newest_architecture) {
  nvcc_flags flags = users(
      "-gencode arch=compute_90,code=sm_90 -gencode=code=sm_100a,arch=compute_100a -arch sm_100");
  EXPECT_EQ(flags.architecture, "compute_100a");
  flags.append(users("-arch=lto_80"));
  flags.append(users("-arch=all-major"));
  EXPECT_EQ(flags.architecture, "compute_80");
  EXPECT_EQ(users("-arch=native").architecture, "native");
}

class database : public folder_fixture {
 protected:
  std::vector<unit> units_in(const std::string& json) {
    write("db.JSON", json);
    return units_of(path("db.JSON"));
  }

  unit unit_for(const std::string& command, const std::string& file = "a.cu") {
    return units_in(fmt::format(R"([{{"directory": "{}", "file": "{}", "command": "{}"}}])", folder,
                                file, command))
        .at(0);
  }
};

TEST_F(database, reads_what_cmake_writes) {
  write("my inc/h.cuh", "");
  write("includes.rsp", "-I\"my inc\" -isystem /usr\r\n");
  const unit work = unit_for(
      "ccache /opt/bin/nvcc -forward-unknown-to-host-compiler -DA=1 --options-file includes.rsp "
      "-O3 -std=c++17 '--generate-code=arch=compute_90,code=[compute_90,sm_90]' -G -MD -MT a.o "
      "-MF a.d -Xcompiler=-fPIC,-fopenmp,-std=gnu++17 -Xptxas -v -x cu -dc a.cpp -o a.o",
      "a.cpp");
  EXPECT_EQ(work.kind, unit_kind::source) << work.refusal;
  EXPECT_EQ(work.file, path("a.cpp"));
  EXPECT_EQ(work.nvcc, "/opt/bin/nvcc");
  EXPECT_EQ(work.flags.architecture, "compute_90");
  EXPECT_THAT(work.flags.for_nvcc, ElementsAre("-std=c++17", "-rdc=true"));
  EXPECT_THAT(work.flags.for_host,
              ElementsAre("-DA=1", "-I" + path("my inc"), "-isystem/usr", "-fopenmp"));
}

TEST_F(database, passes_over_host_code_and_names_other_compilers) {
  const std::vector<unit> units = units_in(
      "\xef\xbb\xbf[\r\n"
      R"({"directory": "/b", "file": "host.cpp", "arguments": ["nvcc", "-c", "host.cpp"]},
         {"directory": "/b", "file": "c.cu", "arguments": ["clang++", "-c", "c.cu"]},
         {"directory": "b", "file": "/s/n.cu", "arguments": ["nvcc", "-DA=b c", "/s/n.cu"]}])");
  ASSERT_EQ(units.size(), 2);
  EXPECT_EQ(units[0].file, "/b/c.cu");
  EXPECT_THAT(units[0].refusal, HasSubstr(R"(compiled by "clang++")"));
  EXPECT_EQ(units[1].file, "/s/n.cu");
  EXPECT_EQ(units[1].directory, path("b"));
  EXPECT_THAT(units[1].flags.for_host, ElementsAre("-DA=b c"));
}

TEST_F(database, takes_cpp_that_a_wrapper_compiles_as_cuda_and_never_runs_the_wrapper) {
  for (const char* program :
       {"/kokkos/bin/nvcc_wrapper", "ccache mpicxx -extended-lambda", "g++ -arch sm_80",
        "mpicxx -gencode arch=compute_90,code=sm_90", "launcher /bin/nvcc_wrapper g++ g++"}) {
    const unit work =
        unit_for(program + std::string(" -DPAIR=a,b -std=gnu++17 -Wall -c a.cpp"), "a.cpp");
    EXPECT_EQ(work.kind, unit_kind::source) << work.refusal;
    EXPECT_EQ(work.nvcc, "");
    EXPECT_THAT(work.flags.for_host, ElementsAre("-DPAIR=a,b"));
    EXPECT_THAT(work.flags.for_nvcc, testing::Contains("-std=c++17"));
  }
  EXPECT_THAT(unit_for("nvcc_wrapper --host-only a.cpp", "a.cpp").refusal, HasSubstr("no entry"));
}

TEST_F(database, finds_the_language_in_an_options_file) {
  write("f.rsp", "-x cu");
  EXPECT_EQ(unit_for("nvcc --options-file f.rsp -c a.cpp", "a.cpp").kind, unit_kind::source);
}

TEST_F(database, keeps_every_kind_of_include_folder) {
  write("q/h.cuh", "");
  for (const char* flags : {"-Xcompiler=-iquote,q,-idirafter,/usr", "-iquote q -idirafter/usr",
                            "-Xcompiler -iquote -Xcompiler q -Xcompiler '-idirafter /usr'"}) {
    EXPECT_THAT(unit_for(std::string("nvcc ") + flags).flags.for_host,
                ElementsAre("-iquote" + path("q"), "-idirafter/usr"))
        << flags;
  }
}

TEST_F(database, loses_only_the_entries_that_are_damaged) {
  const std::vector<unit> units = units_in(
      R"([{"directory": "/", "file": "a.cpp", "command": "g++ -DNAME=it's a.cpp"},
          {"directory": "/", "file": "b.cu", "command": "nvcc -DNAME=it's b.cu"},
          {"directory": "/"},
          {"directory": "/", "file": "d.cu", "command": "nvcc d.cu"}])");
  ASSERT_EQ(units.size(), 3);
  EXPECT_THAT(units[0].refusal, HasSubstr("a quote is not closed"));
  EXPECT_EQ(units[1].refusal, "entry 3: key 'file' not found");
  EXPECT_EQ(units[2].kind, unit_kind::source);
}

TEST_F(database, cannot_start_a_program_through_flags) {
  const unit work =
      unit_for("nvcc -ccbin ./x -fplugin=x -Xcompiler -wrapper,x,-Bx,@x -run a.cu && ./x");
  EXPECT_EQ(work.kind, unit_kind::source);
  EXPECT_THAT(work.flags.for_nvcc, IsEmpty());
  EXPECT_THAT(work.flags.for_host, IsEmpty());
}

TEST_F(database, names_a_bad_options_file) {
  write("loop.rsp", "-optf loop.rsp -optf loop.rsp");
  EXPECT_THAT(unit_for("nvcc -optf loop.rsp").refusal, HasSubstr("include each other"));
  EXPECT_THAT(unit_for("nvcc -optf no.rsp").refusal, HasSubstr(R"("no.rsp": No such file)"));
}

TEST_F(database, is_refused_with_the_cause) {
  const auto refusal = [&](const std::string& json) { return units_in(json).at(0).refusal; };
  EXPECT_THAT(refusal("[]"), HasSubstr("no entry that compiles CUDA"));
  EXPECT_THAT(refusal("{}"), HasSubstr("not a compilation database"));
  EXPECT_THAT(refusal("[\n{]"), HasSubstr("at line 2, column 2"));
  EXPECT_EQ(refusal(R"([{"directory": "/"}])"), "entry 1: key 'file' not found");
  EXPECT_EQ(refusal(std::string(100'000, '[')), "nested more than 64 deep");
  EXPECT_THAT(refusal(R"(["\")" + std::string(100, '[') + "\"]"), HasSubstr("entry 1"));
  std::filesystem::resize_file(path("db.JSON"), max_json_bytes + 1);
  EXPECT_EQ(units_of(path("db.JSON")).at(0).refusal, "larger than the limit of 128 MiB");
}

TEST(dump, is_split_into_modules) {
  std::istringstream dump(
      "member l.a:a.o:\n\nFatbin ptx code:\n====\narch = sm_80\n\n.version 9.0\nfirst:\n"
      "\tFatbin elf code:\narch = sm_90\n\tFatbin ptx code:\n .version 8.0\nmember l.a:b.o:\n");
  word_list modules;
  EXPECT_EQ(split_dump(dump, [&](std::string_view ptx) { modules.emplace_back(ptx); }), 2);
  EXPECT_THAT(modules, ElementsAre(".version 9.0\nfirst:\n", " .version 8.0\n"));
}

}  // namespace
}  // namespace onchip::cli::input
