#pragma once

// What the problems with closed forms are written with.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <complex>
#include <numbers>
#include <random>

#include "tests/support/known_problems.hpp"

namespace poisson3d::test::known {

using std::numbers::pi;
using Point = std::complex<double>;

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  double between(double lo, double hi) {
    return std::lerp(lo, hi, static_cast<double>(engine_()) / 0x1p32);
  }
  double decades(double lo, double hi) { return std::pow(10, between(lo, hi)); }
  double offset() { return between(-0.04, 0.04); }
  Point place() { return {offset(), offset()}; }
  Point at_distance(double distance) { return std::polar(distance, between(0, 2 * pi)); }

 private:
  std::mt19937 engine_;
};

inline KnownProblem in_plane(std::string contents, std::vector<KnownProblem::Figure> figures) {
  return {
      "size: [2, 2, 1], origin: [-1, -1, 0]", {1, 1, 0}, std::move(contents), std::move(figures)};
}
inline KnownProblem round_an_axis(std::string contents, std::vector<KnownProblem::Figure> figures) {
  return {"axial: true, size: [1, 1, 2], origin: [0, 0, -1]",
          {0.5, 0, 1},
          std::move(contents),
          std::move(figures)};
}
inline KnownProblem in_space(std::string contents, std::vector<KnownProblem::Figure> figures) {
  return {"size: 2, origin: -1", {1, 1, 1}, std::move(contents), std::move(figures)};
}

inline std::string rod(Point at, double radius) {
  return fmt::format("cylinder: {{from: [{0}, {1}, -1], to: [{0}, {1}, 2], radius: {2}}}",
                     at.real(), at.imag(), radius);
}
inline std::string bar(Point from, Point to) {
  return fmt::format("box: {{min: [{}, {}, -1], max: [{}, {}, 2]}}", from.real(), from.imag(),
                     to.real(), to.imag());
}
inline std::string ball(const Vec3& centre, double radius) {
  return fmt::format("sphere: {{center: [{}], radius: {}}}", fmt::join(centre, ", "), radius);
}
inline std::string core_in_shield(const std::string& core, const std::string& shield) {
  return fmt::format(
      "electrodes:\n- {{name: core, potential: 1, {}}}\n- {{name: shield, potential: 0, outside: "
      "{{{}}}}}\n",
      core, shield);
}
inline std::string filled(const std::string& shape, double permittivity) {
  return fmt::format("materials: [{{permittivity: {}, {}}}]\n", permittivity, shape);
}
inline std::string probe_at(const Vec3& point) {
  return fmt::format("output: {{probes: {{p: [{}]}}}}\n", fmt::join(point, ", "));
}
inline std::vector<KnownProblem::Figure> of_capacitor(double capacitance) {
  return {{"conductors.core.charge", capacitance}, {"energy", capacitance / 2}};
}

using Maker = std::pair<const char*, KnownProblem (*)(Dice&)>;
/// Those of known_devices.cpp.
std::vector<Maker> device_makers();

}  // namespace poisson3d::test::known
