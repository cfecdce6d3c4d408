execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir COMMAND_ERROR_IS_FATAL ANY
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN poisson3d arrays.cpp core.cpp)
poisson3d_set_options(_core)
target_compile_definitions(_core PRIVATE POISSON3D_VERSION="${PROJECT_VERSION}")
target_link_libraries(_core PRIVATE poisson3d_session)
# Other modules in the process have their own copies of our libraries, the CUDA runtime among them.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)

# The build's python/ folder is the whole package, for PYTHONPATH.
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY poisson3d)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/poisson3d)
file(GLOB package RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS poisson3d/*.*)
foreach(file IN LISTS package)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${CMAKE_CURRENT_BINARY_DIR}/${file} SYMBOLIC)
endforeach()

if(NOT SKBUILD)
  return()
endif()
set_target_properties(_core poisson3d PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS _core LIBRARY DESTINATION poisson3d)
install(TARGETS poisson3d RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
# OpenBLAS is loaded at run time, so auditwheel would not find it. It goes into that tool's folder.
if(POISSON3D_BUNDLED_OPENBLAS)
  install(PROGRAMS ${POISSON3D_BUNDLED_OPENBLAS} DESTINATION poisson3d.libs)
endif()
