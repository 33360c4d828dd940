// The edits of `onchip inspect --fix`: their text, their verification, and how they are written.
#include <nlohmann/json.hpp>

#include "command.hpp"
#include "inspect/fix/fix.hpp"

namespace onchip::cli::fix {
namespace {

using testing::HasSubstr;

class editing : public folder_fixture {
 protected:
  std::string after(const std::vector<edit>& edits) {
    return edits.empty() ? "no edit" : edited_files(edits).at(path("a.cu")).after;
  }

  std::string moved(const std::string& text) {
    write("a.cu", text);
    source_file source(path("a.cu"));
    return after(edits_to_device(path("a.cu"), source, "t"));
  }

  std::string made_static(const std::string& text) {
    write("a.cu", text);
    source_file source(path("a.cu"));
    return after({edit_to_static({path("a.cu"), 1, 1}, source)});
  }
};

TEST_F(editing, changes_the_space_of_each_declaration_and_adds_no_const) {
  EXPECT_EQ(moved("static __constant__ float\r\n t[2] = {1, 2};"),
            "static __device__ float\r\n t[2] = {1, 2};");
  EXPECT_EQ(moved("extern __constant__ int t[];\nint __constant__ u = 1, t[4];"),
            "extern __device__ int t[];\nint __device__ u = 1, t[4];");
  EXPECT_EQ(moved("__device__ __constant__ const int t[4];"), "__device__ const int t[4];");
  EXPECT_EQ(moved("__constant__ __device__ struct { int a; } t;"),
            "__device__ struct { int a; } t;");
  for (const char* text :
       {"// __constant__ int t[4];", "/*\n__constant__ int t[4]; */", "f(\"__constant__ int t;\");",
        "R\"x(\"\n__constant__ int t;)x\";", "#define SPACE __constant__\nSPACE int t[4];",
        "__constant__ int u[t] = {t}, *v = t; int t;", "__constant__ int t2[4];"}) {
    EXPECT_EQ(moved(text), "no edit") << text;
  }
}

TEST_F(editing, makes_a_local_array_static_constexpr) {
  EXPECT_EQ(made_static("const int t[] = {1};"), "static constexpr int t[] = {1};");
  EXPECT_EQ(made_static("constexpr int t[]{1};"), "static constexpr int t[]{1};");
  EXPECT_EQ(made_static("int t[] = {1};"), "static constexpr int t[] = {1};");
  EXPECT_EQ(made_static("const char* t[] = {0};"), "static constexpr const char* t[] = {0};");
}

TEST_F(editing, makes_an_array_const_only_if_its_entries_are_only_read) {
  EXPECT_NO_THROW(made_static("int t[][1] = {{1}}; x = a & t[t[0][0]] [0] == 1; } f(t);"));
  for (const char* use : {"f(t);", "f(t[0]);", "p = &t[0][0];", "t[0][0] += 1;", "++t[0][0];",
                          "(int&)t[0][0] = 1;"}) {
    EXPECT_THROW(made_static(std::string("int t[][1] = {{1}};") + use), std::runtime_error) << use;
  }
  EXPECT_THROW(made_static("int t[] = {1}, n = 0;"), std::runtime_error);
}

TEST_F(editing, knows_a_header_that_hides_the_keyword_from_host_compilers) {
  write("a.cu", "#ifndef __CUDACC__\n#  define __constant__\n#endif\n");
  source_file source(path("a.cu"));
  EXPECT_TRUE(hides_only_constant(source));
}

TEST_F(editing, refuses_a_file_that_has_changed_since) {
  write("a.cu", "int t[] = {1};");
  source_file source(path("a.cu"));
  const std::vector<edit> edits{edit_to_static({path("a.cu"), 1, 1}, source)};
  write("a.cu", "int u[] = {1};");
  EXPECT_THAT([&] { edited_files(edits); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("was changed")));
}

TEST_F(editing, writes_all_files_or_none) {
  write("a.cu", "old");
  EXPECT_THROW(write_all({{path("a.cu"), {"old", "new"}}, {path("z/b.cu"), {"old", "new"}}}),
               std::system_error);
  EXPECT_EQ(read("a.cu"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
}

class fixing : public command_fixture {
 protected:
  int inspect(const std::string& arguments) {
    return run("inspect --block 256 " + arguments, "cd project;");
  }
};

TEST_F(fixing, prints_a_diff_that_git_applies) {
  for (const std::string name : {"a b.cu", "é\t\"\\.cu"}) {
    std::string before = "\xEF\xBB\xBF";
    std::string after = before;
    for (const char mark : std::string("x......x.......x..x")) {
      before += "\r\nline";
      after += mark == 'x' ? "\r\nchanged" : "\r\nline";
    }
    write(name, before);
    write("patch", as_diff({{name, {before, after}}}));
    EXPECT_EQ(shell("git apply patch"), 0) << err;
    EXPECT_EQ(read(name), after);
  }
}

TEST_F(fixing, gives_the_same_edits_in_sarif_and_in_the_files_and_keeps_all_other_bytes) {
  const auto header = [](const char* space) {
    return fmt::format("\xEF\xBB\xBF/* é */ {} float curve[100];\r\n// \xe9", space);
  };
  const auto source = [](const char* kind) {
    return std::string("#include <h.cuh>\r\n__global__ void k(const int* in, float* out) {\r\n\t") +
           kind +
           " float levels[8] = {1, 2, 3, 5, 8, 13, 21, 34};\r\n"
           "\tout[threadIdx.x] = curve[in[threadIdx.x]] * levels[in[0]];\r\n}";
  };
  write("project/include/h.cuh", header("__constant__"));
  write("project/src/a.cu", source("const"));
  std::filesystem::permissions(path("project/src/a.cu"), std::filesystem::perms::owner_all);

  EXPECT_EQ(inspect("src/a.cu --format sarif -- -Isrc/../include"), 1) << err;
  const nlohmann::json results = nlohmann::json::parse(out)["runs"][0]["results"];
  EXPECT_EQ(results[1]["fixes"][0]["artifactChanges"], nlohmann::json::parse(R"([{
    "artifactLocation": {"uri": "include/h.cuh", "uriBaseId": "SRCROOT"},
    "replacements": [{"deletedRegion": {"startLine": 1, "startColumn": 9, "endColumn": 21},
                      "insertedContent": {"text": "__device__"}}]}])"));
  EXPECT_EQ(read("project/src/a.cu"), source("const"));

  EXPECT_EQ(inspect("src/a.cu --fix -- -Iinclude"), 0) << err;
  EXPECT_EQ(out, "0 warnings, 0 notes and 0 silenced in 1 kernel of 1 file; 2 fixed\n");
  EXPECT_EQ(read("project/include/h.cuh"), header("__device__"));
  EXPECT_EQ(read("project/src/a.cu"), source("static constexpr"));
  EXPECT_EQ(std::filesystem::status(path("project/src/a.cu")).permissions(),
            std::filesystem::perms::owner_all);
}

TEST_F(fixing, leaves_a_table_that_another_file_reads_uniformly_or_that_lies_outside) {
  write("outside.cuh", "__constant__ float far[64];");
  write("project/h.cuh", "#include \"link.cuh\"\n__constant__ float near[64];");
  std::filesystem::create_symlink("../outside.cuh", path("project/link.cuh"));
  write("project/a.cu", R"(#include "h.cuh"
__global__ void a(float* p) { p[threadIdx.x] = near[threadIdx.x] + far[threadIdx.x]; })");
  write("project/b.cu", "#include \"h.cuh\"\n__global__ void b(float* p) { *p = near[3]; }");
  EXPECT_EQ(inspect("a.cu b.cu --fix"), 1);
  EXPECT_THAT(err,
              AllOf(HasSubstr("no edit for 'far': no file in the current folder declares it"),
                    HasSubstr("no edit for 'near': b(float*) may read 'near' at one address")));
  EXPECT_THAT(read("project/h.cuh") + read("outside.cuh"), Not(HasSubstr("__device__")));
}

TEST_F(fixing, keeps_only_the_edits_that_pass) {
  write("project/a.cu", R"(__constant__ float good[64];
__constant__ float hoisted[64];
__global__ void a(const int* in, float* p, int n) {
  const int i = in[threadIdx.x];
  p[0] = good[i];
#pragma unroll 1
  for (int k = 1; k < n; ++k) p[k] += hoisted[i];
})");
  EXPECT_EQ(inspect("a.cu --format diff"), 1);
  EXPECT_THAT(out,
              testing::StartsWith("--- a/a.cu\n+++ b/a.cu\n@@ -1,4 +1,4 @@\n"
                                  "-__constant__ float good[64];\n+__device__ float good[64];\n"
                                  " __constant__ float hoisted[64];\n"));
  EXPECT_THAT(err, HasSubstr("would read 'hoisted' within a loop"));
}

TEST_F(fixing, moves_a_linked_table_in_all_its_files_and_no_other_of_that_name) {
  write("project/a.cu", R"(extern __constant__ float t[64];
__global__ void a(float* p) { p[threadIdx.x] = t[threadIdx.x]; })");
  write("project/b.cu", "__constant__ float t[64];");
  write("project/db.json", R"([{"directory": ".", "file": "a.cu", "command": "nvcc -dc a.cu"},
                               {"directory": ".", "file": "b.cu", "command": "nvcc -dc b.cu"}])");
  EXPECT_EQ(inspect("db.json --fix"), 0) << err;
  EXPECT_THAT(read("project/a.cu"), testing::StartsWith("extern __device__ float t[64];"));
  EXPECT_EQ(read("project/b.cu"), "__device__ float t[64];");

  write("project/a.cu", R"(namespace x { __constant__ float t[64]; }
namespace y { __constant__ float t[64]; }
__global__ void a(float* p) { p[threadIdx.x] = x::t[threadIdx.x]; })");
  EXPECT_EQ(inspect("a.cu --fix"), 0) << err;
  EXPECT_THAT(read("project/a.cu"),
              AllOf(HasSubstr("x { __device__"), HasSubstr("y { __constant__")));
}

TEST_F(fixing, offers_no_edit_that_does_not_compile) {
  write("project/a.cu", R"(
__device__ int f(int n, int at) { const int t[6] = {n, 3, 4, 7, 9, 1}; return t[at]; }
__global__ void a(int* p) { *p = f(2, *p); })");
  EXPECT_EQ(inspect("a.cu --format diff"), 1);
  EXPECT_EQ(out, "");
  EXPECT_THAT(err, HasSubstr("a.cu:2: no edit for 't': the patched copy does not compile"));
}

}  // namespace
}  // namespace onchip::cli::fix
