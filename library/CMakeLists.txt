find_package(fmt REQUIRED)

# What the public library and the Python module share.
add_library(poisson3d_session STATIC changes.cpp loaded.cpp session.cpp solved.cpp visit.cpp)
poisson3d_set_options(poisson3d_session)
target_link_libraries(poisson3d_session PUBLIC poisson3d_io PRIVATE fmt::fmt OpenMP::OpenMP_CXX)

# A shared library that shows only its header's names, so that its users need none of our dependencies' headers.
add_library(poisson3d_library SHARED first_release.cpp poisson3d.cpp)
add_library(poisson3d::poisson3d ALIAS poisson3d_library)
poisson3d_set_options(poisson3d_library)
set_target_properties(poisson3d_library PROPERTIES
  OUTPUT_NAME poisson3d EXPORT_NAME poisson3d SOVERSION 0 CXX_VISIBILITY_PRESET hidden)
target_include_directories(poisson3d_library PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(poisson3d_library INTERFACE cxx_std_17)
target_link_libraries(poisson3d_library PRIVATE poisson3d_session OpenMP::OpenMP_CXX)
target_link_options(poisson3d_library PRIVATE LINKER:--exclude-libs,ALL)
