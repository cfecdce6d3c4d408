#pragma once

// The parts of `read_shape`. A primitive's reader gives nothing if its sizes are beyond float64.

#include "io/config/readers.hpp"
#include "solver/geometry/triangles.hpp"

namespace poisson3d::io {

/// Of one config, with the copies that `repeat` and `wrap` make.
inline constexpr Index most_triangles = 5'000'000, most_copies = 100'000;

// primitives.cpp
ShapePtr read_box(const Value& value, const Grid& grid);
ShapePtr read_sphere(const Value& value, const Grid& grid);
ShapePtr read_cylinder(const Value& value, const Grid& grid);
ShapePtr read_cone(const Value& value, const Grid& grid);
ShapePtr read_ellipsoid(const Value& value, const Grid& grid);
ShapePtr read_torus(const Value& value, const Grid& grid);
ShapePtr read_prism(const Value& value, const Grid& grid);
ShapePtr read_revolve(const Value& value, const Grid& grid);
/// Three numbers that are not all 0; or x, y or z.
Vec3 read_direction(const Value& value);

// mask.cpp
ShapePtr read_mask(const Value& value, const Grid& grid);

// mesh.cpp
ShapePtr read_mesh(const Value& value, const Grid& grid, Sheets sheets);
/// For a shape with a mesh in it. If it lies outside the grid or is of quite another size, a
/// warning says which unit would fit. For an electrode outside, that is an `InputError`.
void check_fit(const Keys& section, const Shape& shape, const Grid& grid);

// mesh_file.cpp
/// Throws an `InputError` for a file that cannot be read.
Triangles read_mesh_file(const Value& file);

// placing.cpp
std::vector<std::string> placing_keys();
/// A shape as the keys beside it move and copy it. It is one copy, unless they are separate.
std::vector<ShapeCopy> placed_copies(const Keys& section, ShapePtr shape, const Grid& grid);
/// Counts some more against the limit, and throws an `InputError` past it.
void admit_triangles(const Value& value, double count);
[[noreturn]] void refuse_size(const Value& value);

}  // namespace poisson3d::io
