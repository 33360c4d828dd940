# Defines onchip::mpi, for <onchip/mpi.cuh>, if MPI is found. The source tree and the installed
# package both include this file. FindMPI needs C or C++ among the project's languages.
function(_onchip_add_mpi_target)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  foreach(language CXX C)
    list(FIND languages ${language} position) # IN_LIST would need a policy of the caller's
    if(TARGET onchip::mpi OR position EQUAL -1)
      continue()
    endif()
    find_package(MPI QUIET COMPONENTS ${language})
    if(TARGET MPI::MPI_${language})
      add_library(onchip::mpi INTERFACE IMPORTED ${ARGN})
      target_link_libraries(onchip::mpi INTERFACE onchip::onchip MPI::MPI_${language})
    endif()
  endforeach()
endfunction()
