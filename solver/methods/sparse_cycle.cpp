#include "solver/methods/sparse_cycle.hpp"

#include "solver/methods/dense_network.hpp"

namespace poisson3d {
namespace {

/// Two sweeps with these weights make the Chebyshev polynomial of [1/2, 2].
constexpr std::array<double, 2> sparse_weights{0.5617, 1.3895};
constexpr int levels_with_two_steps = 2;

std::vector<double> inverse_of_sparse(const SparseMatrix& matrix) {
  const std::vector<Row> rows = matrix.rows.read();
  const std::vector<Edge> edges = matrix.edges.read();
  DenseNetwork network(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    network.add_ground(i, rows[i].ground);
    // Each edge is listed at both of its ends.
    for (int e = rows[i].first; e < rows[i].end(); ++e)
      network.add_link(i, edges[e].to(), edges[e].conductance / 2.0);
  }
  return std::move(network).inverse();
}

}  // namespace

SparseCycle::SparseCycle(Backend& backend, std::vector<SparseLevel> levels, Index finer,
                         UnstoredLevel* unstored)
    : backend_(&backend), inverse_(backend, inverse_of_sparse(levels.back().matrix)) {
  if (unstored != nullptr) {
    const auto field = [&] { return Field<double>(backend, unstored->layout()); };
    stages_.push_back({{}, field(), field(), field(), {}, {}, unstored});
  }
  int accelerated = 0;
  for (SparseLevel& level : levels) {
    const int size = level.matrix.size();
    const auto field = [&] { return Field<double>(backend, Layout::list(size)); };
    Stage& stage = stages_.emplace_back(Stage{std::move(level), field(), field(), field()});
    if (accelerated == levels_with_two_steps || !stage.memberships || 2 * Index{size} > finer)
      continue;
    stage.direction = field();
    stage.image = field();
    ++accelerated;
    finer = size;
    recorded_depth_ = stages_.size();
  }
  recorded_ = backend.record([this] { cycle(recorded_depth_); });
}

void SparseCycle::solve(std::size_t depth) {
  Stage& stage = stages_[depth];
  if (depth == recorded_depth_) return recorded_();
  cycle(depth);
  if (!stage.direction) return;

  const Domain all = stage.matrix.domain();
  const StepProducts first = products(stage, stage.z.view(), stage.image.view());
  if (!(first.curvature > 0)) return;
  const double stride = first.slope / first.curvature;
  stage.direction.copy_from(stage.z);
  backend_->run(all, Combine{1, -stride, stage.image.view(), stage.r.view()});

  cycle(depth);
  const StepProducts second = products(stage, stage.z.view(), stage.image.view());
  // The second direction is z, less its part along the first.
  const double along_first = second.coupling / first.curvature;
  const double curvature = second.curvature - along_first * second.coupling;
  const double second_stride = curvature > 1e-9 * second.curvature ? second.slope / curvature : 0;
  backend_->run(all, Combine{second_stride, stride - second_stride * along_first,
                             stage.direction.view(), stage.z.view()});
}

void SparseCycle::cycle(std::size_t depth) {
  Stage& stage = stages_[depth];
  const Domain all = Domain::over(stage.r.layout());
  if (depth + 1 == stages_.size()) {
    backend_->run(all,
                  ApplyInverse<double>{all.box, inverse_.view(), stage.r.view(), stage.z.view()});
    return;
  }
  Stage& next = stages_[depth + 1];
  const View<double> z = stage.z.view();
  const View<double> spare = stage.spare.view();
  sweep(stage, sparse_weights[0], {}, spare);
  sweep(stage, sparse_weights[1], spare, z);
  sum_defects(stage, next.r.view());
  solve(depth + 1);
  if (stage.unstored != nullptr) {
    stage.unstored->add_parents(next.z.view(), z);
  } else {
    backend_->run(all, AddParents{stage.memberships.view(), next.z.view(), z});
  }
  sweep(stage, sparse_weights[1], z, spare);
  sweep(stage, sparse_weights[0], spare, z);
}

void SparseCycle::sweep(Stage& stage, double weight, View<const double> from, View<double> to) {
  if (stage.unstored != nullptr) return stage.unstored->sweep(weight, stage.r.view(), from, to);
  const SparseRows rows = from ? stage.matrix.for_vector(*backend_, from, from)
                               : SparseRows{stage.matrix.rows.view(), {}, {}};
  backend_->run(stage.matrix.domain(), SparseSweep{rows, weight, stage.r.view(), from, to});
}

void SparseCycle::sum_defects(Stage& stage, View<double> coarse) {
  const View<const double> z = stage.z.view();
  if (stage.unstored != nullptr) return stage.unstored->sum_defects(stage.r.view(), z, coarse);
  const View<double> defect = stage.spare.view();
  backend_->run(stage.matrix.domain(),
                SparseDefect{stage.matrix.for_vector(*backend_, z, z), stage.r.view(), z, defect});
  backend_->run(stage.members.domain(),
                SumMembers{stage.members.for_vector(*backend_, defect, {}), defect, coarse});
}

StepProducts SparseCycle::products(Stage& stage, View<const double> z, View<double> image) {
  if (stage.unstored != nullptr) return stage.unstored->products(stage.r.view(), z, image);
  return StepProducts::of(backend_->run(
      stage.matrix.domain(),
      SparseProducts{stage.matrix.for_vector(*backend_, z, z), stage.r.view(), z, image}));
}

}  // namespace poisson3d
