#pragma once

#include "solver/sampling/scene.hpp"

namespace poisson3d {

/// Throws an `InputError` unless it is above 0 there.
double permittivity_at(const Scalar& permittivity, const Vec3& point);

/// The permittivity that lies under all materials, around a box of the grid's nodes. An expression
/// is sampled at the cells' centres, like a voxel image, but for the cells in which it jumps. This
/// serves the places near surfaces, and works out only what it is asked for. Each question throws
/// an `InputError` if a sample that it needs is not above 0.
class Background {
 public:
  Background(const Scene& scene, const Box& box);

  /// The nodes or the cells whose samples a box of nodes needs. Past a periodic seam lies the first
  /// layer of cells again.
  static Box sampled_box(const Scene& scene, const Box& box);
  /// Where a cell may hold several voxels: for each axis, its mean with them in series along that.
  static std::vector<Dataset> in_series(const Scene& scene);

  /// The sample at a node, or that of the cell above it on every axis.
  double sample_at(Int3 at) const;
  /// An expression is taken at `image`, which is the same place across a periodic seam.
  double at_point(const Vec3& point, const Vec3& image) const;
  bool is_expression() const { return scalar_ != nullptr && scalar_->varies(); }
  bool jumps_in(Int3 cell) const;
  /// The means over a node's cell, over the link from it up `axis`, and over its part of a wall.
  /// There is none where an expression jumps.
  std::optional<double> over_cell(Int3 at) const;
  std::optional<double> along_link(Int3 at, int axis) const;
  std::optional<double> on_wall(Int3 at, int side) const;
  /// The part of a node's cell in which it is not 0.
  double conducting_part(Int3 at) const;

 private:
  /// A dataset within `sampled_`.
  class Voxels {
   public:
    Voxels(Dataset data, const Box& box);
    double at(Int3 place) const;

   private:
    Dataset data_;
    std::vector<std::pair<Box, StoredValues>> pieces_;
  };

  /// What an expression comes to in one cell.
  struct Sampled {
    std::size_t owner = 0;
    Int3 cell{};
    double centre = 0;
    std::optional<bool> jumps{};
  };
  /// Each thread remembers the cells that it has met lately. The entry lasts until its next call.
  Sampled& sampled(Int3 cell) const;

  /// Of `value(cell)` for the cells that meet at a node, those within `among`.
  template <class Value>
  std::optional<double> mean_of_cells(Int3 at, const Box& among, Value&& value) const;

  const Scene* scene_;
  const Scalar* scalar_;  ///< Null for a dataset.
  std::size_t id_;
  bool on_nodes_ = false;
  Box sampled_;
  std::vector<Voxels> voxels_;  ///< The dataset, and then those of `in_series`.
};

}  // namespace poisson3d
