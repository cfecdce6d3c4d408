// What fills the grid: materials, electrodes and sources.

#include <fmt/format.h>

#include "io/config/readers.hpp"
#include "solver/geometry/shapes.hpp"

namespace poisson3d::io {
namespace {

/// A material's or a source's name, which it need not have.
class OptionalName {
 public:
  OptionalName(const Keys& section, const std::string& kind, Names& names)
      : reading_(&section.owner().reading()), label_(section.owner().label()) {
    const std::optional<Value> given = section.find("name");
    if (!given) return;
    name_ = names.add(given->text(), given->place());
    label_ = fmt::format("{} '{}'", kind, name_);
  }

  /// What messages call it: by its name if it has one, and else by its position.
  const std::string& label() const { return label_; }
  /// Says where it lies, for `refine`.
  void place(const ShapePtr& shape) const {
    if (!name_.empty()) reading_->named_shapes.emplace(name_, shape);
  }

 private:
  Reading* reading_;
  std::string name_, label_;
};

ShapePtr box_around(const Charges& list) {
  Bounds hull = Bounds::nowhere();
  for (const PointCharge& point : list.points) hull = hull.hull(Bounds::at(point.at));
  return box_of(hull);
}

void warn_if_outside(const Value& item, const Shape& shape, const Grid& grid) {
  if (shape.covers(Frame::of(grid).bounds) != Cover::none) return;
  item.reading().warnings.push_back(
      fmt::format("{} lies outside the grid, and has no effect", item.label()));
}

/// Once for a config.
void warn_of_ignored_y(const Value& value, const Grid& grid, const Vec3& point,
                       const std::string& what) {
  const std::string cause =
      " lies off the plane of the axial grid, which ignores y and takes x for the radius; give the "
      "radius as x, and y as 0";
  std::vector<std::string>& warnings = value.reading().warnings;
  if (!grid.is_axial() || std::fabs(point[1] - grid[1].start()) <= grid[0].tolerance()) return;
  if (std::ranges::none_of(warnings,
                           [&](const std::string& known) { return known.ends_with(cause); }))
    warnings.push_back(what + " at " + point_text(point) + cause);
}

void read_source(const Value& item, Names& names, const Structure& structure, SpaceCharge& all) {
  const Keys section = item.section(source_keys());
  const OptionalName name(section, "source", names);
  const std::string kind = section.one_of({"charge", "charges", "density"}, true);
  if (kind != "density" && has_shape(section))
    item.fail("only a density may have a shape",
              "for a charged body, give 'density' in place of the charge");
  if (kind != "charge" && section.has("at")) item.fail("only a 'charge' has an 'at'", "remove it");
  const Value value = section.require(kind);
  if (kind == "charge") {
    const double charge = value.number();
    const Vec3 at = read_point_inside(section.require("at"), structure, "the charge");
    all.charges.push_back({HostArray<PointCharge>{{at, charge}}, item.place()});
  } else if (kind == "charges") {
    all.charges.push_back({read_charge_table(value), value.place()});
    const ChargeList& rows = all.charges.back().points;
    if (structure.grid.is_axial() && !rows.empty()) {
      const auto off_the_plane = [](const PointCharge& row) { return std::fabs(row.at[1]); };
      warn_of_ignored_y(value, structure.grid, std::ranges::max(rows, {}, off_the_plane).at,
                        "the charge");
    }
  } else {
    Density density{value.is_map() ? Distribution(read_dataset(value, structure.grid, false))
                                   : Distribution(value.scalar())};
    density.label = name.label();
    if (has_shape(section)) {
      density.shape = read_shape(section, structure.grid, Sheets::refused);
      warn_if_outside(item, *density.shape, structure.grid);
    }
    name.place(density.shape ? density.shape : box_of(Bounds::of(structure.grid)));
    all.densities.push_back(std::move(density));
  }
  if (kind != "density" && section.has("name")) name.place(box_around(all.charges.back()));
}

}  // namespace

std::vector<std::string> source_keys() {
  return with_shape_keys({"name", "charge", "at", "charges", "density"});
}

Vec3 read_point_inside(const Value& value, const Structure& structure, const std::string& what) {
  const Vec3 point = value.point();
  warn_of_ignored_y(value, structure.grid, point, what);
  if (const std::optional<Vec3> inside = structure.inside(point)) return *inside;
  value.fail(fmt::format("{} at {} is outside the grid", what, point_text(point)),
             extent_text(structure.grid) + "; positions are coordinates, not node numbers");
}

double read_screening_length(const Value& value) {
  if (value.is("none")) return infinity;
  const double length = value.positive();
  if (length < 1e-80)
    value.fail("the screening length is below the limit of 1e-80", "give a longer one");
  return length;
}

Scalar read_scalar_permittivity(const Value& value) {
  Scalar permittivity = value.scalar();
  if (!permittivity.varies() && permittivity.constant < 0) {
    value.fail(fmt::format("the permittivity must be 0 or above, but is {}", permittivity.constant),
               "it is relative, so vacuum is 1; in a conduction problem an insulator is 0");
  }
  if (permittivity.is(0)) value.reading().has_zeros = true;
  return permittivity;
}

void read_materials(const Value& value, Structure& structure) {
  Names names("material");
  for (const Value& item : value.list()) {
    const Keys section =
        item.section(with_shape_keys({"name", "permittivity", "screening_length"}));
    const OptionalName name(section, "material", names);
    Material material{read_shape(section, structure.grid, Sheets::refused)};
    material.label = name.label();
    name.place(material.shape);
    if (section.has("permittivity") || !section.has("screening_length")) {
      material.permittivity = read_scalar_permittivity(section.require("permittivity"));
    }
    if (const auto length = section.find("screening_length"))
      material.screening_length = read_screening_length(*length);
    warn_if_outside(item, *material.shape, structure.grid);
    structure.materials.push_back(std::move(material));
  }
}

void read_electrodes(const Value& value, Problem& problem) {
  Structure& structure = problem.structure;
  Names names("electrode");
  for (const Value& item : value.list()) {
    const Keys section = item.section(with_shape_keys({"name", "potential", "charge"}));
    const Value given_name =
        section.get("name", fmt::format("electrode_{}", structure.electrodes.size()));
    std::string name = names.add(given_name.text(), given_name.place());
    const std::string kind = section.one_of({"potential", "charge"}, true);
    const double number = section.require(kind).number();
    structure.electrodes.push_back({std::move(name),
                                    read_shape(section, structure.grid, Sheets::allowed),
                                    kind == "charge", item.place()});
    value.reading().named_shapes.emplace(structure.electrodes.back().name,
                                         structure.electrodes.back().shape);
    problem.sources.electrodes.push_back({number, kind == "charge"});
  }
}

void read_sources(const Value& value, Problem& problem) {
  Names names("source");
  SpaceCharge all;
  for (const Value& item : value.list()) read_source(item, names, problem.structure, all);
  problem.sources.space_charges = {std::make_shared<const SpaceCharge>(std::move(all))};
  problem.sources.place = value.place();
}

}  // namespace poisson3d::io
