cmake_minimum_required(VERSION 3.22)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/onchip/version.cuh)
file(STRINGS include/onchip/version.cuh version REGEX "^#define ONCHIP_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
# A project that only fetches the headers may have no C++, and its targets could not use ours.
set(languages NONE)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR OR ONCHIP_BUILD_TOOL OR ONCHIP_BUILD_PYTHON)
  set(languages CXX)
endif()
project(onchip VERSION ${version} LANGUAGES ${languages}
  DESCRIPTION "Keeps a CUDA kernel's hot data on the chip")

include(GNUInstallDirs)

option(ONCHIP_BUILD_TOOL "Build the onchip command" ${PROJECT_IS_TOP_LEVEL})
option(ONCHIP_BUILD_PYTHON "Build the Python package" OFF)
option(ONCHIP_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
option(ONCHIP_WARNINGS_AS_ERRORS "Fail on warnings in onchip's own programs" OFF)

add_library(onchip INTERFACE)
add_library(onchip::onchip ALIAS onchip)
target_include_directories(onchip INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(onchip INTERFACE cxx_std_17 cuda_std_17)

if(PROJECT_IS_TOP_LEVEL)
  set(MPI_CXX_SKIP_MPICXX ON) # the C++ bindings, which MPI 3 removed, give warnings
endif()
if(NOT SKBUILD)
  include(cmake/mpi.cmake)
  _onchip_add_mpi_target(GLOBAL)
endif()

if(SKBUILD) # pip is building a wheel
  include(cmake/wheel_dependencies.cmake)
endif()
if(ONCHIP_BUILD_TOOL OR ONCHIP_BUILD_PYTHON)
  include(cmake/toolchain.cmake)
endif()

if(ONCHIP_BUILD_TOOL)
  add_subdirectory(cli)

  if(PROJECT_IS_TOP_LEVEL)
    option(BUILD_TESTING "Build the tests, examples and benchmarks" ON)
    if(BUILD_TESTING)
      if(NOT ONCHIP_HAS_CUDA)
        message(FATAL_ERROR "The tests need nvcc 12.6 or later. Run ./test, which installs it, "
                            "or configure with -DBUILD_TESTING=OFF.")
      endif()
      include(cmake/testing.cmake)
      add_subdirectory(examples)
      add_subdirectory(benchmarks)
      add_subdirectory(tests)
    endif()
  endif()
endif()

if(ONCHIP_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(ONCHIP_INSTALL)
  include(cmake/install.cmake)
endif()
