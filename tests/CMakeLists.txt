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
set(portable_tests launch/another_file.cu launch/bounds_test.cu)
list(TRANSFORM portable_tests PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/device/)
add_batch(entries shared/banks_test.cu table/entries_test.cu)
add_batch(launches shared/alignment_test.cu shared/budget_test.cu runtime/cuda_rules_test.cu launch/launch_test.cu)
add_batch(tables runtime/graph_test.cu shared/staging_test.cu table/table_test.cu tune/tune_test.cu)
add_batch(tuners shared/load_test.cu tune/tuner_test.cu)
add_batch(slips runtime/lifetime_test.cu chain/stage_misuse_test.cu stencil/stencil_errors_test.cu)
add_batch(homes table/constant_test.cu table/immediate_test.cu table/staged_test.cu table/texture_test.cu runtime/threads_test.cu)
add_batch(gathers codes/codes_test.cu gather/gather_test.cu)
add_batch(chains chain/chain_test.cu chain/random_chain_test.cu chain/state_test.cu)
add_batch(grids grid/exchange_test.cu grid/protocol_test.cu grid/reduce_test.cu grid/special_values_test.cu)
add_batch(residents resident/resident_test.cu resident/resident_protocol_test.cu)
add_batch(stencils stencil/stencil_test.cu stencil/stencil_protocol_test.cu)
add_batch(stencil_plans stencil/stencil_plans_test.cu)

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
