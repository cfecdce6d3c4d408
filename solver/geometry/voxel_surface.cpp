#include "solver/geometry/voxel_surface.hpp"

namespace poisson3d {

std::optional<Triangles> surface_of_voxels(const std::array<std::vector<double>, 3>& places,
                                           const std::function<void(int, std::vector<bool>&)>& read,
                                           Index most) {
  Box voxels;
  for (int axis = 0; axis < 3; ++axis)
    voxels.hi[axis] = static_cast<int>(places.at(axis).size()) - 1;
  const Box plane = voxels.with(2, 0, 1);
  Triangles mesh;
  // The face under a voxel along an axis.
  const auto add_face = [&](Int3 voxel, int axis) {
    const auto [a, b] = axes_across(axis);
    const auto first = static_cast<int>(mesh.vertices.size());
    for (int corner = 0; corner < 4; ++corner) {
      Int3 at = voxel;
      at[a] += corner % 2;
      at[b] += corner / 2;
      mesh.vertices.push_back({places[0][at[0]], places[1][at[1]], places[2][at[2]]});
    }
    mesh.corners.push_back({first, first + 1, first + 3});
    mesh.corners.push_back({first, first + 3, first + 2});
  };
  std::vector<bool> below(static_cast<std::size_t>(plane.size()));
  for (int k = 0; k <= voxels.hi[2]; ++k) {
    std::vector<bool> here(below.size());
    if (k < voxels.hi[2]) read(k, here);
    const auto is_set = [&](const std::vector<bool>& set, int i, int j) {
      return plane.contains({i, j, 0}) && set[plane.linear_index({i, j, 0})];
    };
    for (int j = 0; j <= voxels.hi[1]; ++j) {
      for (int i = 0; i <= voxels.hi[0]; ++i) {
        const std::array before{is_set(here, i - 1, j), is_set(here, i, j - 1),
                                is_set(below, i, j)};
        for (int axis = 0; axis < 3; ++axis) {
          if (before.at(axis) != is_set(here, i, j)) add_face({i, j, k}, axis);
        }
      }
      if (mesh.size() > most) return std::nullopt;
    }
    below = std::move(here);
  }
  mesh.weld();
  return mesh;
}

}  // namespace poisson3d
