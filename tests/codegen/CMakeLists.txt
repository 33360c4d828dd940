file(GLOB llvm_folders /usr/lib/llvm-*/bin)
cmake_path(GET CMAKE_CUDA_COMPILER PARENT_PATH nvcc_folder)
find_program(FILECHECK FileCheck PATHS ${llvm_folders} REQUIRED)
find_program(NVDISASM nvdisasm HINTS ${nvcc_folder} REQUIRED)

# check_sass(SOURCE VARIANT COMPILER FLAG...)
function(check_sass source variant)
  add_test(NAME codegen.${source}.${variant}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_sass.sh ${NVDISASM} ${FILECHECK}
            ${CMAKE_CURRENT_SOURCE_DIR}/${source}.cu ${ARGN} -std=c++17)
  set_tests_properties(codegen.${source}.${variant} PROPERTIES LABELS codegen)
endfunction()

list(APPEND nvcc -I${PROJECT_SOURCE_DIR}/examples -I${PROJECT_SOURCE_DIR}/tests/device)
foreach(source aes branch_probes chains codes constants gathers histograms parameters resident
    searches shared_reads staged_reads)
  check_sass(${source} sm_75 ${nvcc} -arch=sm_75)
  check_sass(${source} sm_90 ${nvcc} -arch=sm_90)
endforeach()
if(ONCHIP_SLOW_TESTS) # a minute for one architecture; CUDA 12.6 assembles a stencil for sm_75
  check_sass(stencils sm_90 ${nvcc} -arch=sm_90)
  set_tests_properties(codegen.stencils.sm_90 PROPERTIES COST 60)
endif()
check_sass(shared_reads relocatable ${nvcc} -arch=sm_90 -rdc=true)
check_sass(staged_reads relocatable ${nvcc} -arch=sm_90 -rdc=true)

# Nothing is inlined there unless it must be, and the linker refuses a function that takes more
# registers than its kernel's launch bounds allow.
foreach(source branch_probes gathers histograms searches)
  add_test(NAME codegen.${source}.links_for_debugging
    COMMAND ${nvcc} -std=c++17 -arch=sm_90 -G -rdc=true -dlink -o ${source}_linked.o
            ${CMAKE_CURRENT_SOURCE_DIR}/${source}.cu)
  set_tests_properties(codegen.${source}.links_for_debugging PROPERTIES LABELS codegen)
endforeach()

# ./test adds NVIDIA's wheel where the toolkit lacks NVRTC. FindCUDAToolkit would miss that, since
# it has only the library's name with a version.
find_path(NVRTC_HEADERS nvrtc.h REQUIRED HINTS
  ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES} ${PROJECT_SOURCE_DIR}/build/wheels/nvidia/cu13/include)
find_library(NVRTC_LIBRARY NAMES nvrtc libnvrtc.so.13 NAMES_PER_DIR
  HINTS ${NVRTC_HEADERS}/../lib REQUIRED)
add_executable(nvrtc_compile nvrtc_compile.cpp)
target_include_directories(nvrtc_compile SYSTEM PRIVATE ${NVRTC_HEADERS})
target_link_libraries(nvrtc_compile PRIVATE ${NVRTC_LIBRARY})

set(nvrtc $<TARGET_FILE:nvrtc_compile> -I${PROJECT_SOURCE_DIR}/include)
foreach(folder IN LISTS CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES)
  list(APPEND nvrtc -I${folder} -I${folder}/cccl)
endforeach()
check_sass(codes nvrtc ${nvrtc} -arch=sm_90)
check_sass(staged_reads nvrtc ${nvrtc} -arch=sm_90)
add_test(NAME codegen.nvrtc_compiles_the_bounds_checks
  COMMAND ${nvrtc} -std=c++17 -arch=sm_75 -DONCHIP_CHECK_BOUNDS -cubin -o /dev/null
          ${CMAKE_CURRENT_SOURCE_DIR}/staged_reads.cu)
set_tests_properties(codegen.nvrtc_compiles_the_bounds_checks PROPERTIES LABELS codegen)
check_sass(nvrtc_kernels nvrtc ${nvrtc} -arch=sm_90 -default-device)

# Without -default-device NVRTC refuses any host function, which keeps those out of the .cuh files.
set(library ${PROJECT_SOURCE_DIR}/include)
file(GLOB includes RELATIVE ${library} CONFIGURE_DEPENDS ${library}/onchip/detail/*/*.cuh)
list(TRANSFORM includes REPLACE ".+" "#include <\\0>\n")
list(JOIN includes "" includes)
file(CONFIGURE OUTPUT device_headers.cu CONTENT "${includes}")
add_test(NAME codegen.nvrtc_compiles_every_device_header
  COMMAND ${nvrtc} -std=c++17 -arch=sm_75 -cubin -o /dev/null device_headers.cu)
set_tests_properties(codegen.nvrtc_compiles_every_device_header PROPERTIES LABELS codegen)

# NVRTC opens its library of built-ins by name alone.
cmake_path(GET NVRTC_LIBRARY PARENT_PATH nvrtc_folder)
set_tests_properties(
  codegen.codes.nvrtc codegen.staged_reads.nvrtc codegen.nvrtc_compiles_the_bounds_checks
  codegen.nvrtc_kernels.nvrtc codegen.nvrtc_compiles_every_device_header PROPERTIES
  ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${nvrtc_folder})
