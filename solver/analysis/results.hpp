#pragma once

// What a solve yields. Potentials, fields, charges and energies are in the problem's own units.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "solver/methods/monitor.hpp"
#include "solver/model/values.hpp"

namespace poisson3d {

struct Probe {
  double potential = 0;
  Vec3 field{};
};

struct NamedProbe {
  std::string name;
  Vec3 at{};
  Probe value{};
};

struct Conductor {
  std::string name;
  std::optional<double> potential;  ///< Nothing, for a wall whose potential varies.
  double charge = 0;  ///< NaN, where an endless wall has an infinite one. So is the energy then.
};

struct Extreme {
  double value = 0;
  Vec3 at{};
};

/// The largest and the volume-weighted root mean square difference from a known solution.
struct Deviation {
  double linf = 0;
  double l2 = 0;
};

struct Analysis {
  Extreme min, max;
  double energy = 0;
  std::vector<Conductor> conductors;
  /// The charge on all surfaces and in all sources, each part counted as positive.
  double absolute_charge = 0;
  double source_charge = 0;  ///< Likewise, in the sources alone.
  double charge_imbalance = 0;
  double added_density = 0;  ///< The uniform background that made the net charge zero.
  std::optional<Deviation> exact;
};

struct Capacitance {
  std::vector<std::string> names;
  std::vector<double> matrix;  ///< Row by row.

  std::vector<std::vector<double>> rows() const {
    std::vector<std::vector<double>> all;
    for (auto row = matrix.begin(); row != matrix.end(); row += std::ssize(names))
      all.emplace_back(row, row + std::ssize(names));
    return all;
  }
};

/// A box of the grid's nodes, moved by a fraction of a step along `axis`.
struct Section {
  Box box;
  int axis = 0;
  double fraction = 0;
};

/// Values in (z, y, x) order: three for each node of a field, and labels for conductors.
using Samples = std::variant<std::vector<double>, std::vector<float>, std::vector<std::int32_t>>;

/// A potential in a back end's memory, and what follows from it. Its solver must outlive it. Nodes
/// are numbered as in the stated grid, so those of the padding before it have negative indices.
class Solution {
 public:
  Solution() = default;
  Solution(const Solution&) = delete;
  Solution& operator=(const Solution&) = delete;
  virtual ~Solution() = default;

  /// Reuses the memory of `samples`. A conductor's label is 1 more than its place in
  /// `Problem::conductor_names`. In a team, only the root gets any values.
  virtual void sample(Quantity quantity, const Section& section, Samples& samples) = 0;
  /// The stated nodes, and those of the padding around them.
  virtual Box padded_nodes() const = 0;
  /// The point must lie in the grid.
  virtual Probe probe(const Vec3& point) = 0;
  /// These two are for one process alone. The first gives all stated nodes of a quantity, in a new
  /// array on the host or on a GPU.
  virtual SharedArray volume(Quantity quantity, std::optional<int> gpu) = 0;
  /// The potential or the field as probes give it, at the points in the rows of a table. The values
  /// lie where the points do. Throws an `InputError` for a point outside the grid.
  virtual SharedArray values_at(Quantity quantity, const SharedArray& points) = 0;
  /// With a known solution, the analysis holds the difference from it.
  virtual Analysis analyse(const std::optional<Scalar>& exact) = 0;

  /// Whether a permittivity may be 0. A node that no medium touches is then sampled as NaN.
  virtual bool has_zeros() const = 0;
  /// In magnitude. `max_error` is a part of this.
  virtual double largest_potential() const = 0;
  virtual const std::vector<double>& electrode_potentials() const = 0;
  virtual const Outcome& outcome() const = 0;
  /// Those about the structure, and then those about the sources.
  virtual const std::vector<std::string>& warnings() const = 0;
};

/// A solution before its solve, into which a guess or a checkpoint is written.
class Iterate : public Solution {
 public:
  /// The free nodes that this process holds.
  virtual Box own_nodes() const = 0;
  virtual void set_potential(const Box& box, std::span<const double> values) = 0;
  /// Whether that may be given these.
  bool accepts(std::span<const double> values) const {
    return std::ranges::all_of(values, [may_lack = has_zeros()](double value) {
      return std::isfinite(value) || (may_lack && std::isnan(value));
    });
  }
  /// In place of that and the next: adds a multiple of another solution of the same solver.
  virtual void add(const Solution& other, double factor) = 0;
  /// Comes last. Of the electrodes' potentials, only the floating ones' are taken.
  virtual void set_state(const std::vector<double>& electrode_potentials,
                         const Progress& progress) = 0;
};

}  // namespace poisson3d
