# The manual's samples, in a file for each page. They are compiled and not run.
find_package(Python3 REQUIRED)

file(GLOB pages CONFIGURE_DEPENDS *.cu)
foreach(source IN LISTS pages)
  cmake_path(GET source STEM page)
  add_test(NAME manual.${page} COMMAND ${nvcc} -std=c++17 -arch=sm_75 -ptx -o /dev/null ${source})
  set_tests_properties(manual.${page} PROPERTIES LABELS manual)
endforeach()

foreach(check samples)
  add_test(NAME manual.${check}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_${check}.py ${PROJECT_SOURCE_DIR})
  set_tests_properties(manual.${check} PROPERTIES LABELS manual)
endforeach()
