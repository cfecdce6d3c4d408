add_executable(bench accuracy.cpp hard.cpp jacobi.cpp main.cpp plain_loop.cpp solvers.cpp
               surfaces.cpp
               $<IF:$<BOOL:${POISSON3D_HAS_CUDA}>,textbook.cu,no_textbook.cpp>)
poisson3d_set_options(bench)
set_source_files_properties(plain_loop.cpp PROPERTIES COMPILE_OPTIONS -march=native)
target_link_libraries(bench PRIVATE test_problems)
target_compile_definitions(bench PRIVATE POISSON3D_PYTHON="${POISSON3D_PYTHON}"
                           POISSON3D_MODULE_PYTHON="${Python_EXECUTABLE}")

find_package(MPI COMPONENTS C)
find_path(HYPRE_INCLUDE_DIR HYPRE_struct_ls.h PATH_SUFFIXES hypre)
find_library(HYPRE_LIBRARY HYPRE)
if(MPI_FOUND AND HYPRE_INCLUDE_DIR AND HYPRE_LIBRARY)
  add_executable(hypre_peer hypre_peer.cpp)
  poisson3d_set_options(hypre_peer)
  target_compile_definitions(hypre_peer PRIVATE OMPI_SKIP_MPICXX)
  target_include_directories(hypre_peer SYSTEM PRIVATE ${HYPRE_INCLUDE_DIR})
  target_link_libraries(hypre_peer PRIVATE ${HYPRE_LIBRARY} MPI::MPI_C)
endif()
