#pragma once

#include <span>
#include <vector>

#include "solver/assembly/layers.hpp"
#include "solver/kernels/terms.hpp"
#include "solver/model/problem.hpp"

namespace poisson3d {

inline constexpr int no_electrode = -1;

/// The distinct nodes that electrodes cover.
class Coverage {
 public:
  Coverage() = default;
  /// Takes spans in any order. Throws an `InputError` if two electrodes share a node.
  Coverage(const Problem& problem, std::vector<Span> spans);

  /// In (z, y, x) order.
  const std::vector<Span>& spans() const { return spans_; }
  std::span<const Span> row(int j, int k) const;
  int electrode_at(Int3 at) const;

 private:
  int rows_ = 0;
  std::vector<Span> spans_;
  std::vector<int> row_starts_;
};

/// A free stretch of the link from `at` up `axis` that ends on an electrode. Each end is an
/// electrode's number, or `no_electrode` where it is the link's own node.
struct Gap {
  Int3 at{};
  int axis = 0;
  Interval part;
  std::array<int, 2> ends{};
};

struct ElectrodeGeometry {
  Coverage coverage;
  std::vector<Gap> gaps;  ///< In (z, y, x) order.
};

/// Casts a ray along every grid line. Throws an `InputError` for an electrode that the grid misses,
/// and for two that overlap.
ElectrodeGeometry trace_electrodes(const Problem& problem);

/// On a periodic seam, an electrode on either side holds the point.
int electrode_containing(const Problem& problem, const Frame& frame, const Vec3& point);

/// Throws for two electrodes that overlap, even between the grid's lines.
void refuse_hidden_overlaps(const Problem& problem);
[[noreturn]] void refuse_overlap(const Problem& problem, int first, int second, Int3 near);

}  // namespace poisson3d
