#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "solver/core/stopwatch.hpp"
#include "tests/bench/bench.hpp"
#include "tests/support/known_problems.hpp"

namespace poisson3d::bench {
namespace {

/// A config in races/, whose electrode `a` is at 1.
struct Race {
  const char* name;
  double charge;
  double times_the_peer;  ///< The target, or 0 where that is `most_seconds`.
  double most_seconds = 0;
};

// The cube's charge is that of Read, J. Comput. Phys. 133 (1997) 1, and the spheres' are series.
// The crossing's is extrapolated from graded grids, and good to 0.03%.
constexpr std::array races{Race{"cube", 8.302326, 1}, Race{"spheres", 15.745948, 1},
                           Race{"coated", 17.071296, 0, 1}, Race{"crossing", 124.37, 3}};

void run_race(const Race& race) {
  const std::string stem = program_beside(race.name);
  const std::string command = fmt::format(
      "'{0}' run tests/bench/races/{2}.yaml -o '{1}.h5' --accuracy 1e-3 --backend cpu --threads 1 "
      "--quiet --json "
      ">'{1}.json'",
      program_beside("../../poisson3d"), stem, race.name);
  const double seconds = best_seconds([&] {
    if (std::system(command.c_str()) != 0) throw std::runtime_error("this failed: " + command);
  });
  const nlohmann::json report = nlohmann::json::parse(std::ifstream(stem + ".json"));
  const nlohmann::json& charge = report["quantities"]["conductors.a.charge"];

  std::array<double, 2> theirs{not_a_number, not_a_number};
  for (int run = 0; run < 3; ++run) {
    const auto figures = peer(fmt::format("OMP_NUM_THREADS=1 '{}' tests/bench/ngsolve_peer.py {}",
                                          program_beside("../../peers/bin/python"), race.name));
    if (!(theirs[0] < figures[0])) theirs = figures;
  }
  const auto percent = [&](double value) {
    return fmt::format("{:.3f}", 100 * std::fabs(value) / race.charge);
  };
  row({race.name, fmt::format("{:.2f}", seconds),
       percent(charge["extrapolated"].get<double>() - race.charge), percent(charge["uncertainty"]),
       fmt::format("{:.2f}", theirs[0]), percent(theirs[1] - race.charge),
       race.times_the_peer > 0 ? times_peer(seconds, theirs[0], race.times_the_peer)
                               : "seconds: " + at_most(seconds, race.most_seconds)});
}

}  // namespace

void time_to_an_accuracy() {
  heading("The time to 0.1%, on one thread", {"Case", "Seconds", "Error, %", "Bar, %",
                                              "NGSolve, seconds", "Its error, %", "Times NGSolve"});
  for (const Race& race : races) run_race(race);
}

void searches() {
  heading("Searches for an accuracy on the closed forms",
          {"Accuracy", "Problems", "Met", "Of those within it, %", "Largest error, in accuracies",
           "Figures that their bars cover, %", "Largest miss, in bars", "Seconds"});
  unsigned first_seed = 4000;
  for (const double accuracy : {1e-2, 1e-3, 1e-4}) {
    const Stopwatch clock;
    test::SearchTally tally;
    for (const std::string& kind : test::kinds_for_a_search()) {
      const unsigned seeds = test::known_problem(kind, 0).is_in_space() ? 5 : 30;
      for (unsigned seed = first_seed; seed < first_seed + seeds; ++seed)
        tally.add("auto", test::known_problem(kind, seed), accuracy);
    }
    first_seed += 100;
    row({fmt::format("{:.0e}", accuracy), fmt::format("{}", tally.problems),
         fmt::format("{}", tally.errors.size()),
         at_least(100 * test::part_within_one(tally.errors), 99),
         at_most(std::ranges::max(tally.errors), 3),
         fmt::format("{:.1f}", 100 * test::part_within_one(tally.misses)),
         fmt::format("{:.2f}", std::ranges::max(tally.misses)),
         fmt::format("{:.0f}", clock.seconds())});
  }
}

}  // namespace poisson3d::bench
