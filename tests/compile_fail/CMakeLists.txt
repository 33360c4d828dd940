foreach(name chains counters stencils tables)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu)
  add_test(NAME compile_fail.${name}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_errors.py ${source}
            ${nvcc} -std=c++17 -arch=sm_75 --extended-lambda -ptx -o /dev/null)
  set_tests_properties(compile_fail.${name} PROPERTIES LABELS compile_fail COST 20)
endforeach()

if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
  add_test(NAME compile_fail.old_architecture
    COMMAND ${nvcc} -std=c++17 -ptx -o /dev/null ${source})
  set_tests_properties(compile_fail.old_architecture PROPERTIES
    LABELS compile_fail PASS_REGULAR_EXPRESSION "compile for sm_75 or later")
endif()
