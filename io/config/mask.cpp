// A shape that is some voxels of a dataset.

#include <fmt/format.h>

#include "io/config/datasets.hpp"
#include "io/config/shape_readers.hpp"
#include "solver/geometry/shapes.hpp"
#include "solver/geometry/voxel_surface.hpp"

namespace poisson3d::io {
namespace {

/// Where its voxels' faces lie. A value on a node stands for that node's cell.
std::vector<double> faces_along(const Dataset& data, int axis) {
  const Axis& along = data.grid[axis];
  if (along.is_flat())
    return {along.start() - data.grid.largest_step(), along.start() + data.grid.largest_step()};
  if (data.centering == Dataset::Centering::cells) return along.coordinates();
  std::vector<double> faces;
  for (int link = -1; link <= along.cells(); ++link) faces.push_back(along.face(link));
  return faces;
}

}  // namespace

ShapePtr read_mask(const Value& value, const Grid& grid) {
  if (value.reading().lacks_box)
    value.fail("grid needs a 'size', since a mask spans it",
               "add 'grid: {size: ..., origin: ...}'");
  const Keys section = mask_section(value);
  const Dataset data = read_array_on(section, grid);
  std::vector<double> labels;
  for (const Value& label :
       section.has("label") ? section.require("label").list() : std::vector<Value>())
    labels.push_back(label.number());
  std::vector<double> values;
  const auto read_plane = [&](int k, std::vector<bool>& is_set) {
    const Box plane = Box::of(data.counts()).with(2, k, k + 1);
    values.resize(is_set.size());
    data.read(plane, values);
    for (Index i = 0; i < plane.size(); ++i) {
      if (std::isnan(values[i])) {
        const Int3 at = plane.node(i);
        value.fail(fmt::format("the mask is NaN at index ({}, {}, {}){}", at[2], at[1], at[0],
                               data.note_on_missing),
                   "replace the dataset's missing values with numbers");
      }
      is_set[i] = labels.empty() ? values[i] != 0 : std::ranges::count(labels, values[i]) > 0;
    }
  };
  const std::optional<Triangles> surface =
      surface_of_voxels({faces_along(data, 0), faces_along(data, 1), faces_along(data, 2)},
                        read_plane, most_triangles);
  if (!surface)
    value.fail(fmt::format("the mask's surface has more than {} triangles, two for each voxel's "
                           "face, which is the limit",
                           most_triangles),
               "for a porous medium, give the dataset as the 'permittivity' or as a 'density'");
  if (surface->size() == 0)
    value.fail(labels.empty() ? "the mask is 0 everywhere" : "no voxel of the mask has that label",
               "give a 'label' that the dataset holds");
  admit_triangles(value, surface->size());
  return mesh_of(*surface, true);
}

}  // namespace poisson3d::io
