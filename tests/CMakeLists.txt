find_package(GTest REQUIRED)
include(GoogleTest)

# The host side of a test needs no speed, and optimising it would double the time to build. nvcc
# optimises device code regardless.
set(CMAKE_CXX_FLAGS_RELEASE "")
set(CMAKE_CUDA_FLAGS_RELEASE "")

# nvcc spends over ten seconds on GoogleTest alone in each file, so files of device/ are compiled
# in batches. CMake can do that for CUDA only from 3.31.
function(add_batch name)
  list(TRANSFORM ARGN REPLACE ".+" "#include \"\\0\"\n")
  list(JOIN ARGN "" includes)
  file(CONFIGURE OUTPUT ${name}.cu CONTENT "${includes}")
  set(portable_tests ${portable_tests} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu PARENT_SCOPE)
endfunction()

# These run on a GPU and on the simulator alike. The first two must be files of their own.
set(portable_tests another_file.cu bounds_test.cu)
list(TRANSFORM portable_tests PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/device/)
add_batch(entries banks_test.cu entries_test.cu)
add_batch(launches alignment_test.cu budget_test.cu cuda_rules_test.cu launch_test.cu)
add_batch(tables graph_test.cu staging_test.cu table_test.cu tune_test.cu)
add_batch(tuners load_test.cu tuner_test.cu)
add_batch(slips lifetime_test.cu stage_slips_test.cu stencil_slips_test.cu)
add_batch(homes constant_test.cu immediate_test.cu staged_test.cu texture_test.cu threads_test.cu)
add_batch(gathers codes_test.cu gather_test.cu)
add_batch(chains chain_test.cu random_chain_test.cu state_test.cu)
add_batch(grids exchange_test.cu protocol_test.cu reduce_test.cu special_values_test.cu)
add_batch(residents resident_test.cu resident_protocol_test.cu)
add_batch(stencils stencil_test.cu stencil_protocol_test.cu)
add_batch(stencil_plans stencil_plans_test.cu)

add_subdirectory(device)
add_subdirectory(simulator)
add_subdirectory(compatibility)
add_subdirectory(host)

# These need only the compiler, and call it as a user would.
set(nvcc ${CMAKE_CUDA_COMPILER} -I${PROJECT_SOURCE_DIR}/include)
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND nvcc -ccbin=${CMAKE_CUDA_HOST_COMPILER})
endif()
add_subdirectory(codegen)
add_subdirectory(compile_fail)
add_subdirectory(headers)
add_subdirectory(inspect)
add_subdirectory(manual)
add_subdirectory(package)
