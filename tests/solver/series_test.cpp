// Layers in series have exact answers on every grid, wherever their faces lie between the nodes.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include "tests/support/catch.hpp"
#include "tests/support/solve.hpp"

namespace poisson3d::test {
namespace {

/// Slabs across one axis of the unit cube, between two plates that are walls or electrodes.
class Sandwich {
 public:
  struct Slab {
    double lo, hi, value;
  };

  explicit Sandwich(int seed) : random_(seed), has_flat_axis_(seed % 5 < 2), axis(seed % 3) {
    const int cells = 7 + static_cast<int>(between(0, 9));
    const double bend = seed % 2 == 0 ? 0 : 0.5;
    for (int i = 0; i <= cells; ++i) {
      const double way = static_cast<double>(i) / cells;
      nodes_.push_back(way + bend * way * (1 - way));
    }
    if (seed % 4 >= 2) plates = {between(0.05, 0.2), between(0.8, 0.95)};
  }

  double between(double lo, double hi) {
    return lo + (hi - lo) * std::ldexp(static_cast<double>(random_()), -32);
  }
  /// From a thousandth of the cube to a third. The first one lies on the lower plate.
  std::vector<Slab> random_slabs(int count) {
    std::vector<Slab> slabs;
    for (int i = 0; i < count; ++i) {
      const double lo = i == 0 ? plates.lo : between(plates.lo, plates.hi);
      slabs.push_back({lo, lo + std::pow(10, between(-3, -0.5)), std::pow(10, between(-2, 2))});
    }
    return slabs;
  }

  std::string box(double lo, double hi) const {
    return fmt::format("box: {{min: [{}], max: [{}]}}", fmt::join(point(lo, 0), ", "),
                       fmt::join(point(hi, 1), ", "));
  }
  std::string listed(const char* list, const char* key, const std::vector<Slab>& slabs) const {
    std::string text = fmt::format("{}:\n", list);
    for (const auto& [lo, hi, value] : slabs)
      text += fmt::format("- {{{}: {}, {}}}\n", key, value, box(lo, hi));
    return text;
  }
  /// All but the media and the sources. The lower plate is at 0.
  std::string frame(double upper_potential) const {
    std::array<std::string, 3> axes{"[0, 0.4, 1]", "[0, 0.5, 1]", "[0, 0.7, 1]"};
    if (has_flat_axis_) axes.at((axis + 1) % 3) = "[0]";
    axes.at(axis) = fmt::format("[{}]", fmt::join(nodes_, ", "));
    const std::string text = fmt::format(
        "grid: {{coordinates: {{x: {}, y: {}, z: {}}}}}\nsolver: {{tolerance: 1e-12}}\n", axes[0],
        axes[1], axes[2]);
    if (plates.lo == 0) {
      return text + fmt::format("boundary: {{all: insulating, {0}_min: 0, {0}_max: {1}}}\n",
                                axis_names.at(axis), upper_potential);
    }
    return text + fmt::format(
                      "boundary: insulating\nelectrodes:\n- {{name: lower, potential: 0, {}}}\n- "
                      "{{name: upper, potential: {}, {}}}\n",
                      box(0, plates.lo), upper_potential, box(plates.hi, 1));
  }
  double upper_charge(const Solved& solved) const {
    return solved.conductor(plates.lo == 0 ? wall_names.at(upper_side(axis)) : "upper").charge;
  }
  Vec3 point(double place, double across) const {
    Vec3 at{across, across, across};
    at.at(axis) = place;
    return at;
  }

  double permittivity(double place) const {
    double found = 1;
    for (const Slab& slab : media)
      found = slab.lo <= place && place <= slab.hi ? slab.value : found;
    return found;
  }
  /// Of a function that is linear within each medium.
  template <class Value>
  double integral(double from, double to, const Value& value) const {
    std::vector<double> ends{from, to};
    for (const Slab& slab : media)
      ends.insert(ends.end(), {std::clamp(slab.lo, from, to), std::clamp(slab.hi, from, to)});
    std::ranges::sort(ends);
    double sum = 0;
    for (std::size_t i = 1; i < ends.size(); ++i)
      sum += (ends[i] - ends[i - 1]) * value((ends[i] + ends[i - 1]) / 2);
    return sum;
  }
  double resistance_to(double place) const {
    return integral(plates.lo, place, [&](double at) { return 1 / permittivity(at); });
  }

  /// For a potential of 1 on the upper plate: its charge, the stored field, and probes all over and
  /// beside each face.
  void check_against(const Solved& solved) {
    const double flux = 1 / resistance_to(plates.hi);
    CHECK_THAT(upper_charge(solved), WithinRel(flux, 1e-7));
    const std::vector<double> field = solved.volume(Quantity::field);
    for_each_node(solved.grid().box(), [&](Int3 at) {
      const double place = solved.grid().position(at).at(axis);
      const bool is_free = place >= plates.lo && place <= plates.hi;
      CAPTURE(place);
      CHECK_THAT(field[3 * solved.grid().box().linear_index(at) + axis],
                 WithinRel(is_free ? -flux / permittivity(place) : 0, 1e-5));
    });
    std::vector<double> places{plates.lo, plates.hi};
    for (int i = 0; i < 6; ++i) places.push_back(between(plates.lo, plates.hi));
    for (const Slab& slab : media)
      places.insert(places.end(), {slab.lo - 2e-4, slab.lo + 2e-4, slab.hi - 2e-4, slab.hi + 2e-4});
    for (const double place : places) {
      if (place < plates.lo || place > plates.hi) continue;
      CAPTURE(place);
      const Probe probe = solved.probe(point(place, between(0, 1)));
      CHECK_THAT(probe.potential, WithinAbs(flux * resistance_to(place), 1e-7));
      CHECK_THAT(probe.field.at(axis), WithinRel(-flux / permittivity(place), 1e-5));
    }
  }

 private:
  std::mt19937 random_;
  bool has_flat_axis_;
  std::vector<double> nodes_;

 public:
  int axis;
  Interval plates{0, 1};
  std::vector<Slab> media;
};

TEST_CASE("charges and probes are exact among thin layers", "[backend]") {
  const int seed = GENERATE(range(0, 24));
  Sandwich sandwich(seed);
  sandwich.media = sandwich.random_slabs(4);
  const std::string yaml =
      sandwich.frame(1) + sandwich.listed("materials", "permittivity", sandwich.media);
  CAPTURE(yaml);
  sandwich.check_against(Solved(yaml));
}

TEST_CASE("a jump in an expression lies where the expression says", "[backend]") {
  const int seed = GENERATE(range(0, 12));
  const bool is_material = GENERATE(false, true);
  Sandwich sandwich(seed);
  const double first = sandwich.between(0.22, 0.4);
  const double second = sandwich.between(0.6, 0.78);
  sandwich.media = {{first, second, sandwich.between(2, 50)}, {second, 1, 1}};
  sandwich.media[1].value = 1.02 * sandwich.media[0].value;
  const std::string expression =
      fmt::format("'{0} < {1} ? 1 : {0} < {2} ? {3} : {4}'", axis_names.at(sandwich.axis), first,
                  second, sandwich.media[0].value, sandwich.media[1].value);
  const std::string yaml =
      sandwich.frame(1) + (is_material ? fmt::format("materials: [{{permittivity: {}, {}}}]",
                                                     expression, sandwich.box(0.21, 1))
                                       : "permittivity: " + expression);
  CAPTURE(yaml);
  sandwich.check_against(Solved(yaml));
}

TEST_CASE("a charged layer divides between the plates by the resistance on its far side",
          "[backend]") {
  const int seed = GENERATE(range(0, 24));
  Sandwich sandwich(seed);
  sandwich.media = sandwich.random_slabs(3);
  // One layer lies on a plate, one across an interface, and one anywhere.
  std::vector<Sandwich::Slab> charged = sandwich.random_slabs(3);
  charged[1].lo = sandwich.media[1].lo - 1e-3;
  charged[1].hi = sandwich.media[1].lo + 2e-3;
  double expected = 0;
  for (Sandwich::Slab& slab : charged) {
    slab.hi = std::min(slab.hi, slab.lo + 0.03);
    expected -=
        slab.value * sandwich.integral(std::max(slab.lo, sandwich.plates.lo),
                                       std::min(slab.hi, sandwich.plates.hi),
                                       [&](double at) { return sandwich.resistance_to(at); });
  }
  const std::string yaml = sandwich.frame(0) +
                           sandwich.listed("materials", "permittivity", sandwich.media) +
                           sandwich.listed("sources", "density", charged);
  CAPTURE(yaml);
  const Solved solved(yaml);
  CHECK_THAT(sandwich.upper_charge(solved),
             WithinRel(expected / sandwich.resistance_to(sandwich.plates.hi), 1e-6));
  CHECK(solved.analysis().charge_imbalance < 1e-9);
}

TEST_CASE("the stored field is exact beside a layer that holds no node", "[backend]") {
  const std::string media =
      GENERATE("materials: [{permittivity: 0.01, box: {min: [0, 0, 0.52], max: [1, 1, 0.53]}}]",
               "materials: [{permittivity: 0.01, box: {min: [0, 0, 0.55], max: [1, 1, 0.56]}}]",
               "permittivity: 'abs(z - 0.53) < 0.005 ? 0.01 : 1'");
  const Solved solved(
      "grid: {nodes: [3, 3, 17], size: 1}\nboundary: {all: insulating, z_min: 0, z_max: 1}\n"
      "solver: {tolerance: 1e-12}\n" +
      media);
  const std::vector<double> field = solved.volume(Quantity::field);
  for (std::size_t i = 2; i < field.size(); i += 3)
    CHECK_THAT(field[i], WithinRel(-1 / 1.99, 1e-8));
}

TEST_CASE("a gap that holds no node has its field and its charge", "[backend]") {
  const std::string gap = R"(
grid: {nodes: [3, 3, 17], size: 1}
boundary: {all: insulating, z_min: 0}
electrodes:
  - {name: lower, potential: 0, box: {min: [0, 0, 0.25], max: [1, 1, 0.51]}}
  - {name: upper, potential: 1, box: {min: [0, 0, 0.55], max: 1}}
)";
  const Solved empty(gap);
  for (const double z : {0.51, 0.52, 0.549, 0.55}) {
    CHECK_THAT(empty.probe({0.3, 0.5, z}).potential, WithinAbs((z - 0.51) / 0.04, 1e-9));
    CHECK_THAT(empty.probe({0.3, 0.5, z}).field[2], WithinRel(-25, 1e-9));
  }
  const Solved charged(gap +
                       "sources: [{density: 100, box: {min: [0, 0, 0.51], max: [1, 1, 0.53]}}]");
  CHECK_THAT(charged.conductor("lower").charge, WithinRel(-25 - 1.5, 1e-9));
  CHECK_THAT(charged.conductor("upper").charge, WithinRel(25 - 0.5, 1e-9));
}

TEST_CASE("a jump along the field, or across a wall, lies where the expression says", "[backend]") {
  const double jump = GENERATE(0.3, 0.3125, 0.375, 0.41);
  const std::string media = fmt::format(
      "grid: {{nodes: [9, 3, 5], size: 1}}\nsolver: {{tolerance: 1e-12}}\npermittivity: 'x < {} ? "
      "1 : 10'\n",
      jump);
  const double mean = jump + 10 * (1 - jump);
  for (const std::string top : {"1", "{normal_derivative: 1}"}) {
    const Solved solved(
        fmt::format("{}exact: z\nboundary: {{all: insulating, z_min: 0, z_max: {}}}", media, top));
    CHECK_THAT(solved.conductor("z_min").charge, WithinRel(-mean, 1e-9));
    CHECK(solved.error() < 1e-9);
  }
}

TEST_CASE("a thin charged layer is exact across an axial grid", "[backend]") {
  const Solved solved(R"yaml(
grid: {nodes: [6, 1, 9], size: 1, axial: true}
boundary: {all: insulating, z: 0}
solver: {tolerance: 1e-12}
sources: [{density: 10000, box: {min: [0, -1, 0.14], max: [1, 1, 0.1401]}}]
exact: "z < 0.14 ? z * (1 - 0.14005) : (1 - z) * 0.14005"
)yaml");
  CHECK(solved.error() < 1e-10);
  CHECK_THAT(solved.conductor("z_max").charge, WithinRel(-std::numbers::pi * 0.14005, 1e-9));
}

}  // namespace
}  // namespace poisson3d::test
