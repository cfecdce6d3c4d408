#include "solver/core/axis.hpp"

#include <algorithm>

namespace poisson3d {

namespace {

/// The radius at which a flat slab has the conductance of a tube.
double logarithmic_mean(double inner, double thickness) {
  return thickness / std::log1p(thickness / inner);
}

}  // namespace

Axis Axis::through(std::vector<double> coordinates) {
  const auto count = static_cast<int>(coordinates.size());
  Axis axis =
      even(count, (coordinates.back() - coordinates.front()) / (count - 1), coordinates.front());
  for (int node = 0; node < count && axis.is_even_; ++node) {
    if (std::fabs(coordinates[node] - axis.coordinate(node)) > 1e-3 * axis.tolerance())
      axis.is_even_ = false;
  }
  if (axis.is_even_) return axis;

  for (int link = 0; link + 1 < count; ++link) {
    const double step = coordinates[link + 1] - coordinates[link];
    axis.spacing_ = larger(axis.spacing_, step);
    axis.least_step_ = smaller(axis.least_step_, step);
  }
  axis.tabulate(std::move(coordinates));
  return axis;
}

Axis Axis::as_radius() const {
  Axis radius = *this;
  radius.is_radius_ = true;
  radius.tabulate(coordinates());
  return radius;
}

// Step k is h q^(k - 1/2). With the faces that `tabulate` gives such steps, the padding answers
// every wave along the wall as an endless space would, to far better than second order. See
// Ingerman, Druskin and Knizhnerman, Comm. Pure Appl. Math. 53 (2000) 1039.
Axis Axis::padded(int below, int above, double growth) const {
  if (below + above == 0) return *this;
  const auto extend = [&](std::vector<double>& nodes, int count, double last_step) {
    for (int k = 1; k <= count; ++k)
      nodes.push_back(nodes.back() + last_step * std::pow(growth, k - 0.5));
  };
  std::vector<double> nodes = coordinates();
  std::ranges::reverse(nodes);
  extend(nodes, below, -step(0));
  std::ranges::reverse(nodes);
  extend(nodes, above, step(cells() - 1));

  Axis wide = *this;
  wide.nodes_ += below + above;
  wide.start_ = nodes.front();
  wide.is_even_ = false;
  wide.padding_ = {below, above};
  wide.tabulate(std::move(nodes), growth);
  return wide;
}

// Where steps grow by a ratio, the parts of each grow by a root of it.
Axis Axis::refined(int parts) const {
  if (is_flat()) return *this;
  std::vector<double> nodes{start_};
  for (int link = 0; link < cells() && !is_even_; ++link) {
    const int before = larger(link - 1, 0);
    const int after = smaller(link + 1, cells() - 1);
    const double growth = std::pow(step(after) / step(before), 1.0 / (after - before));
    const double ratio = std::pow(std::clamp(growth, 1.0 / 16, 16.0), 1.0 / parts);
    std::vector<double> ends{0};
    for (int part = 0; part < parts; ++part) ends.push_back(ends.back() + std::pow(ratio, part));
    for (int part = 1; part < parts; ++part)
      nodes.push_back(coordinate(link) + step(link) * ends[part] / ends.back());
    nodes.push_back(coordinate(link + 1));
  }
  const Axis fine =
      is_even_ ? even(parts * cells() + 1, spacing_ / parts, start_) : through(std::move(nodes));
  return is_radius_ ? fine.as_radius() : fine;
}

// A face lies in the middle of its link. In the padding it lies nearer to the inner node, and the
// outermost node has a whole cell.
void Axis::tabulate(std::vector<double> nodes, double growth) {
  const auto table = std::make_shared<Table>();
  table_ = table;
  table->nodes = std::move(nodes);
  const double inner_part = 1 / (1 + std::sqrt(growth));
  for (int link = -1; link <= cells(); ++link) {
    const int nearest = std::clamp(link, 0, cells() - 1);
    const bool is_below = link < first_stated();
    const bool is_stated = !is_below && link < end_stated() - 1;
    const bool is_padding = !is_stated && padding_[is_below ? 0 : 1] > 0;
    const double step = (table->nodes[nearest + 1] - table->nodes[nearest]) *
                        (is_padding && link != nearest ? growth : 1);
    const double reach = step * (is_stated ? 0.5 : is_padding ? inner_part : 0);
    table->steps.push_back(step);
    table->faces.push_back(is_below ? table->nodes[link + 1] - reach : table->nodes[link] + reach);
  }
  table->girths.assign(table->faces.size(), 1);
  for (int node = 0; node < nodes_; ++node)
    table->widths.push_back((table->faces[node + 1] - table->faces[node]) / spacing_);
  if (is_radius_) weigh_by_radius(*table);
}

// In the padding of a radius, a step is a large part of the radius itself, and plain weights would
// leave an error of 0.7%. The factor on the girths makes the logarithm of a line charge all but
// exact. The two constants of that on the widths are fitted to the Bessel function K0, which they
// then give to 1e-5.
void Axis::weigh_by_radius(Table& table) const {
  const double logarithm = std::log(usual_growth);
  const double correction = logarithm * logarithm / 24;
  // Far out, a step is this many times the radius.
  const double far_ratio = 2 * std::sinh(logarithm / 2);
  for (int link = -1; link <= cells(); ++link) {
    const double radius = table.faces[link + 1];
    table.girths[link + 1] = girth_at(radius);
    if (is_hollow() && link >= 0 && link < end_stated() - 1)
      table.girths[link + 1] = girth_at(logarithmic_mean(table.nodes[link], table.steps[link + 1]));
    if (padding_[1] > 0 && link >= end_stated() - 1)
      table.girths[link + 1] *= 1 + correction * table.steps[link + 1] / (far_ratio * radius);
  }
  for (int node = 0; node < end_stated(); ++node)
    table.widths[node] *= girth_at((table.faces[node] + table.faces[node + 1]) / 2);
  for (int node = end_stated(); node < nodes_; ++node) {
    const double part = table.widths[node] * spacing_ / (far_ratio * table.nodes[node]);
    table.widths[node] *=
        girth_at(table.nodes[node]) * (1 + correction * (2.061 + 0.316 * part) * part);
  }
}

double Axis::girth_at(double coordinate) const {
  return is_radius_ ? coordinate / table_->nodes[end_stated() - 1] : 1;
}

double Axis::width_towards(int node, bool upward, double fraction) const {
  const int link = upward ? node : node - 1;
  if (link < first_stated() || link >= end_stated() - 1) return 0;
  if (!table_) return fraction;
  const double way = fraction * step(link);
  return way / spacing_ * girth_at(coordinate(node) + (upward ? way : -way) / 2);
}

double Axis::conductance(int link, double from, double to, bool starts_on_conductor) const {
  if (!is_radius_) return conductance(link);
  const double inner = coordinate(link + from);
  const double width = (to - from) * step(link);
  const bool is_rod = is_hollow() || (starts_on_conductor && inner > tolerance());
  return girth_at(is_rod ? logarithmic_mean(inner, width) : inner + width / 2) * spacing_ /
         step(link);
}

std::vector<double> Axis::coordinates() const {
  std::vector<double> all(static_cast<std::size_t>(nodes_));
  for (int node = 0; node < nodes_; ++node) all[node] = coordinate(node);
  return all;
}

double Axis::face(int link) const {
  if (link < 0 || link >= cells()) return link < 0 ? start_ : end();
  return is_even_ ? coordinate(link + 0.5) : table_->faces[link + 1];
}

double Axis::uneven_coordinate(double index) const {
  const std::vector<double>& nodes = table_->nodes;
  const double periods = index >= 0 && index <= cells() ? 0 : std::floor(index / cells());
  const double within = index - periods * cells();
  const auto below = static_cast<int>(within);
  return nodes[below] + (within - below) * step(below) + periods * (nodes.back() - start_);
}

double Axis::uneven_index(double coordinate) const {
  if (!std::isfinite(coordinate)) return coordinate;
  const std::vector<double>& nodes = table_->nodes;
  const bool is_within =
      coordinate >= start_ - tolerance() && coordinate <= nodes.back() + tolerance();
  const double periods = is_within ? 0 : std::floor((coordinate - start_) / length());
  const double within = std::clamp(coordinate - periods * length(), start_, nodes.back());
  const auto below =
      static_cast<int>(std::ranges::upper_bound(nodes, within + tolerance()) - nodes.begin()) - 1;
  const double way = within - nodes[below];
  return periods * cells() + below + (way <= tolerance() ? 0 : way / step(below));
}

bool Axis::spans(double coordinate) const {
  const double at = index(coordinate);
  return at >= 0 && at <= cells();
}

double Axis::wrapped(double coordinate) const {
  if (is_flat()) return start_;
  if (spans(coordinate)) return coordinate;
  return coordinate - length() * std::floor((coordinate - start_) / length());
}

bool Axis::operator==(const Axis& other) const {
  if (nodes_ != other.nodes_ || is_even_ != other.is_even_) return false;
  if (is_even_) return start_ == other.start_ && spacing_ == other.spacing_;
  return table_ == other.table_ || table_->nodes == other.table_->nodes;
}

}  // namespace poisson3d
