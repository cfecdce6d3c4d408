#pragma once

// The solver as a library. This is its only public header, and all in it stays in later versions.

#include <array>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace poisson3d {

struct SolveOptions {
  /// "auto", "cpu" or "cuda".
  std::string backend = "auto";
  /// Each is a "key.path=value", as --set takes it.
  std::vector<std::string> settings{};
  /// The name that messages give the config. Its datasets are looked for beside it.
  std::string config_name = "config";
};

struct Answer {
  struct AtPoint {
    double potential = 0;
    std::array<double, 3> field{};
  };

  /// "converged", "max_iterations" or "stalled".
  std::string status;
  std::int64_t iterations = 0;
  /// NaN where the method and its stop rule do not compute it.
  double max_error = 0;
  std::array<int, 3> nodes{};
  /// x varies fastest. Empty unless the config's `output.volume` holds it, as it does by default.
  std::vector<double> potential;
  double energy = 0;
  /// Of each electrode and fixed wall.
  std::map<std::string, double> charges;
  std::map<std::string, AtPoint> probes;
  /// By the electrodes' order, if the config asks for it.
  std::vector<std::vector<double>> capacitance;
  std::vector<std::string> warnings;

  double at(int i, int j, int k) const {
    return potential.at((static_cast<std::size_t>(k) * nodes[1] + j) * nodes[0] + i);
  }
};

/// Solves the problem of a YAML config. It prints nothing and writes no file. Bad input throws
/// `std::invalid_argument`, and a failure of the machine `std::runtime_error`. Call it from one
/// thread at a time.
Answer solve(const std::string& config, const SolveOptions& options = {});

}  // namespace poisson3d
