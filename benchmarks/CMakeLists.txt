find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.cu)
add_executable(onchip-benchmarks ${sources})
target_link_libraries(onchip-benchmarks PRIVATE onchip_cli onchip_example_headers CLI11::CLI11)
target_compile_definitions(onchip-benchmarks PRIVATE
  ONCHIP_NVCC="${CMAKE_CUDA_COMPILER}"
  ONCHIP_TOOL="$<TARGET_FILE:onchip_tool>"
  ONCHIP_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  ONCHIP_SCRATCH_OBJECT="${CMAKE_CURRENT_BINARY_DIR}/compile_time.o")
add_dependencies(onchip-benchmarks onchip_tool)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0) # it times nothing itself

allow_syntax_only(onchip-benchmarks)
if(NOT ONCHIP_DEVICE_SYNTAX_ONLY)
  set_target_properties(onchip-benchmarks PROPERTIES EXCLUDE_FROM_ALL ON) # ./run builds it
endif()

# Only so that the linter and the warnings see them.
add_library(onchip_compile_samples OBJECT EXCLUDE_FROM_ALL
  compile/cube.cu compile/heat.cu compile/span.cu compile/tune.cu compile/yee.cu)
target_link_libraries(onchip_compile_samples PRIVATE onchip::onchip)
