# The manual's samples, in a file for each page. They are compiled and not run.
file(GLOB pages CONFIGURE_DEPENDS *.cu)
foreach(source IN LISTS pages)
  cmake_path(GET source STEM page)
  add_test(NAME manual.${page} COMMAND ${front_end} ${source})
  set_tests_properties(manual.${page} PROPERTIES LABELS manual)
endforeach()

foreach(check names samples)
  add_test(NAME manual.${check}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_${check}.py ${PROJECT_SOURCE_DIR})
  set_tests_properties(manual.${check} PROPERTIES LABELS manual)
endforeach()
