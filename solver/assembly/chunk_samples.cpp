#include "solver/assembly/chunk_samples.hpp"

#include <future>

#include "solver/backend/exchange.hpp"
#include "solver/backend/host.hpp"
#include "solver/core/parallel.hpp"

namespace poisson3d {
namespace {

/// More would spend more on launches and on the planes that two chunks share, and fewer more
/// memory.
constexpr Index chunks_in_a_large_box = 32;

Index most_chunk_nodes(Index nodes) { return larger(chunk_nodes, nodes / chunks_in_a_large_box); }

Box table_box(const Box& nodes, int axis) {
  return {{nodes.lo[axis], 0, 0}, {nodes.hi[axis], AxisTables::row_count, 1}};
}

void upload(Backend& backend, const StoredValues& stored, const Box& target,
            Field<double>& values) {
  backend.use_on_this_thread();
  const Field<double> meanings(backend, stored.meanings ? *stored.meanings : std::vector<double>());
  const auto decode = [&]<class Stored>(const HostArray<Stored>& elements) {
    if constexpr (std::is_same_v<Stored, double>) {
      values.write(target, elements);
    } else {
      Field<Stored> field(backend, Layout::dense(target), Contents::unset);
      field.write(target, elements);
      backend.run(Domain::over(field.layout()),
                  Decode<Stored>{field.view(), meanings.view(), values.view()});
    }
  };
  std::visit(decode, stored.elements);
}

void take_from_gpu(Backend& backend, const Dataset& data, const Dataset::OnGpu& stored,
                   Field<double>& values) {
  for_each_repeat(data.counts(), values.layout().box, [&](const Box& source, const Box& target) {
    copy_in(backend, stored.block(source), target, values);
  });
  if (!stored.labels) return;
  const Field<Label> labels(backend, *stored.labels);
  backend.run(Domain::over(values.layout()), ApplyLabels{labels.view(), values.view()});
}

}  // namespace

std::vector<Box> set_up_chunks(const Box& box) {
  return chunks_of(box, most_chunk_nodes(box.size()));
}

double set_up_chunk_nodes(const Footprint& size) {
  const auto own = static_cast<double>(most_chunk_nodes(static_cast<Index>(size.nodes)));
  return smaller(size.nodes, own + 2 * smaller(own, size.wall(lower_side(2))));
}

ChunkTables::ChunkTables(Backend& backend, const Scene& scene, const Box& box)
    : cells_(scene.grid.cell_counts()) {
  for (int axis = 0; axis < 3; ++axis) {
    const Axis& along = scene.grid[axis];
    const Box entries = table_box(box, axis);
    std::vector<double> table(static_cast<std::size_t>(entries.size()));
    for (int node = box.lo[axis]; node < box.hi[axis]; ++node) {
      const auto entry = [&](int row) -> double& {
        return table[entries.linear_index({node, row, 0})];
      };
      entry(AxisTables::width) = along.width(node);
      entry(AxisTables::stated_width) = along.stated_width(node);
      entry(AxisTables::conductance) = node < along.cells() ? along.conductance(node) : 0;
      const double lower = weight_of_cell(along, node, false);
      entry(AxisTables::lower_part) = lower / (lower + weight_of_cell(along, node, true));
      entry(AxisTables::offset) = along.coordinate(node) - scene.frame.bounds.lo[axis];
    }
    axes_[axis] = Field<double>(backend, Layout::dense(entries), Contents::unset);
    axes_[axis].write(entries, table);
  }
}

Memory ChunkTables::memory(const Footprint& size) {
  const double longest =
      smaller<double>(std::ranges::max(size.structure->grid.nodes()), set_up_chunk_nodes(size));
  const double bytes = sizeof(double) * (AxisTables::row_count + 1) * longest;
  return {bytes, bytes};
}

Field<double> evaluate_on(Backend& backend, const Scalar& value, const Box& box,
                          const std::function<double(int, int)>& coordinate) {
  Field<double> values(backend, Layout::dense(box), Contents::unset);
  const Formula constant{{{Operation::constant, value.constant}}};
  const Formula* formula = value.varies() ? value.formula.get() : &constant;
  std::array<std::vector<double>, 3> places;
  for (int axis = 0; axis < 3; ++axis) {
    for (int index = box.lo[axis]; index < box.hi[axis]; ++index) {
      const double place = coordinate(axis, index);
      places[axis].push_back(formula != nullptr ? formula->nearest_within(axis, place) : place);
    }
  }
  if (formula == nullptr) {
    std::vector<double> found(static_cast<std::size_t>(box.size()));
    parallel_for_each_node(Box::of(box.extents()), [&](Int3 at, Index i) {
      found[i] = value.function({places[0][at[0]], places[1][at[1]], places[2][at[2]]});
    });
    values.write(box, found);
    return values;
  }
  const Field<Instruction> instructions(backend, formula->instructions);
  const Field<double> x(backend, places[0]);
  const Field<double> y(backend, places[1]);
  const Field<double> z(backend, places[2]);
  backend.run(Domain::over(values.layout()),
              EvaluateFormula{instructions.view(), {x.view(), y.view(), z.view()}, values.view()});
  return values;
}

// Another thread takes each piece of a large box to the GPU, while this one reads the next.
Field<double> read_onto(Backend& backend, const Dataset& data, const Box& box) {
  Field<double> values(backend, Layout::dense(box), Contents::unset);
  if (data.on_gpu && data.on_gpu->number == backend.gpu_number()) {
    take_from_gpu(backend, data, *data.on_gpu, values);
    return values;
  }
  const bool overlaps = backend.is_gpu() && box.size() > chunk_nodes;
  const Index most = overlaps ? larger(chunk_nodes, box.size() / 4) : box.size();
  const auto send = [&](const StoredValues& stored, const Box& target) {
    // A new thread's own helpers would fight the reader's for the cores.
    if (overlaps) set_thread_count(1);
    upload(backend, stored, target, values);
  };
  std::future<void> uploading;
  for_each_repeat(data.counts(), box, [&](const Box& source, const Box& target) {
    const Int3 shift{target.lo[0] - source.lo[0], target.lo[1] - source.lo[1],
                     target.lo[2] - source.lo[2]};
    for (const Box& piece : chunks_of(source, most)) {
      StoredValues stored = data.stored_in(piece);
      if (uploading.valid()) uploading.get();
      uploading = std::async(overlaps ? std::launch::async : std::launch::deferred, send,
                             std::move(stored), piece.moved(shift));
    }
  });
  if (uploading.valid()) uploading.get();
  return values;
}

}  // namespace poisson3d
