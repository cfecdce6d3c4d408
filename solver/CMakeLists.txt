add_subdirectory(backend)

add_library(poisson3d_solver STATIC
  model/problem.cpp model/shape.cpp model/shape_rays.cpp model/text.cpp
  system/equations.cpp
  assembly/background.cpp assembly/blueprint.cpp assembly/coverage.cpp assembly/edges.cpp
  assembly/electrodes.cpp assembly/excitation.cpp
  assembly/layers.cpp assembly/links.cpp assembly/medium.cpp assembly/sources.cpp
  assembly/system.cpp assembly/walls.cpp assembly/warnings.cpp
  methods/basis.cpp methods/conjugate_gradient.cpp methods/diagonal.cpp methods/direct.cpp
  methods/hierarchy.cpp methods/jacobi.cpp methods/krylov.cpp methods/multigrid.cpp
  methods/sweeper.cpp
  analysis/charges.cpp analysis/inputs.cpp analysis/neighbourhood.cpp analysis/probe.cpp
  analysis/refinement.cpp analysis/solution.cpp
  machine.cpp plan.cpp simulation.cpp unit_solves.cpp)
poisson3d_set_options(poisson3d_solver)
target_link_libraries(poisson3d_solver PUBLIC poisson3d_backend PRIVATE OpenMP::OpenMP_CXX)
