#include <algorithm>
#include <memory>
#include <utility>

#include "solver/core/parallel.hpp"
#include "solver/model/values.hpp"

namespace poisson3d {
namespace {

/// One value, as a weighted sum of a run of others.
struct Blend {
  int first = 0;
  std::vector<double> weights{1.0};

  int end() const { return first + static_cast<int>(weights.size()); }
};

Blend blend_at_node(const Axis& source, double coordinate) {
  const auto [below, fraction] =
      source.locate(std::clamp(coordinate, source.start(), source.end()));
  return fraction == 0 ? Blend{below} : Blend{below, {1 - fraction, fraction}};
}

Blend blend_over_cell(const Axis& source, double from, double to) {
  const double lo = source.index(std::clamp(from, source.start(), source.end()));
  const double hi = source.index(std::clamp(to, source.start(), source.end()));
  Blend blend{smaller(static_cast<int>(lo), larger(source.cells() - 1, 0))};
  if (hi <= blend.first + 1) return blend;
  blend.weights.clear();
  const double length = source.coordinate(hi) - source.coordinate(lo);
  for (double cell = blend.first; cell < hi; ++cell) {
    blend.weights.push_back(
        (source.coordinate(smaller(cell + 1, hi)) - source.coordinate(larger(cell, lo))) / length);
  }
  return blend;
}

/// The mean between two coordinates of the line through the nodes.
Blend blend_between(const Axis& source, double from, double to) {
  const double lo = source.index(std::clamp(from, source.start(), source.end()));
  const double hi = source.index(std::clamp(to, source.start(), source.end()));
  Blend blend = blend_over_cell(source, from, to);
  const std::vector<double> cells =
      std::exchange(blend.weights, std::vector<double>(blend.weights.size() + 1));
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const double cell = blend.first + static_cast<double>(i);
    const double middle = (larger(cell, lo) + smaller(cell + 1, hi)) / 2 - cell;
    blend.weights[i] += cells[i] * (1 - middle);
    blend.weights[i + 1] += cells[i] * middle;
  }
  return blend;
}

class Resampler {
 public:
  Resampler(Dataset source, Grid target, bool keeps_sum)
      : source_(std::move(source)), target_(std::move(target)), keeps_sum_(keeps_sum) {}

  /// The source is read a few planes at a time, since it may be far finer than the target.
  void operator()(const Box& box, std::span<double> values) const {
    if (box.empty()) return;
    const std::array blends{blends_along(0, box), blends_along(1, box), blends_along(2, box)};
    Box needed;
    for (int axis = 0; axis < 3; ++axis)
      needed = needed.with(axis, std::ranges::min(blends[axis], {}, &Blend::first).first,
                           std::ranges::max(blends[axis], {}, &Blend::end).end());
    const Index plane_size = needed.with(2, 0, 1).size();
    HostArray<double> read;
    for (const Box& planes : chunks_of(needed, larger(chunk_nodes, plane_size))) {
      read.resize(static_cast<std::size_t>(planes.size()));
      source_.read(planes, read);
      parallel_for(box.size() / box.extent(0), [&](Index row) {
        const std::span<double> sums = values.subspan(row * box.extent(0), box.extent(0));
        if (planes.lo == needed.lo) std::ranges::fill(sums, 0);
        const Blend& y = blends[1][row % box.extent(1)];
        const Blend& z = blends[2][row / box.extent(1)];
        const Box rows{{planes.lo[0], y.first, z.first}, {planes.lo[0] + 1, y.end(), z.end()}};
        for_each_node(rows.intersection(planes), [&](Int3 start) {
          add_row(blends[0], y.weights[start[1] - y.first] * z.weights[start[2] - z.first],
                  std::span(read).subspan(planes.linear_index(start)), planes.lo[0], sums);
        });
      });
    }
  }

 private:
  /// `row` starts at the source's index `first`.
  static void add_row(const std::vector<Blend>& blends, double weight, std::span<const double> row,
                      int first, std::span<double> sums) {
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const Blend& x = blends[i];
      for (int own = x.first; own < x.end(); ++own)
        sums[i] += x.weights[own - x.first] * weight * row[own - first];
    }
  }

  Blend blend_for(const Axis& source, const Axis& target, int i) const {
    if (source_.centering == Dataset::Centering::cells)
      return blend_over_cell(source, target.coordinate(i), target.coordinate(i + 1));
    const bool is_coarse =
        keeps_sum_ && !source.is_flat() &&
        target.step_at(target.coordinate(i)) > (1 + snap_distance) * source.largest_step() &&
        i >= target.first_stated() && i < target.end_stated();
    return is_coarse ? blend_between(source, target.face(i - 1), target.face(i))
                     : blend_at_node(source, target.coordinate(i));
  }

  std::vector<Blend> blends_along(int axis, const Box& box) const {
    std::vector<Blend> blends;
    for (int i = box.lo[axis]; i < box.hi[axis]; ++i)
      blends.push_back(blend_for(source_.grid[axis], target_[axis], i));
    return blends;
  }

  Dataset source_;
  Grid target_;
  bool keeps_sum_;
};

}  // namespace

Dataset Dataset::resampled(const Grid& other) const {
  if (other == grid) return *this;
  return {other, centering, Resampler(*this, other, false), place, note_on_missing};
}

Dataset Dataset::resampled_as_density(const Grid& other) const {
  if (other == grid) return *this;
  return {other, centering, Resampler(*this, other, true), place, note_on_missing};
}

}  // namespace poisson3d
