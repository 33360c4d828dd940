# A user's project. It fetches onchip from SOURCE if that is given, and else finds it installed.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX CUDA)

if(DEFINED SOURCE)
  include(FetchContent)
  FetchContent_Declare(onchip SOURCE_DIR ${SOURCE})
  FetchContent_MakeAvailable(onchip)
else()
  find_package(onchip 0.1 REQUIRED)
endif()

set(CMAKE_CUDA_STANDARD 14) # the target must raise it

add_library(plugin SHARED plugin.cu)
target_link_libraries(plugin PRIVATE onchip::onchip)
add_executable(consumer main.cu)
target_link_libraries(consumer PRIVATE onchip::onchip plugin)
