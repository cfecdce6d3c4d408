# Each test is a few seeded seconds. For a long run: build-sanitize/tests/fuzz/fuzz_config CORPUS configs
find_package(HDF5 REQUIRED COMPONENTS C)
set(config_seeds configs)
set(result_seeds configs)
set(image_seeds tests/fuzz/images)
foreach(name config result image)
  add_executable(fuzz_${name} ${name}.cpp)
  poisson3d_set_options(fuzz_${name})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_${name} PRIVATE poisson3d_commands HDF5::HDF5)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name}_corpus)
  add_test(NAME fuzz.${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND fuzz_${name} -seed=1
           -max_total_time=8 -close_fd_mask=1 -malloc_limit_mb=100000
           ${CMAKE_CURRENT_BINARY_DIR}/${name}_corpus ${${name}_seeds})
endforeach()
