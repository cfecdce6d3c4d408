#include "io/report/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/report/console.hpp"

namespace poisson3d::io {

void add_warnings(std::vector<std::string>& all, const std::vector<std::string>& more,
                  bool prints) {
  for (const std::string& warning : more) {
    if (std::ranges::find(all, warning) != all.end()) continue;
    if (prints) console::warn(warning);
    all.push_back(warning);
  }
}

std::vector<std::string> charge_warnings(const Summary& summary) {
  const bool rough = summary.settings.precision == Precision::float32;
  const double imbalance = summary.analysis.charge_imbalance;
  if (!(imbalance > (rough ? 1e-2 : 1e-3))) return {};
  return {
      fmt::format("the charge imbalance is {:.1e}, so the conductors' charges are no better "
                  "than that; use 'stop: max_error' with a tighter tolerance{}",
                  imbalance, rough ? ", in float64" : "")};
}

std::vector<std::string> outcome_warnings(const Summary& summary, const Config& config) {
  std::vector<std::string> warnings;
  const Settings& settings = summary.settings;
  const bool rough = settings.precision == Precision::float32;
  const bool is_in_the_bars = config.accuracy && summary.status == Status::stalled;
  if (summary.status != Status::converged && !is_in_the_bars) {
    const char* remedy =
        summary.status == Status::max_iterations
            ? (config.output.keeps_potential() ? "raise max_iterations and --resume from the result"
                                               : "raise max_iterations")
        : rough ? "rounding allows no more in float32; use float64"
                : "rounding allows no more; loosen the tolerance";
    const double figure = summary.progress.last.figure(settings.stop);
    warnings.push_back(fmt::format(
        "not converged: {} is {}, against a tolerance of {:g}; {}", name_of(settings.stop),
        std::isfinite(figure) ? fmt::format("{:.2e}", figure) : "not known", settings.tolerance,
        remedy));
  }
  add_warnings(warnings, charge_warnings(summary), false);
  return warnings;
}

void note_machine(const Machine& machine) {
  if (!machine.why_cpu.empty() && !console::is_redirected())
    console::note("using the CPU, since " + machine.why_cpu);
}

}  // namespace poisson3d::io
