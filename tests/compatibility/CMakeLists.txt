# Programs that were written against a release. They change only by the steps in CHANGELOG.md.

# Their globals may have the name of any parameter in the library.
add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>-Wno-shadow)

file(GLOB programs CONFIGURE_DEPENDS *.cu)
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  if(ONCHIP_DEVICE_SYNTAX_ONLY)
    check_syntax(device_syntax ${source})
  else()
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE onchip::onchip)
    needs_gpu(${name})
  endif()
  if(ONCHIP_GPU_TESTS)
    add_test(NAME compatibility.${name} COMMAND ${name})
    set_tests_properties(compatibility.${name} PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
  endif()

  file(STRINGS ${source} launches REGEX "<<<")
  if(ONCHIP_SLOW_TESTS AND NOT launches)
    add_simulated_program(simulated_${name} ${source})
  endif()
endforeach()
