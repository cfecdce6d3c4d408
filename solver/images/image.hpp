#pragma once

// A segmented image, and what is found of its conductivity.

#include <optional>
#include <string>
#include <vector>

#include "solver/core/box.hpp"
#include "solver/core/host_array.hpp"
#include "solver/model/settings.hpp"

namespace poisson3d {

struct Phase {
  std::string label;  ///< Or a range of them.
  double value = 0;
  double fraction = 0;  ///< Of all voxels.
};

struct Image {
  static constexpr int most_phases = 256;

  Int3 voxels{};
  Vec3 voxel_size{1, 1, 1};
  std::vector<Phase> phases;
  HostArray<std::uint8_t> phase_numbers;  ///< In (z, y, x) order.
  std::string place;
};

struct ImageSettings {
  std::vector<int> axes;
  bool is_periodic = false;
  int parts = 1;  ///< Into which each voxel is split, along each axis that is not flat.
  double tolerance = 1e-4;
  Index max_iterations = 1000;
  bool saves_memory = false;  ///< Whether the finest links are left unstored even where they fit.
};

/// Along one axis.
struct Transport {
  int axis = 0;
  double connected_porosity = 0;
  double lower = 0, upper = 0;

  bool percolates() const { return connected_porosity > 0; }
  double conductivity() const {
    return lower == upper ? lower : std::sqrt(lower) * std::sqrt(upper);
  }
};

struct Effective {
  Status status = Status::converged;
  Int3 voxels{};
  std::vector<Phase> phases{};
  std::vector<Transport> axes{};
  std::optional<std::array<Vec3, 3>> tensor{};
  std::vector<std::string> warnings{};

  double porosity() const {
    double sum = 0;
    for (const Phase& phase : phases) sum += phase.value > 0 ? phase.fraction : 0;
    return sum;
  }
  double mean_value() const {
    double sum = 0;
    for (const Phase& phase : phases) sum += phase.value * phase.fraction;
    return sum;
  }
  /// Of the phases that are there.
  double largest_value() const {
    double most = 0;
    for (const Phase& phase : phases) most = larger(most, phase.fraction > 0 ? phase.value : 0);
    return most;
  }

  /// These three are NaN where there is no path.
  double tortuosity(const Transport& along) const {
    return over(mean_value(), along.conductivity());
  }
  double tortuosity_cells(const Transport& along) const { return over(mean_value(), along.lower); }
  double formation_factor(const Transport& along) const {
    return over(largest_value(), along.conductivity());
  }

 private:
  static double over(double value, double conductivity) {
    return conductivity > 0 ? value / conductivity : not_a_number;
  }
};

}  // namespace poisson3d
