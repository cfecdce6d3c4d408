#pragma once

#include <string>
#include <vector>

#include "io/config/config.hpp"
#include "solver/simulation.hpp"

namespace poisson3d::test {

using Overrides = std::vector<std::string>;

io::Config config_of(const std::string& yaml, const Overrides& overrides = {});
/// A file of `configs/`, by its name without ".yaml". Tests run in the project's root.
io::Config example(const std::string& name, const Overrides& overrides = {});

/// The message with which a config is refused, in reading or in assembly: "place: cause; hint".
std::string refusal(const std::string& yaml, const Overrides& overrides = {});
/// All its warnings, a line each.
std::string warnings_of(const std::string& yaml);

/// A problem solved on the back end under test.
class Solved {
 public:
  explicit Solved(io::Config config);
  explicit Solved(const std::string& yaml, const Overrides& overrides = {})
      : Solved(config_of(yaml, overrides)) {}

  const Problem& problem() const { return config_.problem; }
  const Grid& grid() const { return config_.problem.grid; }
  const Outcome& outcome() const { return outcome_; }
  const Check& last() const { return outcome_.progress.last; }
  const Analysis& analysis() const { return analysis_; }
  const Conductor& conductor(const std::string& name) const;
  Probe probe(const Vec3& point) const { return simulation_->solution().probe(point); }
  std::vector<double> sample(Quantity quantity, const Section& section) const;
  std::vector<double> volume(Quantity quantity = Quantity::potential) const {
    return sample(quantity, {grid().box()});
  }
  double at(Int3 node) const { return sample(Quantity::potential, {Box::at(node)}).front(); }
  /// The largest difference from the config's `exact`.
  double error() const { return analysis_.exact.value_or(Deviation{not_a_number}).linf; }
  std::vector<std::vector<double>> capacitance() const;
  Simulation& simulation() const { return *simulation_; }

 private:
  io::Config config_;
  std::unique_ptr<Simulation> simulation_;
  Outcome outcome_;
  Analysis analysis_;
};

/// The largest difference between two lists, over the largest magnitude in the second.
double relative_difference(const std::vector<double>& values, const std::vector<double>& truth);

}  // namespace poisson3d::test
