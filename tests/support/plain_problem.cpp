#include "tests/support/plain_problem.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <numeric>
#include <random>

namespace poisson3d::test {
namespace {

using Place = std::array<int, 3>;
using Values = std::vector<long double>;

template <class Visit>
void for_each_place(Place count, Visit visit) {
  for (int k = 0; k < count[2]; ++k) {
    for (int j = 0; j < count[1]; ++j) {
      for (int i = 0; i < count[0]; ++i) visit(Place{i, j, k});
    }
  }
}

/// Resistors between unknowns, of which some are held. It is solved by CG, in long double.
struct Resistors {
  explicit Resistors(std::size_t count) : ground(count), charge(count) {}

  std::map<std::pair<int, int>, long double> links;
  Values ground, charge;
  std::map<int, long double> held;

  Values solve() const {
    const std::vector<std::pair<std::pair<int, int>, long double>> all(links.begin(), links.end());
    Values diagonal = ground;
    for (const auto& [ends, g] : all) diagonal[ends.first] += g, diagonal[ends.second] += g;
    const auto flow_out = [&](const Values& u) {
      Values flow(u.size());
      for (std::size_t i = 0; i < u.size(); ++i) flow[i] = ground[i] * u[i];
      for (const auto& [ends, g] : all) {
        flow[ends.first] += g * (u[ends.first] - u[ends.second]);
        flow[ends.second] += g * (u[ends.second] - u[ends.first]);
      }
      return flow;
    };
    Values u(ground.size()), z = u, p = u;
    for (const auto& [i, value] : held) u[i] = value, diagonal[i] = 0;
    Values r = flow_out(u);
    for (std::size_t i = 0; i < r.size(); ++i) r[i] = charge[i] - r[i];
    for (long double first = 0, last = 0;;) {
      for (std::size_t i = 0; i < r.size(); ++i) z[i] = diagonal[i] > 0 ? r[i] / diagonal[i] : 0;
      const long double product = std::inner_product(r.begin(), r.end(), z.begin(), 0.0L);
      if (product <= 1e-30L * first) return u;
      for (std::size_t i = 0; i < r.size(); ++i)
        p[i] = z[i] + (last > 0 ? product / last * p[i] : 0);
      const Values q = flow_out(p);
      const long double step = product / std::inner_product(p.begin(), p.end(), q.begin(), 0.0L);
      for (std::size_t i = 0; i < r.size(); ++i) u[i] += step * p[i], r[i] -= step * q[i];
      first = last > 0 ? first : product;
      last = product;
    }
  }
};

/// Each cell gives a quarter of its section to each of its twelve edges, a quarter of a face on a
/// wall to each of that face's corners, and an eighth of its volume to each of its own.
class CellByCell {
 public:
  explicit CellByCell(const PlainProblem& problem)
      : p_(&problem),
        nodes_{problem.cells[0] + 1, problem.cells[1] + 1, problem.cells[2] + 1},
        first_slab_(nodes_[0] * nodes_[1] * nodes_[2]),
        circuit_(first_slab_ + problem.slabs.size()) {}

  PlainProblem::Answer solve() {
    std::map<Place, double> permittivity;
    for (const auto& [from, to, value] : p_->blocks) {
      for_each_place({to[0] - from[0], to[1] - from[1], to[2] - from[2]},
                     [&, lo = from, own = value](Place at) {
                       permittivity[{lo[0] + at[0], lo[1] + at[1], lo[2] + at[2]}] = own;
                     });
    }
    for_each_place(p_->cells, [&](Place cell) {
      for_each_place({2, 2, 2}, [&](Place corner) {
        add_corner(cell, corner, permittivity.try_emplace(cell, 1).first->second);
      });
    });
    for (const auto& [at, charge] : p_->charges) add_charge(at, charge);
    for_each_place(nodes_, [&](Place at) { hold_if_fixed(at); });
    for (std::size_t s = 0; s < p_->slabs.size(); ++s) {
      const int unknown = first_slab_ + static_cast<int>(s);
      (p_->slabs[s].floats ? circuit_.charge[unknown] : circuit_.held[unknown]) +=
          p_->slabs[s].value;
    }
    const Values u = circuit_.solve();
    PlainProblem::Answer answer;
    for_each_place(nodes_, [&](Place at) {
      answer.potential.push_back(static_cast<double>(u[unknown_at(at)]));
    });
    for (const auto& [ends, g] : circuit_.links)
      answer.energy_in_links +=
          static_cast<double>(g * std::pow(u[ends.first] - u[ends.second], 2) / 2);
    return answer;
  }

 private:
  const PlainProblem::Side& side_at(int axis, int index) const {
    return p_->sides.at(2 * axis + (index > 0 ? 1 : 0));
  }
  double step(int axis, int cell) const {
    return p_->place(axis, cell + 1) - p_->place(axis, cell);
  }
  bool is_on_wall(Place at, int axis) const { return at[axis] % p_->cells[axis] == 0; }

  int unknown_at(Place at) const {
    for (std::size_t s = 0; s < p_->slabs.size(); ++s) {
      const double z = p_->place(2, at[2]);
      if (p_->slabs[s].bottom <= z && z <= p_->slabs[s].top)
        return first_slab_ + static_cast<int>(s);
    }
    for (int axis = 0; axis < 3; ++axis) {
      if (side_at(axis, 0).a == 0 && side_at(axis, 0).b == 0) at[axis] %= p_->cells[axis];
    }
    return (at[2] * nodes_[1] + at[1]) * nodes_[0] + at[0];
  }

  void add_corner(Place cell, Place corner, double permittivity) {
    const PlainProblem::Triple h{step(0, cell[0]), step(1, cell[1]), step(2, cell[2])};
    const Place at{cell[0] + corner[0], cell[1] + corner[1], cell[2] + corner[2]};
    const int here = unknown_at(at);
    const double volume = h[0] * h[1] * h[2];
    const double weight = here < first_slab_ ? weight_of_half(at[2], cell[2]) : 1;
    for (int axis = 0; axis < 3; ++axis) {
      const double section = (axis == 2 ? 1 : weight) * permittivity * volume / h[axis] / 4;
      Place next = at;
      ++next[axis];
      if (corner[axis] == 0 && unknown_at(next) != here)
        circuit_.links[{here, unknown_at(next)}] += section / free_length(at, axis);
      const auto& [a, b, value] = side_at(axis, at[axis]);
      if (!is_on_wall(at, axis) || b == 0) continue;
      if (a == 0) {  // A given flux enters wherever no slab covers the wall.
        const double bottom = (p_->place(2, at[2]) + p_->place(2, cell[2])) / 2;
        const double bare = free_between(bottom, bottom + h[2] / 2) / (h[2] / 2);
        circuit_.charge[here] += bare * permittivity * volume / h[axis] / 4 * value / b;
      }
      if (a == 0 || here >= first_slab_) continue;
      circuit_.ground[here] += section * a / b;
      circuit_.charge[here] += section * value / b;
    }
    circuit_.charge[here] += p_->density_slope * p_->place(2, at[2]) * volume / 8;
    if (p_->screening_length > 0 && here < first_slab_)
      circuit_.ground[here] += weight * screened_part(at[2]) * permittivity * volume / 8 /
                               std::pow(p_->screening_length, 2);
  }

  /// The length along z that no slab covers.
  double free_between(double bottom, double top) const {
    double length = top - bottom;
    for (const PlainProblem::Slab& slab : p_->slabs)
      length -= std::max(std::min(slab.top, top) - std::max(slab.bottom, bottom), 0.0);
    return length;
  }

  /// Of the edge from a node up an axis: what no slab covers.
  double free_length(Place at, int axis) const {
    return axis == 2 ? free_between(p_->place(2, at[2]), p_->place(2, at[2] + 1))
                     : step(axis, at[axis]);
  }

  /// A node has the mean medium of the free part of its height. So the half that lies in one layer
  /// of cells weighs more, the more of it is free.
  double weight_of_half(int node, int cell) const {
    const auto free_part = [&](int from, int to) {
      const double bottom = (p_->place(2, node) + p_->place(2, from)) / 2;
      const double top = (p_->place(2, node) + p_->place(2, to)) / 2;
      return free_between(bottom, top) / (top - bottom);
    };
    return free_part(cell, cell + 1) /
           free_part(std::max(node - 1, 0), std::min(node + 1, p_->cells[2]));
  }

  /// A node's screening reaches all the way to a slab that ends its link, and else half of it.
  double screened_part(int node) const {
    double reach = 0;
    double whole = 0;
    for (int cell = std::max(node - 1, 0); cell <= std::min(node, p_->cells[2] - 1); ++cell) {
      const double free = free_length({0, 0, cell}, 2);
      reach += free < step(2, cell) ? free : free / 2;
      whole += step(2, cell) / 2;
    }
    return std::max(reach / whole, 0.125);
  }

  void add_charge(const PlainProblem::Triple& point, double charge) {
    for_each_place(nodes_, [&](Place at) {
      double share = charge;
      for (int axis = 0; axis < 3; ++axis) {
        const double way = point[axis] - p_->place(axis, at[axis]);
        share *= std::max(1 - std::fabs(way) / step(axis, at[axis] - (way < 0 ? 1 : 0)), 0.0);
      }
      circuit_.charge[unknown_at(at)] += share;
    });
  }

  void hold_if_fixed(Place at) {
    double sum = 0;
    int count = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const auto& [a, b, value] = side_at(axis, at[axis]);
      if (!is_on_wall(at, axis) || b != 0 || a == 0) continue;
      sum += value / a;
      ++count;
    }
    if (count > 0 && unknown_at(at) < first_slab_) circuit_.held[unknown_at(at)] = sum / count;
  }

  const PlainProblem* p_;
  Place nodes_;
  int first_slab_;
  Resistors circuit_;
};

}  // namespace

PlainProblem::Answer PlainProblem::solve() const { return CellByCell(*this).solve(); }

PlainProblem PlainProblem::random(unsigned seed) {
  std::mt19937 engine(seed);
  const auto below = [&](int count) {
    return static_cast<int>(engine() % static_cast<unsigned>(count));
  };
  const auto unit = [&] { return static_cast<double>(engine()) / 0x1p32; };
  PlainProblem p{{2 + below(6), 2 + below(6), 6 + below(5)},
                 {0.5 + unit(), 0.5 + unit(), 0.5 + unit()}};
  if (seed % 2 == 1) p.growth = {0.6 + unit(), 0.6 + unit(), 0.6 + unit()};
  for (std::size_t side = 0; side < 6; ++side) {
    const std::array<Side, 4> kinds{
        {{1, 0, unit()}, {0, 1, 0}, {0, 1, unit()}, {unit(), 1 + unit(), unit()}}};
    p.sides.at(side) = kinds.at(side == 4 ? 0 : below(4));
    if (side < 4 && side % 2 == 1 && below(3) == 0)
      p.sides.at(side - 1) = p.sides.at(side) = {0, 0, 0};
  }
  for (int n = below(4); n > 0; --n) {
    Block& block = p.blocks.emplace_back(Block{{}, {}, std::pow(10, 4 * unit() - 2)});
    for (int axis = 0; axis < 3; ++axis) {
      block.from[axis] = below(p.cells[axis]);
      block.to[axis] = block.from[axis] + 1 + below(p.cells[axis] - block.from[axis]);
    }
  }
  for (int n = below(3); n > 0; --n) {
    Triple at{};
    for (int axis = 0; axis < 3; ++axis) at[axis] = p.place(axis, unit() * p.cells[axis]);
    p.charges.emplace_back(at, unit() - 0.5);
  }
  if (below(2) == 0) {
    p.slabs.push_back({p.place(2, 1.1 + unit()), p.place(2, 3.1 + unit()), unit(), below(2) == 0});
  } else {
    p.density_slope = unit() / 50;
  }
  if (below(3) == 0) p.screening_length = 2 + 9 * unit();
  return p;
}

std::string PlainProblem::yaml() const {
  const auto corner = [&](std::array<int, 3> at) {
    return fmt::format("[{}, {}, {}]", place(0, at[0]), place(1, at[1]), place(2, at[2]));
  };
  std::string text = "grid:\n  coordinates:\n";
  for (int axis = 0; axis < 3; ++axis) {
    text += fmt::format("    {}:\n", "xyz"[axis]);
    for (int node = 0; node <= cells[axis]; ++node)
      text += fmt::format("    - {}\n", place(axis, node));
  }
  text += "boundary:\n";
  for (std::size_t side = 0; side < 6; ++side) {
    const auto [a, b, value] = sides.at(side);
    text += fmt::format("  {}_{}: {}\n", "xyz"[side / 2], side % 2 == 0 ? "min" : "max",
                        a == 0 && b == 0
                            ? "periodic"
                            : fmt::format("{{robin: {{a: {}, b: {}, value: {}}}}}", a, b, value));
  }
  if (screening_length > 0) text += fmt::format("screening_length: {}\n", screening_length);
  text += "materials:\n";
  for (const Block& block : blocks)
    text += fmt::format("- {{permittivity: {}, box: {{min: {}, max: {}}}}}\n", block.permittivity,
                        corner(block.from), corner(block.to));
  text += "electrodes:\n";
  for (const Slab& slab : slabs) {
    text += fmt::format("- {{{}: {}, box: {{min: [-1, -1, {}], max: [999, 999, {}]}}}}\n",
                        slab.floats ? "charge" : "potential", slab.value, slab.bottom, slab.top);
  }
  text += "sources:\n";
  if (density_slope != 0) text += fmt::format("- {{density: {} * z}}\n", density_slope);
  for (const auto& [at, charge] : charges)
    text += fmt::format("- {{charge: {}, at: [{}]}}\n", charge, fmt::join(at, ", "));
  return text;
}

}  // namespace poisson3d::test
