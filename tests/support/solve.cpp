#include "tests/support/solve.hpp"

#include <algorithm>

#include "solver/core/errors.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/difference.hpp"

namespace poisson3d::test {

io::Config config_of(const std::string& yaml, const Overrides& overrides) {
  return io::parse_config(yaml, "test.yaml", overrides);
}

io::Config example(const std::string& name, const Overrides& overrides) {
  return io::load_config("configs/" + name + ".yaml", overrides);
}

std::string refusal(const std::string& yaml, const Overrides& overrides) {
  try {
    const io::Config config = config_of(yaml, overrides);
    validate(config.problem, config.settings);
  } catch (const InputError& error) {
    return error.place() + ": " + error.what() + "; " + error.hint();
  }
  return "accepted";
}

std::string warnings_of(const std::string& yaml) {
  const io::Config config = config_of(yaml);
  std::string text;
  for (const auto& list : {config.warnings, validate(config.problem, config.settings)}) {
    for (const std::string& warning : list) text += warning + "\n";
  }
  return text;
}

Solved::Solved(io::Config config)
    : config_(std::move(config)),
      job_(std::make_unique<Job>(backend(), config_.problem, config_.settings)) {
  JobObserver silent;
  report_ = job_->run(silent);
}

const Conductor& Solved::conductor(const std::string& name) const {
  return analysis().conductors.at(std::ranges::find(analysis().conductors, name, &Conductor::name) -
                                  analysis().conductors.begin());
}

std::vector<double> Solved::sample(Quantity quantity, const Section& section) const {
  Samples samples;
  solution().sample(quantity, section, samples);
  return std::visit(
      [](const auto& values) { return std::vector<double>(values.begin(), values.end()); },
      samples);
}

std::vector<std::vector<double>> Solved::capacitance() const {
  JobObserver silent;
  return Job(backend(), config_.problem, config_.settings, {{}, true})
      .run(silent)
      .capacitance.rows();
}

double relative_difference(const std::vector<double>& values, const std::vector<double>& truth) {
  if (values.size() != truth.size()) return infinity;
  const double difference = largest_difference(values, truth);
  double largest = 0;
  for (const double value : truth) largest = std::max(largest, std::fabs(value));
  return difference == 0 ? 0 : difference / largest;
}

}  // namespace poisson3d::test
