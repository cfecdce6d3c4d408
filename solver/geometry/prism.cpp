#include "solver/geometry/shapes.hpp"

namespace poisson3d {

ShapePtr prism_of(const Polygon& outline, Interval z) {
  const bool is_solid = z.lo < z.hi;
  const int count = outline.size();
  const std::vector<Int3> cap = outline.triangles();
  Triangles mesh{{}, cap};
  for (const Vec3& corner : outline.corners())
    mesh.vertices.push_back({corner[0], corner[1], z.lo});
  for (int i = 0; i < count && is_solid; ++i) {
    const int next = (i + 1) % count;
    mesh.vertices.push_back({outline.corner(i)[0], outline.corner(i)[1], z.hi});
    mesh.corners.push_back({i, next, count + next});
    mesh.corners.push_back({i, count + next, count + i});
    if (i < std::ssize(cap)) mesh.corners.push_back(shifted(cap[i], {count, count, count}));
  }
  return mesh_of(mesh, is_solid);
}

}  // namespace poisson3d
