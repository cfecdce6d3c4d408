cmake_minimum_required(VERSION 3.25)
project(poisson3d VERSION 0.1.0 DESCRIPTION "A fast 3D Poisson solver for GPUs and CPUs"
        LANGUAGES C CXX)

option(POISSON3D_CUDA "Build the CUDA back end where nvcc is found" ON)
option(POISSON3D_APP "Build the program, not only the solver library" ${PROJECT_IS_TOP_LEVEL})
option(POISSON3D_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(POISSON3D_BENCH "Build the benchmarks" OFF)
option(POISSON3D_WERROR "Treat warnings as errors" OFF)
option(POISSON3D_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
include(GNUInstallDirs)
include(cmake/Compilers.cmake)

add_subdirectory(solver)
