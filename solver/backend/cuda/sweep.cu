#include <algorithm>

#include "solver/backend/cuda/sweep.cuh"

namespace poisson3d::gpu {
namespace {

/// Queues all passes of a batch, and returns how each check would leave the fields.
template <class Real, bool Dense>
std::vector<SweepReport> queue_passes(Context& context, const Domain& domain,
                                      const Sweeps<Real>& batch, double* changes) {
  const int depth = batch.op.faces.sides != 0 ? 1 : deepest_marching_pass<Real, Dense>(context);
  std::vector<SweepReport> after;
  SweepReport report;
  for (int i = 0; i < std::max(batch.checks, 1); ++i) {
    for_each_pass(batch, depth, batch.from_zero && i == 0, report,
                  [&](const Pass<Real>& pass, bool is_last) {
                    const CheckSlot slot{i > 0 ? changes + i - 1 : nullptr,
                                         is_last && batch.checks > 0 ? changes + i : nullptr,
                                         batch.threshold};
                    if (pass.depth == 1) return launch_single_pass(context, domain, pass, slot);
                    launch_marching_pass<Real, Dense>(context, domain, pass, slot);
                  });
    after.push_back(report);
  }
  return after;
}

/// The changes up to the one that ended the batch.
template <class Real>
std::vector<double> read_changes(Context& context, const Sweeps<Real>& batch,
                                 const double* changes) {
  double* first = context.mailbox<double>();
  check(cudaMemcpyAsync(first, changes, batch.checks * sizeof(double), cudaMemcpyDeviceToHost,
                        context.stream()),
        "reading the max change");
  context.synchronize();
  double* last = std::find_if(first, first + batch.checks - 1,
                              [&](double change) { return ends_batch(change, batch.threshold); });
  return {first, last + 1};
}

}  // namespace

template <class Real>
std::optional<SweepReport> sweep_tuned(Context& context, const Domain& domain,
                                       const Sweeps<Real>& batch) {
  const std::size_t bytes = batch.checks * sizeof(double);
  if (domain.box.empty() || domain.layout.plane > std::numeric_limits<int>::max() ||
      bytes > Context::mailbox_bytes) {
    return std::nullopt;
  }
  auto* changes = static_cast<double*>(context.scratch(bytes));
  if (bytes > 0) check(cudaMemsetAsync(changes, 0, bytes, context.stream()), "clearing memory");

  SweepReport report;
  if (batch.checks > 0 && launch_resident_batch(context, domain, batch, changes)) {
    report.changes = read_changes(context, batch, changes);
    report.swapped = report.changes.size() * batch.count % 2 == 1;
    return report;
  }
  if (domain.layout.pitch % Vector<Real>::size != 0) return std::nullopt;
  const std::vector<SweepReport> after =
      batch.load.dense ? queue_passes<Real, true>(context, domain, batch, changes)
                       : queue_passes<Real, false>(context, domain, batch, changes);

  if (batch.checks == 0) return after.front();
  const std::vector<double> measured = read_changes(context, batch, changes);
  report = after[measured.size() - 1];
  report.changes = measured;
  return report;
}

template std::optional<SweepReport> sweep_tuned(Context&, const Domain&, const Sweeps<float>&);
template std::optional<SweepReport> sweep_tuned(Context&, const Domain&, const Sweeps<double>&);

}  // namespace poisson3d::gpu
