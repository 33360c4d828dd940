find_package(Boost CONFIG REQUIRED COMPONENTS context)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

set(ONCHIP_SANITIZERS address,undefined CACHE STRING "For the simulator's tests; may be empty")

# It defines the runtime's functions itself, so it takes CUDA's headers and none of its libraries.
add_library(simulator STATIC block.cpp devices.cpp grid.cpp kernels.cpp memory.cpp streams.cpp)
set_target_properties(simulator PROPERTIES UNITY_BUILD ON)
target_include_directories(simulator PUBLIC include)
foreach(folder IN LISTS CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES)
  target_include_directories(simulator SYSTEM PUBLIC ${folder})
  if(EXISTS ${folder}/cccl)
    target_include_directories(simulator SYSTEM PUBLIC ${folder}/cccl)
  endif()
endforeach()
target_link_libraries(simulator PUBLIC Threads::Threads PRIVATE Boost::context fmt::fmt)
target_compile_options(simulator PUBLIC -g1 -Wno-unknown-pragmas PRIVATE -O1)
if(ONCHIP_SANITIZERS)
  target_compile_options(simulator PUBLIC -fsanitize=${ONCHIP_SANITIZERS} -fno-sanitize-recover=all)
  target_link_options(simulator PUBLIC -fsanitize=${ONCHIP_SANITIZERS})
endif()

set(sources ${portable_tests} devices_test.cu fault_detection_test.cu)
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
add_executable(simulator_tests main.cpp ${sources})
target_link_libraries(simulator_tests PRIVATE simulator onchip_test_support)
target_compile_definitions(simulator_tests PRIVATE ONCHIP_CHECK_BOUNDS=)
target_precompile_headers(simulator_tests PRIVATE include/builtins.hpp ../device/support.cuh)

# A hundred steps of a million cells would take many minutes unoptimised and under the sanitizers.
# It is a program of its own, or the linker would pick the other tests' slow copies of templates.
set_source_files_properties(../device/stencil/stencil_sizes_test.cu PROPERTIES LANGUAGE CXX
  COMPILE_OPTIONS "-O2;-fno-sanitize=all;-include;builtins.hpp")
add_executable(large_simulator_tests main.cpp ../device/stencil/stencil_sizes_test.cu)
target_link_libraries(large_simulator_tests PRIVATE simulator onchip_test_support)

foreach(architecture 75 86 90)
  foreach(program simulator_tests large_simulator_tests)
    gtest_discover_tests(${program} TEST_PREFIX sm_${architecture}. NO_PRETTY_TYPES NO_PRETTY_VALUES
      DISCOVERY_TIMEOUT 60 PROPERTIES LABELS simulator ENVIRONMENT ONCHIP_ARCH=${architecture})
  endforeach()
endforeach()
