// Arrays on the grid, and tables of charges.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/config/datasets.hpp"
#include "io/config/input_array.hpp"
#include "io/config/readers.hpp"
#include "io/text.hpp"
#include "solver/backend/host.hpp"
#include "solver/core/errors.hpp"
#include "solver/core/parallel.hpp"

namespace poisson3d::io {
namespace {

/// An array may leave out the flat axes. This takes their entries out of a list in (z, y, x) order.
hdf5::Shape without_flat_axes(const hdf5::Shape& whole, const Grid& grid) {
  hdf5::Shape shape;
  for (int axis = 2; axis >= 0; --axis) {
    if (!grid[axis].is_flat()) shape.push_back(whole[2 - axis]);
  }
  return shape;
}

hdf5::Shape shape_on(const Grid& grid, bool on_cells, std::size_t axes) {
  const hdf5::Shape whole = hdf5::count_of(Box::of(on_cells ? grid.cell_counts() : grid.nodes()));
  return axes < 3 ? without_flat_axes(whole, grid) : whole;
}

[[noreturn]] void refuse_shape(const InputArray& source, const Grid& grid, const char* what) {
  const hdf5::Shape& shape = source.shape();
  const hdf5::Shape on_nodes = shape_on(grid, false, shape.size());
  const hdf5::Shape on_cells = shape_on(grid, true, shape.size());
  const hdf5::Shape reversed(shape.rbegin(), shape.rend());
  std::string hint = fmt::format(
      "indexed (z, y, x), this grid takes ({}) with 'centering: nodes', or ({}) with 'centering: "
      "cells'",
      fmt::join(on_nodes, ", "), fmt::join(on_cells, ", "));
  if (shape != reversed && (reversed == on_nodes || reversed == on_cells))
    hint += "; it looks transposed, so store array.T";
  throw InputError(source.place(),
                   fmt::format("{} has the shape ({}), which does not fit the grid's {}",
                               source.name(), fmt::join(shape, ", "), what),
                   hint);
}

bool fits(const InputArray& source, const Grid& grid, bool on_cells) {
  return source.shape() == shape_on(grid, on_cells, source.shape().size());
}

bool is_on_cells_by_shape(const InputArray& source, const Grid& grid) {
  if (!fits(source, grid, false) && !fits(source, grid, true))
    refuse_shape(source, grid, "nodes or cells");
  return !fits(source, grid, false);
}

/// The same array with fewer axes, by leaving out some of length 1.
StoredArray squeezed(StoredArray whole, std::size_t axes) {
  while (whole.shape.size() > axes && std::ranges::count(whole.shape, 1) > 0) {
    const auto place = std::ranges::find(whole.shape, 1) - whole.shape.begin();
    whole.shape.erase(whole.shape.begin() + place);
    whole.read = [read = whole.read, place](hdf5::Shape start, hdf5::Shape count, hdf5::Type type,
                                            void* values) {
      start.insert(start.begin() + place, 0);
      count.insert(count.begin() + place, 1);
      read(start, count, type, values);
    };
  }
  return whole;
}

/// That of a program's array follows from its shape. Where any shape would do, labels are voxels.
bool is_on_cells(const Keys& section, const InputArray& source, const std::optional<Grid>& grid) {
  const auto said = [&](bool by_default) {
    return section.get("centering", by_default ? "cells" : "nodes").choice({"nodes", "cells"}) == 1;
  };
  if (section.has("centering") || source.is_image()) return said(true);
  const Value& value = section.owner();
  if (source.given() == nullptr) {
    value.fail(value.label() + " needs 'centering'",
               "write 'centering: nodes', or 'centering: cells' for a voxel image");
  }
  if (grid && (!value.reading().refines || fits(source, *grid, false) || fits(source, *grid, true)))
    return said(is_on_cells_by_shape(source, *grid));
  if (source.holds_integers()) return said(true);
  value.fail(value.label() + " needs 'centering', since any shape would fit this grid",
             "give {'array': a, 'centering': 'nodes'}, or 'cells' for a voxel image");
}

/// Under `refine` or `accuracy`, an array of any size spans the grid's box evenly.
Grid even_grid_for(const Value& value, const InputArray& source, Grid grid, bool on_cells) {
  const hdf5::Shape& shape = source.shape();
  bool spans = shape.size() == 3 || shape.size() == without_flat_axes({0, 0, 0}, grid).size();
  auto count = shape.rbegin();
  for (int axis = 0; axis < 3 && spans; ++axis) {
    Axis& along = grid.axes[axis];
    if (along.is_flat()) {
      spans = shape.size() < 3 || *count++ == 1;
      continue;
    }
    const std::uint64_t nodes = *count++ + (on_cells ? 1 : 0);
    spans = nodes >= 2 && nodes <= most_nodes_on_an_axis;
    if (spans)
      along = Axis::even(static_cast<int>(nodes), along.length() / static_cast<double>(nodes - 1),
                         along.start());
  }
  if (spans) return grid;
  value.fail(fmt::format("{} has the shape ({}), which cannot span the grid", source.name(),
                         fmt::join(shape, ", ")),
             "indexed (z, y, x), it needs one value along a flat axis, and two nodes or a cell "
             "along any other");
}

void apply_labels(const InputArray& source, const Labels& labels, const Box& box,
                  std::span<double> values) {
  parallel_for_each_node(box, [&](Int3 at, Index index) {
    if (std::isnan(values[index])) return;  // It is missing, which is an error where it is used.
    const double meaning = labels.meaning(values[index]);
    if (std::isnan(meaning)) refuse_label(source, values[index], at);
    values[index] = meaning;
  });
}

/// As `StoredValues::meanings`.
std::vector<double> meanings_of(const InputArray& source, const std::optional<Labels>& labels) {
  std::vector<double> meanings = source.meanings();
  if (!labels) return meanings;
  for (double& value : meanings) value = labels->meaning(value);
  return meanings;
}

/// As `Dataset::note_on_missing`.
std::string note_on_missing(const InputArray& source) {
  const std::string marks = source.missing_marks();
  return marks.empty() ? "" : fmt::format(", where {} holds its {}", source.name(), marks);
}

/// A dataset on a grid that its shape fits.
Dataset dataset_on(const std::shared_ptr<const InputArray>& source, const Grid& own, bool on_cells,
                   const std::optional<Labels>& labels) {
  const auto block_of = [own, is_whole = source->shape().size() == 3](const Box& box) {
    const auto stored = [&](const hdf5::Shape& whole) {
      return is_whole ? whole : without_flat_axes(whole, own);
    };
    return std::pair{stored(hdf5::start_of(box)), stored(hdf5::count_of(box))};
  };
  const auto read = [source, labels, block_of](const Box& box, std::span<double> values) {
    const auto [start, count] = block_of(box);
    source->read(start, count, values);
    if (labels) apply_labels(*source, *labels, box, values);
  };
  Dataset data{own, on_cells ? Dataset::Centering::cells : Dataset::Centering::nodes, read,
               source->place(), note_on_missing(*source)};
  if (const GivenArray* given = source->given(); given != nullptr && given->array().gpu) {
    const auto block = [source, block_of](const Box& box) {
      const auto [start, count] = block_of(box);
      return source->given()->array().block({start.begin(), start.end()},
                                            {count.begin(), count.end()});
    };
    data.on_gpu = {given->array().gpu.value_or(0), block,
                   labels ? std::optional(labels->list) : std::nullopt};
  }
  const auto meanings = std::make_shared<const std::vector<double>>(meanings_of(*source, labels));
  if (!source->is_narrow() || (labels && meanings->empty())) return data;
  data.read_stored = [source, meanings, block_of](const Box& box) {
    const auto [start, count] = block_of(box);
    return StoredValues{source->read_narrow(start, count).elements, meanings};
  };
  return data;
}

}  // namespace

void refuse_label(const InputArray& source, double label, Int3 at) {
  throw InputError(
      source.place(),
      fmt::format("{} holds the label {} at index ({}, {}, {}), which 'values' does not list",
                  source.name(), label, at[2], at[1], at[0]),
      "give every label a value");
}

Keys dataset_section(const Value& value) {
  return value.section(with_array_keys({"centering", "values"}));
}

Keys mask_section(const Value& value) {
  return value.section(with_array_keys({"centering", "label"}));
}

Int3 nodes_of_dataset(const Keys& section, bool is_axial) {
  const Value& value = section.owner();
  const InputArray source(section);
  const hdf5::Shape& shape = source.shape();
  const bool on_cells = is_on_cells(section, source, std::nullopt);
  if (shape.empty() || shape.size() > 3 || std::ranges::max(shape) >= most_nodes_on_an_axis) {
    value.fail(fmt::format("{} has the shape ({}), which gives no grid", source.name(),
                           fmt::join(shape, ", ")),
               "it needs up to three axes, indexed (z, y, x)");
  }
  Int3 nodes{1, 1, 1};
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const auto count = static_cast<int>(shape.rbegin()[axis]);
    nodes.at(is_axial && shape.size() == 2 ? 2 * axis : axis) =
        count + (on_cells && count > 1 ? 1 : 0);
  }
  return nodes;
}

Dataset read_dataset(const Value& value, const Grid& grid, bool needs_labels) {
  return read_array_on(dataset_section(value), grid, {.needs_labels = needs_labels});
}

Dataset read_array_on(const Keys& section, const Grid& grid, ArrayUse use) {
  const Value& value = section.owner();
  const bool needs_labels = use.needs_labels;
  StoredArray stored = open_stored_array(section);
  if (use.lies_on_a_wall)
    stored = squeezed(std::move(stored), without_flat_axes({0, 0, 0}, grid).size());
  const auto source = std::make_shared<InputArray>(std::move(stored));
  const bool on_cells = is_on_cells(section, *source, grid);
  const Grid own = value.reading().refines ? even_grid_for(value, *source, grid, on_cells) : grid;
  if (!fits(*source, own, on_cells)) refuse_shape(*source, own, on_cells ? "cells" : "nodes");
  std::optional<Labels> labels;
  if (const std::optional<Value> values = section.find("values")) {
    if (!values->is("as_is")) labels = Labels::read(*values, needs_labels);
  } else if (needs_labels && source->holds_integers()) {
    value.fail(source->name() + " holds integers, which may be labels rather than permittivities",
               "add 'values: {0: 1, 1: 5}' to map them, or 'values: as_is'");
  }
  if (labels) source->accept(*labels);
  if (labels && needs_labels && std::ranges::count(labels->list, 0.0, &Label::meaning) > 0)
    value.reading().has_zeros = true;
  value.reading().digests.emplace_back([source] { return source->digest(); });
  return dataset_on(source, own, on_cells, labels);
}

Dataset dataset_of(std::shared_ptr<const GivenArray> given, const Grid& grid,
                   const std::string& place) {
  const auto source = std::make_shared<const InputArray>(as_stored(std::move(given), place));
  return dataset_on(source, grid, is_on_cells_by_shape(*source, grid), {});
}

void require_table_of_charges(const std::string& name, const hdf5::Shape& shape,
                              const std::string& place) {
  if (shape.size() == 2 && shape[1] == 4) return;
  throw InputError(place,
                   fmt::format("{} has the shape ({}), but a table of charges is (N, 4)", name,
                               fmt::join(shape, ", ")),
                   shape.size() == 2 && shape[0] == 4 ? "it looks transposed, so store array.T"
                                                      : "each row is x, y, z and the charge");
}

HostArray<PointCharge> read_charge_table(const Value& value) {
  const auto table = std::make_shared<const InputArray>(value.section(with_array_keys({})));
  const InputArray& source = *table;
  const hdf5::Shape& shape = source.shape();
  require_table_of_charges(source.name(), shape, value.place());
  constexpr std::size_t bytes_for_a_charge = 2 * sizeof(PointCharge);  // With its place in order.
  if (shape[0] > std::min<std::size_t>(available_host_bytes() / bytes_for_a_charge, 1U << 30)) {
    value.fail(fmt::format("a table of {} charges does not fit the memory", shape[0]),
               "bin them into a density dataset");
  }
  static_assert(sizeof(PointCharge) == 4 * sizeof(double));
  HostArray<PointCharge> charges(shape[0]);
  source.read({0, 0}, shape, {reinterpret_cast<double*>(charges.data()), 4 * charges.size()});
  parallel_for_blocks(std::ssize(charges), 1 << 14, [&](Index /*block*/, Index first, Index end) {
    for (Index row = first; row < end; ++row) {
      const auto& [at, charge] = charges[row];
      if (std::isfinite(at[0]) && std::isfinite(at[1]) && std::isfinite(at[2]) &&
          std::isfinite(charge))
        continue;
      value.fail(fmt::format("row {} of {} is missing a value, or holds an infinity{}", row,
                             source.name(), note_on_missing(source)),
                 "remove that row");
    }
  });
  value.reading().digests.emplace_back([table] { return table->digest(); });
  return charges;
}

}  // namespace poisson3d::io
