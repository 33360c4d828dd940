# The three ways to use the library: installed, fetched, and with -I alone.

set(here ${CMAKE_CURRENT_BINARY_DIR})

function(add_package_test name)
  add_test(NAME package.${name} COMMAND ${ARGN})
  set_tests_properties(package.${name} PROPERTIES LABELS package FIXTURES_SETUP ${name})
endfunction()

function(build_consumer name)
  add_package_test(${name} ${CMAKE_CTEST_COMMAND}
    --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/consumer ${here}/${name}
    --build-generator ${CMAKE_GENERATOR}
    --build-options -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER} -DCMAKE_CUDA_ARCHITECTURES=75
                    ${ARGN}
    --test-command consumer)
endfunction()

add_package_test(install ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${here}/prefix)
add_package_test(installed_tool ${here}/prefix/bin/onchip advise --entries 100)
build_consumer(find_package -DCMAKE_PREFIX_PATH=${here}/prefix)
set_tests_properties(package.installed_tool package.find_package PROPERTIES
  FIXTURES_REQUIRED install)

set(tool_packages CLI11 fmt nlohmann_json GTest)
list(TRANSFORM tool_packages REPLACE ".+" "-DCMAKE_DISABLE_FIND_PACKAGE_\\0=ON")
build_consumer(fetch_content -DSOURCE=${PROJECT_SOURCE_DIR} ${tool_packages} --no-warn-unused-cli)

if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
  set(architecture -arch=sm_75) # the default is sm_52
endif()
add_package_test(include_path_alone
  ${nvcc} -std=c++17 ${architecture} ${PROJECT_SOURCE_DIR}/examples/01_table.cu -o ${here}/01_table)

# Without a GPU the consumer cannot show that the plugin works, but its symbols can: no function
# that takes a kernel's address may be exported. See detail/local.hpp.
add_package_test(shared_library
  ${CMAKE_NM} --dynamic --demangle --defined-only ${here}/find_package/libplugin.so)
set_tests_properties(package.shared_library PROPERTIES
  FIXTURES_REQUIRED find_package
  PASS_REGULAR_EXPRESSION sum_in_plugin
  FAIL_REGULAR_EXPRESSION
    "::(attributes_of|check|enqueue|enqueue_known|of_this_thread|opt_in|plan|prepare)[(<]")
