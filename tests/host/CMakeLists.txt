find_package(rapidcheck REQUIRED)
cmake_path(GET CMAKE_CUDA_COMPILER PARENT_PATH nvcc_folder)
find_program(CUOBJDUMP cuobjdump HINTS ${nvcc_folder} REQUIRED)
cmake_path(GET CUOBJDUMP PARENT_PATH cuobjdump_folder)

add_executable(host_tests
  access_counter_test.cpp
  binary_test.cpp
  command_test.cpp
  compatibility_test.cpp
  estimate_test.cpp
  inspect_command_test.cpp
  inspect_fix_test.cpp
  inspect_input_test.cpp
  inspect_report_test.cpp
  probe_command_test.cpp
  profile_test.cpp
  report_test.cpp
  text_list_test.cpp
  text_sizes_test.cpp
  text_test.cpp
  text_thousands_test.cpp)
set_target_properties(host_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 6)
target_link_libraries(host_tests PRIVATE onchip_cli GTest::gmock GTest::gtest_main)
target_compile_definitions(host_tests PRIVATE
  ONCHIP_TOOL="$<TARGET_FILE:onchip_tool>" ONCHIP_NVCC="${CMAKE_CUDA_COMPILER}"
  ONCHIP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(host_tests onchip_tool)
gtest_discover_tests(host_tests TEST_PREFIX host.
  PROPERTIES LABELS host ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${cuobjdump_folder})

# The library's planning is pure, and the simulator's headers let the host compiler build it.
add_executable(planning_tests planning_test.cpp stencil_planning_test.cpp)
target_link_libraries(planning_tests PRIVATE
  simulator onchip::onchip rapidcheck GTest::gmock GTest::gtest_main)
gtest_discover_tests(planning_tests TEST_PREFIX host. DISCOVERY_TIMEOUT 60
  PROPERTIES LABELS host ENVIRONMENT "RC_PARAMS=seed=1 max_success=300")

add_test(NAME setup.picks_an_architecture_that_compiles
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/architecture_test.sh)
set_tests_properties(setup.picks_an_architecture_that_compiles PROPERTIES LABELS host)
