# The headers of this folder also serve the tests and the benchmarks.
add_library(onchip_example_headers INTERFACE)
target_include_directories(onchip_example_headers INTERFACE .)

add_custom_target(examples)
if(NOT ONCHIP_GPU_TESTS)
  set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

file(GLOB examples CONFIGURE_DEPENDS *.cu)
foreach(source IN LISTS examples)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE onchip::onchip)
  allow_syntax_only(${name})
  if(ONCHIP_GPU_TESTS)
    add_test(NAME example.${name} COMMAND ${name})
    set_tests_properties(example.${name} PROPERTIES
      LABELS gpu SKIP_REGULAR_EXPRESSION "cudaErrorInsufficientDriver;cudaErrorNoDevice")
  endif()
  add_dependencies(examples ${name})
endforeach()
