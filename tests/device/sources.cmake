# Sorts every .cu file under this folder into a list, by its path. A new file needs no entry here
# unless it runs only on a GPU or must be compiled alone.

set(device_folder ${CMAKE_CURRENT_LIST_DIR})
file(GLOB_RECURSE unsorted RELATIVE ${device_folder} CONFIGURE_DEPENDS ${device_folder}/*.cu)

# select(LIST REGEX): the unsorted files that match. Some must, so that a renamed file is noticed.
function(select list pattern)
  set(files ${unsorted})
  list(FILTER files INCLUDE REGEX "${pattern}")
  if(NOT files)
    message(FATAL_ERROR "No file in ${device_folder} matches ${pattern}")
  endif()
  list(TRANSFORM files PREPEND ${device_folder}/)
  set(${list} ${files} PARENT_SCOPE)
endfunction()

# take(LIST REGEX): the same, and they then count as sorted.
macro(take list pattern)
  select(${list} "${pattern}")
  list(FILTER unsorted EXCLUDE REGEX "${pattern}")
endmacro()

# One file's local may have the name of another's global. The library is still held to -Wshadow.
set(batch_head "#include \"support.cuh\"\n#pragma GCC diagnostic ignored \"-Wshadow\"\n")

# nvcc spends over ten seconds on GoogleTest alone in each file, so the portable tests, which run on
# both a GPU and the simulator, are compiled in batches. CMake can do that for CUDA only from 3.31.
macro(add_batch name pattern)
  take(includes "${pattern}")
  list(TRANSFORM includes REPLACE ".+" "#include \"\\0\"\n")
  list(JOIN includes "" includes)
  file(CONFIGURE OUTPUT ${name}.cu CONTENT "${batch_head}${includes}")
  list(APPEND batched_tests ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu)
endmacro()

# These are compiled again with other flags.
select(alignment_tests "alignment_test")
select(special_value_tests "special_values_test")

# These run only on a GPU.
take(probe_tests "probe_test")
take(linker_tests "full_bank")
take(stream_tests "streams_test")
take(gpu_only_tests "cluster_test|coexistence_test|process_test|stencil/rounding_test")

# The simulator runs these in an optimised program.
take(large_tests "sizes_test")

# One is there to be a second translation unit, and the other defines a macro before its includes.
take(separate_tests "another_file|bounds_test")

add_batch(stencil_plans "^stencil/.*plans")
add_batch(stencils "^stencil/")
add_batch(chains "^(chain|grid|resident)/")
add_batch(lookups "^(gather|codes|search)/|entries|banks")
add_batch(counters "^(counters|histogram)/|vectors")
add_batch(tables ".")
set(portable_tests ${batched_tests} ${separate_tests})
