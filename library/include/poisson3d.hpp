#pragma once

// The solver as a library. This is its only public header, and all in it stays in later versions.

#include <array>
#include <cstdint>
#include <map>
#include <memory>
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

  /// "converged", "max_iterations", "stalled", or "unresolved" where an accuracy was not reached.
  std::string status;
  std::int64_t iterations = 0;
  /// NaN where the method and its stop rule do not compute it.
  double max_error = 0;
  std::array<int, 3> nodes{};
  /// x varies fastest. Empty unless the config's `output.volume` holds it, as it does by default.
  std::vector<double> potential;
  double energy = 0;
  /// Of each electrode and fixed wall. An infinite one is NaN, and so is the energy then.
  std::map<std::string, double> charges;
  std::map<std::string, AtPoint> probes;
  /// By the electrodes' order, if the config asks for it.
  std::vector<std::vector<double>> capacitance;
  std::vector<std::string> warnings;
  /// The nodes' coordinates.
  std::vector<double> x, y, z;
  /// Of each electrode, the floating ones too, and of each fixed wall whose potential is one
  /// number.
  std::map<std::string, double> potentials;

  struct Accuracy {
    double target = 0;   ///< 0, if the config asks for none.
    double reached = 0;  ///< NaN, if there were too few grids to tell.
    bool met = false;
  };
  /// With an accuracy, the figures above are best estimates, and `potential` is the finest grid's.
  Accuracy accuracy;
  /// Of those figures that have one, by the names that `converge` gives them, such as "energy" and
  /// "conductors.tip.charge".
  std::map<std::string, double> uncertainties;

  double at(int i, int j, int k) const {
    return potential.at((static_cast<std::size_t>(k) * nodes[1] + j) * nodes[0] + i);
  }
};

/// What one solve changes. All else keeps the config's value, whatever earlier solves changed.
struct Changes {
  /// Refers to an answer without copying it.
  struct EarlierAnswer {
    EarlierAnswer(const Answer* pointer = nullptr) : answer(pointer) {}
    EarlierAnswer(const Answer& earlier) : answer(&earlier) {}
    const Answer* answer;
  };

  /// Of electrodes and fixed walls, by name. A floating electrode is then held at that potential.
  std::map<std::string, double> potentials{};
  /// Of floating electrodes.
  std::map<std::string, double> charges{};
  /// Further point charges, each as x, y, z and its charge.
  std::vector<std::array<double, 4>> points{};
  /// A further density: a value for each node, or for each cell. x varies fastest.
  std::vector<double> density{};
  /// To start from. It must hold the potential, on the same grid.
  EarlierAnswer guess{};
};

#pragma GCC visibility push(default)

/// The problem of a YAML config, assembled once, for any number of solves. It prints nothing,
/// writes no file, and leaves its host's settings of OpenMP, OpenBLAS and HDF5 as it found them.
///
/// With `accuracy` it searches once. It keeps the finest grid, and the three before it on which the
/// error bars rest, so every answer has bars of its own.
///
/// Bad input throws `std::invalid_argument`, and a failure of the machine `std::runtime_error`.
/// After bad input it can solve again. Two solvers may be used on two threads.
class Solver {
 public:
  explicit Solver(const std::string& config, const SolveOptions& options = {});
  Solver(Solver&& other) noexcept;
  Solver& operator=(Solver&& other) noexcept;
  ~Solver();

  Answer solve(const Changes& changes = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// One solve, as `Solver(config, options).solve()` but in less memory. The tag keeps it apart from
/// the function that programs compiled for a smaller `Answer` are linked to.
[[gnu::abi_tag("with_coordinates")]] Answer solve(const std::string& config,
                                                  const SolveOptions& options = {});

#pragma GCC visibility pop

}  // namespace poisson3d
