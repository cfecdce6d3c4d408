#include "solver/methods/sweeper.hpp"

namespace poisson3d {

template <class Real>
Sweeper<Real>::Sweeper(const Equations<Real>& equations, Vector<Real>& u)
    : equations_(&equations),
      u_(&u),
      spare_(equations.backend(), u.nodes.layout(), Contents::unset),
      weight_(equations.is_singular() ? 6.0 / 7 : 1) {
  spare_.copy_from(u.nodes);
  if (CutCells* cut = equations.system().cut_cells.get()) cut_damping_ = cut->damping();
}

template <class Real>
std::vector<double> Sweeper<Real>::run(int count, int checks, double threshold) {
  if (equations_->system().has_constant_stencil()) return run_uniform(count, checks, threshold);
  equations_->show_electrodes(*u_);
  std::vector<double> changes;
  while (std::ssize(changes) < checks &&
         (changes.empty() || !ends_batch(changes.back(), threshold))) {
    for (int sweep = 1; sweep < count; ++sweep) sweep_network(false);
    changes.push_back(sweep_network(true));
  }
  lag_ = 1;
  return changes;
}

template <class Real>
std::vector<double> Sweeper<Real>::run_uniform(int count, int checks, double threshold) {
  const Sweeps<Real> batch{equations_->system().uniform,
                           equations_->load(),
                           u_->nodes.view(),
                           spare_.view(),
                           {weight_},
                           false,
                           count,
                           checks,
                           threshold};
  SweepReport report = equations_->system().slabs.sweep(equations_->rhs().domain,
                                                        equations_->system().free_box, batch);
  if (report.swapped) swap(u_->nodes, spare_);
  lag_ = report.lag;
  return std::move(report.changes);
}

template <class Real>
double Sweeper<Real>::relax_nodes(bool measure) {
  const System<Real>& system = equations_->system();
  const Kernel kernel = system.with_symmetric_operator([&]<class Operator>(const Operator& op) {
    const Relax<Operator, Real> sweep{op, static_cast<Real>(weight_),
                                      equations_->rhs().dense.view(), u_->nodes.view(),
                                      spare_.view()};
    return tallied_if(measure && !system.cut_cells, sweep);
  });
  const double change = system.slabs.run(system.domain, u_->nodes.view(), kernel).largest();
  if (system.cut_cells) mend_cut_rows(*system.cut_cells);
  if (!measure) return 0;
  if (!system.cut_cells) return system.team().largest(change);
  const std::optional<Extremes> found =
      system.slabs.extremes(system.free_box, Values<Real>{u_->nodes.view(), spare_.view()});
  return found ? larger(found->max, -found->min) : 0;
}

template <class Real>
void Sweeper<Real>::mend_cut_rows(CutCells& cut) {
  cut.find_flows(u_->nodes, cut_flows_);
  equations_->backend().run(
      cut.free_rows(), MendRelaxedRows<Real>{equations_->system().network_operator(), weight_,
                                             cut.rows(), cut_flows_.view(), cut_damping_.view(),
                                             u_->nodes.view(), spare_.view()});
}

// A floating electrode with shunts of both signs would overshoot, so its step is damped by as much
// as they cancel.
template <class Real>
double Sweeper<Real>::sweep_network(bool measure) {
  const Equations<Real>& equations = *equations_;
  const std::vector<ContactSums> flows = equations.electrode_flows(*u_);
  double change = relax_nodes(measure);
  swap(u_->nodes, spare_);
  for (const int e : equations.floating()) {
    const double diagonal = equations.electrode_diagonal(e);
    const double damping =
        std::pow(over_diagonal(diagonal, equations.system().network->absolute_diagonal[e]), 2);
    const double step =
        damping * weight_ * over_diagonal(equations.rhs().electrodes[e] - flows[e].flow, diagonal);
    u_->electrodes[e] += step;
    change = larger(change, magnitude(step));
  }
  return change;
}

// A pass of several sweeps keeps no iterate in between, so its sweeps are run again.
template <class Real>
std::optional<Int3> Sweeper<Real>::largest_change_at() {
  if (lag_ == 0) return std::nullopt;
  if (const int sweeps = lag_; sweeps > 1) {
    swap(u_->nodes, spare_);
    run_uniform(sweeps - 1, 0, -1);
    run_uniform(1, 0, -1);
  }
  return largest_at(equations_->system(), Values<Real>{u_->nodes.view(), spare_.view()});
}

template class Sweeper<float>;
template class Sweeper<double>;

}  // namespace poisson3d
