add_library(onchip_test_support INTERFACE)
target_include_directories(onchip_test_support INTERFACE .)
target_link_libraries(onchip_test_support INTERFACE
  onchip::onchip onchip_example_headers GTest::gmock)

add_library(debug_tests OBJECT ${alignment_tests})
target_compile_options(debug_tests PRIVATE -G)
add_library(relocatable_tests OBJECT ${alignment_tests} ${linker_tests})
set_target_properties(relocatable_tests PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
foreach(variant debug relocatable)
  target_compile_definitions(${variant}_tests PRIVATE ONCHIP_SUITE=alignment_${variant})
  target_link_libraries(${variant}_tests PRIVATE onchip_test_support)
endforeach()

add_library(fast_math_tests OBJECT ${special_value_tests})
target_compile_options(fast_math_tests PRIVATE --use_fast_math)
target_compile_definitions(fast_math_tests PRIVATE ONCHIP_VALUES_SUITE=special_values_fast_math)
target_link_libraries(fast_math_tests PRIVATE onchip_test_support)

set(sources ${portable_tests} ${large_tests} ${gpu_only_tests} ${stream_tests})
add_executable(device_tests ${sources})
set_source_files_properties(${stream_tests} PROPERTIES COMPILE_OPTIONS --default-stream=per-thread)
set_target_properties(device_tests PROPERTIES CUDA_RESOLVE_DEVICE_SYMBOLS ON)
target_link_libraries(device_tests PRIVATE
  debug_tests fast_math_tests relocatable_tests onchip_test_support GTest::gtest_main)

add_executable(probe_tests ${probe_tests})
target_link_libraries(probe_tests PRIVATE onchip_cli onchip_test_support GTest::gtest_main)

needs_gpu(device_tests debug_tests fast_math_tests relocatable_tests probe_tests)
allow_syntax_only(device_tests fast_math_tests probe_tests) # the device linker gets real code

if(ONCHIP_GPU_TESTS)
  gtest_discover_tests(device_tests TEST_PREFIX gpu. NO_PRETTY_TYPES PROPERTIES LABELS gpu)
  gtest_discover_tests(probe_tests TEST_PREFIX gpu. PROPERTIES LABELS gpu RUN_SERIAL ON)
endif()

# .ci/run builds the programs above with the newest nvcc. The oldest gets their device code in its
# front end, and one stencil in its back end, which the other tests give only tables and chains.
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
  set(flags -Werror=all-warnings -I${CMAKE_CURRENT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/examples)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_test(NAME oldest_cuda.${name} COMMAND ${front_end} ${flags} ${source})
  endforeach()
  add_test(NAME oldest_cuda.assembles_a_stencil COMMAND ${nvcc} -std=c++17 -arch=sm_75 ${flags}
    -cubin -o /dev/null ${PROJECT_SOURCE_DIR}/examples/16_wave.cu)
endif()
