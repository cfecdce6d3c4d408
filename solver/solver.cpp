#include "solver/solver.hpp"

#include "solver/analysis/solution.hpp"
#include "solver/assembly/chunk_samples.hpp"
#include "solver/assembly/right_hand_side.hpp"
#include "solver/assembly/split_nodes.hpp"
#include "solver/assembly/system.hpp"
#include "solver/diagnosis/warnings.hpp"
#include "solver/methods/column_block.hpp"
#include "solver/methods/methods.hpp"
#include "solver/plan.hpp"

namespace poisson3d::engine {
namespace {

void append(Warnings& all, const Warnings& more) {
  all.insert(all.end(), more.begin(), more.end());
}

template <class Real>
class TypedSolver final : public Solver {
 public:
  /// It `is_repeated` where other ranks make the same solves.
  TypedSolver(Backend& backend, const Structure& structure, Settings settings, bool is_repeated)
      : settings_(std::move(settings)),
        discretization_(structure),
        // Jacobi makes four sweeps in a pass, and needs a ghost plane for each.
        system_(assemble_system<Real>(discretization_, backend,
                                      settings_.method == Method::jacobi ? 4 : 3)),
        warnings_(warnings_about(discretization_)) {
    if (system_.loses_film) warn_of_lost_film(warnings_);
    if (is_repeated)
      warnings_.emplace_back(
          "with a permittivity of 0 each rank solves the whole problem, so more ranks gain "
          "nothing");
  }

  std::unique_ptr<Solution> solve(const Sources& sources, const Guess& guess,
                                  Watcher& watcher) override {
    return iterate(sources, start_from(sources, guess), !guess, watcher);
  }

  std::unique_ptr<Solution> superpose(const Sources& sources, const std::vector<Term>& terms,
                                      Watcher& watcher) override {
    std::unique_ptr<StoredSolution<Real>> sum = prepare(sources);
    double error = 0;
    for (const Term& term : terms) {
      sum->add(*term.solution, term.factor);
      error += std::fabs(term.factor) * term.error;
    }
    const Equations<Real>& equations = sum->equations();
    Check check{0, 0, ratio(error, equations.remove_mean(sum->u()))};
    // The nodes' means do not tell what the groups of split nodes hold.
    if (!(check.max_error <= settings_.tolerance) || system_.split)
      return iterate(sources, std::move(sum), false, watcher);
    check.residual = ResidualGauge(equations, false).relative(equations.residual(sum->u()));
    sum->set_outcome({Status::converged, {check}, {}});
    sum->refresh();
    return sum;
  }

  std::unique_ptr<Solution> adopt(const Sources& sources, const Guess& stored) override {
    std::unique_ptr<StoredSolution<Real>> solution = start_from(sources, stored);
    solution->refresh();
    return solution;
  }

  void drop_tables() override { algorithm_.reset(); }

  int block_size() const override {
    return system_.contrast < least_hard_contrast && !system_.split &&
                   discretization_.terminals.size() == 0
               ? most_block_columns(discretization_.scene, settings_)
               : 0;
  }

  std::vector<BlockColumn> solve_block(const std::vector<int>& electrodes,
                                       const std::function<Watcher&(int)>& watch) override {
    ColumnBlock<Real> block(system_, electrodes.size());
    std::vector<BlockColumn> columns;
    for (const int electrode : electrodes) {
      Watcher& watcher = watch(electrode);
      Warnings known;
      RightHandSide<Real> rhs = assemble_right_hand_side(
          discretization_, system_, Sources::unit(discretization_.scene, electrode, true),
          Deposit<Real>(discretization_, system_, usual_remainder()), known);
      const Equations<Real> equations(system_, rhs);
      Vector<Real> u = equations.start();
      const Outcome outcome = run_algorithm(
          {equations, settings_, watcher, u, {}, true, equations.electrode_diagonal(electrode)});
      if (watcher.wants_stop()) break;
      columns.push_back({outcome, block.add(equations, u, electrode)});
      for (double& charge : columns.back().charges) charge *= discretization_.scales.charge;
    }
    return columns;
  }

  void keep(std::shared_ptr<const SpaceCharge> space_charge) override {
    kept_.reset();
    Deposit<Real> deposit(discretization_, system_, usual_remainder());
    deposit.add(*space_charge);
    Warnings warnings = warnings_about(discretization_, *space_charge);
    kept_.emplace(Kept{std::move(space_charge), std::move(deposit), std::move(warnings)});
  }

  std::vector<std::string> check(const Sources& sources) override {
    return prepare(sources)->warnings();
  }

  void check(const Scalar& exact) const override {
    const std::vector<double> potentials(discretization_.scene.electrodes.size());
    for (const Box& chunk :
         set_up_chunks(system_.all_nodes().box.intersection(discretization_.scene.window)))
      sample_exact(system_.backend->for_sampling(), discretization_, exact, chunk, potentials);
  }

  Limits limits(const Sources& sources, const std::vector<Vec3>& probes) const override {
    Limits found = find_limits(discretization_, sources, probes);
    if (system_.split) found.first_order = error_on_slopes * system_.split->share_on_slopes;
    return found;
  }

  std::vector<std::string> capacitance_warnings() const override {
    return warnings_about_capacitance(discretization_);
  }

  bool misses_a_part() const override {
    return system_.loses_film || poisson3d::misses_a_part(discretization_);
  }

 private:
  struct Kept {
    std::shared_ptr<const SpaceCharge> space_charge;
    Deposit<Real> deposit;
    Warnings warnings;
  };

  Int3 nearest_stated_node(Int3 at) const {
    const Box& window = discretization_.scene.window;
    for (int axis = 0; axis < 3; ++axis)
      at[axis] = std::clamp(at[axis] - window.lo[axis], 0, window.extent(axis) - 1);
    return at;
  }

  Remainder usual_remainder() const {
    return keeps_remainder(discretization_.scene, settings_) ? Remainder::kept : Remainder::dropped;
  }

  Deposit<Real> deposit(const Sources& sources, Remainder remainder, Warnings& warnings) const {
    const auto& charges = sources.space_charges;
    const bool starts_kept = kept_ && remainder == usual_remainder() && !charges.empty() &&
                             charges.front() == kept_->space_charge;
    Deposit<Real> all =
        starts_kept ? kept_->deposit.copy() : Deposit<Real>(discretization_, system_, remainder);
    if (starts_kept) append(warnings, kept_->warnings);
    for (std::size_t i = starts_kept ? 1 : 0; i < charges.size(); ++i) {
      all.add(*charges[i]);
      append(warnings, warnings_about(discretization_, *charges[i]));
    }
    return all;
  }

  std::unique_ptr<StoredSolution<Real>> prepare(const Sources& sources) {
    Warnings warnings = warnings_;
    if (system_.split) require_in_media(discretization_.scene, sources);
    Deposit<Real> charge = deposit(sources, usual_remainder(), warnings);
    append(warnings, warnings_about(discretization_, sources, charge.moments));
    Inputs inputs{&discretization_, sources, charge.point_charges,
                  charge.background * discretization_.scales.density};
    RightHandSide<Real> rhs =
        assemble_right_hand_side(discretization_, system_, sources, std::move(charge), warnings);
    inputs.background += rhs.added_density;
    return std::make_unique<StoredSolution<Real>>(system_, std::move(rhs), std::move(inputs),
                                                  std::move(warnings));
  }

  std::unique_ptr<StoredSolution<Real>> start_from(const Sources& sources, const Guess& guess) {
    std::unique_ptr<StoredSolution<Real>> solution = prepare(sources);
    if (guess) {
      solution->refresh();
      guess(*solution);
    }
    return solution;
  }

  std::unique_ptr<Solution> iterate(const Sources& sources,
                                    std::unique_ptr<StoredSolution<Real>> solution, bool from_zero,
                                    Watcher& watcher) {
    const std::function<Solution&()> present = [&]() -> Solution& {
      solution->refresh();
      return *solution;
    };
    system_.backend->synchronize();
    watcher.started(present);
    const Task<Real> task{solution->equations(),        settings_, watcher, solution->u(),
                          solution->outcome().progress, from_zero};
    Outcome outcome = run_algorithm(task);
    if (algorithm().can_examine(task, outcome)) examine(sources, task, outcome);
    finish(task, outcome.status);
    if (outcome.change_at) outcome.change_at = nearest_stated_node(*outcome.change_at);
    solution->set_outcome(outcome);
    solution->refresh();
    system_.backend->synchronize();
    return solution;
  }

  Algorithm<Real>& algorithm() {
    if (algorithm_) return *algorithm_;
    if (system_.split) {
      const Scene* scene = &discretization_.scene;
      const auto node = [scene](Int3 at) { return point_text(scene->grid.position(at)); };
      const auto electrode = [scene](int e) {
        return "electrode '" + scene->electrodes[e].name + "'";
      };
      return *(algorithm_ =
                   make_split_multigrid<Real>({node, electrode, discretization_.scales.charge}));
    }
    const Method method = settings_.method;
    algorithm_ = method == Method::jacobi ? make_jacobi<Real>()
                 : method == Method::direct
                     ? make_direct(system_)
                     : make_krylov<Real>(method, takes_aggregates(discretization_.scene, settings_,
                                                                  system_.contrast));
    return *algorithm_;
  }

  /// A solve that an exception cuts short may leave the tables half built.
  Outcome run_algorithm(const Task<Real>& task) {
    try {
      return algorithm().solve(task);
    } catch (...) {
      drop_tables();
      throw;
    }
  }

  /// Gives the method a right-hand side with all of its digits.
  void examine(const Sources& sources, const Task<Real>& task, Outcome& outcome) {
    if (!task.equations.rhs().lacks_remainder()) return algorithm().examine(task, outcome);
    Warnings known;
    RightHandSide<Real> exact = assemble_right_hand_side(
        discretization_, system_, sources, deposit(sources, Remainder::kept, known), known);
    algorithm().examine({Equations<Real>(system_, exact), settings_, task.monitor, task.u},
                        outcome);
  }

  /// An iterate that may be resumed keeps its bits. Uniform Jacobi sweeps keep the mean anyway.
  void finish(const Task<Real>& task, Status status) const {
    const bool keeps_mean = settings_.method == Method::jacobi && system_.has_constant_stencil();
    const bool is_kept =
        status == Status::interrupted || (keeps_mean && status == Status::max_iterations);
    if (task.equations.is_singular() && !is_kept) {
      task.equations.remove_mean(task.u);
    } else {
      task.equations.fill_electrode_nodes(task.u);
    }
  }

  Settings settings_;
  Discretization discretization_;
  System<Real> system_;
  Warnings warnings_;
  std::optional<Kept> kept_;
  std::unique_ptr<Algorithm<Real>> algorithm_;
};

}  // namespace

// This is the one switch on precision.
std::unique_ptr<Solver> Solver::create(Backend& backend, const Structure& structure,
                                       const Settings& settings) {
  Settings chosen = settings;
  chosen.method = choose_method(structure, settings, backend.team().size()).method;
  const bool is_repeated = structure.has_zeros && backend.team().size() > 1;
  if (is_repeated) backend.join(Team::alone(), backend.sharers());
  try {
    if (chosen.precision == Precision::float32)
      return std::make_unique<TypedSolver<float>>(backend, structure, chosen, is_repeated);
    return std::make_unique<TypedSolver<double>>(backend, structure, chosen, is_repeated);
  } catch (const FoundZeros&) {
    Structure with_zeros = structure;
    with_zeros.has_zeros = true;
    return create(backend, with_zeros, settings);
  }
}

}  // namespace poisson3d::engine
