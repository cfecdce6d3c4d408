find_package(HDF5 1.10.2 REQUIRED COMPONENTS C HL)
find_package(yaml-cpp REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_path(MUPARSER_INCLUDE_DIR muParser.h REQUIRED)
find_library(MUPARSER_LIBRARY muparser REQUIRED)

add_library(poisson3d_io STATIC
  text.cpp
  config/boundary.cpp config/config.cpp config/contents.cpp config/datasets.cpp
  config/difference.cpp config/expression.cpp config/functions.cpp config/output.cpp
  config/parameters.cpp config/prescan.cpp config/setting.cpp config/shapes.cpp config/text.cpp
  config/tree.cpp config/value.cpp
  hdf5/array.cpp hdf5/attributes.cpp hdf5/file.cpp
  result/disk_space.cpp result/draft.cpp result/frames.cpp result/reader.cpp result/resume.cpp
  result/study.cpp result/study_file.cpp result/tables.cpp result/writer.cpp
  report/console.cpp report/json.cpp report/progress.cpp report/table.cpp report/text.cpp
  plot/canvas.cpp plot/charts.cpp plot/colours.cpp plot/contours.cpp plot/heat_map.cpp
  plot/scale.cpp)
poisson3d_set_options(poisson3d_io)
target_include_directories(poisson3d_io SYSTEM PRIVATE ${MUPARSER_INCLUDE_DIR})
target_link_libraries(poisson3d_io PUBLIC poisson3d_solver PRIVATE
  HDF5::HDF5 ${HDF5_C_HL_LIBRARIES} $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>
  fmt::fmt nlohmann_json::nlohmann_json PNG::PNG ${MUPARSER_LIBRARY} OpenMP::OpenMP_CXX)
