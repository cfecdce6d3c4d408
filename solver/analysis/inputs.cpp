// The problem's own quantities, sampled again for the result so that the solve need not keep them.

#include <bit>

#include "solver/analysis/solution.hpp"
#include "solver/assembly/medium.hpp"

namespace poisson3d {
namespace {

Vec3 position_in(const Grid& grid, const Section& section, Int3 at) {
  Vec3 point = grid.position(at);
  point[section.axis] += section.fraction * grid.spacing[section.axis];
  return point;
}

/// Adds `weight` times the charge over the volume of each node's cell.
void add_density(const Blueprint& blueprint, double added_density, const Box& box, double weight,
                 std::vector<double>& values) {
  const double everywhere = background_charge(blueprint.problem, blueprint.scales) + added_density;
  std::vector<double> charges;
  for_each_repeat(blueprint.lattice.count, box, [&](const Box& source, const Box& target) {
    Moments unused;
    charges.resize(static_cast<std::size_t>(source.size()));
    sample_densities(blueprint.problem, blueprint.scales, blueprint.coverage, source, charges,
                     unused);
    auto term = std::ranges::lower_bound(blueprint.charges, source.lo,
                                         NodeList<PointTerm>::precedes, &PointTerm::at);
    for (; term != blueprint.charges.end() && term->at[2] < source.hi[2]; ++term) {
      if (source.contains(term->at)) charges[source.rank(term->at)] += term->value;
    }
    parallel_for_each_node(target, [&](Int3 at, Index rank) {
      const Int3 node = blueprint.lattice.wrapped(at);
      if (blueprint.is_covered(node)) return;
      values[box.rank(at)] += weight *
                              (charges[rank] / blueprint.lattice.share(node) + everywhere) /
                              blueprint.scales.density;
    });
  });
}

}  // namespace

std::vector<double> sample_permittivity(const Blueprint& blueprint, const Section& section) {
  const Box& box = section.box;
  const Grid& grid = blueprint.problem.grid;
  const Medium medium(blueprint.problem, box);
  std::vector<double> values(static_cast<std::size_t>(box.size()));
  for_each_part(grid, medium.materials(), box, 1.001, [&](const Box& part, const Layers& layers) {
    for_each_node(part, [&](Int3 at) {
      values[box.rank(at)] = medium.at_point(layers, position_in(grid, section, at));
    });
  });
  return values;
}

std::vector<double> sample_density(const Blueprint& blueprint, double added_density,
                                   const Section& section) {
  const Box& box = section.box;
  std::vector<double> values(static_cast<std::size_t>(box.size()));
  add_density(blueprint, added_density, box, 1 - section.fraction, values);
  if (section.fraction == 0) return values;
  const Box above = box.with(section.axis, box.lo[section.axis] + 1, box.hi[section.axis] + 1);
  add_density(blueprint, added_density, above, section.fraction, values);
  return values;
}

std::vector<std::int32_t> sample_conductors(const Blueprint& blueprint, const Section& section) {
  const Problem& problem = blueprint.problem;
  const Frame frame = Frame::of(problem.grid);
  const unsigned fixed = problem.sides_of(Wall::Kind::fixed);
  const bool on_nodes = section.fraction == 0;
  std::vector<std::int32_t> labels(static_cast<std::size_t>(section.box.size()));
  parallel_for_each_node(section.box, [&](Int3 at, Index rank) {
    const int electrode =
        on_nodes ? blueprint.coverage.electrode_at(blueprint.lattice.wrapped(at))
                 : electrode_containing(problem, frame, position_in(problem.grid, section, at));
    const unsigned walls =
        fixed_walls_at(problem, at) & (on_nodes ? ~0U : ~axis_bits(section.axis));
    if (electrode != no_electrode) {
      labels[rank] = electrode + 1;
    } else if (walls != 0) {
      const unsigned earlier = fixed & (side_bit(std::countr_zero(walls)) - 1);
      labels[rank] = static_cast<int>(problem.electrodes.size()) + std::popcount(earlier) + 1;
    }
  });
  return labels;
}

}  // namespace poisson3d
