# cmake -DWAY=moved|archive|repository -DSOURCE=CHECKOUT -DBUILD=FOLDER -DTO=FOLDER -P prepare.cmake
#
# Puts onchip into TO in one of the ways in which it reaches a user.
cmake_minimum_required(VERSION 3.22)

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${work} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(work ${TO}.work)
file(REMOVE_RECURSE ${TO} ${work})
file(MAKE_DIRECTORY ${work})

if(WAY STREQUAL moved)
  run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${work})
  file(RENAME ${work} ${TO})
elseif(WAY STREQUAL archive)
  run(${CMAKE_CPACK_COMMAND} --config ${BUILD}/CPackConfig.cmake -B ${work})
  file(GLOB archive ${work}/onchip-*.tar.gz)
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${work}/unpacked)
  file(GLOB unpacked ${work}/unpacked/*)
  file(RENAME ${unpacked} ${TO})
else()
  foreach(part CMakeLists.txt LICENSE cmake include)
    file(COPY ${SOURCE}/${part} DESTINATION ${work})
  endforeach()
  set(git git -c user.name=onchip -c user.email=onchip@example.invalid -c commit.gpgsign=false)
  run(${git} init --quiet --initial-branch main)
  run(${git} add --all)
  run(${git} commit --quiet --message "The library alone")
  file(RENAME ${work} ${TO})
endif()

# Nothing that was installed may lead back to the checkout.
file(GLOB_RECURSE package_files ${TO}/share/*.cmake)
foreach(file IN LISTS package_files)
  file(READ ${file} text)
  string(FIND "${text}" ${SOURCE} found)
  if(NOT found EQUAL -1)
    message(FATAL_ERROR "${file} names ${SOURCE}")
  endif()
endforeach()
