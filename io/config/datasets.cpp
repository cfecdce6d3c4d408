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

/// That of a program's array follows from its shape. Where any shape would do, labels are voxels.
bool is_on_cells(const Keys& section, const InputArray& source, const Grid& grid) {
  const Value& value = section.owner();
  const bool shape_tells =
      !value.reading().refines || fits(source, grid, false) || fits(source, grid, true);
  if (!section.has("centering") &&
      (source.given() == nullptr || (!shape_tells && !source.holds_integers()))) {
    value.fail(value.label() + " needs 'centering'",
               source.given() == nullptr
                   ? "write 'centering: nodes', or 'centering: cells' for a voxel image"
                   : "under 'refine' or 'accuracy' an array of any shape spans the grid, so give "
                     "{'array': a, 'centering': 'nodes'}, or 'cells' for a voxel image");
  }
  const bool by_default =
      !section.has("centering") && (!shape_tells || is_on_cells_by_shape(source, grid));
  return section.get("centering", by_default ? "cells" : "nodes").choice({"nodes", "cells"}) == 1;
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

using Labels = std::map<double, double>;

Labels read_labels(const Value& value, bool positive) {
  Labels labels;
  for (const Named& entry : value.named()) {
    const std::string word = keyword_of(entry.name);
    std::optional<double> label = parse_number(word);
    if (word == "true" || word == "false") label = word == "true" ? 1 : 0;
    if (!label || labels.contains(*label)) {
      throw InputError(entry.mark.text(),
                       fmt::format("the label {} is no number, or is repeated", quote(entry.name)),
                       "write values: {0: 1, 1: 5}");
    }
    labels[*label] = positive ? entry.value.positive() : entry.value.number();
  }
  return labels;
}

void apply_labels(const InputArray& source, const Labels& labels, const Box& box,
                  std::span<double> values) {
  parallel_for_each_node(box, [&](Int3 at, Index index) {
    if (std::isnan(values[index])) return;  // It is missing, which is an error where it is used.
    const auto found = labels.find(values[index]);
    if (found == labels.end()) {
      throw InputError(
          source.place(),
          fmt::format("{} holds the label {} at index ({}, {}, {}), which 'values' does not list",
                      source.name(), values[index], at[2], at[1], at[0]),
          "give every label a value");
    }
    values[index] = found->second;
  });
}

/// As `StoredValues::meanings`.
std::vector<double> meanings_of(const InputArray& source, const std::optional<Labels>& labels) {
  std::vector<double> meanings = source.meanings();
  if (!labels) return meanings;
  for (double& value : meanings)
    value = !std::isnan(value) && labels->contains(value) ? labels->at(value) : not_a_number;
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
    Dataset::OnGpu& on_gpu =
        data.on_gpu.emplace(Dataset::OnGpu{given->array().gpu.value_or(0), block, {}});
    if (labels) {
      std::vector<Label>& list = on_gpu.labels.emplace();
      for (const auto& [label, meaning] : *labels) list.push_back({label, label, meaning});
    }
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

Dataset read_dataset(const Value& value, const Grid& grid, bool needs_labels) {
  const Keys section = value.section({"file", "dataset", "array", "centering", "values"});
  const auto source = std::make_shared<InputArray>(section);
  const bool on_cells = is_on_cells(section, *source, grid);
  const Grid own = value.reading().refines ? even_grid_for(value, *source, grid, on_cells) : grid;
  if (!fits(*source, own, on_cells)) refuse_shape(*source, own, on_cells ? "cells" : "nodes");
  std::optional<Labels> labels;
  if (const std::optional<Value> values = section.find("values")) {
    if (!values->is("as_is")) labels = read_labels(*values, needs_labels);
  } else if (needs_labels && source->holds_integers()) {
    value.fail(source->name() + " holds integers, which may be labels rather than permittivities",
               "add 'values: {0: 1, 1: 5}' to map them, or 'values: as_is'");
  }
  for (const auto& [label, meaning] : labels.value_or(Labels{})) source->accept(label);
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
  const auto table =
      std::make_shared<const InputArray>(value.section({"file", "dataset", "array"}));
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
