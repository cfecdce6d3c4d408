find_package(HDF5 1.10.7 REQUIRED COMPONENTS C HL)
find_package(yaml-cpp REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_path(MUPARSER_INCLUDE_DIR muParser.h REQUIRED)
find_library(MUPARSER_LIBRARY muparser REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(poisson3d_io STATIC ${sources})
poisson3d_set_options(poisson3d_io)
target_include_directories(poisson3d_io SYSTEM PRIVATE ${MUPARSER_INCLUDE_DIR})
target_link_libraries(poisson3d_io PUBLIC poisson3d_solver PRIVATE
  HDF5::HDF5 ${HDF5_C_HL_LIBRARIES} $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>
  fmt::fmt nlohmann_json::nlohmann_json PNG::PNG TIFF::TIFF ${MUPARSER_LIBRARY} OpenMP::OpenMP_CXX)
