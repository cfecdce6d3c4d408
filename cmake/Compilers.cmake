# Languages, and the flags that every target of this project is compiled with.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
find_package(OpenMP REQUIRED COMPONENTS CXX)

set(POISSON3D_HAS_CUDA OFF)
if(POISSON3D_CUDA)
  include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)
endif()

# In a unity build, the files of each folder are compiled as one. Private names differ within
# a folder, but not between folders.
function(poisson3d_group_sources_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder_name)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder_name})
  endforeach()
endfunction()

function(poisson3d_set_options target)
  poisson3d_group_sources_by_folder(${target})
  # Most of the time for these targets' files goes to their headers. The kernels' files stay apart.
  if(NOT DEFINED CMAKE_UNITY_BUILD AND target MATCHES "_(solver|io|session|commands|problems)$|^unit_tests$")
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
  endif()
  # No contraction: every path through a Jacobi sweep must give the same bits.
  set(cxx -Wall -Wextra -Wshadow -Wpedantic -ffp-contract=off -fno-math-errno -fno-trapping-math)
  set(cuda --expt-relaxed-constexpr -fmad=false -Xcompiler=-Wall,-Wextra,-ffp-contract=off)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    list(APPEND cxx -Wno-restrict)  # It misfires inside std::string's operator+.
  endif()
  if(NOT CMAKE_BUILD_TYPE)  # In a project that chose none, the solver would be fifty times slower.
    list(APPEND cxx -O3)
  endif()
  if(POISSON3D_WERROR)
    list(APPEND cxx -Werror)
    list(APPEND cuda --Werror=all-warnings)
  endif()
  if(POISSON3D_SANITIZE)
    list(APPEND cxx -fsanitize=address,undefined -fno-sanitize-recover=all)
    if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND target MATCHES "_io$|_commands$|^fuzz")
      list(APPEND cxx -fsanitize=fuzzer-no-link)
    endif()
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
    target_compile_definitions(${target} PRIVATE POISSON3D_SANITIZE)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${cxx}>"
                                           "$<$<COMPILE_LANGUAGE:CUDA>:${cuda}>")
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
endfunction()
