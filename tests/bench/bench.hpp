#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/config/config.hpp"
#include "solver/backend/backend.hpp"
#include "solver/methods/monitor.hpp"

namespace poisson3d::bench {

using Overrides = std::vector<std::string>;

struct Timing {
  double setup = 0;
  double first = 0;    ///< The first solve of this problem.
  double seconds = 0;  ///< The fastest of the later ones, each with its tables rebuilt.
  double nodes = 0;
  double peak_bytes = 0;
  Outcome outcome;

  double iterations() const { return static_cast<double>(outcome.progress.last.iteration); }
  /// Node updates a second.
  double rate() const { return nodes * iterations() / seconds; }
};

/// Times the solve that `poisson3d run` makes, on a back end of its own.
Timing time_solve(bool gpu, const std::string& yaml, const Overrides& overrides, int repeats = 2);
Timing time_solve(bool gpu, const io::Config& config, int repeats);
/// The least of several times, after one call to warm up.
double best_seconds(const std::function<void()>& work, int repeats = 3);
/// The elements a second at which a back end copies a cube of nodes.
double copy_rate(bool gpu, int nodes, Precision precision);

/// Runs a program that prints one or two figures; NaN if it cannot run.
std::array<double, 2> peer(const std::string& command);

/// The path of a file, given from the folder of this program.
std::string program_beside(const std::string& name);

/// The cases that multigrid is timed on, as configs.
std::string case_yaml(const std::string& name, int nodes);

void heading(const std::string& title, const std::vector<std::string>& columns);
void row(const std::vector<std::string>& cells);
/// "2.31 (target 2.2)", with "MISSED" where it is.
std::string at_least(double value, double target);
std::string at_most(double value, double target);
/// From two times.
std::string times_peer(double ours, double theirs, double target);

void jacobi_on_gpu();
void jacobi_on_cpu();
void solvers_on_gpu();
void solvers_on_cpu();
void iteration_counts(bool gpu);
void hard_iteration_counts(bool gpu);
void uneven_grids(bool gpu);
void assembly();
void surfaces();
void error_bars();
void searches();
void time_to_an_accuracy();
void ranks();
void sizes(bool gpu);

/// Seconds for each sweep of the baselines, on a cube with one charge.
double plain_loop_seconds(int nodes, int sweeps, Precision precision);
struct TextbookRun {
  double seconds = 0;
  int sweeps = 0;
};
TextbookRun textbook_loop(int nodes, int most_sweeps, double tolerance, Precision precision);

}  // namespace poisson3d::bench
