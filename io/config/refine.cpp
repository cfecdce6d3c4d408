// The part of `GridReader` that reads `refine`.

#include <fmt/format.h>

#include "io/config/grid.hpp"
#include "io/config/grid_limits.hpp"
#include "io/config/readers.hpp"
#include "io/text.hpp"
#include "solver/geometry/shapes.hpp"

namespace poisson3d::io {
namespace {

constexpr std::size_t most_refinements = 10'000;

/// A wall is refined along its normal alone.
std::vector<Refinement> around(const Value& value, const Grid& grid, Vec3 spacing) {
  const std::string name = value.text();
  if (const auto* wall = std::ranges::find(wall_names, name); wall != wall_names.end()) {
    const auto side = static_cast<int>(wall - wall_names.begin());
    for (const int axis : axes_across(axis_of(side))) spacing[axis] = infinity;
    return {{box_of(Bounds::of(grid).face(side)), spacing}};
  }
  std::vector<Refinement> named;
  const auto [first, last] = value.reading().named_shapes.equal_range(name);
  for (auto found = first; found != last; ++found) named.push_back({found->second, spacing});
  if (!named.empty()) return named;

  std::vector<std::string> names;
  for (const auto& entry : value.reading().named_shapes) names.push_back(entry.first);
  value.fail("there is no electrode, material or source named " + quote(name),
             names.empty() ? "give one of them that 'name', or give a shape in place of 'around'"
                           : suggest(name, names, "the names are"));
}

}  // namespace

void GridReader::read_refine(Grid& grid) {
  if (const auto growth = section_.find("growth")) {
    growth_ = growth->number();
    if (growth_ < 1.001 || growth_ > 100)
      growth->fail(fmt::format("the growth is {}, but must be from 1.001 to 100", growth_),
                   "it is the largest ratio of two neighbouring spacings, such as 1.2");
  }
  const std::optional<Value> refine = section_.find("refine");
  if (!refine) return;
  refine_place_ = refine->place();
  Vec3 finest = largest_step_;
  for (const Value& item : refine->list()) {
    if (entries_.size() == most_refinements)
      item.fail(fmt::format("'refine' has more than {} entries", most_refinements),
                "refine around a union");
    const Keys section = item.section(with_shape_keys({"spacing", "around"}));
    const std::array<Value, 3> spacings = section.require("spacing").triple();
    Entry& entry = entries_.emplace_back(Entry{section, {}});
    for (int axis = 0; axis < 3; ++axis) {
      finest[axis] = smaller(finest[axis], entry.spacing[axis] = spacings[axis].positive());
      const double farthest = larger(std::fabs(grid[axis].start()), std::fabs(grid[axis].end()));
      if (grid[axis].is_flat() || is_listed_.at(axis) || finest[axis] >= 1e-9 * farthest) continue;
      spacings[axis].fail(fmt::format("a spacing of {} is under 1e-9 of the coordinates, which "
                                      "cannot tell such nodes apart well",
                                      finest[axis]),
                          "raise the spacing, or make the grid smaller");
    }
  }
  if (!entries_.empty()) refine->reading().refines = true;
  for (int axis = 0; axis < 3 && !entries_.empty(); ++axis) {
    const Axis& along = grid[axis];
    if (along.is_flat() || is_listed_.at(axis)) continue;
    grid.axes[axis] = Axis::through(
        {along.start(), along.start() + smaller(finest[axis], along.length() / 2), along.end()});
  }
}

std::vector<Refinement> GridReader::refinements(const Grid& outline) const {
  const Frame frame = Frame::of(outline);
  std::vector<Refinement> all;
  for (const Entry& entry : entries_) {
    const Keys& section = entry.section;
    std::vector<Refinement> named;
    if (has_shape(section) == section.has("around"))
      section.owner().fail(
          section.owner().label() + (section.has("around") ? " has both 'around' and a shape"
                                                           : " needs one of 'around' and a shape"),
          "give either the name of what to refine around, or a shape such as a box");
    if (section.has("around")) {
      for (const Value& name : section.require("around").list())
        std::ranges::copy(around(name, outline, entry.spacing), std::back_inserter(named));
    } else {
      named.push_back({read_shape(section, outline, Sheets::allowed), entry.spacing});
    }
    const std::size_t before = all.size();
    for (const Refinement& wanted : named) {
      if (wanted.shape->bounds().meets(frame.with_slack())) all.push_back(wanted);
    }
    if (all.size() == before)
      section.owner().reading().warnings.push_back(section.owner().label() +
                                                   " lies outside the grid, and has no effect");
  }
  return all;
}

void GridReader::finish(Structure& structure) const {
  Grid& grid = structure.grid;
  if (structure.sides_of(Wall::Kind::free_space) != 0)
    require_countable(counts_of(grid), most_nodes_on_an_uneven_axis, structure.grid_place,
                      "use fewer nodes beside free space");
  structure.has_listed_nodes = !entries_.empty() || std::ranges::count(is_listed_, true) > 0;
  if (entries_.empty()) return;

  const std::vector<Refinement> wanted = refinements(grid);
  std::array<std::optional<Grading>, 3> gradings;
  Vec3 nodes = counts_of(grid);
  for (int axis = 0; axis < 3; ++axis) {
    if (grid[axis].is_flat() || is_listed_.at(axis)) continue;
    const Grading::Limits limits{largest_step_[axis], growth_, structure.is_periodic(axis)};
    nodes[axis] = gradings.at(axis).emplace(grid, axis, limits, wanted).nodes();
  }
  structure.grid_place = refine_place_;
  require_countable(nodes, most_nodes_on_an_uneven_axis, refine_place_,
                    "raise the spacings of 'refine' or its 'growth', or refine smaller shapes");
  for (int axis = 0; axis < 3; ++axis) {
    if (const std::optional<Grading>& grading = gradings.at(axis))
      grid.axes[axis] = is_axial_ && axis == 0 ? grading->axis().as_radius() : grading->axis();
  }
  const std::array places{refine_place_, refine_place_, refine_place_};
  require_sound_steps(grid, places, places);
}

}  // namespace poisson3d::io
