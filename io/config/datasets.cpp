// Arrays that a config takes from HDF5 files.

#include <fmt/format.h>

#include <bit>

#include "io/config/readers.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/text.hpp"
#include "solver/assembly/parallel.hpp"
#include "solver/backend/select.hpp"
#include "solver/core/chunks.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d::io {
namespace {

struct Source {
  hdf5::Array array;
  std::string place;
  std::string name;

  void read(const hdf5::Shape& start, const hdf5::Shape& count, std::span<double> values) const {
    try {
      array.read(start, count, values);
    } catch (const hdf5::Failure& failure) {
      throw InputError(place, fmt::format("cannot read {}: {}", name, failure.what()),
                       "write the file again, with gzip or no compression");
    }
  }
  void read(const Box& box, std::span<double> values) const {
    read(hdf5::start_of(box), hdf5::count_of(box), values);
  }
};

std::shared_ptr<const Source> open(const Keys& section) {
  const Value file = section.require("file");
  const std::filesystem::path path = file.input_path();
  const Value dataset = section.require("dataset");
  const std::string name = dataset.text();
  const Value* culprit = &file;
  try {
    const hdf5::Group root = hdf5::open_file(path);
    culprit = &dataset;
    if (!root.has(name)) {
      dataset.fail(
          fmt::format("{} has no dataset {}", path.string(), quote(name)),
          suggest(name.substr(name.starts_with('/') ? 1 : 0), root.children(), "at its top are"));
    }
    hdf5::Array array = root.array(name);
    if (!array.is_numeric())
      dataset.fail(fmt::format("dataset {} does not hold plain numbers", quote(name)),
                   "store it as floats or integers");
    return std::make_shared<const Source>(
        Source{std::move(array), section.owner().place(), "dataset " + quote(name)});
  } catch (const hdf5::Failure& failure) {
    culprit->fail(fmt::format("cannot read {}: {}", culprit == &file ? path.string() : quote(name),
                              failure.what()),
                  "input paths are relative to the config's folder");
  }
}

void check_shape(const Value& value, const Source& source, const Grid& grid, bool on_cells) {
  const auto shape_with = [&](int fewer) {
    return hdf5::count_of(
        Box::of({grid.nodes[0] - fewer, grid.nodes[1] - fewer, grid.nodes[2] - fewer}));
  };
  const hdf5::Shape shape = source.array.shape();
  if (shape == shape_with(on_cells ? 1 : 0)) return;
  const hdf5::Shape reversed(shape.rbegin(), shape.rend());
  std::string hint = fmt::format(
      "indexed (z, y, x), this grid takes ({}) with 'centering: nodes', or ({}) with 'centering: "
      "cells'",
      fmt::join(shape_with(0), ", "), fmt::join(shape_with(1), ", "));
  if (shape != reversed && (reversed == shape_with(0) || reversed == shape_with(1)))
    hint += "; it looks transposed, so store array.T";
  value.fail(fmt::format("{} has the shape ({}), which does not fit the grid's {}", source.name,
                         fmt::join(shape, ", "), on_cells ? "cells" : "nodes"),
             hint);
}

using Labels = std::map<double, double>;

Labels read_labels(const Value& value, bool positive) {
  Labels labels;
  for (const Named& entry : value.named()) {
    const std::string word = lower_case(entry.name);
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

void apply_labels(const Source& source, const Labels& labels, const Box& box,
                  std::span<double> values) {
  parallel_for_each_node(box, [&](Int3 at, Index rank) {
    const auto found = labels.find(values[rank]);
    if (found == labels.end() || std::isnan(values[rank])) {
      throw InputError(
          source.place,
          fmt::format("{} holds the label {} at index ({}, {}, {}), which 'values' does not list",
                      source.name, values[rank], at[2], at[1], at[0]),
          "give every label a value");
    }
    values[rank] = found->second;
  });
}

/// FNV-1a over whole values, with the high bits folded back in.
std::uint64_t digest(std::span<const double> values, std::uint64_t state = 0xCBF29CE484222325) {
  for (const double value : values) {
    state = (state ^ std::bit_cast<std::uint64_t>(value)) * 0x100000001B3;
    state ^= state >> 32;
  }
  return state;
}

}  // namespace

Dataset read_dataset(const Value& value, const Grid& grid, bool needs_labels) {
  const Keys section = value.section({"file", "dataset", "centering", "values"});
  const std::shared_ptr<const Source> source = open(section);
  if (!section.has("centering"))
    value.fail(value.label() + " needs 'centering'",
               "write 'centering: nodes', or 'centering: cells' for a voxel image");
  const bool on_cells = section.require("centering").choice({"nodes", "cells"}) == 1;
  check_shape(value, *source, grid, on_cells);
  std::optional<Labels> labels;
  if (const std::optional<Value> values = section.find("values")) {
    if (!values->is("as_is")) labels = read_labels(*values, needs_labels);
  } else if (needs_labels && source->array.is_integer()) {
    value.fail(source->name + " holds integers, which may be labels rather than permittivities",
               "add 'values: {0: 1, 1: 5}' to map them, or 'values: as_is'");
  }
  const int fewer = on_cells ? 1 : 0;
  value.reading().digests.emplace_back(
      [source,
       whole = Box::of({grid.nodes[0] - fewer, grid.nodes[1] - fewer, grid.nodes[2] - fewer})] {
        std::uint64_t state = digest({});
        std::vector<double> values;
        for (const Box& chunk : chunks_of(whole)) {
          values.resize(static_cast<std::size_t>(chunk.size()));
          source->read(chunk, values);
          state = digest(values, state);
        }
        return state;
      });
  const auto read = [source, labels](const Box& box, std::span<double> values) {
    source->read(box, values);
    if (labels) apply_labels(*source, *labels, box, values);
  };
  return {on_cells ? Dataset::Centering::cells : Dataset::Centering::nodes, read, value.place()};
}

std::vector<PointCharge> read_charge_table(const Value& value) {
  const std::shared_ptr<const Source> source = open(value.section({"file", "dataset"}));
  const hdf5::Shape shape = source->array.shape();
  if (shape.size() != 2 || shape[1] != 4) {
    value.fail(fmt::format("{} has the shape ({}), but a table of charges is (N, 4)", source->name,
                           fmt::join(shape, ", ")),
               shape.size() == 2 && shape[0] == 4 ? "it looks transposed, so store array.T"
                                                  : "each row is x, y, z and the charge");
  }
  // Each charge becomes eight terms, which are then sorted.
  constexpr std::size_t bytes_for_a_charge = 512;
  if (shape[0] > available_host_bytes() / bytes_for_a_charge) {
    value.fail(fmt::format("a table of {} charges does not fit the memory", shape[0]),
               "bin them into a density dataset");
  }
  std::vector<double> table(4 * shape[0]);
  source->read({0, 0}, shape, table);
  std::vector<PointCharge> charges;
  for (std::size_t row = 0; row < shape[0]; ++row) {
    const std::span<const double> entry = std::span(table).subspan(4 * row, 4);
    if (!std::ranges::all_of(entry, [](double number) { return std::isfinite(number); })) {
      value.fail(fmt::format("row {} of {} holds a NaN or an infinity", row, source->name),
                 "remove that row");
    }
    charges.push_back({{entry[0], entry[1], entry[2]}, entry[3]});
  }
  value.reading().digests.emplace_back([state = digest(table)] { return state; });
  return charges;
}

}  // namespace poisson3d::io
