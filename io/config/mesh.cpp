// A shape from a CAD file, and what its user should know of it.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/config/input_array.hpp"
#include "io/config/shape_readers.hpp"
#include "io/text.hpp"
#include "solver/geometry/mesh_bodies.hpp"

namespace poisson3d::io {
namespace {

/// From the origin, in a mesh's own sizes. Its vertices are then good to 1e-5 of that.
constexpr double furthest_sizes = 100;

/// "2 holes, near (0, 0, 0) and (1, 0, 0)".
std::string places_text(const std::string& noun, const std::vector<Vec3>& places) {
  constexpr std::size_t most_shown = 4;
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < smaller(places.size(), most_shown); ++i)
    shown.push_back(point_text(places[i]));
  return fmt::format("{} {}{}, near {}{} in the file's coordinates", places.size(), noun,
                     places.size() > 1 ? "s" : "", fmt::join(shown, ", "),
                     places.size() > most_shown ? " and elsewhere" : "");
}

std::uint64_t digest_of(const Triangles& mesh) {
  std::uint64_t digest = 0;
  for (const Int3& corners : mesh.corners) {
    for (const int vertex : corners) {
      for (const double coordinate : mesh.vertices[vertex])
        digest = mix_into_digest(digest, coordinate);
    }
  }
  return digest;
}

/// The advice for a mesh that was drawn in another unit. It is empty if none would fit.
std::string unit_advice(const Bounds& mesh, const Bounds& grid, std::optional<double> unit) {
  // The likeliest come first.
  const std::vector<std::pair<std::string, double>> units{
      {"mm", 1e-3}, {"m", 1}, {"cm", 1e-2}, {"inches", 0.0254}, {"um", 1e-6}, {"nm", 1e-9}};
  std::string advice;
  for (const auto& [name, metres] : units) {
    // With no unit, the config may be in metres or in millimetres.
    for (const double own : unit ? std::vector{*unit} : std::vector{1.0, 1e-3}) {
      const double factor = metres / own;
      const Bounds resized{scaled(mesh.lo, factor), scaled(mesh.hi, factor)};
      const double part = resized.longest_width() / grid.longest_width();
      if (factor == 1 || part < 0.02 || part > 1.01) continue;
      const std::string remedy = fmt::format("if it was drawn in {}{}, 'scale: {:g}' would", name,
                                             unit       ? ""
                                             : own == 1 ? " and the grid is in m"
                                                        : " and the grid is in mm",
                                             factor);
      if (grid.grown_by(0.01 * grid.longest_width()).holds(resized)) return remedy + " make it fit";
      if (advice.empty()) advice = remedy + " give it the grid's size, and 'translate' moves it";
    }
  }
  return advice;
}

}  // namespace

ShapePtr read_mesh(const Value& value, const Grid& grid, Sheets sheets) {
  const Value file = value.section({"file"}).require("file");
  Triangles triangles = read_mesh_file(file);
  Reading& reading = value.reading();
  ++reading.meshes;
  reading.digests.emplace_back([digest = digest_of(triangles)] { return digest; });
  const MeshBodies bodies(std::move(triangles));
  const std::string subject = "the mesh " + quote(file.tree().text);
  if (!bodies.shape)
    file.fail(subject + " has no triangle with an area",
              "export its surfaces, and not only points or lines");

  // In the plane of a flat grid a sheet has a thickness.
  const bool may_lie_flat = std::ranges::any_of(grid.axes, &Axis::is_flat);
  if (sheets == Sheets::refused &&
      (!bodies.holes.empty() || (!bodies.openings.empty() && !may_lie_flat)))
    file.fail(subject + " is not closed, and so has no inside: it has " +
                  places_text("hole", bodies.holes.empty() ? bodies.openings : bodies.holes),
              "close it in the CAD program; only an electrode or a surface_density may be a sheet");
  if (!bodies.holes.empty())
    reading.warnings.push_back(
        subject + " looks closed, but has " + places_text("hole", bodies.holes) +
        ", so it is taken as a hollow sheet; for a solid, close it in the CAD program");
  if (const Bounds& own = bodies.shape->bounds();
      own.magnitude() > furthest_sizes * own.longest_width())
    reading.warnings.push_back(fmt::format(
        "{} lies so far from its file's origin that float32 holds its vertices only to {:.0e} of "
        "its "
        "size, which no error bar includes; export it near the origin, and 'translate' it",
        subject, std::numeric_limits<float>::epsilon() * own.magnitude() / own.longest_width()));
  if (bodies.doubtful_cavity)
    reading.warnings.push_back(subject + " has a surface near " +
                               point_text(*bodies.doubtful_cavity) +
                               " that lies wholly within another and is taken for a cavity, though "
                               "it faces as a body does; if it is one, export it apart");
  return bodies.shape;
}

void check_fit(const Keys& section, const Shape& shape, const Grid& grid) {
  const Value& owner = section.owner();
  const Frame frame = Frame::of(grid);
  const Bounds& own = shape.bounds();
  const double part = own.longest_width() / frame.bounds.longest_width();
  const Cover cover = shape.covers(frame.with_slack());
  const bool is_tiny = part < 0.005 && own.longest_width() < grid.least_step();
  if (part == infinity || (cover == Cover::part && part < 20 && !is_tiny)) return;
  const std::string advice = unit_advice(own, frame.bounds, owner.reading().unit);
  const std::string cause =
      fmt::format("the mesh of {} {}: it runs from {} to {}, and {}", owner.label(),
                  cover == Cover::none ? "lies outside the grid"
                  : is_tiny            ? "is smaller than a cell"
                                       : "is far larger than the grid",
                  point_text(own.lo), point_text(own.hi), extent_text(grid));
  const bool is_electrode = section.has("potential") || section.has("charge");
  const std::string remedy =
      advice.empty() ? "move it with 'translate', or resize it with 'scale'" : advice;
  if (is_electrode && (cover == Cover::none || (is_tiny && !owner.reading().refines)))
    owner.fail(cause, remedy);
  if (cover == Cover::none || !advice.empty())
    owner.reading().warnings.push_back(cause + "; " + remedy);
}

}  // namespace poisson3d::io
