#include "solver/simulation.hpp"

#include "solver/analysis/solution.hpp"
#include "solver/assembly/assemble.hpp"
#include "solver/backend/select.hpp"
#include "solver/methods/methods.hpp"

namespace poisson3d {
namespace {

template <class Real>
class TypedSimulation final : public Simulation {
 public:
  TypedSimulation(Backend& backend, const Problem& problem, Settings settings)
      : settings_(std::move(settings)),
        blueprint_(problem),
        warnings_(blueprint_.warnings),
        system_(
            assemble_system<Real>(blueprint_, backend, settings_.method == Method::jacobi ? 4 : 3)),
        excitation_(assemble_excitation(blueprint_, system_, !spares_remainder(), warnings_)),
        equations_(system_, excitation_),
        u_(equations_.start()),
        solution_(blueprint_, equations_, u_) {
    check_exact(blueprint_, system_.all_nodes().box);
    backend.synchronize();
  }

  const std::vector<std::string>& warnings() const override { return warnings_; }

  Box own_nodes() const override { return system_.domain.box; }

  void restore_potential(const Box& box, std::span<const double> values) override {
    u_.nodes.write(box, std::vector<Real>(values.begin(), values.end()));
  }

  void restore_state(const std::vector<double>& electrode_potentials,
                     const Progress& progress) override {
    for (const int e : excitation_.floating) u_.electrodes[e] = electrode_potentials.at(e);
    equations_.paint(u_);
    progress_ = progress;
  }

  Outcome solve(Monitor& monitor) override {
    Task<Real> task{equations_, settings_, monitor, u_, progress_};
    if (spares_remainder() && excitation_.dense) {
      task.exact_excitation = [this] {
        std::vector<std::string> known;
        return assemble_excitation(blueprint_, system_, true, known);
      };
    }
    const Outcome outcome = run(task);
    progress_ = outcome.progress;
    return outcome;
  }

  Solution& solution() override {
    if (!excitation_.floating.empty()) equations_.paint(u_);
    system_.slabs.exchange(u_.nodes.view());
    return solution_;
  }

  Outcome solve_unit(int electrode, bool pinned, Monitor& monitor,
                     const std::function<void(Solution&)>& use) override {
    const Excitation<Real> excitation = unit_excitation(blueprint_, system_, electrode, pinned);
    const Equations<Real> equations(system_, excitation);
    Vector<Real> u = equations.start();
    const Outcome outcome = run({equations, settings_, monitor, u});
    system_.slabs.exchange(u.nodes.view());
    StoredSolution<Real> solution(blueprint_, equations, u);
    use(solution);
    return outcome;
  }

 private:
  /// Jacobi's loop in a uniform medium keeps to three fields.
  bool spares_remainder() const {
    return std::is_same_v<Real, float> && settings_.method == Method::jacobi &&
           blueprint_.problem.is_uniform();
  }

  Outcome run(Task<Real> task) {
    task.imbalance = [&] {
      return account_for_charge(blueprint_, task.equations, task.u).charge_imbalance;
    };
    if (!solver_) solver_ = make_solver();
    const Outcome outcome = solver_->solve(task);
    // An iterate that may be resumed keeps its bits; uniform Jacobi sweeps keep the mean anyway.
    const bool keeps_mean = settings_.method == Method::jacobi && !system_.network;
    const bool is_kept = outcome.status == Status::interrupted ||
                         (keeps_mean && outcome.status == Status::max_iterations);
    if (task.equations.is_singular() && !is_kept) {
      task.equations.settle(task.u);
    } else {
      task.equations.paint(task.u);
    }
    system_.backend->synchronize();
    return outcome;
  }

  std::unique_ptr<Solver<Real>> make_solver() {
    if (settings_.method == Method::jacobi) return make_jacobi<Real>();
    if (settings_.method == Method::direct) return make_direct(system_);
    return make_krylov(system_, settings_.method);
  }

  Settings settings_;
  Blueprint blueprint_;
  std::vector<std::string> warnings_;
  System<Real> system_;
  Excitation<Real> excitation_;
  Equations<Real> equations_;
  Vector<Real> u_;
  StoredSolution<Real> solution_;
  Progress progress_;
  std::unique_ptr<Solver<Real>> solver_;
};

}  // namespace

std::unique_ptr<Simulation> Simulation::create(Backend& backend, const Problem& problem,
                                               Settings settings) {
  settings = Plan::of(problem, settings, 0, backend.team().size()).settings;
  if (settings.precision == Precision::float32)
    return std::make_unique<TypedSimulation<float>>(backend, problem, settings);
  return std::make_unique<TypedSimulation<double>>(backend, problem, settings);
}

std::vector<std::string> validate(const Problem& problem, const Settings& settings) {
  const std::unique_ptr<Backend> backend = make_dry_backend();
  return Simulation::create(*backend, problem, settings)->warnings();
}

}  // namespace poisson3d
