# The Python package. `cmake --install BUILD --component python --prefix FOLDER` writes it to
# FOLDER/onchip, as pip does.

if(NOT ONCHIP_HAS_CUDA OR CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.8) # for cudaLibraryLoadData
  message(FATAL_ERROR "The Python package needs nvcc 12.8 or later; CUDACXX names the compiler.")
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME python)
add_custom_target(onchip_package)

file(GLOB sources CONFIGURE_DEPENDS library/*.cu)
add_library(onchip_python MODULE ${sources})
set_target_properties(onchip_python PROPERTIES
  OUTPUT_NAME onchip
  CUDA_RUNTIME_LIBRARY Static
  CUDA_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(onchip_python PRIVATE library)
target_link_libraries(onchip_python PRIVATE onchip::onchip)
target_compile_options(onchip_python PRIVATE -Xfatbin=-compress-all)
# PyTorch and CuPy load CUDA runtimes of their own, so this one's symbols must stay private.
target_link_options(onchip_python PRIVATE
  LINKER:--exclude-libs,ALL
  LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:--no-undefined
  LINKER:--strip-all)
add_dependencies(onchip_package onchip_python)
install(TARGETS onchip_python DESTINATION onchip)

if(ONCHIP_BUILD_TOOL)
  add_dependencies(onchip_package onchip_tool)
  install(TARGETS onchip_tool DESTINATION onchip/bin)
endif()

install(DIRECTORY onchip DESTINATION . PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ../include DESTINATION onchip)
install(DIRECTORY library DESTINATION onchip FILES_MATCHING PATTERN *.cuh) # for NVRTC
