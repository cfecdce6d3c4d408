#include "solver/methods/sparse_cg.hpp"

#include "solver/system/equations.hpp"

namespace poisson3d {

SparseCg::SparseCg(Backend& backend, Graph graph, UnstoredLevel* above)
    : backend_(&backend),
      all_(above != nullptr ? Domain::over(above->layout()) : graph.matrix.domain()),
      cycle_(backend, coarsen(backend, std::move(graph)), all_.box.size(), above),
      p_(backend, all_.layout),
      image_(backend, all_.layout) {}

double SparseCg::add_product(SparseMatrix& part, double factor, const Field<double>& x,
                             Field<double>& y) {
  if (!part.rows) return 0;
  return backend_
      ->run(all_,
            AddProduct{part.for_vector(*backend_, x.view(), x.view()), factor, x.view(), y.view()})
      .total();
}

void SparseCg::subtract_product(const Field<double>& x) {
  add_product(matrix(), -1, x, r());
  add_product(remainder_, -1, x, r());
}

SparseCg::Figures SparseCg::restart(Field<double>& x) {
  curvature_ = 0;
  p_.clear();
  image_.clear();
  return move(x, 0);
}

std::optional<SparseCg::Figures> SparseCg::step(Field<double>& x) {
  cycle_.solve();
  const View<const double> z = cycle_.z().view();
  const double along_last =
      curvature_ > 0 ? backend_->run(all_, SparseDot{z, image_.view()}).total() / curvature_ : 0;
  backend_->run(all_, Combine{-along_last, 1, z, p_.view()});
  const StepProducts products = cycle_.products(p_.view(), image_.view());
  curvature_ = require_finite(products.curvature + add_product(remainder_, 1, p_, image_));
  if (curvature_ <= 0) return std::nullopt;
  const double stride = products.slope / curvature_;
  Figures figures = move(x, stride);
  figures.energy_gain = stride * products.slope;
  return figures;
}

SparseCg::Figures SparseCg::move(Field<double>& x, double stride) {
  const Totals all = backend_->run(all_, SparseStep{matrix().rows.view(), stride, p_.view(),
                                                    image_.view(), x.view(), r().view()});
  return {all.max[0], require_finite(all.max[1]), std::sqrt(all.total()),
          require_finite(all.max[2])};
}

}  // namespace poisson3d
