#include "solver/spacing/demands.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace poisson3d {
namespace {

/// Neighbouring steps then differ by a factor of 1.7 on the first grid, and of 1.2 on the fourth.
constexpr double spacing_slope = 1.1;
/// In spacings: the least distance between two planes that both get a node.
constexpr double least_room = 0.2;
/// A stretch may be too long for its count of cells by this part of a cell.
constexpr double cell_allowance = 0.25;

}  // namespace

SpacingProfile::SpacingProfile(const Axis& outline, bool is_periodic,
                               const std::vector<AxisDemands::Zone>& zones, double least,
                               double largest)
    : least_(least) {
  struct Changes {
    std::vector<double> starting, ending;
  };
  std::map<double, Changes> changes;
  const auto add = [&](Interval range, double spacing) {
    changes[std::clamp(range.lo, outline.start(), outline.end())].starting.push_back(spacing);
    changes[std::clamp(range.hi, outline.start(), outline.end())].ending.push_back(spacing);
  };
  add({outline.start(), outline.end()}, largest);
  for (const auto& [range, spacing] : zones) {
    if (spacing < largest) add(range, spacing);
  }
  std::multiset<double> open{infinity};
  for (const auto& [place, change] : changes) {
    open.insert(change.starting.begin(), change.starting.end());
    const double spacing = *open.begin();
    for (const double ended : change.ending) open.erase(open.find(ended));
    knots_.push_back({place, spacing, *open.begin()});
  }
  limit_slopes(knots_, spacing_slope, is_periodic);
}

double SpacingProfile::at(double place) const {
  const auto above =
      std::ranges::upper_bound(knots_.begin() + 1, knots_.end() - 1, place, {}, &Knot::at);
  const Knot& below = above[-1];
  return larger(least_,
                std::min({below.largest_above, below.spacing + spacing_slope * (place - below.at),
                          above->spacing + spacing_slope * (above->at - place)}));
}

double SpacingProfile::least() const {
  return larger(least_, std::ranges::min(knots_, {}, &Knot::spacing).spacing);
}

// Each cell takes an equal share of the integral of 1 / spacing.
void SpacingProfile::add_nodes(double from, double to, std::vector<double>& nodes) const {
  std::vector<double> places{from};
  std::vector<double> integral{0};
  while (places.back() < to) {
    const double start = places.back();
    const double end = smaller(start + at(start) / 32, to);
    places.push_back(end);
    integral.push_back(integral.back() + (end - start) / at((start + end) / 2));
  }
  const double cells = larger(std::ceil(integral.back() - cell_allowance), 1.0);
  for (int node = 1; node < cells; ++node) {
    const double share = integral.back() * node / cells;
    const auto k = std::ranges::upper_bound(integral, share) - integral.begin();
    nodes.push_back(std::lerp(places[k - 1], places[k],
                              (share - integral[k - 1]) / (integral[k] - integral[k - 1])));
  }
  nodes.push_back(to);
}

Axis SpacingProfile::axis(const std::vector<double>& planes) const {
  std::set<double> taken{knots_.front().at, knots_.back().at};
  for (const double plane : planes) {
    const auto above = taken.upper_bound(plane);
    if (above == taken.begin() || above == taken.end()) continue;
    const double room = smaller(*above - plane, plane - *std::prev(above));
    if (room >= larger(least_room * at(plane), least_)) taken.insert(plane);
  }
  std::vector<double> nodes{*taken.begin()};
  for (auto plane = std::next(taken.begin()); plane != taken.end(); ++plane)
    add_nodes(nodes.back(), *plane, nodes);
  return Axis::through(std::move(nodes));
}

}  // namespace poisson3d
