#include "io/result/shapes.hpp"

#include <utility>

#include "io/config/config.hpp"
#include "io/config/tree.hpp"
#include "io/result/columns.hpp"
#include "io/result/tables.hpp"
#include "solver/geometry/shapes.hpp"

namespace poisson3d::io {
namespace {

/// Recipes as columns, with each one followed by those of its parts.
struct Recipes {
  hdf5::Texts kinds;
  std::vector<double> part_counts, number_counts, numbers;
  std::size_t next = 0, next_number = 0;

  void add(const Shape& shape) {
    const Recipe& recipe = shape.recipe();
    kinds.push_back(recipe.kind);
    part_counts.push_back(static_cast<double>(recipe.parts.size()));
    number_counts.push_back(static_cast<double>(recipe.numbers.size()));
    numbers.insert(numbers.end(), recipe.numbers.begin(), recipe.numbers.end());
    for (const ShapePtr& part : recipe.parts) add(*part);
  }

  ShapePtr take(int depth = 0) {
    const std::size_t own = next++;
    const auto count =
        static_cast<std::size_t>(own < kinds.size() ? to_count(number_counts[own]) : 0);
    if (own >= kinds.size() || depth > deepest_nesting || count > numbers.size() - next_number)
      throw hdf5::Failure("its shapes are cut short");
    const auto own_numbers =
        std::span(numbers).subspan(std::exchange(next_number, next_number + count), count);
    Recipe recipe{kinds[own], {own_numbers.begin(), own_numbers.end()}};
    for (Index part = 0; part < to_count(part_counts[own]); ++part)
      recipe.parts.push_back(take(depth + 1));
    ShapePtr shape = make_shape(std::move(recipe));
    if (!shape) throw hdf5::Failure("it holds a shape that this version does not know");
    return shape;
  }
};

void write_list(const hdf5::Group& root, const std::string& name,
                const std::vector<ShapePtr>& shapes) {
  const hdf5::Group group = root.group("input").create_group(name);
  if (shapes.empty()) return;
  Recipes all;
  for (const ShapePtr& shape : shapes) all.add(*shape);
  const hdf5::Array kinds = group.create_scale("kind", all.kinds);
  write_column(group, kinds, "parts", all.part_counts, "1");
  write_column(group, kinds, "numbers", all.number_counts, "1");
  group.create_scale("number", all.numbers).set("units", root.array("x").text("units"));
}

std::vector<ShapePtr> read_list(const hdf5::Group& root, const std::string& name) {
  if (!root.has("input/" + name) || !root.group("input/" + name).has("kind")) return {};
  const hdf5::Group group = root.group("input/" + name);
  const hdf5::Texts kinds = group.array("kind").read_texts();
  Recipes all{kinds, read_column(group, "parts", kinds.size()),
              read_column(group, "numbers", kinds.size()), group.array("number").read()};
  std::vector<ShapePtr> shapes;
  while (all.next < kinds.size()) shapes.push_back(all.take());
  return shapes;
}

}  // namespace

StoredShapes StoredShapes::of(const Structure& structure) {
  return {column_of(structure.electrodes, &Electrode::shape),
          column_of(structure.materials, &Material::shape)};
}

void StoredShapes::write(const hdf5::Group& root) const {
  write_list(root, "electrodes", electrodes);
  if (!materials.empty()) write_list(root, "materials", materials);
}

StoredShapes StoredShapes::read(const hdf5::Group& root, const std::string& file) {
  if (root.has("input/electrodes"))
    return {read_list(root, "electrodes"), read_list(root, "materials")};
  // The first release stored them only in its config. Its datasets may be gone, and are left out.
  return of(
      parse_config(read_config(root), file, {"permittivity=1", "sources=[]"}).problem.structure);
}

}  // namespace poisson3d::io
