// Runs the device tests on the simulator. ONCHIP_ARCH (75, 86 or 90) says which GPU it is, and
// ONCHIP_SEED in which order things run.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>
#include <simulator.hpp>
#include <string>

namespace {

int setting(const char* name, int otherwise) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::stoi(text) : otherwise;
}

/// Each test starts afresh, so that it runs alone as it did among the others.
class fresh_machine : public testing::EmptyTestEventListener {
 public:
  fresh_machine() { reset(); }  // the child process of a death test gets no events

 private:
  // Also at the start, since a sanitizer ends the program without a word to us.
  void OnTestProgramStart(const testing::UnitTest& /*tests*/) override { say_how_to_repeat(); }

  void OnTestStart(const testing::TestInfo& /*test*/) override { reset(); }

  void OnTestEnd(const testing::TestInfo& test) override {
    if (test.result()->Failed()) say_how_to_repeat();
  }

  void reset() const { simulator::use_devices({architecture_}, static_cast<unsigned>(seed_)); }

  void say_how_to_repeat() const {
    std::cout << "Simulated with ONCHIP_ARCH=" << architecture_ << " ONCHIP_SEED=" << seed_ << '\n'
              << std::flush;
  }

  int architecture_ = setting("ONCHIP_ARCH", 90);
  int seed_ = setting("ONCHIP_SEED", 1);
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new fresh_machine);
  return RUN_ALL_TESTS();
}
