#include "solver/sampling/jumps.hpp"

#include <optional>

#include "solver/geometry/bounds.hpp"

namespace poisson3d {
namespace {

/// A change that stays whole through this many halvings is as good as a jump, as in tanh(1e6 z).
constexpr int least_halvings = 6;
constexpr int most_halvings = 44;

struct Valued {
  double place;
  double value;
};

/// Follows the half that changes more. A smooth change shrinks on the way, and a jump does not.
std::optional<double> bisect(const std::function<double(double)>& value, Valued lo, Valued hi) {
  double whole = std::fabs(hi.value - lo.value);
  if (!std::isfinite(whole) || whole <= 1e-9 * std::fabs(lo.value)) return std::nullopt;
  int halvings = 0;
  for (; halvings < most_halvings && std::fabs(hi.value - lo.value) > whole / 3; ++halvings) {
    const double place = (lo.place + hi.place) / 2;
    const Valued middle{place, value(place)};
    const bool is_below = std::fabs(middle.value - lo.value) > std::fabs(hi.value - middle.value);
    (is_below ? hi : lo) = middle;
    // Around a smooth peak, the two ends may differ far less than either does from the middle.
    whole = larger(whole, std::fabs(hi.value - lo.value));
  }
  if (halvings <= least_halvings) return std::nullopt;
  return (lo.place + hi.place) / 2;
}

}  // namespace

void find_jumps(const std::function<double(double)>& value, Interval range,
                std::vector<double>& places) {
  const auto at = [&](double place) { return Valued{place, value(place)}; };
  const Valued middle = at((range.lo + range.hi) / 2);
  if (const auto place = bisect(value, at(range.lo), middle)) places.push_back(*place);
  if (const auto place = bisect(value, middle, at(range.hi))) places.push_back(*place);
}

bool jumps_between(const Scalar& expression, const Vec3& from, const Vec3& to) {
  const auto value = [&](double way) { return expression.function(part_way(from, to, way)); };
  const ThreeValues values{value(0), value(0.5), value(1)};
  if (!values.may_jump(values.change())) return false;
  std::vector<double> places;
  find_jumps(std::cref(value), {0, 1}, places);
  return !places.empty();
}

}  // namespace poisson3d
