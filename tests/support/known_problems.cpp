#include <algorithm>

#include "tests/support/known_parts.hpp"

namespace poisson3d::test {
namespace known {
namespace {

/// K(k') / K(k), for the complete elliptic integral K and the modulus k.
double elliptic_ratio(double modulus) {
  return std::comp_ellint_1(std::sqrt(1 - modulus * modulus)) / std::comp_ellint_1(modulus);
}

KnownProblem eccentric(Dice& dice, double core) {
  const Point centre = dice.place();
  const double shield = dice.between(0.85, 0.95);
  const double offset = dice.between(0, 0.4);
  const double cosh = (core * core + shield * shield - offset * offset) / (2 * core * shield);
  return in_plane(core_in_shield(rod(centre + dice.at_distance(offset), core), rod(centre, shield)),
                  of_capacitor(2 * pi / std::acosh(cosh)));
}

KnownProblem eccentric_line(Dice& dice) { return eccentric(dice, dice.between(0.15, 0.3)); }
KnownProblem thin_wire(Dice& dice) { return eccentric(dice, dice.decades(-4, -2)); }

KnownProblem coated_line(Dice& dice) {
  const Point centre = dice.place();
  const double core = dice.between(0.15, 0.3);
  const double coat = dice.between(0.5, 0.65);
  const double shield = dice.between(0.85, 0.95);
  const double permittivity = dice.decades(-1.5, 1.5);
  const double resistance = std::log(coat / core) / permittivity + std::log(shield / coat);
  const Point way = dice.at_distance(dice.between(coat, shield));
  const Point point = centre + way;
  KnownProblem problem = in_plane(core_in_shield(rod(centre, core), rod(centre, shield)) +
                                      filled(rod(centre, coat), permittivity) +
                                      probe_at({point.real(), point.imag(), 0}),
                                  of_capacitor(2 * pi / resistance));
  problem.figures.push_back({"probes.p.potential", std::log(shield / std::abs(way)) / resistance});
  problem.figures.push_back({"probes.p.field.x", way.real() / std::norm(way) / resistance});
  return problem;
}

/// With a poorly conducting shell between them, of any thickness.
KnownProblem spheres(Dice& dice, bool is_axial) {
  const Vec3 centre{is_axial ? 0 : dice.offset(), is_axial ? 0 : dice.offset(), dice.offset()};
  const double core = dice.between(0.25, 0.35);
  const double inner = dice.between(0.5, 0.6);
  const double outer = inner + dice.decades(-2.5, -1);
  const double shield = dice.between(0.88, 0.95);
  const double permittivity = dice.decades(-2, 0);
  const double shell = 1 / inner - 1 / outer;
  const std::string contents =
      core_in_shield(ball(centre, core), ball(centre, shield)) +
      filled(fmt::format("difference: [{{{}}}, {{{}}}]", ball(centre, outer), ball(centre, inner)),
             permittivity);
  const auto figures =
      of_capacitor(4 * pi / (1 / core - 1 / shield - shell + shell / permittivity));
  return is_axial ? round_an_axis(contents, figures) : in_space(contents, figures);
}

KnownProblem axial_spheres(Dice& dice) { return spheres(dice, true); }
KnownProblem spheres_in_space(Dice& dice) { return spheres(dice, false); }

KnownProblem ball_in_field(Dice& dice) {
  const double centre = dice.offset();
  const double radius = dice.between(0.35, 0.55);
  const double permittivity = dice.decades(-2, 2);
  const double dipole = (permittivity - 1) / (permittivity + 2);
  const Point way = std::polar(radius * dice.between(0, 0.95), dice.between(0.3, 1.2));
  const std::string walls = fmt::format(
      "boundary: {{x_max: &far {{potential: '({0} - z) * (1 - {1} / (x^2 + (z - {0})^2)^1.5)'}}, "
      "z: *far}}\n",
      centre, dipole * std::pow(radius, 3));
  return round_an_axis(
      walls + filled(ball({0, 0, centre}, radius), permittivity) +
          probe_at({way.real(), 0, centre + way.imag()}),
      {{"probes.p.potential", (dipole - 1) * way.imag()}, {"probes.p.field.z", 1 - dipole}});
}

/// The flux runs across a layer, and the field along it.
KnownProblem tilted_layer(Dice& dice) {
  const Point normal = dice.at_distance(1);
  const double from = dice.between(-0.2, 0);
  const double to = from + dice.decades(-2, -0.5);
  const double permittivity = dice.decades(-1.5, 1);
  const Point point = dice.at_distance(dice.between(0.5, 0.7));
  const double height = (point / normal).real();
  const double extra = 1 / permittivity - 1;
  const std::string across = fmt::format("({} * x + {} * y)", normal.real(), normal.imag());
  const std::string contents =
      fmt::format(
          "exact: &phi '{0} + {1} * min(max({0} - {2}, 0), {3}) + {4} * y - {5} * x'\nboundary: "
          "{{x: {{potential: *phi}}, y: {{potential: *phi}}}}\n",
          across, extra, from, to - from, normal.real(), normal.imag()) +
      filled(fmt::format("cylinder: {{from: [{}, {}, 0], to: [{}, {}, 0], radius: 9}}",
                         from * normal.real(), from * normal.imag(), to * normal.real(),
                         to * normal.imag()),
             permittivity) +
      probe_at({point.real(), point.imag(), 0});
  return in_plane(
      contents, {{"probes.p.potential", height + extra * std::clamp(height - from, 0.0, to - from) +
                                            (point / normal).imag()}});
}

/// The side walls are too far away to matter.
KnownProblem stripline(Dice& dice) {
  const double centre = dice.offset();
  const double half = dice.between(0.3, 0.6);
  return {"size: [12, 2, 1], origin: [-6, -1, 0]",
          {6, 1, 0},
          fmt::format("electrodes: [{{name: core, potential: 1, {}}}]\n",
                      bar(centre - half, centre + half)),
          of_capacitor(4 * elliptic_ratio(1 / std::cosh(pi * half / 2)))};
}

/// On a substrate, in free space.
KnownProblem coplanar_strips(Dice& dice) {
  const Point centre = dice.place();
  const double inner = dice.between(0.15, 0.3);
  const double outer = dice.between(0.6, 0.8);
  const double permittivity = dice.between(1, 12);
  return in_plane(
      fmt::format("boundary: {{x: free_space, y: free_space}}\nelectrodes:\n- {{name: core, "
                  "potential: 1, {}}}\n- {{name: other, potential: 0, {}}}\n",
                  bar(centre + inner, centre + outer), bar(centre - outer, centre - inner)) +
          filled(bar({-1, -1}, {1, centre.imag()}), permittivity),
      of_capacitor((1 + permittivity) / 2 * elliptic_ratio(inner / outer)));
}

/// With sides of 1 : 2. See Bowman, Proc. London Math. Soc. 39 (1935) 211.
KnownProblem square_line(Dice& dice) {
  const Point centre = dice.place();
  const Point half = dice.between(0.4, 0.47) * Point(1, 1);
  return in_plane(core_in_shield(bar(centre - half, centre + half),
                                 bar(centre - 2.0 * half, centre + 2.0 * half)),
                  of_capacitor(10.2340925694));
}

KnownProblem disc_in_free_space(Dice& dice) {
  const double height = dice.offset();
  const double radius = dice.between(0.5, 0.8);
  return round_an_axis(
      fmt::format(
          "boundary: {{x_max: free_space, z: free_space}}\nelectrodes: [{{name: core, potential: "
          "1, cylinder: {{from: [0, 0, {0}], to: [0, 0, {0}], radius: {1}}}}}]\n",
          height, radius),
      of_capacitor(8 * radius));
}

KnownProblem screened_ball(Dice& dice) {
  const Vec3 centre{0, 0, dice.offset()};
  const double core = dice.between(0.25, 0.4);
  const double shield = dice.between(0.85, 0.95);
  const double length = dice.between(0.15, 0.6);
  return round_an_axis(
      core_in_shield(ball(centre, core), ball(centre, shield)) +
          fmt::format("screening_length: {}\n", length),
      of_capacitor(4 * pi * core * (1 + core / length / std::tanh((shield - core) / length))));
}

/// A charged rod in a grounded tube, which has a line charge for its image.
KnownProblem spread_charge(Dice& dice) {
  const Point centre = dice.place();
  const double radius = dice.between(0.15, 0.3);
  const double shield = dice.between(0.85, 0.95);
  const Point way = dice.at_distance(dice.between(0.1, 0.4));
  const Point probe = dice.at_distance(dice.between(0.72, 0.8));
  const double charge = pi * radius * radius;
  const double own = std::log((shield * shield - std::norm(way)) / (shield * radius)) + 0.25;
  const double there = std::log(std::abs(shield * shield - probe * std::conj(way)) /
                                (shield * std::abs(probe - way)));
  return in_plane(fmt::format("electrodes: [{{name: shield, potential: 0, outside: "
                              "{{{}}}}}]\nsources: [{{density: 1, {}}}]\n",
                              rod(centre, shield), rod(centre + way, radius)) +
                      probe_at({(centre + probe).real(), (centre + probe).imag(), 0}),
                  {{"energy", charge * charge * own / (4 * pi)},
                   {"probes.p.potential", charge * there / (2 * pi)}});
}

constexpr std::array makers{
    Maker{"eccentric line", eccentric_line}, Maker{"coated line", coated_line},
    Maker{"axial spheres", axial_spheres},   Maker{"spheres in space", spheres_in_space},
    Maker{"ball in a field", ball_in_field}, Maker{"tilted layer", tilted_layer},
    Maker{"stripline", stripline},           Maker{"coplanar strips", coplanar_strips},
    Maker{"square line", square_line},       Maker{"disc in free space", disc_in_free_space},
    Maker{"thin wire", thin_wire},           Maker{"screened ball", screened_ball},
    Maker{"spread charge", spread_charge}};

}  // namespace
}  // namespace known

std::string KnownProblem::yaml(int cells) const {
  Int3 nodes{};
  for (int axis = 0; axis < 3; ++axis)
    nodes[axis] = static_cast<int>(proportions[axis] * cells) + 1;
  return fmt::format("grid: {{nodes: [{}], {}}}\n{}", fmt::join(nodes, ", "), box, contents);
}

std::string KnownProblem::yaml_for(double accuracy) const {
  std::string flat;
  if (proportions[2] == 0) flat = ", coordinates: {z: [0]}";
  return fmt::format("accuracy: {}\ngrid: {{{}{}}}\n{}", accuracy, box, flat, contents);
}

std::vector<std::string> known_kinds() {
  std::vector<std::string> kinds(known::makers.size());
  std::ranges::transform(known::makers, kinds.begin(), &known::Maker::first);
  return kinds;
}

std::vector<std::string> kinds_for_a_search() {
  std::vector<std::string> kinds = known_kinds();
  for (const known::Maker& maker : known::device_makers()) kinds.emplace_back(maker.first);
  return kinds;
}

KnownProblem known_problem(const std::string& kind, unsigned seed) {
  std::vector<known::Maker> all(known::makers.begin(), known::makers.end());
  std::ranges::copy(known::device_makers(), std::back_inserter(all));
  const auto index =
      static_cast<unsigned>(std::ranges::find(all, kind, &known::Maker::first) - all.begin());
  known::Dice dice(seed * known::makers.size() + index);
  return all.at(index).second(dice);
}

}  // namespace poisson3d::test
