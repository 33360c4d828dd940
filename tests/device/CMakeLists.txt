add_library(onchip_test_support INTERFACE)
target_include_directories(onchip_test_support INTERFACE .)
target_link_libraries(onchip_test_support INTERFACE
  onchip::onchip onchip_example_headers GTest::gmock)

add_library(debug_tests OBJECT shared/alignment_test.cu)
target_compile_options(debug_tests PRIVATE -G)
add_library(relocatable_tests OBJECT shared/alignment_test.cu table/full_bank.cu table/full_bank_test.cu)
set_target_properties(relocatable_tests PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
foreach(variant debug relocatable)
  target_compile_definitions(${variant}_tests PRIVATE ONCHIP_SUITE=alignment_${variant})
  target_link_libraries(${variant}_tests PRIVATE onchip_test_support)
endforeach()

add_library(fast_math_tests OBJECT grid/special_values_test.cu)
target_compile_options(fast_math_tests PRIVATE --use_fast_math)
target_compile_definitions(fast_math_tests PRIVATE ONCHIP_VALUES_SUITE=special_values_fast_math)
target_link_libraries(fast_math_tests PRIVATE onchip_test_support)

add_executable(device_tests ${portable_tests} shared/coexistence_test.cu resident/resident_process_test.cu
  stencil/stencil_sizes_test.cu runtime/streams_test.cu)
set_source_files_properties(runtime/streams_test.cu PROPERTIES
  COMPILE_OPTIONS --default-stream=per-thread)
set_target_properties(device_tests PROPERTIES CUDA_RESOLVE_DEVICE_SYMBOLS ON)
target_link_libraries(device_tests PRIVATE
  debug_tests fast_math_tests relocatable_tests onchip_test_support GTest::gtest_main)
gtest_discover_tests(device_tests TEST_PREFIX gpu. NO_PRETTY_TYPES PROPERTIES LABELS gpu)

add_executable(probe_tests probe_test.cu)
target_link_libraries(probe_tests PRIVATE onchip_cli onchip_test_support GTest::gtest_main)
gtest_discover_tests(probe_tests TEST_PREFIX gpu. PROPERTIES LABELS gpu RUN_SERIAL ON)
