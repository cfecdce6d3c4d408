find_package(CLI11 2 REQUIRED)
find_package(fmt REQUIRED)

add_library(poisson3d_commands STATIC
  agreement.cpp check.cpp converge.cpp earlier_files.cpp effective.cpp grid_run.cpp inspect.cpp job.cpp
  plot.cpp run.cpp search.cpp signals.cpp view.cpp)
poisson3d_set_options(poisson3d_commands)
target_link_libraries(poisson3d_commands PUBLIC poisson3d_io PRIVATE fmt::fmt)

add_executable(poisson3d main.cpp)
poisson3d_set_options(poisson3d)
set_target_properties(poisson3d PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(poisson3d PRIVATE POISSON3D_VERSION="${PROJECT_VERSION}")
target_link_libraries(poisson3d PRIVATE poisson3d_commands CLI11::CLI11 fmt::fmt)
