#include "io/result/study.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace poisson3d::io {
namespace {

/// Adds one grid's values to a study's series, which every grid visits in the same order.
class Recorder {
 public:
  // An error that was not reached must not make all changes count as noise.
  Recorder(Study& study, const Rung& rung, const Report& report)
      : study_(&study),
        structure_(&rung.problem.structure),
        report_(&report),
        is_level_(rung.is_level),
        error_(std::max(std::min(report.largest_error, largest_stalled_error), study_tolerance)) {}

  void record() {
    const Grid& grid = structure_->grid;
    const Analysis& analysis = report_->analysis;
    const Limits& limits = report_->limits;
    const double potential = 10 * error_ * std::max(-analysis.min.value, analysis.max.value);
    const double charge =
        100 * std::max(error_, analysis.charge_imbalance) * analysis.absolute_charge +
        potential * capacity(*structure_);
    if (is_level_)
      study_->levels.push_back(
          {grid.nodes(), grid.largest_step(), analysis.exact, grid.least_step()});
    study_->error_noise = std::max(study_->error_noise, potential);
    add_probes("", report_->probes, limits, potential);
    for (std::size_t i = 0; i < analysis.conductors.size(); ++i) {
      const Conductor& conductor = analysis.conductors[i];
      const bool floats = i < structure_->electrodes.size() && structure_->electrodes[i].floats;
      if (floats)
        add("conductors." + conductor.name + ".potential", conductor.potential.value_or(0),
            potential, true);
      add("conductors." + conductor.name + ".charge", conductor.charge, charge,
          floats || limits.charges.at(i));
    }
    add_capacitances();
    add("energy", analysis.energy,
        1000 * error_ * analysis.energy + potential * potential * capacity(*structure_),
        limits.energy);
    for (const UnitFigures& unit : report_->unit_potentials)
      add_probes("unit_potentials." + unit.electrode + ".", unit.probes, unit.limits, 10 * error_);
  }

 private:
  /// The order of the grid's own capacitance, which turns a potential's error into a charge's.
  static double capacity(const Structure& structure) {
    const double permittivity = constant_of(structure.permittivity).value_or(0);
    return structure.vacuum_permittivity() * permittivity * structure.grid[0].length() *
           structure.grid[0].nodes() * structure.metres();
  }

  void add_probes(const std::string& prefix, const std::vector<NamedProbe>& probes,
                  const Limits& limits, double noise) {
    for (std::size_t i = 0; i < probes.size(); ++i) {
      const auto& [name, at, probe] = probes[i];
      add(fmt::format("{}probes.{}.potential", prefix, name), probe.potential, noise,
          limits.probes.at(i).potential);
      for (int axis = 0; axis < 3; ++axis) {
        add(fmt::format("{}probes.{}.field.{}", prefix, name, axis_names.at(axis)),
            probe.field[axis], noise / (structure_->grid[axis].least_step() * structure_->metres()),
            limits.probes.at(i).field);
      }
    }
  }

  void add_capacitances() {
    const auto& [names, matrix] = report_->capacitance;
    const double noise = matrix.empty() ? 0 : 1000 * error_ * std::ranges::max(matrix);
    for (std::size_t row = 0; row < names.size(); ++row) {
      for (std::size_t column = 0; column < names.size(); ++column) {
        add(fmt::format("capacitance.{}.{}", names[row], names[column]),
            matrix[row * names.size() + column], noise,
            report_->column_limits.at(column).charges.at(row));
      }
    }
  }

  void add(const std::string& name, double value, double noise, bool has_limit) {
    if (std::isnan(value)) return;  // It is infinite, on every level.

    if (next_ == study_->quantities.size()) study_->quantities.push_back({name, {}, 0});
    Study::Series& series = study_->quantities[next_++];
    if (is_level_) series.values.push_back(value);
    if (!is_level_) series.between = value;
    series.noise = std::max(series.noise, noise + report_->limits.remainder * std::fabs(value));
    series.has_limit = has_limit;
  }

  Study* study_;
  const Structure* structure_;
  const Report* report_;
  bool is_level_;
  double error_;
  std::size_t next_ = 0;
};

}  // namespace

void Study::add(const Rung& rung, const Report& report) { Recorder(*this, rung, report).record(); }

Trend Study::Series::trend() const {
  Trend found = Trend::of(values, noise);
  if (!has_limit) found.extrapolated = found.uncertainty = std::nullopt;
  if (!has_limit || !between || values.size() < 3) return found;
  const auto last = values.end();
  const Estimate estimate = Estimate::of({last[-3], last[-2], *between, last[-1]});
  found.extrapolated = estimate.value;
  found.uncertainty = estimate.uncertainty + noise;
  return found;
}

std::vector<double> Study::errors(double Deviation::*norm) const {
  std::vector<double> all(levels.size());
  std::ranges::transform(levels, all.begin(), [&](const Level& level) {
    return level.exact.value_or(Deviation{}).*norm;
  });
  return all;
}

std::string trend_name(Trend::Kind kind) {
  constexpr std::array names{"unknown", "settled", "converging", "oscillating", "diverging"};
  return names.at(static_cast<std::size_t>(kind));
}

std::optional<double> Study::order() const {
  if (has_exact()) return order_of_errors(errors(&Deviation::linf), error_noise);
  std::vector<double> orders;
  for (const Series& series : quantities) {
    if (const std::optional<double> found = series.trend().order) orders.push_back(*found);
  }
  if (orders.empty()) return std::nullopt;
  std::ranges::sort(orders);
  return orders[(orders.size() - 1) / 2];
}

bool Study::is_settled() const {
  if (has_exact()) return errors(&Deviation::linf).back() <= error_noise;
  return std::ranges::all_of(
      quantities, [](const Series& series) { return series.trend().kind == Trend::Kind::settled; });
}

}  // namespace poisson3d::io
