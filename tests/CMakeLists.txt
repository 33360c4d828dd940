find_package(GTest REQUIRED)
include(GoogleTest)

# The host side of a test needs no speed, and optimising it would double the time to build. nvcc
# optimises device code regardless.
set(CMAKE_CXX_FLAGS_RELEASE "")
set(CMAKE_CUDA_FLAGS_RELEASE "")

add_subdirectory(device)
