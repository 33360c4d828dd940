# Runs the examples that have no <<<>>> on the simulator. Each checks its own result.

# The copies below find this header first, so they time nothing.
configure_file(timing.cuh timing.cuh COPYONLY)

# simulate_example(NAME [OLD NEW]...): a copy in which the sizes for a GPU are replaced by small ones.
function(simulate_example name)
  set(source ${PROJECT_SOURCE_DIR}/examples/${name}.cu)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  while(ARGN)
    list(POP_FRONT ARGN old new)
    string(FIND "${text}" "${old}" found)
    if(found EQUAL -1)
      message(FATAL_ERROR "${source} no longer has the size \"${old}\"")
    endif()
    string(REPLACE "${old}" "${new}" text "${text}")
  endwhile()
  string(REPLACE / _ name ${name})
  string(REPLACE "\"../" "\"" text "${text}")
  file(CONFIGURE OUTPUT ${name}.cu @ONLY CONTENT "@text@")
  add_simulated_program(simulated_${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu)
endfunction()

simulate_example(01_table "1 << 22" "1 << 10")
simulate_example(03_all_of_shared_memory)
simulate_example(04_aes "1 << 22" "1 << 8")
simulate_example(09_hand_over)
simulate_example(10_conjugate_gradients "rows_per_block = 1024" "rows_per_block = 256")
simulate_example(11_resident "size = 128" "size = 8" "steps = 4000" "steps = 300" "1024" "32")
simulate_example(12_tone_curve "6000, 4000" "600, 40")
simulate_example(15_heat "width = 1000" "width = 50" "height = 600" "height = 30"
  "run(1000" "run(10")
simulate_example(16_wave "across = 400" "across = 40" "steps = 800" "steps = 80"
  "{150, 120}" "{15, 12}" "probe_x = 230" "probe_x = 23" "probe_y = 120" "probe_y = 12")
simulate_example(17_life "across = 1000" "across = 30" "123" "7" "run(1000" "run(10")
simulate_example(18_cavity "across = 256" "across = 16" "passes = 30" "passes = 7"
  "tolerance = 0.0125" "tolerance = 0.04")
simulate_example(19_resonator "nx = 150" "nx = 18" "tolerance = 0.001" "tolerance = 0.01")
simulate_example(20_gray_scott "across = 768" "across = 12" "10'000" "10")
simulate_example(21_equalise "6000, 4000" "300, 40")
simulate_example(22_tally "1 << 20" "1 << 6" "batches = 40" "batches = 8" "256, stream" "32, stream")
simulate_example(23_equation_of_state "1 << 24" "1 << 9" "1024, stream" "32, stream")
simulate_example(24_heat_cube "across = 200" "across = 12" "steps = 1000" "steps = 10")
simulate_example(25_seismic_shot "12, 12," "3, 10,"
  "error < 0.008" "error < 0.01" "{256, 96, 144}, 24, 1000" "{12, 8, 12}, 2, 20" "run(100" "run(10")
simulate_example(mpi/seismic_shot "12, 12," "3, 10," "error < 0.008" "error < 0.01"
  "{256, 96, 144}, 24, 1000" "{12, 8, 12}, 2, 20")

# Under the sanitizers these would take minutes. The stencils' own tests run under them.
foreach(name 15_heat 16_wave 17_life 18_cavity 19_resonator 20_gray_scott 24_heat_cube
    25_seismic_shot mpi_seismic_shot)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/simulated_${name}.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=all)
endforeach()

# One example's globals have the names of the library's locals, and the simulator lacks one intrinsic.
target_compile_options(simulated_15_heat PRIVATE -Wno-shadow)
target_compile_options(simulated_10_conjugate_gradients PRIVATE "-D__fdividef(a,b)=((a)/(b))")
