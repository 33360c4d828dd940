# The analysis of `onchip inspect`. The command around it is tested in host/.
foreach(name banks constants control shapes stack staged)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/cases/${name}.cu)
  add_custom_command(OUTPUT ${name}.ptx DEPENDS ${source} cases/lookups.cuh
    COMMAND ${nvcc} -std=c++17 -arch=sm_90 -ptx -lineinfo ${source} -o ${name}.ptx VERBATIM)
  list(APPEND modules ${name}.ptx)
endforeach()
add_custom_target(inspect_cases DEPENDS ${modules})

add_executable(inspect_tests
  arithmetic_test.cpp
  cases_test.cpp
  names_test.cpp
  ptx_test.cpp
  ../fuzz/ptx_fuzzer.cpp)
set_target_properties(inspect_tests PROPERTIES UNITY_BUILD ON)
target_link_libraries(inspect_tests PRIVATE onchip_cli GTest::gmock GTest::gtest_main)
target_compile_definitions(inspect_tests PRIVATE
  ONCHIP_SOURCE_DIR="${PROJECT_SOURCE_DIR}" ONCHIP_PTX_DIR="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(inspect_tests inspect_cases)
gtest_discover_tests(inspect_tests TEST_PREFIX inspect. PROPERTIES LABELS inspect)

if(ONCHIP_SLOW_TESTS)
  file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.cu)
  # Stencils are slow to compile, so the wave stands for all.
  list(FILTER examples EXCLUDE REGEX "_(heat|life|cavity|resonator|gray_scott|heat_cube|seismic_shot).cu")
  foreach(source IN LISTS examples)
    cmake_path(GET source STEM name)
    add_test(NAME inspect.finds_no_fault_in.${name} COMMAND onchip_tool inspect ${source} --
      -std=c++17 -arch=sm_90 -I${PROJECT_SOURCE_DIR}/include -Werror=all-warnings)
    set_tests_properties(inspect.finds_no_fault_in.${name} PROPERTIES
      LABELS inspect COST 10 ENVIRONMENT CUDACXX=${CMAKE_CUDA_COMPILER})
  endforeach()
endif()
