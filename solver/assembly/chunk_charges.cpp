#include "solver/assembly/chunk_charges.hpp"

#include "solver/assembly/density_tiles.hpp"
#include "solver/assembly/point_tables.hpp"
#include "solver/core/errors.hpp"
#include "solver/core/parallel.hpp"
#include "solver/sampling/density_shares.hpp"

namespace poisson3d {
namespace {

/// A GPU needs many charges to be busy, and a CPU's should stay in its cache.
constexpr Index charges_in_a_gpu_batch = 1 << 19;
constexpr Index charges_in_a_cpu_batch = 1 << 15;

void set_weights(Moments& moments, int axis, const Totals& weighed) {
  moments.dipole[axis] = weighed.sum[0];
  moments.first[axis] = weighed.sum[1];
  moments.second[axis] = weighed.sum[2];
}

}  // namespace

ChunkCharges::ChunkCharges(Backend& backend, const Discretization& discretization, const Box& box,
                           ChunkAccount& account)
    : backend_(&backend),
      discretization_(&discretization),
      scene_(&discretization.scene),
      box_(box),
      account_(&account),
      cut_{std::vector<double>(scene_->electrodes.size() + side_count), {}, 0} {}

View<double> ChunkCharges::view() {
  if (!charges_) charges_ = Field<double>(*backend_, Layout::dense(box_));
  return charges_.view();
}

// A density that is shared out has given the electrodes their part, so it comes after that of the
// others is found.
void ChunkCharges::add_densities(const std::vector<Density>& densities) {
  std::vector<const Density*> shared_out;
  std::vector<const Density*> others;
  for (const Density& density : densities) {
    if (!density.is_background())
      (is_shared_out(density) ? shared_out : others).push_back(&density);
  }
  add_some_densities(others);
  if (charges_) cut_ = cut_cell_charge(*discretization_, box_, reader());
  add_some_densities(shared_out);
}

void ChunkCharges::add_some_densities(const std::vector<const Density*>& densities) {
  if (densities.empty()) return;
  const DensityTiles tiles = sample_surface_tiles(*discretization_, densities, box_);
  account_->sources.merge(tiles.moments);
  for (const auto& [electrode, charge] : tiles.absorbed) {
    cut_.absorbed[electrode] += charge;
    cut_.added += charge;
    account_->sources.absolute += std::fabs(charge);
  }
  if (!tiles.terms.empty()) add_terms(*backend_, tiles.terms, view());
  for (std::size_t i = 0; i < densities.size(); ++i) {
    const InnerTiles& inner = tiles.inner[i];
    if (!densities[i]->shape) add_in_bulk(*densities[i], box_, {});
    if (inner.nodes.empty()) continue;
    Field<std::uint8_t> marks(*backend_, Layout::dense(inner.tiles), Contents::unset);
    marks.write(inner.tiles, inner.marks);
    add_in_bulk(*densities[i], inner.nodes, {box_.lo, marks.view()});
  }
}

void ChunkCharges::add_in_bulk(const Density& stated, const Box& box, const TileMask& mask) {
  const Density density = scene_->on_grid(stated);
  for_each_image(scene_->lattice, box, [&](const Box& image) {
    const Box nodes = image.intersection(scene_->grid.stated_box());
    if (nodes.empty()) return;
    const ChunkTables tables(*backend_, *scene_, nodes);
    const AxisTables grid = tables.view();
    const Int3 shift = shift_to_distinct(scene_->lattice, nodes);
    Field<double> values = sample(density, nodes, grid);
    take_covered(values, shift);
    // An expression may be singular on a fixed wall, where it does not enter the equations.
    const Box checked =
        std::holds_alternative<Scalar>(density.value) ? scene_->free_box() : scene_->lattice.box();
    const Domain domain = Domain::over(values.layout());
    const Totals sums =
        backend_->run(domain, AddDensity{grid, discretization_->scales.density, checked, mask,
                                         shift, values.view(), view()});
    if (!std::isfinite(sums.sum[1])) refuse(density, nodes);
    Moments moments{sums.sum[0], sums.sum[1]};
    const std::array<Kernel, 3> weighings{WeighAlong<0>{grid, values.view()},
                                          WeighAlong<1>{grid, values.view()},
                                          WeighAlong<2>{grid, values.view()}};
    for (int axis = 0; axis < 3; ++axis)
      set_weights(moments, axis, backend_->run(domain, weighings.at(axis)));
    account_->sources.merge(moments);
  });
}

Field<double> ChunkCharges::sample(const Density& density, const Box& nodes,
                                   const AxisTables& tables) const {
  const Grid& grid = scene_->grid;
  const auto* data = std::get_if<Dataset>(&density.value);
  if (data == nullptr) {
    return evaluate_on(*backend_, std::get<Scalar>(density.value), nodes,
                       [&](int axis, int node) { return grid[axis].coordinate(node); });
  }
  if (data->centering == Dataset::Centering::nodes) return read_onto(*backend_, *data, nodes);
  const Field<double> cells = read_onto(*backend_, *data, cells_around(grid, nodes));
  Field<double> values(*backend_, Layout::dense(nodes), Contents::unset);
  backend_->run(Domain::over(values.layout()), MeanOfCells{tables, cells.view(), values.view()});
  return values;
}

// The host's sampling names the first place that is at fault.
void ChunkCharges::refuse(const Density& density, const Box& nodes) const {
  for (const Box& part : chunks_of(nodes))
    cell_by_cell(*scene_, discretization_->coverage)(density, part);
  throw OverflowError("the charge of " + density.label + " overflows",
                      "state the problem in units that bring it nearer to 1");
}

void ChunkCharges::add_points(const std::vector<const PointCharges*>& lists) {
  const Index most = backend_->is_gpu() ? charges_in_a_gpu_batch : charges_in_a_cpu_batch;
  Field<PlacedCharge> room;
  for (const PointCharges* list : lists) {
    list->for_each_batch(box_, most, [&](std::span<const PlacedCharge> batch) {
      if (!room) room = Field<PlacedCharge>(*backend_, Layout::list(most), Contents::unset);
      const Box filled = Layout::list(std::ssize(batch)).box;
      room.write(filled, batch);
      backend_->spread({scene_->lattice, room.view(), filled.extent(0), view()});
    });
  }
}

void ChunkCharges::add_table(const ChargeTable& table) {
  const SceneRulers rulers(*backend_, *scene_);
  const double unit = discretization_->scales.charge;
  for_each_batch_of_rows(*backend_, table.rows, [&](Field<double>& rows, Index first) {
    const int count = rows.layout().box.extent(1);
    const Domain list = Domain::list(count);
    Field<PlacedCharge> placed(*backend_, list.layout, Contents::unset);
    const auto [net, absolute, faults] =
        backend_
            ->run(list,
                  PlaceCharges{rulers.view(), scene_->lattice, unit, rows.view(), placed.view()})
            .sum;
    if (faults > 0) refuse_rows(*scene_, rows, first, table.place);
    Moments moments{net, absolute};
    // Only the warning about open walls asks where the charge lies.
    for (int axis = 0; axis < 3 && scene_->sides_of(Wall::Kind::open) != 0; ++axis) {
      const WeighCharges weigh{rulers.view().axes[axis], axis, scene_->frame.bounds.lo[axis], unit,
                               rows.view()};
      set_weights(moments, axis, backend_->run(list, weigh));
    }
    account_->sources.merge(moments);
    backend_->spread({scene_->lattice, placed.view(), count, view()});
  });
}

CutCellCharge ChunkCharges::finish() {
  if (!charges_) return std::move(cut_);
  const Totals sums = backend_->run(Domain::over(charges_.layout()), SumCharges{charges_.view()});
  account_->on_nodes.merge({sums.sum[0], sums.sum[1]});
  const std::vector<double> taken = take_covered(charges_, {});
  for (std::size_t e = 0; e < taken.size(); ++e) cut_.absorbed[e] += taken[e];
  absorb_in_walls(*discretization_, box_, reader(), cut_);
  return std::move(cut_);
}

std::vector<double> ChunkCharges::take_covered(Field<double>& values, Int3 shift) const {
  std::vector<Span> spans = discretization_->coverage.spans_in(values.layout().box.moved(shift));
  for (Span& span : spans) span.first = shifted(span.first, {-shift[0], -shift[1], -shift[2]});
  const Field<Span> list(*backend_, spans);
  Field<double> sums(*backend_, list.layout(), Contents::unset);
  backend_->run(Domain::over(list.layout()), TakeSpans{list.view(), values.view(), sums.view()});
  std::vector<double> taken(scene_->electrodes.size());
  const std::vector<double> parts = sums.read();
  for (std::size_t i = 0; i < parts.size(); ++i) taken[spans[i].electrode] += parts[i];
  return taken;
}

ChargesAt ChunkCharges::reader() const {
  return [this](const std::vector<Int3>& nodes) {
    const Field<Int3> list(*backend_, nodes);
    Field<double> values(*backend_, list.layout(), Contents::unset);
    backend_->run(Domain::over(list.layout()),
                  GatherNodes{list.view(), charges_.view(), values.view()});
    return values.read();
  };
}

Memory ChunkCharges::memory(const Footprint& size, bool has_densities, Index points) {
  // The charges; a density's values, and a dataset as it is stored and on the cells.
  const double chunk = sizeof(double) * set_up_chunk_nodes(size);
  const double batch = points > 0 ? sizeof(PlacedCharge) * charges_in_a_gpu_batch : 0;
  return Memory{(has_densities ? 3 : 1) * chunk + batch, (has_densities ? chunk : 0) + batch} +
         ChunkTables::memory(size);
}

}  // namespace poisson3d
