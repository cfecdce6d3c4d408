#include "solver/model/grading.hpp"

#include <algorithm>
#include <set>

namespace poisson3d {
namespace {

/// A count of cells within this of a whole number is that number.
constexpr double count_tolerance = 1e-6;

/// The part of an axis that a refinement covers.
struct Zone {
  double lo, hi, spacing;
};

/// Returns the place that lies within `reach` of a new one, or else adds that.
double join(std::set<double>& places, double place, double reach) {
  auto nearest = places.lower_bound(place);
  if (nearest != places.begin() && place - *std::prev(nearest) < *nearest - place) --nearest;
  return std::fabs(*nearest - place) <= reach ? *nearest : *places.insert(place).first;
}

}  // namespace

/// Between two knots the spacing runs at the steepest slope to a plateau, stays there, and runs on
/// to the second knot's. A cell is a stretch over which dx / spacing adds up to 1.
class Grading::Stretch {
 public:
  Stretch(const Knot& first, const Knot& last, double slope)
      : first_(first), last_(last), slope_(slope) {
    const double middle = (first.spacing + last.spacing) / 2;
    lowest_ = larger(middle - slope * length() / 2, 0.0);
    highest_ = smaller(middle + slope * length() / 2, first.largest_above);
  }

  double cells() const { return larger(std::ceil(cells_with(highest_) - count_tolerance), 1.0); }
  /// Whether any plateau gives a whole number of cells.
  bool is_possible() const {
    return lowest_ == 0 || cells_with(lowest_) >= cells() - count_tolerance;
  }

  /// All but the first.
  void add_nodes(std::vector<double>& nodes) const {
    const double count = cells();
    double plateau = highest_;
    for (double too_low = lowest_; plateau - too_low > 1e-15 * plateau;) {
      const double middle = (too_low + plateau) / 2;
      (cells_with(middle) > count ? too_low : plateau) = middle;
    }
    const double total = cells_with(plateau);
    for (int node = 1; node < count; ++node) {
      const double done = node * total / count;
      nodes.push_back(total - done < ramp_cells(last_, plateau)
                          ? last_.at - way_from(last_, plateau, total - done)
                          : first_.at + way_from(first_, plateau, done));
    }
    nodes.push_back(last_.at);
  }

 private:
  double length() const { return last_.at - first_.at; }
  double ramp_length(const Knot& knot, double plateau) const {
    return std::fabs(plateau - knot.spacing) / slope_;
  }
  double ramp_cells(const Knot& knot, double plateau) const {
    return std::fabs(std::log(plateau / knot.spacing)) / slope_;
  }

  double cells_with(double plateau) const {
    const double level = length() - ramp_length(first_, plateau) - ramp_length(last_, plateau);
    return ramp_cells(first_, plateau) + level / plateau + ramp_cells(last_, plateau);
  }

  double way_from(const Knot& knot, double plateau, double cells) const {
    const double on_ramp = ramp_cells(knot, plateau);
    if (cells >= on_ramp) return ramp_length(knot, plateau) + (cells - on_ramp) * plateau;
    const double slope = plateau > knot.spacing ? slope_ : -slope_;
    return knot.spacing * std::expm1(slope * cells) / slope;
  }

  Knot first_, last_;
  double slope_;
  double lowest_, highest_;  ///< The range of the plateau.
};

// Two neighbouring cells differ by at most e to the slope. The slope is kept a little under what
// that allows, so that rounding does not pass it.
Grading::Grading(const Grid& outline, int axis, const Limits& limits,
                 const std::vector<Refinement>& refinements)
    : slope_(0.98 * std::log(limits.growth)) {
  const Frame frame = Frame::of(outline);
  const auto within = [&](double place) {
    return std::clamp(place, frame.bounds.lo[axis], frame.bounds.hi[axis]);
  };
  std::set<double> places{frame.bounds.lo[axis], frame.bounds.hi[axis]};
  std::vector<Zone> zones;
  for (const Refinement& refinement : refinements) {
    const Bounds& bounds = refinement.shape->bounds();
    zones.push_back({within(bounds.lo[axis]), within(bounds.hi[axis]),
                     smaller(refinement.spacing[axis], limits.largest_step)});
    refinement.shape->for_each_primitive(
        frame.with_slack(), Shape::Holes::visited, [&](const Shape& part) {
          // Planes that crowd far closer than the steps would only make thin cells.
          const double least = smaller(refinement.spacing[axis], limits.largest_step) / 8;
          for (int end = 0; end < 2 && has_flat_faces(outline, part, axis); ++end)
            join(places, within(part.bounds().place_of(lower_side(axis) + end)),
                 frame.tolerance[axis]);
          for (const double face : part.planes(axis)) join(places, within(face), least);
        });
  }

  // The end of a zone that is no face moves onto a knot nearby, since it would only make a thin
  // cell.
  std::ranges::stable_sort(zones, {}, &Zone::spacing);
  std::vector<Zone> moved;
  moved.reserve(zones.size());
  for (const Zone& zone : zones)
    moved.push_back({join(places, zone.lo, zone.spacing / 2),
                     join(places, zone.hi, zone.spacing / 2), zone.spacing});
  for (const double place : places)
    knots_.push_back({place, limits.largest_step, limits.largest_step});

  for (std::size_t i = 0; i < zones.size(); ++i) {
    const auto first = std::ranges::find(knots_, moved[i].lo, &Knot::at);
    const auto last = std::ranges::find(first, knots_.end(), moved[i].hi, &Knot::at);
    const double spacing = zones[i].spacing;
    for (auto knot = first; knot != last; ++knot)
      knot->largest_above = smaller(knot->largest_above, spacing);
    // Where the zone is thin, or reaches past its knot, the cell beyond the knot must be fine
    // enough too.
    const double before_a_cell = spacing * slope_ / std::expm1(slope_);
    if (spacing == limits.largest_step) continue;
    if (first == last || first->at > zones[i].lo + frame.tolerance[axis])
      first->spacing = smaller(first->spacing, before_a_cell);
    if (last->at < zones[i].hi - frame.tolerance[axis])
      last->spacing = smaller(last->spacing, before_a_cell);
  }
  for (std::size_t k = 0; k + 1 < knots_.size(); ++k) {
    const double limit = smaller(knots_[k].largest_above, knots_[k + 1].at - knots_[k].at);
    for (const std::size_t end : {k, k + 1})
      knots_[end].spacing = smaller(knots_[end].spacing, limit);
  }
  do {
    limit_slopes(knots_, slope_, limits.is_periodic);
  } while (make_room());
}

Grading::Stretch Grading::stretch(std::size_t first_knot) const {
  return {knots_[first_knot], knots_[first_knot + 1], slope_};
}

/// Lowers the spacings around each stretch that no whole number of cells fits. Returns whether
/// there was any.
bool Grading::make_room() {
  bool has_lowered = false;
  for (std::size_t k = 0; k + 1 < knots_.size(); ++k) {
    if (stretch(k).is_possible()) continue;
    const double lower = 0.97 * larger(knots_[k].spacing, knots_[k + 1].spacing);
    for (const std::size_t end : {k, k + 1})
      knots_[end].spacing = smaller(knots_[end].spacing, lower);
    has_lowered = true;
  }
  return has_lowered;
}

double Grading::nodes() const {
  double count = 1;
  for (std::size_t k = 0; k + 1 < knots_.size(); ++k) count += stretch(k).cells();
  return count;
}

Axis Grading::axis() const {
  std::vector<double> places{knots_.front().at};
  for (std::size_t k = 0; k + 1 < knots_.size(); ++k) stretch(k).add_nodes(places);
  return Axis::through(std::move(places));
}

}  // namespace poisson3d
