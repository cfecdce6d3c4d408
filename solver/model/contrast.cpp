#include "solver/model/contrast.hpp"

#include "solver/core/chunks.hpp"
#include "solver/model/padding.hpp"

namespace poisson3d {
namespace {

class Range {
 public:
  double contrast() const { return most_ > 0 ? most_ / least_ : 1; }
  double most() const { return most_; }

  /// At up to `most_samples` along each axis of some nodes, each moved into `within`.
  void add(const Scalar& permittivity, const Grid& grid, const Box& nodes, int most_samples,
           const Bounds& within) {
    if (!permittivity.varies()) return add(permittivity.constant);
    const Box samples =
        Box::of(nodes.extents()).intersection(Box::of({most_samples, most_samples, most_samples}));
    for_each_node(samples, [&](Int3 at) {
      for (int axis = 0; axis < 3; ++axis)
        at[axis] = nodes.lo[axis] +
                   static_cast<int>(Index{at[axis]} * nodes.extent(axis) / samples.extent(axis));
      add(permittivity.function(within.nearest_to(grid.position(at))));
    });
  }

  void add(const Dataset& data, const Box& box) {
    for (const Box& chunk : chunks_of(box)) {
      std::vector<double> values(static_cast<std::size_t>(chunk.size()));
      data.read(chunk, values);
      for (const double value : values) add(value);
    }
  }

 private:
  /// Assembly refuses what is no permittivity, where that is used.
  void add(double value) {
    if (!(value > 0 && value < infinity)) return;
    least_ = smaller(least_, value);
    most_ = larger(most_, value);
  }

  double least_ = infinity, most_ = 0;
};

Range range_of_scalars(const Structure& structure) {
  const Grid& grid = structure.grid;
  Range range;
  if (const auto* background = std::get_if<Scalar>(&structure.permittivity))
    range.add(*background, grid, grid.stated_box(), 16, Bounds::everywhere());
  for (const Material& material : structure.materials) {
    if (material.permittivity)
      range.add(*material.permittivity, grid, grid.stated_box(), 4, material.shape->bounds());
  }
  return range;
}

}  // namespace

double contrast_of(const Structure& structure) { return range_of_scalars(structure).contrast(); }

double some_permittivity(const Structure& structure) {
  Range range = range_of_scalars(structure);
  if (const auto* data = std::get_if<Dataset>(&structure.permittivity)) {
    for (const Box& chunk : chunks_of(Box::of(data->counts()))) {
      if (range.most() == 0) range.add(*data, chunk);
    }
  }
  return range.most() > 0 ? range.most() : 1;
}

double contrast_in_free_space(const Structure& stated) {
  const Grid& grid = stated.grid;
  // The far wall takes the potential to fall alike in all directions. If it does not, the wall must
  // lie about this many times as far off.
  constexpr double weight_of_anisotropy = 1000;
  const bool is_anisotropic =
      stated.along_axes || std::ranges::any_of(stated.materials, [&](const Material& material) {
        return material.along_axes && touches_free_space(stated, *material.shape);
      });
  Range range;
  for (int side = 0; side < side_count; ++side) {
    if (stated.walls[side].kind != Wall::Kind::free_space) continue;
    if (const auto* data = std::get_if<Dataset>(&stated.permittivity)) {
      range.add(*data, Box::of(data->counts()).face(side));
    } else {
      range.add(std::get<Scalar>(stated.permittivity), grid, grid.box().face(side), 256,
                Bounds::everywhere());
    }
    for (const Material& material : stated.materials) {
      if (material.permittivity && touches_free_space(stated, *material.shape))
        range.add(*material.permittivity, grid, grid.box().face(side), 16,
                  material.shape->bounds());
    }
  }
  return range.contrast() * (is_anisotropic ? weight_of_anisotropy : 1);
}

}  // namespace poisson3d
