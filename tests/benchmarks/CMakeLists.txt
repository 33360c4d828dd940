add_test(NAME benchmarks.floors
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/floors_test.py)
set_tests_properties(benchmarks.floors PROPERTIES LABELS host)
