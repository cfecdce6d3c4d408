// What fills the grid: materials, electrodes and sources.

#include <fmt/format.h>

#include "io/config/readers.hpp"
#include "io/text.hpp"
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

void warn_if_no_surface(const Value& item, const Shape& shape, const Grid& grid) {
  const Frame frame = Frame::of(grid);
  if (shape.covers(frame.bounds.grown(frame.tolerance, sheet_reach)) != Cover::part)
    item.reading().warnings.push_back(
        fmt::format("the surface of {} lies outside the grid, and has no effect", item.label()));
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
  const std::string kind =
      section.one_of({"charge", "charges", "density", "surface_density"}, true);
  const bool is_on_surface = kind == "surface_density";
  const bool is_density = kind == "density" || is_on_surface;
  if (!is_density && has_shape(section))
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
    Density density{value.is_map() && !is_on_surface
                        ? Distribution(read_dataset(value, structure.grid, false))
                        : Distribution(value.scalar())};
    density.label = name.label();
    density.is_on_surface = is_on_surface;
    if (has_shape(section) || is_on_surface) {
      density.shape =
          read_shape(section, structure.grid, is_on_surface ? Sheets::allowed : Sheets::refused);
      is_on_surface ? warn_if_no_surface(item, *density.shape, structure.grid)
                    : warn_if_outside(item, *density.shape, structure.grid);
    }
    name.place(density.shape ? density.shape : box_of(Bounds::of(structure.grid)));
    all.densities.push_back(std::move(density));
  }
  if (!is_density && section.has("name")) name.place(box_around(all.charges.back()));
}

Scalar read_one_permittivity(const Value& value) {
  Scalar permittivity = value.scalar();
  if (!permittivity.varies() && permittivity.constant < 0) {
    value.fail(fmt::format("the permittivity must be 0 or above, but is {}", permittivity.constant),
               "it is relative, so vacuum is 1; in a conduction problem an insulator is 0");
  }
  if (permittivity.is(0)) value.reading().has_zeros = true;
  return permittivity;
}

Drive read_drive(const Keys& section) {
  if (section.one_of({"potential", "charge"}, true) == "charge")
    return {section.require("charge").number(), true};
  const Scalar potential = section.require("potential").scalar();
  return potential.varies() ? Drive{0, false, potential} : Drive{potential.constant};
}

/// Those that `each` gives to some of the separate copies, by their suffixes.
std::map<std::string, Drive> read_own_drives(const Keys& section,
                                             const std::vector<ShapeCopy>& copies) {
  std::map<std::string, Drive> drives;
  if (!section.has("each")) return drives;
  std::set<std::string> suffixes;
  for (const ShapeCopy& copy : copies) suffixes.insert(copy.suffix);
  for (const auto& [suffix, mark, value] : section.require("each").named()) {
    if (suffix.empty() || !suffixes.contains(suffix)) {
      throw InputError(mark.text(), "there is no separate copy " + quote(suffix),
                       copies.back().suffix.empty()
                           ? "'each' needs a 'repeat' with 'separate: true'"
                           : "they run from 0_0_0 to " + copies.back().suffix);
    }
    drives[suffix] = read_drive(value.section({"potential", "charge"}));
  }
  return drives;
}

}  // namespace

std::vector<std::string> source_keys() {
  return with_shape_keys({"name", "charge", "at", "charges", "density", "surface_density"});
}
std::vector<std::string> material_keys() {
  return with_shape_keys({"name", "permittivity", "screening_length"});
}
std::vector<std::string> electrode_keys() {
  return with_shape_keys({"name", "potential", "charge", "each"});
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

Scalar read_scalar_permittivity(const Value& value, AxisPermittivities& along_axes) {
  if (!value.is_list()) return read_one_permittivity(value);
  const std::array<Value, 3> given = value.triple();
  std::array<Scalar, 3> each;
  std::ranges::transform(given, each.begin(), read_one_permittivity);
  if (std::ranges::all_of(each, [&](const Scalar& one) { return one.is(each[0].constant); }))
    return each[0];
  if (std::ranges::any_of(each, [](const Scalar& one) { return one.is(0); }))
    value.fail("a permittivity cannot be 0 along some axes alone",
               "give those a small one, such as 1e-6 of the others");
  along_axes = each;
  const auto mean = [each](const Vec3& point) {
    return (each[0].at(point) + each[1].at(point) + each[2].at(point)) / 3;
  };
  if (std::ranges::none_of(each, &Scalar::varies)) return {mean({}), {}, value.place()};
  return {0, mean, value.place()};
}

void read_materials(const Value& value, Structure& structure) {
  Names names("material");
  for (const Value& item : value.list()) {
    const Keys section = item.section(material_keys());
    const OptionalName name(section, "material", names);
    Material material{read_shape(section, structure.grid, Sheets::refused)};
    material.label = name.label();
    name.place(material.shape);
    if (section.has("permittivity") || !section.has("screening_length")) {
      material.permittivity =
          read_scalar_permittivity(section.require("permittivity"), material.along_axes);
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
  const std::vector<Value> items = value.list();
  for (std::size_t place = 0; place < items.size(); ++place) {
    const Keys section = items[place].section(electrode_keys());
    const Value given_name = section.get("name", fmt::format("electrode_{}", place));
    const std::string name = names.add(given_name.text(), given_name.place());
    const Drive usual = read_drive(section);
    const std::vector<ShapeCopy> copies =
        read_shape_copies(section, structure.grid, Sheets::allowed);
    const std::map<std::string, Drive> own_drives = read_own_drives(section, copies);
    for (const auto& [shape, suffix] : copies) {
      const Drive& drive = own_drives.contains(suffix) ? own_drives.at(suffix) : usual;
      Electrode electrode{name,
                          shape,
                          drive.is_charge,
                          items[place].place(),
                          fmt::format("electrodes.{}", place),
                          drive.pattern.varies()};
      value.reading().named_shapes.emplace(name, shape);
      if (!suffix.empty()) {
        electrode.name = names.add(fmt::format("{}_{}", name, suffix), given_name.place());
        electrode.keys += ".each." + suffix;
        value.reading().named_shapes.emplace(electrode.name, shape);
      }
      structure.electrodes.push_back(std::move(electrode));
      problem.sources.electrodes.push_back(drive);
    }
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
