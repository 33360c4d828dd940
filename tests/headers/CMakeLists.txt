# Each public header compiles alone, included twice, with strict warnings and no special flag.

execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-arch OUTPUT_VARIABLE known)
string(REGEX MATCHALL "[0-9]+" known "${known}")
list(SORT known COMPARE NATURAL)
list(GET known -1 newest)

set(compile ${nvcc} -c -o /dev/null -Werror=all-warnings
  -Xcompiler=-Wall,-Wextra,-Wconversion,-Werror
  -gencode=arch=compute_75,code=sm_75 -gencode=arch=compute_${newest},code=sm_${newest})

function(check_header name source)
  foreach(standard 17 20)
    add_test(NAME headers.${name}.cpp${standard} COMMAND ${compile} -std=c++${standard} ${source})
    set_tests_properties(headers.${name}.cpp${standard} PROPERTIES LABELS headers)
  endforeach()
endfunction()

file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/onchip/*.cuh)
foreach(header IN LISTS headers)
  cmake_path(GET header STEM name)
  string(REPEAT "#include <onchip/${name}.cuh>\n" 2 twice)
  file(CONFIGURE OUTPUT ${name}.cu CONTENT "${twice}")
  check_header(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu)
endforeach()

# Most of the library is templates, which only a use compiles. The README's code is a whole file.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md)
file(READ ${PROJECT_SOURCE_DIR}/README.md readme)
if(NOT readme MATCHES "```cpp\n([^`]+)```")
  message(FATAL_ERROR "README.md has lost its code")
endif()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/readme.cu "${CMAKE_MATCH_1}")
check_header(in_use ${CMAKE_CURRENT_BINARY_DIR}/readme.cu)

check_header(user_names ${CMAKE_CURRENT_SOURCE_DIR}/user_names.cu)

add_test(NAME headers.follow_the_layers
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake)
set_tests_properties(headers.follow_the_layers PROPERTIES LABELS headers)
