#include "solver/analysis/inputs.hpp"

#include <bit>

#include "solver/assembly/chunk_samples.hpp"
#include "solver/sampling/density_shares.hpp"
#include "solver/sampling/medium.hpp"

namespace poisson3d {
namespace {

Vec3 position_in(const Grid& grid, const Section& section, Int3 at) {
  Vec3 point = grid.position(at);
  point[section.axis] += section.fraction * grid[section.axis].step(at[section.axis]);
  return point;
}

/// The charges on a box of distinct nodes, other than the backgrounds.
std::vector<double> charges_on(const Inputs& inputs, const Box& box) {
  const Discretization& d = *inputs.discretization;
  std::vector<double> charges(static_cast<std::size_t>(box.size()));
  Moments unused;
  Leftovers leftovers;
  for (const auto& space_charge : inputs.sources.space_charges) {
    for (const Density& density : space_charge->densities) {
      const SampleDensity sample = density.is_on_surface
                                       ? shared_out(d.scene, d.coverage, leftovers)
                                       : cell_by_cell(d.scene, d.coverage);
      add_sampled_density(d.scene, d.scales, sample, density, box, charges, unused);
    }
  }
  for (const auto& list : inputs.point_charges) {
    list->for_each_share(box, [&](Int3 at, double charge) {
      double& total = charges[box.linear_index(at)];
      total = zero_if_cancelled(total + charge, charge);
    });
  }
  return charges;
}

/// Adds `weight` times the charge over the volume of each node's cell.
void add_density(const Inputs& inputs, const Box& box, double weight, std::vector<double>& values) {
  const Discretization& d = *inputs.discretization;
  for_each_repeat(d.scene.lattice.count, box, [&](const Box& source, const Box& target) {
    const std::vector<double> charges = charges_on(inputs, source);
    parallel_for_each_node(target, [&](Int3 at, Index i) {
      const Int3 node = d.scene.lattice.wrapped(at);
      if (d.coverage.covers(node)) return;
      values[box.linear_index(at)] +=
          weight * (charges[i] / d.scene.volume(node) + inputs.background) / d.scales.density;
    });
  });
}

}  // namespace

std::vector<double> Inputs::permittivity(const Section& section) const {
  const Box& box = section.box;
  const Scene& scene = discretization->scene;
  const Medium medium(scene, box);
  std::vector<double> values(static_cast<std::size_t>(box.size()));
  for_each_part(scene.grid, scene.material_shapes, box, 1.001,
                [&](const Box& part, const Layers& layers) {
                  for_each_node(part, [&](Int3 at) {
                    values[box.linear_index(at)] =
                        medium.at_point(layers, position_in(scene.grid, section, at));
                  });
                });
  return values;
}

std::vector<double> Inputs::density(const Section& section) const {
  const Box& box = section.box;
  std::vector<double> values(static_cast<std::size_t>(box.size()));
  add_density(*this, box, 1 - section.fraction, values);
  if (section.fraction == 0) return values;
  const Box above = box.with(section.axis, box.lo[section.axis] + 1, box.hi[section.axis] + 1);
  add_density(*this, above, section.fraction, values);
  return values;
}

std::vector<std::int32_t> Inputs::conductors(const Section& section) const {
  const Scene& scene = discretization->scene;
  const unsigned fixed = scene.sides_of(Wall::Kind::fixed);
  const bool on_nodes = section.fraction == 0;
  std::vector<std::int32_t> labels(static_cast<std::size_t>(section.box.size()));
  parallel_for_each_node(section.box, [&](Int3 at, Index i) {
    const int electrode = on_nodes
                              ? discretization->coverage.electrode_at(scene.lattice.wrapped(at))
                              : scene.electrode_containing(position_in(scene.grid, section, at));
    const unsigned walls = scene.fixed_walls_at(at) & (on_nodes ? ~0U : ~axis_bits(section.axis));
    if (electrode != no_electrode) {
      labels[i] = electrode + 1;
    } else if (walls != 0) {
      const unsigned earlier = fixed & (side_bit(std::countr_zero(walls)) - 1);
      labels[i] = static_cast<int>(scene.electrodes.size()) + std::popcount(earlier) + 1;
    }
  });
  return labels;
}

Field<double> sample_exact(Backend& backend, const Discretization& discretization,
                           const Scalar& exact, const Box& box,
                           const std::vector<double>& electrode_potentials) {
  const Grid& grid = discretization.scene.grid;
  Field<double> values = evaluate_on(
      backend, exact, box, [&](int axis, int node) { return grid[axis].coordinate(node); });
  const Field<Span> spans(backend, discretization.coverage.spans_in(box));
  const Field<double> potentials(backend, electrode_potentials);
  backend.run(Domain::over(spans.layout()),
              FillElectrodeNodes<double>{spans.view(), potentials.view(), values.view()});
  const Extremes range =
      backend.extremes(box, Values<double>{values.view(), {}}).value_or(Extremes{});
  if (range.min > -infinity && range.max < infinity) return values;
  // The host names the first place that is at fault.
  parallel_for_each_node(box, [&](Int3 at, Index) {
    if (!discretization.coverage.covers(at)) exact.at(grid.position(at));
  });
  return values;
}

}  // namespace poisson3d
