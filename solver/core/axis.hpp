#pragma once

#include <memory>
#include <vector>

#include "solver/core/lattice.hpp"

namespace poisson3d {

inline constexpr int most_nodes_on_an_axis = 1 << 28;
/// Of one that needs tables: a graded or a padded axis, or a radius.
inline constexpr int most_nodes_on_an_uneven_axis = 1 << 22;

/// The nodes along one axis, both walls included. It alone knows where they lie.
///
/// An `index` counts nodes from 0, and may lie between two of them. Link i joins the nodes i and
/// i + 1, and its face parts their cells. Past its ends an axis goes on as if it were periodic.
///
/// Widths and conductances are pure numbers, which are 1 for a whole cell of the largest step. On a
/// radius they also grow with the distance from the z axis, and are 1 at the largest radius.
class Axis {
 public:
  /// The ratio of one step of padding to the one before it. A radius must have this one.
  static constexpr double usual_growth = 1.5;

  Axis() = default;
  static Axis even(int nodes, double spacing, double start) { return {nodes, spacing, start}; }
  /// One node, along which nothing varies. Charges are for its `size`.
  static Axis flat(double size, double start) { return {1, size, start}; }
  /// Through two or more rising coordinates.
  static Axis through(std::vector<double> coordinates);
  /// The same nodes, as distances from the z axis.
  Axis as_radius() const;
  /// With so many ever longer steps beyond each wall, which stand for the space behind it.
  Axis padded(int below, int above, double growth) const;
  /// With each step split into parts, so that the steps vary as smoothly as before.
  Axis refined(int parts = 2) const;

  bool is_flat() const { return nodes_ == 1; }
  bool is_even() const { return is_even_; }
  bool is_radius() const { return is_radius_; }
  /// Whether all its cells are alike, but for those on the walls.
  bool has_like_cells() const { return !table_; }

  int nodes() const { return nodes_; }
  int cells() const { return nodes_ - 1; }
  /// The nodes that are no padding run from the first of these up to, and not including, the
  /// second.
  int first_stated() const { return padding_[0]; }
  int end_stated() const { return nodes_ - padding_[1]; }

  double start() const { return start_; }
  double end() const { return coordinate(cells()); }
  double length() const {
    return is_flat() ? spacing_ : is_even_ ? spacing_ * cells() : end() - start_;
  }
  double coordinate(double index) const {
    return is_even_ ? start_ + index * spacing_ : uneven_coordinate(index);
  }
  std::vector<double> coordinates() const;
  /// Of the cell above a node. Past the end of the axis its start repeats.
  double centre_of(int cell) const { return coordinate(cell % cells() + 0.5); }
  /// The reverse of `coordinate`, moved onto a node that the coordinate all but touches.
  double index(double coordinate) const {
    if (is_flat()) return 0;
    if (!is_even_) return uneven_index(coordinate);
    const double exact = (coordinate - start_) / spacing_;
    const double nearest = std::rint(exact);
    return std::fabs(exact - nearest) <= snap_distance ? nearest : exact;
  }
  /// Where the face of a link lies. For the links -1 and `cells()`, it is the wall.
  double face(int link) const;

  /// The length of a link. For the links -1 and `cells()`, it is the next step that padding would
  /// take, or without padding that of the nearest link.
  double step(int link) const { return is_even_ ? spacing_ : table_->steps[link + 1]; }
  /// Of the stated link that is nearest to a coordinate.
  double step_at(double coordinate) const {
    return step(static_cast<int>(
        smaller<double>(larger<double>(index(coordinate), first_stated()), end_stated() - 2)));
  }
  /// These two leave out the padding.
  double least_step() const { return least_step_; }
  double largest_step() const { return spacing_; }
  /// A distance that counts as nothing.
  double tolerance() const { return snap_distance * least_step(); }

  /// The width of a node's cell.
  double width(int node) const {
    return table_ ? table_->widths[node] : halved_if(node == 0 || node == cells());
  }
  /// The part of that which is no padding.
  double stated_width(int node) const {
    if (node > first_stated() && node < end_stated() - 1) return width(node);
    return width_towards(node, false, 0.5) + width_towards(node, true, 0.5);
  }
  /// The width of the stretch from a node to a `fraction` of the way to the next one up or down. It
  /// is 0 in the padding.
  double width_towards(int node, bool upward, double fraction) const;
  /// The area of a link's face, or for the links -1 and `cells()` of the wall.
  double girth(int link) const { return table_ ? table_->girths[link + 1] : 1; }
  /// The area of a link's face over its length.
  double conductance(int link) const { return table_ ? girth(link) * spacing_ / step(link) : 1; }
  /// The same for the stretch between two fractions of a link, but over the whole link's length.
  /// `starts_on_conductor` makes it exact around a rod, however thin.
  double conductance(int link, double from, double to, bool starts_on_conductor) const;

  bool spans(double coordinate) const;
  /// A coordinate moved by whole periods onto the axis; one that is on it already stays.
  double wrapped(double coordinate) const;

  /// The node at or below a coordinate on the axis, and the part of the way to the next one.
  struct Between {
    int below = 0;
    double fraction = 0;
  };
  Between locate(double coordinate) const {
    const double at = index(coordinate);
    const double below = std::floor(at);
    return {static_cast<int>(below), at - below};
  }

  /// Whether the nodes lie in the same places.
  bool operator==(const Axis& other) const;

 private:
  /// For an axis whose cells differ. The lists about links start at link -1.
  struct Table {
    std::vector<double> nodes, widths;
    std::vector<double> steps, faces, girths;
  };

  Axis(int nodes, double spacing, double start)
      : nodes_(nodes), spacing_(spacing), least_step_(spacing), start_(start) {}

  /// Whether a radius starts off the z axis, where the potential may be a logarithm.
  bool is_hollow() const { return start_ > tolerance(); }
  void tabulate(std::vector<double> nodes, double growth = usual_growth);
  void weigh_by_radius(Table& table) const;
  double uneven_coordinate(double index) const;
  double uneven_index(double coordinate) const;
  double girth_at(double coordinate) const;

  int nodes_ = 2;
  double spacing_ = 1;
  double least_step_ = 1;
  double start_ = 0;
  bool is_even_ = true;
  bool is_radius_ = false;
  std::array<int, 2> padding_{};
  std::shared_ptr<const Table> table_;
};

}  // namespace poisson3d
