#include <algorithm>

#include "solver/backend/cuda/shell.cuh"

namespace poisson3d::gpu {
namespace {

/// Returns the projection, if given the rows to leave out of it and if the pass can find it.
template <class Real>
std::optional<Totals> launch_pass(Context& context, const Domain& domain, const Pass<Real>& pass,
                                  const CheckSlot& slot,
                                  const std::optional<Box>& projects_outside = {}) {
  if (pass.depth == 1) {
    launch_single_pass(context, domain, pass, slot);
    return std::nullopt;
  }
  const auto march =
      pass.load.dense ? launch_marching_pass<Real, true> : launch_marching_pass<Real, false>;
  const std::optional<Shell> shell = Shell::of<Real>(context, domain, pass.walls);
  if (!shell) return march(context, domain, pass, {slot, domain.box, projects_outside});
  Pass<Real> plain = pass;
  plain.walls = {};
  march(context, shell->with_fixed_walls(domain), plain, {slot, shell->inside(domain.box)});
  launch_shell_pass(context, domain, *shell, pass, slot);
  return std::nullopt;
}

/// Queues all passes of a batch, and returns how each check would leave the fields.
template <class Real>
std::vector<SweepReport> queue_passes(Context& context, const Domain& domain,
                                      const Sweeps<Real>& batch, double* changes) {
  std::vector<SweepReport> after;
  SweepReport report;
  for (int i = 0; i < std::max(batch.checks, 1); ++i) {
    for_each_pass(batch, pass_depth(context, domain, batch), batch.from_zero && i == 0, report,
                  [&](const Pass<Real>& pass, bool is_last) {
                    report.projection = launch_pass(
                        context, domain, pass,
                        {i > 0 ? changes + i - 1 : nullptr,
                         is_last && batch.checks > 0 ? changes + i : nullptr, batch.threshold},
                        is_last && batch.checks == 0 ? batch.projects_outside : std::nullopt);
                  });
    after.push_back(report);
  }
  return after;
}

double* cleared_slots(Context& context, int count) {
  auto* changes = static_cast<double*>(context.scratch(count * sizeof(double)));
  if (count > 0)
    check(cudaMemsetAsync(changes, 0, count * sizeof(double), context.stream()), "clearing memory");
  return changes;
}

/// The changes up to the one that ended the batch.
std::vector<double> read_changes(Context& context, const double* changes, int count,
                                 double threshold) {
  double* first = context.mailbox<double>();
  check(cudaMemcpyAsync(first, changes, count * sizeof(double), cudaMemcpyDeviceToHost,
                        context.stream()),
        "reading the max change");
  context.synchronize();
  return {first, std::find_if(first, first + count - 1, [&](double change) {
                   return ends_batch(change, threshold);
                 }) + 1};
}

}  // namespace

template <class Real>
int pass_depth(const Context& context, const Domain& domain, const Sweeps<Real>& batch) {
  const Faces& walls = batch.op.faces;
  if (!suits_tuned_kernels<Real>(domain) ||
      (walls.sides != 0 && !Shell::of<Real>(context, domain, walls)))
    return 1;
  return batch.load.dense ? deepest_marching_pass<Real, true>(context)
                          : deepest_marching_pass<Real, false>(context);
}

template <class Real>
std::optional<double> run_tuned_pass(Context& context, const Domain& domain, const Pass<Real>& pass,
                                     bool measure) {
  if (!suits_tuned_kernels<Real>(domain)) return std::nullopt;
  double* change = measure ? cleared_slots(context, 1) : nullptr;
  launch_pass(context, domain, pass, {nullptr, change});
  return measure ? read_changes(context, change, 1, 0).front() : 0;
}

template <class Real>
std::optional<SweepReport> sweep_tuned(Context& context, const Domain& domain,
                                       const Sweeps<Real>& batch) {
  if (domain.box.empty() || batch.checks * sizeof(double) > Context::mailbox_bytes)
    return std::nullopt;
  double* changes = cleared_slots(context, batch.checks);
  SweepReport report;
  if (batch.checks > 0 && launch_resident_batch(context, domain, batch, changes)) {
    report.changes = read_changes(context, changes, batch.checks, batch.threshold);
    report.swapped = report.changes.size() * batch.count % 2 == 1;
    return report;
  }
  if (!suits_tuned_kernels<Real>(domain)) return std::nullopt;
  const std::vector<SweepReport> after = queue_passes(context, domain, batch, changes);
  if (batch.checks == 0) return after.front();
  const std::vector<double> measured =
      read_changes(context, changes, batch.checks, batch.threshold);
  report = after[measured.size() - 1];
  report.changes = measured;
  return report;
}

template int pass_depth(const Context&, const Domain&, const Sweeps<float>&);
template std::optional<double> run_tuned_pass(Context&, const Domain&, const Pass<float>&, bool);
template std::optional<SweepReport> sweep_tuned(Context&, const Domain&, const Sweeps<float>&);
template int pass_depth(const Context&, const Domain&, const Sweeps<double>&);
template std::optional<double> run_tuned_pass(Context&, const Domain&, const Pass<double>&, bool);
template std::optional<SweepReport> sweep_tuned(Context&, const Domain&, const Sweeps<double>&);

}  // namespace poisson3d::gpu
