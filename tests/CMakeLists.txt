find_package(Catch2 REQUIRED)
find_package(fmt REQUIRED)

find_package(HDF5 REQUIRED COMPONENTS C)

add_library(test_main OBJECT support/main.cpp)
poisson3d_set_options(test_main)
target_compile_options(test_main PRIVATE -O0)  # It holds Catch2 2 itself.
target_link_libraries(test_main PUBLIC poisson3d_io Catch2::Catch2 fmt::fmt OpenMP::OpenMP_CXX)

# The benchmark solves these problems too.
file(GLOB problems CONFIGURE_DEPENDS support/known_*.cpp support/hard_problems.cpp)
add_library(test_problems OBJECT ${problems})
target_link_libraries(test_problems PUBLIC poisson3d_io fmt::fmt OpenMP::OpenMP_CXX)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp backend/*.cpp solver/*.cpp io/*.cpp)
list(FILTER sources EXCLUDE REGEX main.cpp$)
list(REMOVE_ITEM sources ${problems})
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE test_main test_problems)
# The shared library has its own copy of the solver, which these tests reach only through its header.
add_executable(library_tests library/solver_test.cpp)
target_link_libraries(library_tests PRIVATE test_main poisson3d::poisson3d HDF5::HDF5 ${CMAKE_DL_LIBS})
foreach(target test_problems unit_tests library_tests)
  poisson3d_set_options(${target})
  target_compile_options(${target} PRIVATE -O1)  # Catch2's macros take minutes to optimise further.
endforeach()

add_test(NAME cpu.library COMMAND library_tests)
add_test(NAME cuda.library COMMAND library_tests)
add_test(NAME cpu.unit COMMAND unit_tests)
add_test(NAME cuda.unit COMMAND unit_tests [backend],[gpu])
add_test(NAME cuda.large COMMAND unit_tests [large])
foreach(bytes 65536 101376)
  add_test(NAME cuda.shared_${bytes} COMMAND unit_tests [sweep])
  set_tests_properties(cuda.shared_${bytes} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "POISSON3D_TEST_BACKEND=cuda;POISSON3D_SHARED_BYTES=${bytes}")
endforeach()
set_tests_properties(cpu.unit cpu.library cuda.unit cuda.library cuda.large PROPERTIES
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(cuda.unit cuda.library cuda.large PROPERTIES
  ENVIRONMENT POISSON3D_TEST_BACKEND=cuda SKIP_RETURN_CODE 77)

# Each misuse must be refused for its own reason. The patterns fit g++'s words and clang's.
set(misuse_errors
  "convert[^\n]*double ?\\*|from 'double ?\\*'|no viable conversion"
  "View[^\n]*is private|private constructor"
  "no match for .operator|no viable overloaded operator"
  "Node[^\n]*is private|private constructor"
  "Field<double>::data_[^\n]* is private|'data_' is a private member"
  "View<double>::data_[^\n]* is private|'data_' is a private member"
  "convert[^\n]*View<const double>|no viable conversion"
  "deleted[^\n]*view"
  "deleted[^\n]*Field"
  "allocate[^\n]* is (a )?protected"
  "convert[^\n]*View<double>|no viable conversion")
foreach(misuse RANGE 11)
  add_test(NAME misuse.${misuse} COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only
           -I${PROJECT_SOURCE_DIR} -DMISUSE=${misuse} ${CMAKE_CURRENT_SOURCE_DIR}/misuse/misuse.cpp)
  if(misuse GREATER 0)
    list(POP_FRONT misuse_errors expected)
    set_tests_properties(misuse.${misuse} PROPERTIES ENVIRONMENT LC_ALL=C
      PASS_REGULAR_EXPRESSION "misuse.cpp:[0-9:]+ error: [^\n]*(${expected})"
      FAIL_REGULAR_EXPRESSION "pp:[0-9:]+ (fatal error|error: [^\n]*(not declared|undeclared))")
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

if(POISSON3D_PYTHON_MODULE)
  foreach(backend cpu cuda)
    add_test(NAME ${backend}.python WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
             COMMAND ${Python_EXECUTABLE} -B -m pytest -q tests/python)
    set_tests_properties(${backend}.python PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
      "POISSON3D=$<TARGET_FILE:poisson3d>;POISSON3D_TEST_BACKEND=${backend};PYTHONPATH=${PROJECT_BINARY_DIR}/python")
  endforeach()
endif()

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
