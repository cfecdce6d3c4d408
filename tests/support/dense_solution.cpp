#include "solver/backend/select.hpp"
#include "solver/geometry/shapes.hpp"
#include "tests/support/assembled.hpp"
#include "tests/support/random_problem.hpp"

namespace poisson3d::test {
namespace {

/// Nodes joined by conductances. Elimination only ever adds them, so no contrast loses digits. A
/// few are negative, beside surfaces.
class Circuit {
 public:
  explicit Circuit(std::size_t count)
      : link_(count, std::vector<long double>(count)),
        linked_(count),
        ground_(count),
        charge_(count),
        potential_(count),
        given_(count) {}

  void hold(std::size_t i, double potential) {
    given_[i] = true;
    potential_[i] = potential;
  }
  void feed(std::size_t i, double ground, double charge) {
    ground_[i] += ground;
    charge_[i] += charge;
  }
  /// All `hold`s must come first.
  void join(std::size_t i, std::size_t j, long double conductance) {
    if (given_[i]) std::swap(i, j);
    if (given_[j]) {
      ground_[i] += conductance;
      charge_[i] += conductance * potential_[j];
    } else if (i != j) {
      link_[std::min(i, j)][std::max(i, j)] += conductance;
    }
  }

  /// Throws unless the matrix is positive, but for the last pivot of a singular one.
  void eliminate() {
    const std::size_t count = link_.size();
    diagonal_ = pivot_ = ground_;
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t j = i + 1; j < count; ++j)
        diagonal_[i] += link_[i][j], diagonal_[j] += link_[i][j];
    }
    for (std::size_t k = 0; k < count; ++k) {
      pivot_[k] = ground_[k];
      for (std::size_t j = k + 1; j < count; ++j) pivot_[k] += link_[k][j];
      if (pivot_[k] < 0 && !given_[k]) throw std::logic_error("the matrix is not positive");
      for (std::size_t i = k + 1; i < count; ++i) {
        if (link_[k][i] == 0) continue;
        linked_[k].push_back(i);
        const long double part = link_[k][i] / pivot_[k];
        ground_[i] += part * ground_[k];
        for (std::size_t j = i + 1; j < count; ++j) link_[i][j] += part * link_[k][j];
      }
    }
  }

  std::vector<long double> solve() const { return solve_for(charge_, potential_); }

  /// The maximum norm of the inverse times the diagonal, over the largest entry of their product
  /// with ones. It is 1 if the inverse has no negative entry.
  double excess_of_magnitudes() const {
    const std::vector<long double> zeros(link_.size());
    std::vector<long double> sums = zeros;
    std::vector<long double> magnitudes = zeros;
    for (std::size_t j = 0; j < zeros.size(); ++j) {
      std::vector<long double> column = zeros;
      column[j] = diagonal_[j];
      column = solve_for(column, zeros);
      for (std::size_t i = 0; i < zeros.size(); ++i)
        sums[i] += column[i], magnitudes[i] += std::fabs(column[i]);
    }
    const long double largest = std::ranges::max(magnitudes);
    return largest == 0 ? 1 : static_cast<double>(largest / std::ranges::max(sums));
  }

 private:
  std::vector<long double> solve_for(std::vector<long double> charge,
                                     std::vector<long double> potential) const {
    const std::size_t count = link_.size();
    for (std::size_t k = 0; k < count; ++k) {
      if (charge[k] == 0) continue;
      for (const std::size_t i : linked_[k]) charge[i] += link_[k][i] / pivot_[k] * charge[k];
    }
    for (std::size_t k = count; k-- > 0;) {
      if (given_[k] || pivot_[k] == 0) continue;
      long double total = charge[k];
      for (const std::size_t j : linked_[k]) total += link_[k][j] * potential[j];
      potential[k] = total / pivot_[k];
    }
    return potential;
  }

  std::vector<std::vector<long double>> link_;
  std::vector<std::vector<std::size_t>> linked_;  ///< Each eliminated row's entries that are not 0.
  std::vector<long double> ground_, charge_, potential_, diagonal_, pivot_;
  std::vector<bool> given_;
};

/// The cut cells' terms as links, from the flows of one node at a time.
void add_cut_cells(const Equations<double>& equations, Circuit& circuit) {
  const System<double>& system = equations.system();
  if (!system.cut_cells) return;
  const Box box = system.lattice.box();
  const std::vector<CutRow> rows = system.cut_cells->read_rows();
  Field<double> flows;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    Vector<double> unit = equations.zeros();
    unit.nodes.write(Box::at(rows[i].at), std::vector{1.0});
    system.cut_cells->find_flows(unit.nodes, flows);
    const std::vector<double> column = flows.read();
    for (std::size_t j = 0; j < rows.size(); ++j)
      circuit.join(box.linear_index(rows[i].at), box.linear_index(rows[j].at), -column[j] / 2);
  }
}

Circuit circuit_of(const Discretization& discretization, const Equations<double>& equations) {
  const Box box = discretization.scene.lattice.box();
  const Network<double>& network = *equations.system().network;
  const RightHandSide<double>& rhs = equations.rhs();
  const std::vector<Electrode>& electrodes = discretization.scene.electrodes;
  const auto first = static_cast<std::size_t>(box.size());
  const std::vector<double> start = equations.start().nodes.read();
  const std::vector<double> ground = network.ground.read();
  const std::vector<double> charge = rhs.dense.read();
  Circuit circuit(first + electrodes.size());
  for_each_node(box, [&](Int3 at) {
    const Index i = box.linear_index(at);
    if (!discretization.scene.free_box().contains(at) || discretization.coverage.covers(at))
      circuit.hold(i, start[i]);
    circuit.feed(i, ground[i], charge[i]);
  });
  for (std::size_t e = 0; e < electrodes.size(); ++e) {
    if (!electrodes[e].floats) circuit.hold(first + e, rhs.electrodes[e]);
    circuit.feed(first + e, 0, rhs.electrodes[e]);
  }
  const std::vector<Flags> flags = network.flags.read();
  const std::vector<int> depths = network.own_link_rows.read();
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<double> links = network.link[axis].read();
    for_each_node(box, [&](Int3 at) {
      if (has_side(flag::cut_sides(flags[box.linear_index(at)]), upper_side(axis))) return;
      const int plane = at[2] - depths[at[2] * box.extent(1) + at[1]];
      circuit.join(box.linear_index(at),
                   box.linear_index(discretization.scene.lattice.neighbour(at, upper_side(axis))),
                   links[box.linear_index({at[0], at[1], plane})]);
    });
  }
  for (const Contact& contact : discretization.contacts) {
    if (electrodes[contact.electrode].floats)
      circuit.join(box.linear_index(contact.at), first + contact.electrode, contact.conductance);
  }
  for (const Bridge& bridge : discretization.bridges)
    circuit.join(first + bridge.ends[0], first + bridge.ends[1], bridge.conductance);
  add_cut_cells(equations, circuit);
  circuit.eliminate();
  return circuit;
}

/// A material that changes nothing makes assembly write the links out, even in a uniform box.
Problem with_stored_links(Problem problem) {
  if (!problem.structure.has_one_medium()) return problem;
  const Grid& grid = problem.structure.grid;
  const Bounds whole = Bounds::of(grid).grown(grid.each(&Axis::largest_step));
  const ShapePtr all = box_of(whole);
  problem.structure.materials.insert(problem.structure.materials.begin(), Material{all});
  return problem;
}

}  // namespace

double excess_of_inverse(const Problem& problem) {
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  const Assembled<double> assembled(*cpu, with_stored_links(problem), Remainder::kept);
  if (assembled.equations.has_only_resistors()) return 1;
  return circuit_of(assembled.discretization, assembled.equations).excess_of_magnitudes();
}

std::vector<double> dense_solution(const Problem& problem) {
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  const Assembled<double> assembled(*cpu, with_stored_links(problem), Remainder::kept);
  const Discretization& discretization = assembled.discretization;
  const Equations<double>& equations = assembled.equations;
  const std::vector<long double> potential = circuit_of(discretization, equations).solve();

  const Box box = discretization.scene.lattice.box();
  const auto at_node = [&](Int3 at) {
    const int electrode = discretization.coverage.electrode_at(at);
    return potential[electrode == no_electrode ? box.linear_index(at) : box.size() + electrode];
  };
  long double mean = 0;
  if (equations.is_singular())
    for_each_node(box, [&](Int3 at) {
      mean += discretization.scene.volume(at) * at_node(at) / discretization.scene.whole_volume();
    });
  std::vector<double> values;
  for_each_node(discretization.scene.window, [&](Int3 at) {
    values.push_back(static_cast<double>(at_node(discretization.scene.lattice.wrapped(at)) - mean));
  });
  for (auto e = potential.begin() + box.size(); e != potential.end(); ++e)
    values.push_back(static_cast<double>(*e - mean));
  return values;
}

}  // namespace poisson3d::test
