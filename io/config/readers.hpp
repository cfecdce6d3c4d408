#pragma once

// The readers of a config's parts.

#include "io/config/config.hpp"
#include "io/config/value.hpp"

namespace poisson3d::io {

void read_parameters(const Value& value);
/// Warns of a parameter that --set gave and nothing uses: it is likely misspelt.
void warn_of_unused_settings(const Tree& root, Reading& reading);

void read_boundary(const Value& value, Problem& problem);
void read_materials(const Value& value, Structure& structure);
void read_electrodes(const Value& value, Problem& problem);
void read_sources(const Value& value, Problem& problem);
Output read_output(const Value& value, const Config& config,
                   const std::filesystem::path& config_file);

std::vector<std::string> grid_keys();
std::vector<std::string> source_keys();
/// `keys`, and the keys that give a shape and place it.
std::vector<std::string> with_shape_keys(std::vector<std::string> keys);
enum class Sheets { refused, allowed };
bool has_shape(const Keys& section);
ShapePtr read_shape(const Keys& section, const Grid& grid, Sheets sheets);
struct ShapeCopy {
  ShapePtr shape;
  std::string suffix{};  ///< "i_j_k", for one of the separate copies of `repeat`.
};
std::vector<ShapeCopy> read_shape_copies(const Keys& section, const Grid& grid, Sheets sheets);

double read_screening_length(const Value& value);
/// A number or an expression; or a list of one for each axis, whose mean it then returns.
Scalar read_scalar_permittivity(const Value& value, AxisPermittivities& along_axes);
/// A dataset that lies on a wall across an axis, as a function of position.
Scalar read_wall_dataset(const Value& value, const Grid& grid, int axis);
/// A permittivity's labels need `values`; a density's are taken as they are.
Dataset read_dataset(const Value& value, const Grid& grid, bool needs_labels);
/// Those of a grid that has one cell for each voxel, or one node for each value.
Int3 nodes_of_dataset(const Keys& section, bool is_axial);
Keys dataset_section(const Value& value);
Keys mask_section(const Value& value);
std::vector<std::string> material_keys();
std::vector<std::string> electrode_keys();
HostArray<PointCharge> read_charge_table(const Value& value);

/// A point that must lie in the grid, moved into it along the periodic axes.
Vec3 read_point_inside(const Value& value, const Structure& structure, const std::string& what);

}  // namespace poisson3d::io
