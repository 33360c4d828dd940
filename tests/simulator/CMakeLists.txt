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
# -Og saves more in running than it costs in compiling. __forceinline__ would only multiply the code
# that the sanitizers instrument.
target_compile_options(simulator INTERFACE -Og -Dalways_inline=unused)
if(ONCHIP_SANITIZERS)
  # The three checks left out take a fifth of the time to build. AddressSanitizer still reports an
  # access through a null, overflowed or dangling pointer.
  target_compile_options(simulator PUBLIC -fsanitize=${ONCHIP_SANITIZERS} -fno-sanitize-recover=all
    -fno-sanitize=null,pointer-overflow,vptr)
  target_link_options(simulator PUBLIC -fsanitize=${ONCHIP_SANITIZERS})
endif()

file(GLOB sources CONFIGURE_DEPENDS *_test.cu)
list(PREPEND sources ${portable_tests})
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
add_executable(simulator_tests main.cpp ${sources})
target_link_libraries(simulator_tests PRIVATE simulator onchip_test_support)
target_compile_definitions(simulator_tests PRIVATE ONCHIP_CHECK_BOUNDS=)
target_precompile_headers(simulator_tests PRIVATE include/builtins.hpp ../device/support.cuh)

# A hundred steps of a million cells would take many minutes at -Og and under the sanitizers.
# It is a program of its own, or the linker would pick the other tests' slow copies of templates.
set_source_files_properties(${large_tests} PROPERTIES LANGUAGE CXX
  COMPILE_OPTIONS "-O2;-fno-sanitize=all;-Ualways_inline;-include;builtins.hpp")
add_executable(large_simulator_tests main.cpp ${large_tests})
target_link_libraries(large_simulator_tests PRIVATE simulator onchip_test_support)

# simulate(PROGRAM ARCHITECTURE SEED SHARDS [ARGUMENT...]). Starting a process under the sanitizers
# takes longer than most tests do, so ctest sees shards and not single tests.
function(simulate program architecture seed shards)
  foreach(shard RANGE 1 ${shards})
    set(name ${program}.sm_${architecture}.seed_${seed}.${shard}_of_${shards})
    math(EXPR index "${shard} - 1")
    set(settings ONCHIP_ARCH=${architecture} ONCHIP_SEED=${seed}
      GTEST_TOTAL_SHARDS=${shards} GTEST_SHARD_INDEX=${index})
    add_test(NAME ${name} COMMAND ${on_one_core} $<TARGET_FILE:${program}> --gtest_brief=1 ${ARGN})
    set_tests_properties(${name} PROPERTIES LABELS simulator COST 20 ENVIRONMENT "${settings}")
  endforeach()
endfunction()

simulate(simulator_tests 90 1 4)
if(ONCHIP_SLOW_TESTS)
  # sm_86 differs from the other two only in its limits, which lie between theirs. So it skips the
  # longest tests.
  simulate(simulator_tests 86 2 2
    --gtest_filter=-*smoothing.*:*_plans*:*_protocol.*:stage_misuse.*:random_chains.*:fault_detection.*)
  # Tiles in a volume have code of their own for sm_75, which phases_plans and planes_plans run.
  simulate(simulator_tests 75 3 4
    --gtest_filter=-*smoothing.*:stencil_plans.*:phases_plans/field.*:phases_plans/repeats.*)
  simulate(large_simulator_tests 90 1 2)
else()
  set_target_properties(large_simulator_tests PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
