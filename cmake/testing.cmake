# Which programs are built and which tests are run. docs/testing.md has the overview.

option(ONCHIP_GPU_TESTS "Build and run the tests that need a GPU" ON)
option(ONCHIP_SLOW_TESTS "Add the tests that ./test leaves to .ci/run" OFF)
option(ONCHIP_DEVICE_SYNTAX_ONLY "Emit no device code for the programs that need a GPU" OFF)
if(ONCHIP_GPU_TESTS AND ONCHIP_DEVICE_SYNTAX_ONLY)
  message(FATAL_ERROR "ONCHIP_GPU_TESTS needs the device code that ONCHIP_DEVICE_SYNTAX_ONLY omits")
endif()

if(ONCHIP_DEVICE_SYNTAX_ONLY) # examples and benchmarks that cannot run need no optimising
  set(CMAKE_CXX_FLAGS_RELEASE "")
  set(CMAKE_CUDA_FLAGS_RELEASE "")
endif()

enable_testing()

# Takes targets that are of no use without a GPU out of the default build, unless their tests run
# or the build is there to check their syntax.
function(needs_gpu)
  if(NOT ONCHIP_GPU_TESTS AND NOT ONCHIP_DEVICE_SYNTAX_ONLY)
    set_target_properties(${ARGN} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

# Lets ONCHIP_DEVICE_SYNTAX_ONLY stop these targets' device code after nvcc's front end. Their host
# code is still compiled and linked, so they give the same warnings, but they cannot run.
function(allow_syntax_only)
  if(ONCHIP_DEVICE_SYNTAX_ONLY)
    foreach(target IN LISTS ARGN)
      target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-fdevice-syntax-only>)
    endforeach()
  endif()
endfunction()
