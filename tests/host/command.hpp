// Fixtures for tests that need files, and for those that run the built command as a user does.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

class folder_fixture : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
    folder = std::filesystem::canonical(folder);
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  [[nodiscard]] std::string path(const std::string& name) const { return folder + "/" + name; }

  void write(const std::string& name, const std::string& bytes) const {
    create_directories(std::filesystem::path(path(name)).parent_path());
    std::ofstream(path(name), std::ios::binary) << bytes;
  }

  [[nodiscard]] std::string read(const std::string& name) const {
    return (std::ostringstream() << std::ifstream(path(name)).rdbuf()).str();
  }

  std::string folder = testing::TempDir() + "onchip-XXXXXX";
};

/// The command sees no GPU, so that its output is the same on every machine.
class command_fixture : public folder_fixture {
 protected:
  /// Runs in the folder. Returns the exit status, and fills `out` and `err`.
  int shell(const std::string& script) {
    const std::string line = fmt::format("cd '{}' && ({}) >out 2>err", folder, script);
    const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
    out = read("out");
    err = read("err");
    return WEXITSTATUS(status);
  }

  /// `prefix` is shell text, such as the settings of variables.
  int run(const std::string& arguments, const std::string& prefix = "") {
    return shell(fmt::format("export CUDA_VISIBLE_DEVICES= CUDACXX='{}'; {} '{}' {}", ONCHIP_NVCC,
                             prefix, ONCHIP_TOOL, arguments));
  }

  void expect_refused(const std::string& arguments, const std::string& words) {
    EXPECT_EQ(run(arguments), 2) << arguments;
    EXPECT_EQ(out, "") << arguments;
    EXPECT_THAT(err, testing::HasSubstr(words)) << arguments;
  }

  std::string out;
  std::string err;
};
