# Compilers and flags for onchip's own programs. Nothing here reaches a user of the headers.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Type of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(ONCHIP_USE_CUDA "Use nvcc if there is one; without it the tool can only estimate" ON)
set(ONCHIP_HAS_CUDA OFF)
if(ONCHIP_USE_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90) # later GPUs compile the PTX of 90
    endif()
    enable_language(CUDA)
    if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.6)
      set(ONCHIP_HAS_CUDA ON)
    endif()
  endif()
endif()
if(NOT ONCHIP_HAS_CUDA)
  message(STATUS "No nvcc 12.6 or later: the tool will estimate, not measure")
endif()

set(host_warnings -Wall -Wextra -Wconversion -Wshadow)
list(JOIN host_warnings "," through_nvcc)
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:${host_warnings}>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${through_nvcc}>")
if(ONCHIP_WARNINGS_AS_ERRORS)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings;-Xcompiler=-Werror>")
endif()
