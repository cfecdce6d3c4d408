#pragma once

#include <span>
#include <vector>

#include "solver/kernels/terms.hpp"
#include "solver/sampling/scene.hpp"

namespace poisson3d {

/// The distinct nodes that electrodes cover.
class Coverage {
 public:
  Coverage() = default;
  /// Takes spans in any order. Throws an `InputError` if two electrodes share a node, unless
  /// `may_meet(first, second, point)`. One of them then has it.
  Coverage(const Structure& structure, HostArray<Span> spans,
           const std::function<bool(int, int, const Vec3&)>& may_meet);

  /// In (z, y, x) order.
  const std::vector<Span>& spans() const { return spans_; }
  std::span<const Span> row(int j, int k) const;
  /// Their parts within a box.
  std::vector<Span> spans_in(const Box& box) const;
  int electrode_at(Int3 at) const;
  bool covers(Int3 at) const { return electrode_at(at) != no_electrode; }

 private:
  int rows_ = 0;
  std::vector<Span> spans_;
  std::vector<int> row_starts_;
};

[[noreturn]] void refuse_overlap(const Structure& structure, int first, int second, Int3 near);

}  // namespace poisson3d
