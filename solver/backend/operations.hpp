#pragma once

// The arguments and results of the operations that are more than one kernel over a domain.

#include <optional>
#include <variant>
#include <vector>

#include "solver/kernels/charges.hpp"
#include "solver/kernels/jacobi.hpp"

namespace poisson3d {

/// A batch of Jacobi sweeps in a uniform medium, which go back and forth between two fields. Both
/// must hold the fixed walls' values.
template <class Real>
struct Sweeps {
  UniformOperator op;
  Load<Real> load;
  View<Real> u;
  View<Real> spare;
  std::vector<double> weights{1.0};  ///< Taken in turn, from the first after each check.
  bool from_zero = false;            ///< Take u as zero, whatever it holds.
  int count = 1;                     ///< The sweeps from one check to the next.
  int checks = 0;                    ///< With none, `count` sweeps run and the host does not wait.
  /// The batch ends at the first check whose max change is at most this, or is not finite.
  double threshold = -1;
  /// Asks for `SweepReport::projection`, of all but these whole rows. The load must be dense, and
  /// no wall a mirror.
  std::optional<Box> projects_outside{};
};

struct SweepReport {
  std::vector<double> changes;  ///< One for each check that ran.
  bool swapped = false;         ///< The last iterate is in `spare`.
  int lag = 1;                  ///< How many sweeps older the other field is.
  /// What `Project` yields for the load and the last iterate, if the back end found it on its way.
  std::optional<Totals> projection{};
};

/// Whether a check's max change ends a batch.
POISSON_HD bool ends_batch(double change, double threshold) {
  return change <= threshold || change == infinity;
}

/// The values of `u`, or with `other` the magnitudes of u - other.
template <class Real>
struct Values {
  View<const Real> u;
  View<const Real> other;
};

/// The least and the greatest value. Of equal ones the first in (z, y, x) order counts. A NaN
/// counts as infinite, both ways.
struct Extremes {
  double min = infinity;
  double max = -infinity;
  Index min_index = std::numeric_limits<Index>::max();  ///< See `Box::linear_index`.
  Index max_index = std::numeric_limits<Index>::max();

  static POISSON_HD Extremes of(double value, Index index) {
    const bool is_number = value == value;
    return {is_number ? value : -infinity, is_number ? value : infinity, index, index};
  }

  static POISSON_HD Extremes merged(Extremes a, const Extremes& b) {
    if (b.min < a.min || (b.min == a.min && b.min_index < a.min_index)) {
      a.min = b.min;
      a.min_index = b.min_index;
    }
    if (b.max > a.max || (b.max == a.max && b.max_index < a.max_index)) {
      a.max = b.max;
      a.max_index = b.max_index;
    }
    return a;
  }
};

/// Multiplies every line of `from` along x or y, within `box`, by a square matrix or by its
/// transpose. `matrix` holds one column after another.
template <class Real>
struct LineProduct {
  int axis = 0;
  Box box;
  bool transposed = false;
  View<const Real> matrix;
  View<const Real> from;
  View<Real> to;  ///< Of the same layout as `from`.
};

/// Adds the trilinear shares of some point charges to those of their nodes that lie in a field.
struct Spreading {
  Lattice lattice;
  View<const PlacedCharge> charges;
  int count = 0;  ///< Of those, from the first on. It is above 0.
  View<double> field;
};

template <template <class> class Work>
using AnyPrecision = std::variant<Work<float>, Work<double>>;

}  // namespace poisson3d
