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

add_library(fast_math_tests OBJECT EXCLUDE_FROM_ALL ${special_value_tests})
target_compile_options(fast_math_tests PRIVATE --use_fast_math)
target_compile_definitions(fast_math_tests PRIVATE ONCHIP_VALUES_SUITE=special_values_fast_math)
target_link_libraries(fast_math_tests PRIVATE onchip_test_support)

add_executable(device_tests $<TARGET_OBJECTS:debug_tests>)
set_target_properties(device_tests PROPERTIES CUDA_RESOLVE_DEVICE_SYMBOLS ON)
target_link_libraries(device_tests PRIVATE relocatable_tests onchip_test_support GTest::gtest_main)
needs_gpu(device_tests debug_tests relocatable_tests)

if(ONCHIP_DEVICE_SYNTAX_ONLY)
  # The simulator or clang-tidy compiles the host side of these, so nvcc's front end is enough.
  check_syntax(portable_syntax ${portable_tests} ${large_tests})
  check_syntax(device_syntax ${gpu_only_tests} ${stream_tests} ${probe_tests})
else()
  target_sources(device_tests PRIVATE
    ${portable_tests} ${large_tests} ${gpu_only_tests} ${stream_tests})
  set_source_files_properties(${stream_tests} PROPERTIES
    COMPILE_OPTIONS --default-stream=per-thread)
  target_link_libraries(device_tests PRIVATE fast_math_tests)

  add_executable(probe_tests ${probe_tests})
  target_link_libraries(probe_tests PRIVATE onchip_cli onchip_test_support GTest::gtest_main)
  needs_gpu(probe_tests)
endif()

if(ONCHIP_GPU_TESTS)
  gtest_discover_tests(device_tests TEST_PREFIX gpu. NO_PRETTY_TYPES PROPERTIES LABELS gpu)
  gtest_discover_tests(probe_tests TEST_PREFIX gpu. PROPERTIES LABELS gpu RUN_SERIAL ON)
endif()
