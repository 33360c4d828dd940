// `onchip inspect`, as a user runs it.
#include <csignal>
#include <nlohmann/json.hpp>

#include "command.hpp"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* slow_source = R"(__constant__ float curve[100];
__global__ void look_up(const int* in, float* out) {
  out[threadIdx.x] = curve[in[threadIdx.x]];
}
)";

/// The read is on line 17.
constexpr const char* slow_ptx = R"(.version 8.0
.target sm_80
.address_size 64
.const .align 4 .b8 curve[400];
.visible .entry look_up(.param .u64 data)
{
  .reg .b32 %r<3>;
  .reg .b64 %rd<8>;
  ld.param.u64 %rd1, [data];
  mov.u32 %r1, %tid.x;
  mul.wide.u32 %rd2, %r1, 8;
  add.s64 %rd3, %rd1, %rd2;
  ld.global.u64 %rd4, [%rd3];
  mov.u64 %rd5, curve;
  add.s64 %rd6, %rd5, %rd4;

  ld.const.u32 %r2, [%rd6];
  st.global.u32 [%rd3], %r2;
  ret;
}
)";

class inspecting : public command_fixture {
 protected:
  /// The `file:line` of each finding.
  std::vector<std::string> places(const std::string& arguments, int status,
                                  const std::string& prefix = "") {
    EXPECT_EQ(run("inspect --format json " + arguments, prefix), status) << err;
    json = nlohmann::json::parse(out);
    std::vector<std::string> found;
    for (const nlohmann::json& each : json["findings"]) {
      found.push_back(each["file"].get<std::string>() + ':' + each["line"].dump());
    }
    return found;
  }

  void write_script(const std::string& name, const std::string& body) {
    write(name, "#!/bin/sh\n" + body);
    std::filesystem::permissions(path(name), std::filesystem::perms::owner_all);
  }

  nlohmann::json json;
};

TEST_F(inspecting, a_source_names_its_line_and_leaves_no_file) {
  write("src/a.cu", slow_source);
  EXPECT_EQ(run("inspect --block 256 src/a.cu -- -G -keep -gencode arch=compute_80,code=sm_80 "
                "-gencode arch=compute_90,code=sm_90",
                "mkdir tmp; TMPDIR=tmp"),
            1);
  EXPECT_EQ(err, "");
  EXPECT_THAT(out, testing::ContainsRegex("^src/a.cu:3:[0-9]+: warning: .*divergent-constant"));
  EXPECT_THAT(out, HasSubstr("3 | out[threadIdx.x] = curve[in[threadIdx.x]];\n"
                             "  kernel: look_up(int const*, float*)\n"));
  shell("find . -mindepth 1 | sort | xargs");
  EXPECT_EQ(out, "./err ./out ./src ./src/a.cu ./tmp\n");
}

// The command recognises the library's kernels by name, so this fails if one is renamed.
TEST_F(inspecting, spares_the_upload_kernel_and_candidates_that_a_tuner_would_drop) {
  write("a.cu", R"(#include <onchip/tuner.cuh>
struct look_up {
  template <class A, class B> __device__ void operator()(A a, B b, int* data) const {
    data[threadIdx.x] = a[data[threadIdx.x]] + b[data[threadIdx.x]];
  }
};
void run(const int (&values)[64], int* data, onchip::tuner& tuner) {
  const onchip::table<int, 64> table(values, nullptr);
  const auto call = [&](auto a, auto b) { onchip::launch({1, 256, nullptr}, look_up{}, a, b, data); };
  const auto either = table.among<onchip::place::global, onchip::place::param>();
#ifdef TUNED
  tuner(onchip::together(either, either), 256, nullptr, call);
#else
  call(table.in<onchip::place::param>(), table.in<onchip::place::param>());
#endif
})");
  const std::string arguments = "--block 256 a.cu -- -arch=sm_75 '-I" ONCHIP_SOURCE_DIR "/include'";
  EXPECT_THAT(places(arguments + " -DTUNED", 0), testing::IsEmpty());
  EXPECT_THAT(places(arguments, 1), testing::Not(testing::IsEmpty()));
}

TEST_F(inspecting, runs_nothing_that_is_in_a_name_or_a_flag) {
  const std::string name = "-$(touch ran)`touch ran` \"é,\\;";
  write(name + "/include/h.cuh", R"x(static_assert(sizeof(TEXT) == sizeof("$(touch ran)"), "");)x");
  write(name + "/'" + name + ".cu", std::string(slow_source) + "#include <h.cuh>\n");
  EXPECT_THAT(places(R"x(*.cu -- -I"$PWD/include" '-DTEXT="$(touch ran)"')x", 1,
                     R"(cd ./-*; TMPDIR="$PWD")"),
              ElementsAre("'" + name + ".cu:3"));
  shell("find . -name ran");
  EXPECT_EQ(out, "");
}

TEST_F(inspecting, goes_on_after_failures_and_names_each) {
  write("a.ptx", slow_ptx);
  write("broken.cu", "int x = y;");
  write("two\nlines.cu", slow_source);
  write("empty.cu", "");
  write("notes.txt", "text");
  write("huge.ptx", slow_ptx);
  std::filesystem::resize_file(path("huge.ptx"), (512 << 20) + 1);
  EXPECT_THAT(places("missing.cu . empty.cu notes.txt broken.cu two* huge.ptx a.ptx", 2),
              ElementsAre("a.ptx:17"));
  EXPECT_EQ(json["failures"].size(), 7);
  for (const char* words :
       {"missing.cu: No such file", ".: is a folder", "empty.cu: is empty", "notes.txt: is not a",
        "identifier \"y\" is undefined", R"(the character "\n")", "huge.ptx: larger than the limit",
        "compile with -lineinfo"}) {
    EXPECT_THAT(err, HasSubstr(words));
  }
}

TEST_F(inspecting, names_a_file_with_no_kernel_and_fails_if_none_has_one) {
  write("a.ptx", slow_ptx);
  write("k.cpp", std::string("#ifdef ENABLE\n") + slow_source + "#endif\n");
  EXPECT_THAT(places("k.cpp -- -x cu", 2), testing::IsEmpty());
  EXPECT_THAT(err, AllOf(HasSubstr("k.cpp: gives no kernel"), HasSubstr("no kernel was analysed")));
  EXPECT_THAT(places("k.cpp a.ptx -- --x=cu", 1), ElementsAre("a.ptx:17"));
  EXPECT_EQ(json["files_without_kernels"], nlohmann::json::array({"k.cpp"}));
  EXPECT_THAT(places("--block 64 k.cpp -- -x cu -DENABLE", 1), ElementsAre("k.cpp:4"));
}

TEST_F(inspecting, reads_block_shapes_from_the_launches) {
  write("a.cu", R"(__device__ void flip(float* p) {
  __shared__ float tile[32][32];
  tile[threadIdx.y][threadIdx.x] = p[threadIdx.x];
  __syncthreads();
  p[threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
template <int N> __global__ void a_template(float* p) { flip(p); }
namespace { __global__ void b_hidden(float* p) { flip(p); } }
extern "C" __global__ void c_plain(float* p) { flip(p); }
__global__ void d_runtime(float* p) { flip(p); }
__global__ void e_variable(float* p) { flip(p); }
__global__ void f_overridden(float* p) { flip(p); }
__global__ void g_picked(float* p) { flip(p); }
__global__ void h_picked(float* p) { flip(p); }
void pick(float* p, bool first) { (first ? g_picked : h_picked)<<<1, dim3(32, 16)>>>(p); }
__global__ void i_passed_on(float* p) { flip(p); }
void launch_elsewhere(void (*)(float*));
void warm_up(float* p) { i_passed_on<<<1, 1>>>(p); launch_elsewhere(i_passed_on); }
__global__ void j_one_thread(float* p) { flip(p); }
void alone(float* p) { j_one_thread<<<1, 1>>>(p); }
float* elsewhere();
static dim3 square(int side) { return dim3(side, side); }
void run(float* p, int n) {
  dim3 block(32);
  block.y = 4;
  for (int k = 0; k < n; ++k) a_template<3><<<n, block>>>(k % 2 ? p : elsewhere());
  b_hidden<<<1, square(16)>>>(p);
  c_plain<<<1, {8, 8}, 0, 0>>>(p);
  void* arguments[] = {&p};
  cudaLaunchCooperativeKernel((void*)d_runtime, 1, dim3(32, 2), arguments);
  e_variable<<<1, dim3(n, 2)>>>(p);
  f_overridden<<<1, block>>>(p);
})");
  places("a.cu --block 'f_*=16,2' -- --default-stream per-thread -O0 -Xcompiler -flto", 1);
  std::vector<std::string> found;
  for (const nlohmann::json& each : json["findings"]) {
    if (each["line"] != 5) continue;
    found.push_back(each["level"].get<std::string>() + each["block"].dump() +
                    each["block_from"].get<std::string>());
  }
  EXPECT_THAT(found,
              ElementsAre("warning[32,4,1]launch", "warning[16,16,1]launch", "warning[8,8,1]launch",
                          "warning[32,2,1]launch", "note[32,8,1]guess", "warning[16,2,1]option",
                          "warning[32,16,1]launch", "warning[32,16,1]launch", "note[32,8,1]guess"))
      << err;
}

TEST_F(inspecting, says_how_to_name_a_missing_nvcc) {
  write("a.cu", slow_source);
  EXPECT_EQ(run("inspect a.cu", "CUDACXX= PATH=/no/such/folder"), 2);
  EXPECT_THAT(err, HasSubstr("a.cu: cannot find \"nvcc\"; put nvcc on PATH or name it in CUDACXX"));
}

TEST_F(inspecting, a_database_uses_each_entrys_folder_and_flags) {
  write("include/h.cuh", slow_source);
  write("src/a.cpp", "#if ENTRY && USER && __CUDA_ARCH__ == 800\n#include <h.cuh>\n#endif\n");
  const nlohmann::json entry{{"directory", path("build")},
                             {"file", "../src/a.cpp"},
                             {"arguments",
                              {"sccache", ONCHIP_NVCC, "-I../include", "-DENTRY", "-arch=sm_90",
                               "-x", "cu", "-MD", "-dc", "../src/a.cpp", "-o", "a.o"}}};
  write("build/compile_commands.json", nlohmann::json::array({entry}).dump());
  EXPECT_THAT(places("build/compile_commands.json -- -DUSER -arch=sm_80", 1),
              ElementsAre("include/h.cuh:3"));
  shell("ls build");
  EXPECT_EQ(out, "compile_commands.json\n");
}

TEST_F(inspecting, a_binary_needs_ptx_and_merges_its_architectures) {
  write("a.ptx", slow_ptx);
  ASSERT_EQ(
      shell("'" ONCHIP_NVCC "' -fatbin a.ptx -o both -gencode arch=compute_80,code=compute_80 "
            "-gencode arch=compute_90,code=compute_90 && '" ONCHIP_NVCC
            "' -cubin -arch=sm_80 a.ptx"),
      0)
      << err;
  EXPECT_THAT(places("both a.cubin", 2), ElementsAre("both:0"));
  EXPECT_EQ(json["kernels"], 2);
  EXPECT_EQ(json["findings"][0]["instances"], 1);
  EXPECT_THAT(err, HasSubstr("a.cubin: holds no PTX; embed it with -gencode"));
}

TEST_F(inspecting, is_silenced_by_a_comment_or_a_baseline) {
  std::string ptx = slow_ptx;
  write("a.ptx", ptx);
  write("b.ptx", ptx.insert(ptx.find("\n\n") + 1, "// onchip: ignore(divergent-constant, typo)"));
  EXPECT_THAT(places("b.ptx a.ptx --jobs 2", 1), ElementsAre("a.ptx:17"));
  EXPECT_THAT(err, HasSubstr("b.ptx:16: no rule is named \"typo\""));
  write("base.json", out);
  write("a.ptx", std::string("\n\n") + slow_ptx);
  EXPECT_EQ(run("inspect a.ptx b.ptx --baseline base.json"), 0);
  EXPECT_EQ(out, "0 warnings, 0 notes and 2 silenced in 2 kernels of 2 files\n");
}

TEST_F(inspecting, fails_on_a_shape_for_no_kernel) {
  write("a.ptx", slow_ptx);
  EXPECT_THAT(places("--block look_up=64 --block lookup=8,8 a.ptx", 2), ElementsAre("a.ptx:17"));
  ASSERT_EQ(json["failures"].size(), 1);
  EXPECT_THAT(err, HasSubstr("is named \"lookup\""));
}

TEST_F(inspecting, writes_sarif_when_it_fails) {
  EXPECT_EQ(run("inspect a.cu --format sarif"), 2);
  json = nlohmann::json::parse(out);
  EXPECT_EQ(json["version"], "2.1.0");
  EXPECT_EQ(json["runs"][0]["results"], nlohmann::json::array());
}

TEST_F(inspecting, removes_its_folder_before_a_signal_ends_it) {
  write("a.cu", slow_source);
  write_script("nvcc", "ls tmp >during; kill -TERM $PPID");
  EXPECT_EQ(run("inspect a.cu; exit $?", "mkdir tmp; TMPDIR=tmp CUDACXX=./nvcc"), 128 + SIGTERM);
  EXPECT_THAT(read("during"), testing::StartsWith("onchip-"));
  EXPECT_TRUE(std::filesystem::is_empty(path("tmp")));
}

TEST_F(inspecting, refuses_bad_arguments_before_any_work) {
  expect_refused("inspect", "FILE is required");
  expect_refused("inspect -- a.cu", "FILE is required");
  expect_refused("inspect a.cu -arch=sm_90 -Ia", "\"-arch=sm_90\"; flags for nvcc follow --");
  expect_refused("inspect a.cu --block 0", "--block \"0\"");
  expect_refused("inspect a.cu --fix --format diff", "cannot go with --fix");
  expect_refused("inspect a.cu --jobs 0", "--jobs");
  expect_refused("inspect a.cu --format xml", "xml");
  expect_refused("inspect a.cu --baseline b.json", "baseline \"b.json\": No such file");
  expect_refused("inspect a.cu -- '-x;y'", "the character \";\"");
}

}  // namespace
