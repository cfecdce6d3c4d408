#pragma once

// Values that may vary in space. Each `place` says where the user gave it: "file:line:column".

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "solver/backend/shared_array.hpp"
#include "solver/core/box.hpp"
#include "solver/core/grid.hpp"
#include "solver/core/host_array.hpp"
#include "solver/kernels/formula.hpp"
#include "solver/kernels/sampling.hpp"

namespace poisson3d {

/// An expression in the form that a back end can run.
struct Formula {
  std::vector<Instruction> instructions;
  /// Beyond these corners of a box, it has the value of the box's nearest point.
  Vec3 lo{-infinity, -infinity, -infinity};
  Vec3 hi{infinity, infinity, infinity};

  double nearest_within(int axis, double coordinate) const {
    return smaller(larger(coordinate, lo[axis]), hi[axis]);
  }
};

/// A number, or a function of position that any thread may call.
struct Scalar {
  double constant = 0;
  std::function<double(const Vec3&)> function{};
  std::string place{};
  /// The same as `function`, where a back end can work that out. It must change when that does.
  std::shared_ptr<const Formula> formula{};
  /// Where a dataset may be finer than the grid: its value for a node of that grid.
  std::function<double(const Grid&, Int3)> for_node{};

  bool varies() const { return static_cast<bool>(function); }
  bool is(double value) const { return !varies() && constant == value; }
  /// Throws an `InputError` where the value is not finite.
  double at(const Vec3& point) const;
  /// For a node of a grid, which lies at `point`.
  double at(const Grid& grid, Int3 node, const Vec3& point) const {
    return for_node ? for_node(grid, node) : at(point);
  }
};

/// A box of a dataset, in the narrowest type that holds it, and in (z, y, x) order.
struct StoredValues {
  std::variant<HostArray<double>, HostArray<float>, HostArray<std::uint8_t>,
               HostArray<std::uint16_t>>
      elements;
  /// For integers: what each that the type can hold stands for, or else NaN.
  std::shared_ptr<const std::vector<double>> meanings{};

  double operator[](Index index) const {
    const auto value = [&]<class Stored>(const HostArray<Stored>& all) -> double {
      if constexpr (std::is_integral_v<Stored>) {
        return (*meanings)[all[index]];
      } else {
        return all[index];
      }
    };
    return std::visit(value, elements);
  }
};

/// Values on the nodes or the cells of a grid. A flat axis has one of either.
struct Dataset {
  enum class Centering { nodes, cells };

  Grid grid;
  Centering centering = Centering::nodes;
  /// Fills a box of nodes or cells, in (z, y, x) order.
  std::function<void(const Box&, std::span<double>)> read;
  std::string place{};
  /// A missing value is read as NaN. This ends the message about one, and names its mark.
  std::string note_on_missing{};
  /// Optional. It gives the values of `read`, but NaN where that would refuse one.
  std::function<StoredValues(const Box&)> read_stored{};

  /// For values that lie on a GPU, whose back end can then take them from there.
  struct OnGpu {
    int number = 0;
    std::function<SharedArray(const Box&)> block;
    std::optional<std::vector<Label>> labels;
  };
  std::optional<OnGpu> on_gpu{};

  StoredValues stored_in(const Box& box) const;

  /// The values must outlive it. They are in (z, y, x) order.
  static Dataset held_in(const std::vector<double>& values, const Grid& grid,
                         Centering centering = Centering::nodes);

  /// The count of values along each axis.
  Int3 counts() const { return centering == Centering::nodes ? grid.nodes() : grid.cell_counts(); }
  /// The same on any grid. Nodes interpolate, and cells take the mean of those that they overlap.
  /// Beyond the ends, the last values go on.
  Dataset resampled(const Grid& other) const;
  /// Likewise, but a node whose cell is wider than the steps here takes the mean over it, and so
  /// misses no charge.
  Dataset resampled_as_density(const Grid& other) const;
};

using Distribution = std::variant<Scalar, Dataset>;

/// Its value, if it is one number everywhere.
std::optional<double> constant_of(const Distribution& distribution);
const std::string& place_of(const Distribution& distribution);

}  // namespace poisson3d
