#include "solver/geometry/shapes.hpp"

#include <fmt/format.h>

#include "io/config/shape_readers.hpp"

namespace poisson3d::io {
namespace {

/// Those with no reader, but for a mesh, are made of other shapes.
struct ShapeKey {
  const char* key;
  ShapePtr (*read)(const Value&, const Grid&) = nullptr;
};

constexpr std::array shape_keys{
    ShapeKey{"box", read_box},
    ShapeKey{"sphere", read_sphere},
    ShapeKey{"cylinder", read_cylinder},
    ShapeKey{"cone", read_cone},
    ShapeKey{"ellipsoid", read_ellipsoid},
    ShapeKey{"torus", read_torus},
    ShapeKey{"prism", read_prism},
    ShapeKey{"revolve", read_revolve},
    ShapeKey{"mask", read_mask},
    ShapeKey{"mesh"},
    ShapeKey{"outside"},
    ShapeKey{"union"},
    ShapeKey{"intersection"},
    ShapeKey{"difference"},
};

std::vector<std::string> with_kinds(std::vector<std::string> keys) {
  for (const ShapeKey& shape : shape_keys) keys.emplace_back(shape.key);
  return keys;
}

/// A shape that lies in the plane of a flat grid has the thickness of that grid.
bool is_sheet_on(const Grid& grid, const Shape& shape) {
  const Frame frame = Frame::of(grid);
  if (!shape.is_sheet(frame)) return false;
  bool lies_in_plane = false;
  for (int axis = 0; axis < 3; ++axis) {
    if (shape.bounds().width(axis) > frame.tolerance[axis]) continue;
    if (!grid[axis].is_flat()) return true;
    lies_in_plane = true;
  }
  return !lies_in_plane;
}

ShapePtr only_copy(const Keys& section, const std::vector<ShapeCopy>& copies) {
  if (copies.front().suffix.empty()) return copies.front().shape;
  throw InputError(section.place_of("repeat"), "only an electrode's own 'repeat' may be separate",
                   "remove 'separate'");
}

/// Whether a part is a sheet can be told only once it `is_turned_later` no more.
std::vector<ShapeCopy> read_placed(const Keys& section, const Grid& grid, Sheets sheets,
                                   bool is_turned_later) {
  const std::string key = section.one_of(with_kinds({}), true);
  const Value value = section.require(key);
  ShapePtr shape;
  if (const auto read = std::ranges::find(shape_keys, key, &ShapeKey::key)->read) {
    shape = read(value, grid);
  } else if (key == "mesh") {
    shape = read_mesh(value, grid, sheets);
  } else {
    Recipe recipe{key};
    for (const Value& item : key == "outside" ? std::vector{value} : value.list()) {
      const Keys part = item.section(with_shape_keys({}));
      recipe.parts.push_back(only_copy(
          part, read_placed(part, grid, sheets, is_turned_later || section.has("rotate"))));
    }
    if (recipe.parts.empty())
      value.fail(fmt::format("'{}' needs a list of shapes, and has none", key), "add a shape");
    shape = make_shape(std::move(recipe));
  }
  if (!shape) refuse_size(value);
  std::vector<ShapeCopy> copies = placed_copies(section, shape, grid);
  if (sheets == Sheets::allowed || is_turned_later) return copies;
  copies.front().shape->for_each_primitive(
      Bounds::everywhere(), Shape::Holes::visited, [&](const Shape& part) {
        if (!is_sheet_on(grid, part)) return;
        value.fail(
            fmt::format(
                "{} {} has no thickness, and only an electrode or a surface_density may be a sheet",
                shape->recipe().parts.empty() ? "this" : "a part of this", key),
            "give it a thickness");
      });
  return copies;
}

}  // namespace

std::vector<std::string> with_shape_keys(std::vector<std::string> keys) {
  keys = with_kinds(std::move(keys));
  std::ranges::copy(placing_keys(), std::back_inserter(keys));
  return keys;
}

bool has_shape(const Keys& section) {
  if (!section.one_of(with_kinds({}), false).empty()) return true;
  for (const std::string& key : placing_keys()) {
    if (section.has(key))
      throw InputError(section.place_of_key(key),
                       fmt::format("'{}' stands beside a shape, and there is none", key),
                       "add a shape, or remove it");
  }
  return false;
}

std::vector<ShapeCopy> read_shape_copies(const Keys& section, const Grid& grid, Sheets sheets) {
  Reading& reading = section.owner().reading();
  const Index meshes_before = reading.meshes;
  std::vector<ShapeCopy> copies = read_placed(section, grid, sheets, false);
  if (reading.meshes == meshes_before || reading.lacks_box) return copies;
  check_fit(section, *copies.front().shape, grid);
  return copies;
}

ShapePtr read_shape(const Keys& section, const Grid& grid, Sheets sheets) {
  return only_copy(section, read_shape_copies(section, grid, sheets));
}

}  // namespace poisson3d::io
