#pragma once

#include "solver/backend/access.hpp"
#include "solver/backend/operations.hpp"

namespace poisson3d {

/// A `LineProduct` in the terms of column-major BLAS: c = op(a) op(b), once for each plane.
template <class Real>
struct Gemm {
  struct Operand {
    const Real* data;
    int leading;
    Index stride;  ///< From one plane's matrix to the next.
    bool transposed;
  };

  int m, n, k;
  int planes;
  Operand a, b;
  Real* c;
  int c_leading;
  Index c_stride;

  static Gemm of(const LineProduct<Real>& product) {
    const Box& box = product.box;
    const Layout& layout = BackendAccess::layout(product.from);
    const Index start = layout.offset(box.lo);
    const auto pitch = static_cast<int>(layout.pitch);
    const bool along_x = product.axis == 0;
    const Operand lines{BackendAccess::data(product.from) + start, pitch, layout.plane, false};
    const Operand matrix{BackendAccess::data(product.matrix),
                         static_cast<int>(BackendAccess::layout(product.matrix).pitch), 0,
                         product.transposed == along_x};
    return {box.extent(0),
            box.extent(1),
            box.extent(product.axis),
            box.extent(2),
            along_x ? matrix : lines,
            along_x ? lines : matrix,
            BackendAccess::data(product.to) + start,
            pitch,
            layout.plane};
  }
};

}  // namespace poisson3d
