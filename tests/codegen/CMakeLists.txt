file(GLOB llvm_folders /usr/lib/llvm-*/bin)
cmake_path(GET CMAKE_CUDA_COMPILER PARENT_PATH nvcc_folder)
find_program(FILECHECK FileCheck PATHS ${llvm_folders} REQUIRED)
find_program(NVDISASM nvdisasm HINTS ${nvcc_folder} REQUIRED)

# check_sass(SOURCE VARIANT FLAG...)
function(check_sass source variant)
  add_test(NAME codegen.${source}.${variant}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_sass.sh ${NVDISASM} ${FILECHECK}
            ${CMAKE_CURRENT_SOURCE_DIR}/${source}.cu ${nvcc} -std=c++17 ${ARGN})
  set_tests_properties(codegen.${source}.${variant} PROPERTIES LABELS codegen)
endfunction()

check_sass(shared_reads sm_75 -arch=sm_75)
check_sass(shared_reads sm_90 -arch=sm_90)
check_sass(shared_reads relocatable -arch=sm_90 -rdc=true)
check_sass(parameters sm_75 -arch=sm_75)
check_sass(parameters sm_90 -arch=sm_90)
check_sass(aes sm_90 -arch=sm_90 -I${PROJECT_SOURCE_DIR}/examples)
