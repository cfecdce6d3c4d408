add_subdirectory(backend)

# Every source file in these folders is compiled, so a new shape or warning needs no entry here.
file(GLOB sources CONFIGURE_DEPENDS *.cpp core/*.cpp geometry/*.cpp model/*.cpp sampling/*.cpp
     spacing/*.cpp surfaces/*.cpp system/*.cpp assembly/*.cpp diagnosis/*.cpp methods/*.cpp analysis/*.cpp
     images/*.cpp)
list(FILTER sources EXCLUDE REGEX "/host_array.cpp$")  # The back ends need it, and have it.
add_library(poisson3d_solver STATIC ${sources})
poisson3d_set_options(poisson3d_solver)
# Position-independent code may otherwise not inline one of its own functions into another.
target_compile_options(poisson3d_solver PRIVATE -fno-semantic-interposition)
target_link_libraries(poisson3d_solver PUBLIC poisson3d_backend PRIVATE OpenMP::OpenMP_CXX)
