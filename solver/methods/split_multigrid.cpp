// Multigrid where a permittivity may be 0. The system becomes a sparse network, and the answer goes
// back onto the nodes.

#include "solver/methods/sparse_solve.hpp"
#include "solver/methods/split_graph.hpp"
#include "solver/system/neutrality.hpp"

namespace poisson3d {
namespace {

template <class Real>
class SplitSolve {
 public:
  SplitSolve(const Task<Real>& task, SplitGraph<Real>& graph, const Wording& wording)
      : task_(&task),
        graph_(&graph),
        wording_(&wording),
        backend_(&task.equations.backend()),
        b_(*backend_, graph.vertices),
        x_(*backend_, graph.vertices),
        loose_(*backend_, graph.loose) {}

  Outcome run(std::optional<double>& bound) {
    task_->u.split = {};
    task_->equations.show_electrodes(task_->u);
    add_charges();
    std::vector<std::string> warnings = neutralise();
    add_drives();
    const SparseSolve::Rules rules{task_->settings, task_->monitor, [this] { store(0); },
                                   task_->equations.rhs().largest_given, epsilon<Real>};
    Outcome outcome =
        SparseSolve(*backend_, *graph_->cg, b_, x_, rules, task_->progress.last).run(bound);
    remove_means();
    const Box groups = x_.layout().box.with(0, leading().hi[0], x_.layout().box.hi[0]);
    const Extremes range =
        backend_->extremes(groups, Values<double>{x_.view(), {}}).value_or(Extremes::of(0, 0));
    store((range.min + range.max) / 2);
    add_up_excess();
    task_->u.split.is_blocked = is_blocked();
    outcome.warnings = std::move(warnings);
    return outcome;
  }

 private:
  SplitScheme<Real> scheme() const { return graph_->scheme(task_->u.nodes.view()); }
  /// The floating electrodes' vertices.
  Box leading() const { return Layout::list(std::ssize(graph_->floating)).box.moved({1, 0, 0}); }

  std::vector<double> loose_part(const Field<double>& all) const {
    Field<double> values(*backend_, loose_.layout(), Contents::unset);
    backend_->run(Domain::over(loose_.layout()),
                  GatherNodes{loose_.view(), all.view(), values.view()});
    return values.read();
  }

  void add_charges() {
    const Equations<Real>& equations = task_->equations;
    const Domain& sites = graph_->sites;
    Field<double> charges(*backend_, sites.layout, Contents::unset);
    backend_->run(sites, FindNodeCharges<Real>{scheme(), equations.load(), charges.view()});
    const Totals offers = backend_->run(sites, OfferCharges<Real>{{scheme()}, charges.view()});
    if (offers.largest() > 0) {
      throw InputError(equations.rhs().place,
                       "a source lies in a permittivity of 0, near " +
                           wording_->node(sites.box.node(static_cast<Index>(offers.largest()) - 1)),
                       "keep the sources within the media");
    }
    Field<double> volumes(*backend_, loose_ ? graph_->vertices : Layout{});
    backend_->run(sites, ShareCharges<Real>{{scheme()},
                                            offers.total() > 0,
                                            equations.system().volumes(),
                                            charges.view(),
                                            b_.view(),
                                            volumes.view()});
    std::vector<double> given;
    for (const int e : graph_->floating) given.push_back(equations.rhs().electrodes[e]);
    b_.write(leading(), given);
    loose_volumes_ = loose_part(volumes);
  }

  /// Calls `visit(first, end, volume)` for each piece that nothing fixes, and adds what it
  /// returns, times each vertex's weight, to a vector.
  template <class Visit>
  void adjust_loose_pieces(Field<double>& all, bool by_volume, Visit&& visit) {
    std::vector<PointTerm> terms;
    for (std::size_t piece = 0; piece + 1 < graph_->loose_starts.size(); ++piece) {
      const std::size_t first = graph_->loose_starts[piece];
      const std::size_t end = graph_->loose_starts[piece + 1];
      double volume = 0;
      for (std::size_t i = first; i < end; ++i) volume += loose_volumes_[i];
      const double amount = visit(first, end, volume);
      for (std::size_t i = first; i < end && amount != 0; ++i)
        terms.push_back({graph_->loose[i], amount * (by_volume ? loose_volumes_[i] : 1)});
    }
    add_terms(*backend_, terms, all.view());
  }

  std::string name_of_piece(std::size_t first) const {
    const int vertex = graph_->loose[first][0];
    if (vertex < leading().hi[0])
      return "the potential of the piece with " + wording_->electrode(graph_->floating[vertex - 1]);
    return "the potential of the piece at " + wording_->node(graph_->node_of(vertex));
  }

  std::vector<std::string> neutralise() {
    const RightHandSide<Real>& rhs = task_->equations.rhs();
    const std::vector<double> charges = loose_part(b_);
    SplitSums& sums = task_->u.split;
    std::vector<std::string> warnings;
    double most = 0;
    adjust_loose_pieces(b_, true, [&](std::size_t first, std::size_t end, double volume) {
      double net = 0;
      double absolute = 0;
      for (std::size_t i = first; i < end; ++i) {
        net += charges[i];
        absolute += std::fabs(charges[i]);
      }
      if (net == 0) return 0.0;
      const LooseCharge loose{net * wording_->charge_unit, std::fabs(net) / absolute, volume > 0};
      accept_background(
          loose, rhs.neutralizes, rhs.place, [&] { return name_of_piece(first); }, warnings);
      sums.added_charge -= net;
      if (std::fabs(net) > most) sums.added_density = -net / volume;
      most = larger(most, std::fabs(net));
      return -net / volume;
    });
    if (rhs.neutralizes && charges.empty()) warnings.emplace_back(idle_neutralize_warning);
    return warnings;
  }

  // With the free nodes at 0, what leaves a floating electrode is what the given potentials drive.
  void add_drives() {
    const Equations<Real>& equations = task_->equations;
    backend_->run(graph_->sites, AddDrives<Real>{scheme(), b_.view(), x_.view()});
    if (graph_->floating.empty()) return;
    const std::vector<ContactSums> flows = equations.electrode_flows(equations.start());
    std::vector<double> given = b_.read(leading());
    std::vector<double> potentials;
    for (const int e : graph_->floating) {
      given[potentials.size()] -= flows[e].flow;
      potentials.push_back(task_->u.electrodes[e]);
    }
    b_.write(leading(), given);
    x_.write(leading(), potentials);
  }

  void remove_means() {
    const std::vector<double> potentials = loose_part(x_);
    adjust_loose_pieces(x_, false, [&](std::size_t first, std::size_t end, double volume) {
      double sum = 0;
      for (std::size_t i = first; i < end; ++i) sum += loose_volumes_[i] * potentials[i];
      return volume > 0 ? -sum / volume : -potentials[first];
    });
  }

  void store(double filling) {
    Vector<Real>& u = task_->u;
    backend_->run(graph_->sites,
                  StoreMeans<Real>{graph_->scheme(), x_.view(), filling, u.nodes.view()});
    const std::vector<double> potentials = x_.read(leading());
    for (std::size_t i = 0; i < potentials.size(); ++i)
      u.electrodes[graph_->floating[i]] = potentials[i];
    task_->equations.fill_electrode_nodes(u);
  }

  void add_up_excess() {
    const System<Real>& system = task_->equations.system();
    SplitSums& sums = task_->u.split;
    const auto excess_on = [&](const Box& nodes, int wall) {
      return Drain::of(backend_->run(
          Domain::over(graph_->sites.layout, nodes),
          SplitExcess<Real>{scheme(), task_->equations.rhs().inflows, wall, x_.view()}));
    };
    const Box& free = graph_->sites.box;
    const Drain all = excess_on(free, -1);
    sums.flow = all.flow;
    sums.twice_energy = all.twice_energy;
    for (int side = 0; side < side_count && !free.empty(); ++side) {
      if (has_side(system.fixed_sides, side))
        sums.wall_flows.at(side) = excess_on(free.face(side), side).flow;
    }
    Field<ContactSums> excesses(*backend_, graph_->ties.layout(), Contents::unset);
    backend_->run(Domain::over(excesses.layout()),
                  ContactExcess<Real>{system.network_operator(), free, graph_->ties.view(),
                                      task_->u.nodes.view(), x_.view(), excesses.view()});
    const std::vector<Contact> contacts = system.network->contacts.read();
    const std::vector<ContactSums> each = excesses.read();
    sums.electrode_flows.resize(task_->u.electrodes.size());
    for (std::size_t i = 0; i < each.size(); ++i) {
      sums.electrode_flows[contacts[i].electrode] += each[i].flow;
      sums.twice_energy += each[i].twice_energy;
    }
  }

  // The drops along a path between two conductors add up to their voltage, however rough x is and
  // however weak the path. So there is no such path if all drops together come to less.
  bool is_blocked() const {
    const double voltage = task_->equations.rhs().least_voltage;
    return voltage > 0 &&
           backend_->run(graph_->sites, SumDrops<Real>{scheme(), x_.view()}).total() < voltage / 2;
  }

  const Task<Real>* task_;
  SplitGraph<Real>* graph_;
  const Wording* wording_;
  Backend* backend_;
  Field<double> b_, x_;
  Field<Int3> loose_;
  std::vector<double> loose_volumes_;
};

template <class Real>
class SplitMultigrid final : public Algorithm<Real> {
 public:
  explicit SplitMultigrid(Wording wording) : wording_(std::move(wording)) {}

  Outcome solve(const Task<Real>& task) override {
    if (!graph_ || graph_->floating != task.equations.floating()) {
      graph_.reset();
      bound_.reset();
      graph_ = std::make_unique<SplitGraph<Real>>(task.equations);
    }
    return SplitSolve<Real>(task, *graph_, wording_).run(bound_);
  }

 private:
  Wording wording_;
  std::unique_ptr<SplitGraph<Real>> graph_;
  std::optional<double> bound_;
};

}  // namespace

template <class Real>
std::unique_ptr<Algorithm<Real>> make_split_multigrid(Wording wording) {
  return std::make_unique<SplitMultigrid<Real>>(std::move(wording));
}

// Every node is taken to have a medium: it has its groups, a dataset's value, its first vertex and
// its charge. A vertex's remainders and vectors take less than building its levels does.
Memory split_multigrid_memory(const Footprint& size) {
  return {size.nodes * (2 * sizeof(int) + 2 * sizeof(double) + SparseCg::bytes_for_a_vertex)};
}

template std::unique_ptr<Algorithm<float>> make_split_multigrid(Wording);
template std::unique_ptr<Algorithm<double>> make_split_multigrid(Wording);

}  // namespace poisson3d
