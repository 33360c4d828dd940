find_package(CLI11 REQUIRED)
find_package(fmt 8.1 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

# Two profiles are compiled in, so that an installed tool needs no other file.
set(profiles "#pragma once\n")
foreach(gpu h100 h200)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS probe/profiles/${gpu}.json)
  file(READ probe/profiles/${gpu}.json json)
  string(APPEND profiles "inline constexpr const char* ${gpu}_json = R\"json(${json})json\";\n")
endforeach()
file(CONFIGURE OUTPUT built_in_profiles.hpp @ONLY CONTENT "@profiles@")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.cu)
if(ONCHIP_HAS_CUDA)
  list(FILTER sources EXCLUDE REGEX "/cli/(main|measure/without_cuda).cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "/cli/(main.cpp|measure/[a-z_]+.cu|measure/probe.cpp)$")
endif()
add_library(onchip_cli STATIC ${sources})
# As one file, so that fmt and nlohmann-json are compiled once.
set_target_properties(onchip_cli PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# From 3.31 on CMake would merge the CUDA files too, which together overflow the constant bank.
list(FILTER sources INCLUDE REGEX "[.]cu$")
set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(onchip_cli PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(onchip_cli PUBLIC
  onchip::onchip fmt::fmt-header-only nlohmann_json::nlohmann_json Threads::Threads)

add_executable(onchip_tool main.cpp)
set_target_properties(onchip_tool PROPERTIES OUTPUT_NAME onchip)
target_compile_definitions(onchip_tool PRIVATE ONCHIP_VERSION_TEXT="${PROJECT_VERSION}")
target_link_libraries(onchip_tool PRIVATE onchip_cli CLI11::CLI11)
# Parsing a dozen arguments needs no speed, and optimising CLI11 doubles the time to build the tool.
target_compile_options(onchip_tool PRIVATE -O0)
# The linker keeps the first copy of an inline function, so the optimised code must come first.
target_link_options(onchip_tool PRIVATE
  LINKER:--whole-archive,$<TARGET_FILE:onchip_cli>,--no-whole-archive)
