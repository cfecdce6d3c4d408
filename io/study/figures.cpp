#include "io/study/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

namespace poisson3d::io {
namespace {

/// The order of the grid's own capacitance, which turns a potential's error into a charge's.
double capacity_of(const Structure& structure) {
  const Grid& grid = structure.grid;
  double volume = grid.is_axial() ? std::numbers::pi * (grid[0].start() + grid[0].end()) : 1;
  double shortest = infinity;
  for (const Axis& axis : grid.axes) {
    volume *= axis.length();
    if (!axis.is_flat()) shortest = smaller(shortest, axis.length());
  }
  return structure.vacuum_permittivity() *
         (structure.has_zeros ? 1 : constant_of(structure.permittivity).value_or(1)) *
         structure.metres() * volume / (shortest * shortest);
}

/// Calls `visit(point)` for some points of a shape's surface within a grid.
template <class Visit>
void sample_surface(const Shape& shape, const Grid& grid, Visit&& visit) {
  constexpr int lines = 7;
  const Frame frame = Frame::of(grid);
  const Bounds seen = shape.bounds().intersection(frame.with_slack());
  Intervals inside;
  for (int axis = 0; axis < 3; ++axis) {
    for_each_node(Box::of({lines, lines, lines}).with(axis, 0, 1), [&](Int3 line) {
      Vec3 point{};
      for (const int across : axes_across(axis))
        point[across] = seen.lo[across] + (line[across] + 0.5) / lines * seen.width(across);
      shape.intersect_closed(frame, {point, axis}, inside);
      for (const Interval piece : inside) {
        for (const double end : {piece.lo, piece.hi}) {
          point[axis] = end;
          if (seen.meets(Bounds::at(point))) visit(grid.flattened(point));
        }
      }
    });
  }
}

/// The largest difference among the conductors and the probes. It takes in 0 where that is the
/// potential far away, or where there is no conductor to measure a probe from.
double potential_scale(const Problem& problem, const Report& report) {
  const Structure& structure = problem.structure;
  Interval range{infinity, -infinity};
  const auto include = [&](double potential) {
    if (std::isfinite(potential))
      range = {smaller(range.lo, potential), larger(range.hi, potential)};
  };
  if (structure.sides_of(Wall::Kind::free_space) != 0 ||
      structure.sides_of(Wall::Kind::open) != 0 || report.analysis.conductors.empty())
    include(0);
  for (const Conductor& conductor : report.analysis.conductors)
    include(conductor.potential.value_or(not_a_number));
  for (std::size_t i = 0; i < report.probes.size(); ++i) {
    if (report.limits.probes.at(i).potential) include(report.probes[i].value.potential);
  }
  for (int side = 0; side < side_count; ++side) {
    const Scalar& wall = problem.sources.walls[side];
    if (structure.walls[side].kind != Wall::Kind::fixed || !wall.varies()) continue;
    for_each_node(structure.grid.box().face(side),
                  [&](Int3 at) { include(wall.function(structure.grid.position(at))); });
  }
  for (std::size_t e = 0; e < structure.electrodes.size(); ++e) {
    const Scalar& pattern = problem.sources.electrodes[e].pattern;
    if (pattern.varies())
      sample_surface(*structure.electrodes[e].shape, structure.grid,
                     [&](const Vec3& point) { include(pattern.function(point)); });
  }
  return larger(range.hi - range.lo, 0.0);
}

/// The largest of a conductor or a source. The densities are not told apart, and count as their
/// mean.
double charge_scale(const Problem& problem, const Report& report) {
  double largest = 0;
  const std::vector<Conductor>& conductors = report.analysis.conductors;
  for (std::size_t i = 0; i < conductors.size(); ++i) {
    if (report.limits.charges.at(i) && !std::isnan(conductors[i].charge))
      largest = larger(largest, std::fabs(conductors[i].charge));
  }
  double in_densities = report.analysis.source_charge;
  double densities = 0;
  for (const auto& space_charge : problem.sources.space_charges) {
    densities += static_cast<double>(space_charge->densities.size());
    for (const Charges& list : space_charge->charges) {
      double sum = 0;
      for (const PointCharge& point : list.points) sum += std::fabs(point.charge);
      largest = larger(largest, sum);
      in_densities -= sum;
    }
  }
  return densities == 0 ? largest : larger(largest, in_densities / densities);
}

// `max_error` bounds a potential's error. On the closed forms, those of the other figures stayed
// under twice that or the imbalance, as parts of their scales. Extrapolation may triple them.
class FigureList {
 public:
  FigureList(const Problem& problem, Report& report, double error, const Doubts& doubts)
      : structure_(&problem.structure), report_(&report), error_(error) {
    Analysis& analysis = report.analysis;
    const double capacity = capacity_of(*structure_);
    const double noise = 4 * error * std::max(-analysis.min.value, analysis.max.value);
    const double unbalanced = larger(error, analysis.charge_imbalance);
    double potentials = potential_scale(problem, report);
    double charges = charge_scale(problem, report);
    // Beside a point charge, the range of the potential has no limit.
    const double range = report.limits.energy
                             ? analysis.max.value - analysis.min.value
                             : larger(potentials, charges / capacity / (4 * std::numbers::pi));
    if (potentials < 2 * doubts.potential) potentials = range;
    if (charges < doubts.charge && range > 0)
      charges = report.limits.energy ? 2 * analysis.energy / range : capacity * range;
    add_probes("", report.probes, report.limits, noise, potentials);
    add_conductors(noise, potentials,
                   10 * unbalanced * analysis.absolute_charge + 4 * noise * capacity, charges);
    add_capacitances();
    add({"energy", &analysis.energy, report.limits.energy,
         20 * unbalanced * analysis.energy + 100 * noise * noise * capacity, analysis.energy});
    for (UnitFigures& unit : report.unit_potentials)
      add_probes("unit_potentials." + unit.electrode + ".", unit.probes, unit.limits, 4 * error, 1);
  }

  std::vector<Figure> take() { return std::move(figures_); }

 private:
  void add_probes(const std::string& prefix, std::vector<NamedProbe>& probes, const Limits& limits,
                  double noise, double scale) {
    const Grid& grid = structure_->grid;
    const Bounds bounds = Bounds::of(grid);
    const double diagonal = length_of(way_between(bounds.lo, bounds.hi)) * structure_->metres();
    for (std::size_t i = 0; i < probes.size(); ++i) {
      auto& [name, at, probe] = probes[i];
      add({fmt::format("{}probes.{}.potential", prefix, name), &probe.potential,
           limits.probes.at(i).potential, noise, scale,
           prefix.empty() ? Figure::Kind::potential : Figure::Kind::other, at,
           limits.probes.at(i).kink_error});
      for (int axis = 0; axis < 3; ++axis) {
        const double step = grid[axis].is_flat() ? infinity : grid[axis].step_at(at[axis]);
        add({fmt::format("{}probes.{}.field.{}", prefix, name, axis_names.at(axis)),
             &probe.field[axis], limits.probes.at(i).field, noise / (step * structure_->metres()),
             larger(length_of(probe.field), scale / diagonal), Figure::Kind::field, at});
      }
    }
  }

  void add_conductors(double potential_noise, double potentials, double noise, double charges) {
    std::vector<Conductor>& conductors = report_->analysis.conductors;
    for (std::size_t i = 0; i < conductors.size(); ++i) {
      auto& [name, potential, charge] = conductors[i];
      const bool floats = i < structure_->electrodes.size() && structure_->electrodes[i].floats;
      if (floats && potential)
        add({"conductors." + name + ".potential", &*potential, true, potential_noise, potentials,
             Figure::Kind::potential});
      add({"conductors." + name + ".charge", &charge, floats || report_->limits.charges.at(i),
           noise, charges, Figure::Kind::charge});
    }
  }

  void add_capacitances() {
    auto& [names, matrix] = report_->capacitance;
    const double noise = matrix.empty() ? 0 : 40 * error_ * std::ranges::max(matrix);
    for (std::size_t row = 0; row < names.size(); ++row) {
      double* const entries = &matrix[row * names.size()];
      const auto has_limit = [&](std::size_t column) {
        return report_->column_limits.at(column).charges.at(row);
      };
      // That is the diagonal, unless it has no limit.
      double largest = 0;
      for (std::size_t column = 0; column < names.size(); ++column)
        largest = has_limit(column) ? larger(largest, std::fabs(entries[column])) : largest;
      for (std::size_t column = 0; column < names.size(); ++column) {
        add({fmt::format("capacitance.{}.{}", names[row], names[column]), &entries[column],
             has_limit(column), noise, largest});
      }
    }
  }

  void add(Figure figure) {
    if (!std::isnan(*figure.value)) figures_.push_back(std::move(figure));
  }

  const Structure* structure_;
  Report* report_;
  double error_;
  std::vector<Figure> figures_;
};

}  // namespace

std::vector<Figure> figures_of(const Problem& problem, Report& report, double solver_error,
                               const Doubts& doubts) {
  return FigureList(problem, report, solver_error, doubts).take();
}

}  // namespace poisson3d::io
