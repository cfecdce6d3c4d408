// Problems with closed forms that need a graded grid: narrow gaps, corners, points and peaks.

#include "tests/support/known_parts.hpp"

namespace poisson3d::test::known {
namespace {

/// With no box: `accuracy` finds one.
KnownProblem in_free_space(bool is_axial, const std::string& contents,
                           std::vector<KnownProblem::Figure> figures) {
  return {fmt::format("axial: {}", is_axial),
          {1, is_axial ? 0.0 : 1.0, 1},
          "boundary: free_space\n" + contents,
          std::move(figures)};
}

/// The two capacitances are those of Read, J. Comput. Phys. 133 (1997) 1.
KnownProblem block(Dice& dice, bool is_plate) {
  const double side = dice.between(0.5, 2);
  const Vec3 low{dice.offset(), dice.offset(), dice.offset()};
  const Vec3 high{low[0] + side, low[1] + side, low[2] + (is_plate ? 0 : side)};
  KnownProblem problem = in_free_space(
      false,
      fmt::format("electrodes: [{{name: core, potential: 1, box: {{min: [{}], max: [{}]}}}}]\n",
                  fmt::join(low, ", "), fmt::join(high, ", ")),
      of_capacitor(4 * pi * side * (is_plate ? 0.3667874 : 0.66067813)));
  problem.box += fmt::format(", origin: [{}, {}, {}], size: {}", -dice.between(0.1, 0.5),
                             -dice.between(0.1, 0.5), -dice.between(0.1, 0.5), side + 1);
  return problem;
}

KnownProblem cube(Dice& dice) { return block(dice, false); }
KnownProblem square_plate(Dice& dice) { return block(dice, true); }

/// By the series of images.
KnownProblem two_balls(Dice& dice, bool is_axial) {
  const double radius = dice.between(0.5, 2);
  const double half = radius * (1 + dice.decades(is_axial ? -2 : -0.7, 0.3));
  const double beta = std::acosh(half / radius);
  std::array<double, 2> sums{};
  for (int n = 1; n * beta < 40; ++n) sums.at(n % 2) += 1 / std::sinh(n * beta);
  const double own = 4 * pi * radius * std::sinh(beta) * sums[1];
  const double mutual = -4 * pi * radius * std::sinh(beta) * sums[0];
  const Point way = std::polar(half, is_axial ? 0 : dice.between(0, 0.6));
  KnownProblem problem = in_free_space(
      is_axial,
      fmt::format(
          "electrodes:\n- {{name: core, potential: 1, {}}}\n- {{name: other, potential: 0, {}}}\n"
          "output: {{capacitance: {}}}\n",
          ball({way.imag(), 0, way.real()}, radius), ball({-way.imag(), 0, -way.real()}, radius),
          is_axial),
      {{"conductors.core.charge", own}, {"conductors.other.charge", mutual}});
  if (is_axial) problem.figures.push_back({"capacitance.core.other", mutual});
  return problem;
}

KnownProblem axial_pair(Dice& dice) { return two_balls(dice, true); }
KnownProblem pair_in_space(Dice& dice) { return two_balls(dice, false); }

/// The ball floats with no charge, so the image in it has a twin of the other sign at its centre.
KnownProblem charge_beside_a_ball(Dice& dice) {
  const double radius = dice.between(0.5, 1);
  const double height = radius * (1 + dice.decades(-1, 0.3));
  const Point probe = std::polar(radius * dice.between(1, 2.5), dice.between(0.5, 2.5));
  const double image = radius / height;
  double potential = 0;
  Point field;  // Along z, and along x.
  for (const auto& [at, charge] : {std::pair{height, 1.0}, {radius * image, -image}, {0, image}}) {
    potential += charge / (4 * pi * std::abs(probe - at));
    field += charge * (probe - at) / (4 * pi * std::pow(std::abs(probe - at), 3));
  }
  return in_free_space(
      true,
      fmt::format("electrodes: [{{name: core, charge: 0, {}}}]\nsources: [{{charge: 1, at: [0, 0, "
                  "{}]}}]\n{}",
                  ball({}, radius), height, probe_at({probe.imag(), 0, probe.real()})),
      {{"conductors.core.potential", 1 / (4 * pi * height)},
       {"probes.p.potential", potential},
       {"probes.p.field.z", field.real()},
       {"probes.p.field.x", field.imag()}});
}

KnownProblem gaussian_cloud(Dice& dice) {
  const double centre = 5 * dice.offset();
  const double width = dice.decades(-2, -0.9);
  const Point way = std::polar(dice.between(0.5 * width, 0.7), dice.between(0, pi));
  const double charge = std::pow(2 * pi, 1.5) * std::pow(width, 3);
  const double distance = std::abs(way);
  return round_an_axis(
      fmt::format(
          "boundary: free_space\nsources: [{{density: 'exp(-(x^2 + (z - {})^2) / {})'}}]\n{}",
          centre, 2 * width * width, probe_at({way.imag(), 0, centre + way.real()})),
      {{"energy", charge * charge / (8 * std::pow(pi, 1.5) * width)},
       {"probes.p.potential",
        charge * std::erf(distance / width / std::sqrt(2)) / (4 * pi * distance)}});
}

/// A dielectric rod in a uniform field, with a probe that is often within a cell of its surface.
KnownProblem probe_beside_a_rod(Dice& dice) {
  const Point centre = dice.place();
  const double radius = dice.between(0.2, 0.6);
  const double permittivity = dice.decades(-1, 3);
  const double dipole = (permittivity - 1) / (permittivity + 1) * radius * radius;
  const Point way = dice.at_distance(radius * (1 + dice.decades(-3.3, -1.3)));
  const Point field = -std::conj(1.0 + dipole / (way * way));
  const Point probe = centre + way;
  return in_plane(
      fmt::format(
          "boundary: {{x: &far '(x - {0}) * (1 - {2} / ((x - {0})^2 + (y - {1})^2))', y: *far}}\n",
          centre.real(), centre.imag(), dipole) +
          filled(rod(centre, radius), permittivity) + probe_at({probe.real(), probe.imag(), 0}),
      {{"probes.p.potential", (way - dipole / way).real()},
       {"probes.p.field.x", field.real()},
       {"probes.p.field.y", field.imag()}});
}

/// It conducts as the geometric mean of its media. The corner in its middle is far more singular
/// than an electrode's edge, and has no shunts.
KnownProblem checkerboard(Dice& dice) {
  const double contrast = dice.decades(0.1, 0.8);
  return in_plane(
      fmt::format("boundary: {{y: insulating, x_max: 1}}\n{}",
                  filled(fmt::format("union: [{{{}}}, {{{}}}]", bar({-1, -1}, 0), bar(0, {1, 1})),
                         contrast)),
      {{"conductors.x_max.charge", std::sqrt(contrast)}});
}

/// A charged layer whose faces are jumps in an expression, in a medium that varies smoothly.
KnownProblem graded_junction(Dice& dice) {
  const double start = dice.between(-0.5, 0.5);
  const double rate = dice.between(0.5, 3);
  // The flux is 0 up to the start and then grows, so the potential falls by this integral of
  // (x - start) exp(-rate x).
  const double fall = std::exp(-rate * start) / (rate * rate) -
                      std::exp(-rate) * ((1 - start) / rate + 1 / (rate * rate));
  return in_plane(
      fmt::format("boundary: {{all: insulating, x_max: 0}}\npermittivity: 'exp({} * x)'\n"
                  "sources: [{{density: 'x > {} ? 1 : 0'}}]\n{}",
                  rate, start, probe_at({dice.between(-1, start), dice.offset(), 0})),
      {{"probes.p.potential", fall}, {"conductors.x_max.charge", -2 * (1 - start)}});
}

}  // namespace

std::vector<Maker> device_makers() {
  return {{"cube", cube},
          {"square plate", square_plate},
          {"axial pair", axial_pair},
          {"pair in space", pair_in_space},
          {"charge beside a ball", charge_beside_a_ball},
          {"Gaussian cloud", gaussian_cloud},
          {"checkerboard", checkerboard},
          {"graded junction", graded_junction},
          {"probe beside a rod", probe_beside_a_rod}};
}

}  // namespace poisson3d::test::known
