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

add_executable(device_tests ${separate_tests} ${gpu_only_tests} ${stream_tests})
set_source_files_properties(${stream_tests} PROPERTIES COMPILE_OPTIONS --default-stream=per-thread)
set_target_properties(device_tests PROPERTIES CUDA_RESOLVE_DEVICE_SYMBOLS ON)
target_link_libraries(device_tests PRIVATE
  debug_tests relocatable_tests onchip_test_support GTest::gtest_main)

if(ONCHIP_DEVICE_SYNTAX_ONLY)
  # The simulator's build gives these to the host compiler, so nvcc's front end is enough here.
  foreach(source IN LISTS batched_tests large_tests)
    cmake_path(GET source STEM name)
    add_test(NAME device_syntax.${name} COMMAND ${front_end} -Werror=all-warnings
      -I${CMAKE_CURRENT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/examples ${source})
    set_tests_properties(device_syntax.${name} PROPERTIES LABELS device_syntax COST 15)
  endforeach()
else()
  target_sources(device_tests PRIVATE ${batched_tests} ${large_tests})
  target_link_libraries(device_tests PRIVATE fast_math_tests)
endif()

add_executable(probe_tests ${probe_tests})
target_link_libraries(probe_tests PRIVATE onchip_cli onchip_test_support GTest::gtest_main)

needs_gpu(device_tests debug_tests relocatable_tests probe_tests)
allow_syntax_only(device_tests probe_tests) # the device linker gets real code

if(ONCHIP_GPU_TESTS)
  gtest_discover_tests(device_tests TEST_PREFIX gpu. NO_PRETTY_TYPES PROPERTIES LABELS gpu)
  gtest_discover_tests(probe_tests TEST_PREFIX gpu. PROPERTIES LABELS gpu RUN_SERIAL ON)
endif()
