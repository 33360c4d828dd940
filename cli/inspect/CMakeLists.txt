# The analysis, from PTX to findings.
target_sources(onchip_cli PRIVATE
  analyse.cpp
  names.cpp
  dataflow/arithmetic.cpp
  dataflow/execute.cpp
  dataflow/interpreter.cpp
  dataflow/join.cpp
  dataflow/memory.cpp
  dataflow/predicates.cpp
  ptx/flow.cpp
  ptx/lexer.cpp
  ptx/opcode.cpp
  ptx/parser.cpp
  rules/banks.cpp
  rules/constant.cpp
  rules/describe.cpp
  rules/rules.cpp
  rules/shapes.cpp
  rules/source_map.cpp)

