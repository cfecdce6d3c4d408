#include "solver/geometry/shapes.hpp"

#include <algorithm>

namespace poisson3d {
namespace {

/// Such a kind's `make` checks the count itself.
constexpr std::size_t any_count = -1;

struct Kind {
  std::string_view name;
  std::size_t numbers;  ///< A kind with none takes parts instead.
  ShapePtr (*make)(Recipe);
};

constexpr std::array kinds{
    Kind{"box", 6, make_box},
    Kind{"sphere", 4, make_sphere},
    Kind{"cylinder", 10, make_cylinder},
    Kind{"ellipsoid", Transform::number_count, make_ellipsoid},
    Kind{"torus", Transform::number_count + 1, make_torus},
    Kind{"revolved", any_count, make_revolved},
    Kind{"mesh", any_count, make_mesh},
    Kind{"open_mesh", any_count, make_mesh},
    Kind{"union", 0, make_union},
    Kind{"intersection", 0, make_intersection},
    Kind{"difference", 0, make_difference},
    Kind{"outside", 0, make_outside},
};

}  // namespace

ShapePtr make_shape(Recipe recipe) {
  const auto* kind = std::ranges::find(kinds, recipe.kind, &Kind::name);
  const bool fits = kind != kinds.end() &&
                    (kind->numbers == any_count || recipe.numbers.size() == kind->numbers) &&
                    recipe.parts.empty() == (kind->numbers > 0) &&
                    std::ranges::all_of(recipe.numbers, [](double x) { return std::isfinite(x); });
  return fits ? kind->make(std::move(recipe)) : nullptr;
}

}  // namespace poisson3d
