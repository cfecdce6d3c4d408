#pragma once

#include "io/config/value.hpp"
#include "solver/model/grading.hpp"
#include "solver/model/structure.hpp"

namespace poisson3d::io {

/// Reads `grid`. Its `refine` names shapes, and shapes are read on a grid, so this takes two steps.
class GridReader {
 public:
  /// Gives the structure its grid; or with `refine`, an outline that has the grid's walls and its
  /// least step.
  GridReader(const Value& value, Structure& structure);
  /// Places the nodes, once the walls and all that fills the grid are read.
  void finish(Structure& structure) const;

  /// Under `accuracy`, the axes that the config leaves to the search. They too are outlines.
  std::array<bool, 3> open_axes() const {
    return entries_.empty() ? is_open_ : std::array<bool, 3>{};
  }
  /// Whether it gives them no size either. They are then all but endless.
  bool lacks_box() const { return lacks_box_; }

 private:
  /// The keys that hold a number for each axis.
  struct Triples;
  struct Entry {
    Keys section;
    Vec3 spacing;
  };

  void read_coordinates(Grid& grid, const Triples& triples);
  Axis read_axis(const Triples& triples, int axis);
  Axis outline_of(const Triples& triples, int axis);
  void read_refine(Grid& grid);
  std::vector<Refinement> refinements(const Grid& outline) const;

  Keys section_;
  bool is_axial_ = false;
  std::array<bool, 3> is_listed_{};  ///< Node by node, in `coordinates`.
  std::array<bool, 3> is_open_{};
  bool lacks_box_ = false;
  Vec3 largest_step_{};
  double growth_ = 1.2;
  std::vector<Entry> entries_;
  std::string refine_place_;
};

}  // namespace poisson3d::io
