set(source ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cu)
set(compile ${nvcc} -std=c++17 -arch=sm_75 --extended-lambda -ptx -o /dev/null ${source})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})

add_test(NAME compile_fail.control COMMAND ${compile})
set_tests_properties(compile_fail.control PROPERTIES LABELS compile_fail)

if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
  add_test(NAME compile_fail.old_architecture
    COMMAND ${nvcc} -std=c++17 -ptx -o /dev/null ${source})
  set_tests_properties(compile_fail.old_architecture PROPERTIES
    LABELS compile_fail PASS_REGULAR_EXPRESSION "compile for sm_75 or later")
endif()

file(STRINGS ${source} cases REGEX "^#ifdef ")
foreach(case IN LISTS cases)
  if(NOT case MATCHES "^#ifdef ([A-Z_]+) +// (.+)$")
    message(FATAL_ERROR "This case of misuse.cu names no error: ${case}")
  endif()
  string(TOLOWER compile_fail.${CMAKE_MATCH_1} name)
  add_test(NAME ${name} COMMAND ${compile} -D${CMAKE_MATCH_1})
  set_tests_properties(${name} PROPERTIES
    LABELS compile_fail PASS_REGULAR_EXPRESSION "error: [^\n]*${CMAKE_MATCH_2}"
    FAIL_REGULAR_EXPRESSION "errors detected")
endforeach()
