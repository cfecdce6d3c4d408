#include <fmt/format.h>

#include "solver/backend/select.hpp"
#include "tests/bench/bench.hpp"
#include "tests/support/known_problems.hpp"

namespace poisson3d::bench {
namespace {

Report report_of(Backend& backend, const std::string& yaml) {
  const io::Config config = io::parse_config(yaml, "bench.yaml");
  JobObserver silent;
  return Job(backend, config.problem, config.settings, config.output).run(silent);
}

void known_orders(Backend& backend) {
  heading("The closed forms: root mean square of the relative error over 16 seeds",
          {"Problem", "Figure", "32 cells", "64", "128", "Order"});
  for (const std::string& kind : test::known_kinds()) {
    std::vector<std::string> cells{kind,
                                   "`" + test::known_problem(kind, 0).figures.front().name + "`"};
    std::vector<double> errors;
    for (const int count : {32, 64, 128}) {
      double sum = 0;
      for (unsigned seed = 0; seed < 16; ++seed)
        sum += std::pow(test::known_problem(kind, seed).error_on(backend, count), 2);
      cells.push_back(fmt::format("{:.1e}", errors.emplace_back(std::sqrt(sum / 16))));
    }
    cells.push_back(errors[0] < 1e-6 ? "exact"
                                     : fmt::format("{:.1f}", std::log2(errors[0] / errors[2]) / 2));
    row(cells);
  }
}

// What the ball adds to the energy. Its limit is extrapolated from 129 and 257 nodes.
void polarisation(Backend& backend) {
  heading("The ball's polarisation energy", {"Nodes", "Error, %", "ms, with the set-up"});
  const auto energy = [&](int nodes) {
    const std::string yaml = case_yaml("ball", nodes);
    return report_of(backend, yaml).analysis.energy -
           report_of(backend, yaml.substr(0, yaml.find("materials"))).analysis.energy;
  };
  const double limit = (4 * energy(257) - energy(129)) / 3;
  for (const int nodes : {33, 65, 97, 129, 161}) {
    const double seconds = best_seconds([&] { report_of(backend, case_yaml("ball", nodes)); }, 2);
    row({fmt::format("{}^3", nodes),
         fmt::format("{:.3f}", 100 * std::fabs(energy(nodes) / limit - 1)),
         fmt::format("{:.0f}", 1e3 * seconds)});
  }
}

}  // namespace

void error_bars() {
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  heading(
      "The bars of `converge` on the closed forms: 60 seeds, from 8 to 30 cells on the first level",
      {"Problem", "Figures", "Covered, %", "Largest miss, in bars",
       "Median bar, in errors of the finest grid"});
  test::BarTally all;
  for (const std::string& kind : test::known_kinds()) {
    test::BarTally own;
    for (unsigned seed = 2000; seed < 2060; ++seed)
      own.add(*backend, test::known_problem(kind, seed), 8 + 2 * static_cast<int>(seed % 12));
    row({kind, fmt::format("{}", own.misses.size()),
         fmt::format("{:.1f}", 100 * test::part_within_one(own.misses)),
         fmt::format("{:.2f}", std::ranges::max(own.misses)),
         fmt::format("{:.1f}", own.median_width())});
    all.misses.insert(all.misses.end(), own.misses.begin(), own.misses.end());
    all.widths.insert(all.widths.end(), own.widths.begin(), own.widths.end());
  }
  row({"all", fmt::format("{}", all.misses.size()),
       at_least(100 * test::part_within_one(all.misses), 99),
       at_most(std::ranges::max(all.misses), 3), at_most(all.median_width(), 10)});
}

void surfaces() {
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  known_orders(*backend);
  polarisation(*backend);
}

}  // namespace poisson3d::bench
