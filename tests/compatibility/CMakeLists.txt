# Programs that were written against a release. They change only by the steps in CHANGELOG.md.

# Their globals may have the name of any parameter in the library.
add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>-Wno-shadow)

foreach(name chain_and_query moved_table plate)
  add_executable(${name} ${name}.cu)
  target_link_libraries(${name} PRIVATE onchip::onchip)
  add_test(NAME compatibility.${name} COMMAND ${name})
  set_tests_properties(compatibility.${name} PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endforeach()

# These two have no <<<>>>, so the simulator can run them.
foreach(name chain_and_query plate)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT [[
#include <builtins.hpp>
#include <simulator.hpp>
#define main program
#include <${name}.cu>
#undef main
int main() { return simulator::use_devices({90}, 1), program(); }
]])
  add_executable(simulated_${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_include_directories(simulated_${name} PRIVATE .)
  target_link_libraries(simulated_${name} PRIVATE simulator onchip::onchip)
  add_test(NAME compatibility.simulated_${name} COMMAND simulated_${name})
  set_tests_properties(compatibility.simulated_${name} PROPERTIES LABELS simulator)
endforeach()
