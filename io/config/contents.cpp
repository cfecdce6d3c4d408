// What fills the grid: materials, electrodes and sources.

#include <fmt/format.h>

#include "io/config/readers.hpp"

namespace poisson3d::io {
namespace {

/// Only --set uses the name of a material or a source.
void check_name(const Keys& section, Names& names) {
  if (const std::optional<Value> name = section.find("name"))
    names.add(name->text(), name->place());
}

void warn_if_outside(const Value& item, const Shape& shape, const Grid& grid) {
  if (shape.covers(Bounds::of(grid)) != Cover::none) return;
  item.reading().warnings.push_back(
      fmt::format("{} lies outside the grid, and has no effect", item.label()));
}

void read_source(const Value& item, Names& names, Problem& problem) {
  const Keys section =
      item.section(with_shape_keys({"name", "charge", "at", "charges", "density"}));
  check_name(section, names);
  const std::string kind = section.one_of({"charge", "charges", "density"}, true);
  if (kind != "density" && has_shape(section))
    item.fail("only a density may have a shape",
              "for a charged body, give 'density' in place of the charge");
  if (kind != "charge" && section.has("at")) item.fail("only a 'charge' has an 'at'", "remove it");
  const Value value = section.require(kind);
  if (kind == "charge") {
    const double charge = value.number();
    problem.charges.push_back(
        {{{read_point_inside(section.require("at"), problem, "the charge"), charge}},
         item.place()});
  } else if (kind == "charges") {
    problem.charges.push_back({read_charge_table(value), value.place()});
  } else {
    Density density{value.is_map() ? Distribution(read_dataset(value, problem.grid, false))
                                   : Distribution(value.scalar())};
    if (has_shape(section)) {
      warn_if_outside(item,
                      density.shape.emplace(read_shape(section, problem.grid, Sheets::refused)),
                      problem.grid);
    }
    problem.densities.push_back(std::move(density));
  }
}

}  // namespace

Vec3 read_point_inside(const Value& value, const Problem& problem, const std::string& what) {
  const Vec3 point = value.point();
  if (const std::optional<Vec3> inside = problem.inside(point)) return *inside;
  value.fail(fmt::format("{} at {} is outside the grid", what, point_text(point)),
             extent_text(problem.grid) + "; positions are coordinates, not node numbers");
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
  if (!permittivity.varies() && permittivity.constant <= 0) {
    value.fail(fmt::format("the permittivity must be above 0, but is {}", permittivity.constant),
               "it is relative, so vacuum is 1; for an insulator in a conduction problem use a "
               "small value");
  }
  return permittivity;
}

void read_materials(const Value& value, Problem& problem) {
  Names names("material");
  for (const Value& item : value.list()) {
    const Keys section =
        item.section(with_shape_keys({"name", "permittivity", "screening_length"}));
    check_name(section, names);
    Material material{read_shape(section, problem.grid, Sheets::refused)};
    if (section.has("permittivity") || !section.has("screening_length")) {
      material.permittivity = read_scalar_permittivity(section.require("permittivity"));
    }
    if (const auto length = section.find("screening_length"))
      material.screening_length = read_screening_length(*length);
    warn_if_outside(item, material.shape, problem.grid);
    problem.materials.push_back(std::move(material));
  }
}

void read_electrodes(const Value& value, Problem& problem) {
  Names names("electrode");
  for (const Value& item : value.list()) {
    const Keys section = item.section(with_shape_keys({"name", "potential", "charge"}));
    const Value given_name =
        section.get("name", fmt::format("electrode_{}", problem.electrodes.size()));
    std::string name = names.add(given_name.text(), given_name.place());
    const std::string kind = section.one_of({"potential", "charge"}, true);
    const double number = section.require(kind).number();
    problem.electrodes.push_back({std::move(name),
                                  read_shape(section, problem.grid, Sheets::allowed),
                                  kind == "charge", number, item.place()});
  }
}

void read_sources(const Value& value, Problem& problem) {
  Names names("source");
  problem.sources_place = value.place();
  for (const Value& item : value.list()) read_source(item, names, problem);
}

}  // namespace poisson3d::io
