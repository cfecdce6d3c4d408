# A user's project. It takes the installed package, or else fetches the source from POISSON3D_URL.
cmake_minimum_required(VERSION 3.25)
project(point_charge CXX)

if(POISSON3D_URL)
  include(FetchContent)
  FetchContent_Declare(poisson3d GIT_REPOSITORY ${POISSON3D_URL} GIT_TAG main)
  FetchContent_MakeAvailable(poisson3d)
else()
  find_package(poisson3d 0.1 REQUIRED)
endif()

add_executable(point_charge point_charge.cpp)
target_link_libraries(point_charge PRIVATE poisson3d::poisson3d)
