find_package(Catch2 REQUIRED)
find_package(fmt REQUIRED)

add_executable(unit_tests
  support/dense_solution.cpp support/main.cpp support/random_problem.cpp support/solve.cpp
  backend/packed_test.cpp backend/reduction_test.cpp backend/sweep_test.cpp
  solver/diagnosis_test.cpp solver/examples_test.cpp solver/methods_test.cpp
  solver/physics_test.cpp solver/probe_test.cpp solver/random_test.cpp
  io/config_test.cpp)
poisson3d_set_options(unit_tests)
target_compile_options(unit_tests PRIVATE -O1)  # Catch2's macros take minutes to optimise further.
set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0)  # Catch2 2 itself.
target_link_libraries(unit_tests PRIVATE poisson3d_io Catch2::Catch2 fmt::fmt OpenMP::OpenMP_CXX)

add_test(NAME cpu.unit COMMAND unit_tests)
add_test(NAME cuda.unit COMMAND unit_tests [backend],[gpu])
add_test(NAME cuda.large COMMAND unit_tests [large])
foreach(bytes 65536 101376)
  add_test(NAME cuda.shared_${bytes} COMMAND unit_tests [sweep])
  set_tests_properties(cuda.shared_${bytes} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "POISSON3D_TEST_BACKEND=cuda;POISSON3D_SHARED_BYTES=${bytes}")
endforeach()
set_tests_properties(cpu.unit cuda.unit cuda.large PROPERTIES
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(cuda.unit cuda.large PROPERTIES
  ENVIRONMENT POISSON3D_TEST_BACKEND=cuda SKIP_RETURN_CODE 77)

foreach(misuse RANGE 11)
  add_test(NAME misuse.${misuse} COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only
           -I${PROJECT_SOURCE_DIR} -DMISUSE=${misuse} ${CMAKE_CURRENT_SOURCE_DIR}/misuse/misuse.cpp)
  if(misuse GREATER 0)
    set_tests_properties(misuse.${misuse} PROPERTIES WILL_FAIL ON)
  endif()
endforeach()

# The program itself is tested from Python, which also has the readers that results must open in.
find_program(POISSON3D_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH)
find_program(POISSON3D_PYTHON python3 REQUIRED)
foreach(backend cpu cuda)
  add_test(NAME ${backend}.program WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND ${POISSON3D_PYTHON} -B -m pytest -q tests/app)
  set_tests_properties(${backend}.program PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "POISSON3D=$<TARGET_FILE:poisson3d>;POISSON3D_TEST_BACKEND=${backend}")
endforeach()

add_test(NAME install COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/library/install_test.sh
         ${PROJECT_BINARY_DIR})
set_tests_properties(install PROPERTIES ENVIRONMENT "CMAKE_GENERATOR=${CMAKE_GENERATOR}")

if(POISSON3D_SANITIZE)
  # The sanitizers slow a solve thirtyfold, so they skip the tests that need large grids.
  add_test(NAME cpu.quick COMMAND unit_tests ~[heavy]~[large]~[gpu] WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endif()
if(POISSON3D_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_subdirectory(fuzz)
endif()
if(POISSON3D_BENCH)
  add_subdirectory(bench)
endif()
