// Runs the device tests on the simulator. ONCHIP_ARCH (75, 86 or 90) selects the GPU, and
// ONCHIP_SEED the schedule.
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

/// Resets the simulator before each test, so that a test behaves the same alone as in a full run.
class fresh_machine : public testing::EmptyTestEventListener {
 public:
  fresh_machine() { reset(); }  // the child process of a death test gets no events

 private:
  // Print the settings at the start too, since a sanitizer aborts without calling `OnTestEnd`.
  void OnTestProgramStart(const testing::UnitTest& /*tests*/) override { print_settings(); }

  void OnTestStart(const testing::TestInfo& /*test*/) override { reset(); }

  void OnTestEnd(const testing::TestInfo& test) override {
    if (test.result()->Failed()) print_settings();
  }

  void reset() const { simulator::use_devices({architecture_}, static_cast<unsigned>(seed_)); }

  void print_settings() const {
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
