#include "tests/support/random_problem.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include "solver/model/padding.hpp"
#include "tests/support/solve.hpp"

namespace poisson3d::test {
namespace {

class Generator {
 public:
  explicit Generator(unsigned seed) : engine_(seed) {}

  std::string problem() {
    Int3 nodes{};
    do {
      for (int& count : nodes) count = 2 + below(below(2) == 0 ? 19 : 7);
    } while (nodes[0] * nodes[1] * nodes[2] > 700);
    const bool stretched = below(3) == 0;
    for (int axis = 0; axis < 3; ++axis)
      size_[axis] = (nodes[axis] - 1) * (stretched ? decades(-1, 1) : 1);
    std::string yaml = grid(nodes) + "neutralize: true\n";
    yaml += boundary();
    if (below(8) == 0) yaml += fmt::format("screening_length: {}\n", decades(-0.5, 3));
    if (below(4) > 0) yaml += contents();
    yaml += "sources:\n";
    for (int n = below(4); n > 0; --n)
      yaml += fmt::format("  - {{at: {}, charge: {}}}\n", point(), signed_unit());
    if (below(3) == 0)
      yaml += fmt::format("  - {{density: 'cos(x + {} * y) - z / 9'}}\n", signed_unit());
    if (below(6) == 0)
      yaml += fmt::format("  - {{density: 0.1{}}}\n", below(2) == 0 ? "" : ", " + shape(0.4));
    return yaml;
  }

  std::string surfaces() {
    Int3 nodes = below(3) == 0 ? Int3{9, 9, 9} : Int3{20 + below(8), 20 + below(8), 20 + below(8)};
    if (nodes[0] > 9) nodes[1 + below(2)] = 1;
    const double stretch = below(3) == 0 ? 0.4 : 0;
    for (int axis = 0; axis < 3; ++axis) size_[axis] = nodes[axis] * decades(-stretch, stretch);
    std::string yaml = grid(nodes) + "neutralize: true\n" + boundary() + "materials:\n";
    const double direction = below(2) == 0 ? 1 : -1;
    for (int n = below(4); n > 0; --n)
      yaml += fmt::format("  - {{permittivity: {}, {}}}\n", decades(0, 6 * direction), body(nodes));
    yaml += "electrodes:\n";
    for (int n = below(4); n > 0; --n) {
      const char* kind = below(2) == 0 ? "potential" : "charge";
      const double value = signed_unit();
      yaml += fmt::format("  - {{{}: {}, {}}}\n", kind, value, thin_shape(nodes));
    }
    return yaml + fmt::format("sources: [{{at: {}, charge: 1}}]\n", point());
  }

 private:
  int below(unsigned count) { return static_cast<int>(engine_() % count); }
  double unit() { return static_cast<double>(engine_()) / 0x1p32; }
  double signed_unit() { return 2 * unit() - 1; }
  double decades(double from, double to) { return std::pow(10, std::lerp(from, to, unit())); }
  Vec3 position() { return {unit() * size_[0], unit() * size_[1], unit() * size_[2]}; }
  static std::string text(const Vec3& at) { return fmt::format("[{}]", fmt::join(at, ", ")); }
  std::string point() { return text(position()); }

  /// Half are even. The others may be graded, flat or axial.
  std::string grid(Int3 nodes) {
    std::string more;
    if (below(2) == 0) {
      if (below(4) == 0) nodes[below(3)] = 1;
      more = fmt::format(", axial: {}, coordinates: {{", below(5) == 0);
      for (int axis = 0; axis < 3; ++axis) {
        if (nodes[axis] > 2 && below(3) > 0)
          more += fmt::format("{}: [{}], ", axis_names.at(axis),
                              fmt::join(coordinates(nodes[axis], size_[axis]), ", "));
      }
      more += "}";
    }
    return fmt::format("grid: {{nodes: [{}], size: [{}]{}}}\n", fmt::join(nodes, ", "),
                       fmt::join(size_, ", "), more);
  }

  /// Steps that grow from one place by up to 1000 times, or that differ at random by up to 30.
  std::vector<double> coordinates(int count, double size) {
    const bool is_smooth = below(3) > 0;
    const double ratio = decades(0, 3);
    const int finest = below(count);
    std::vector<double> places{0};
    for (int i = 1; i < count; ++i)
      places.push_back(places.back() + (is_smooth
                                            ? std::pow(ratio, 1.0 * std::abs(i - finest) / count)
                                            : decades(0, 1.5)));
    for (double& place : places) place *= size / places.back();
    return places;
  }

  std::string shape(double reach) {
    const Vec3 center = position();
    const double radius = reach * (0.2 + unit()) * std::cbrt(size_[0] * size_[1] * size_[2]);
    const int kind = below(3);
    if (kind == 0) return fmt::format("sphere: {{center: {}, radius: {}}}", text(center), radius);
    if (kind == 1)
      return fmt::format("cylinder: {{from: {}, to: {}, radius: {}}}", text(center), point(),
                         radius / 2);
    Bounds box{center, center};
    for (int axis = 0; axis < 3; ++axis) {
      box.lo[axis] -= reach * unit() * size_[axis];
      box.hi[axis] += reach * unit() * size_[axis];
    }
    return fmt::format("box: {{min: {}, max: {}}}", text(box.lo), text(box.hi));
  }

  /// On the plane of a flat axis.
  Vec3 position_in(Int3 nodes) {
    Vec3 at = position();
    for (int axis = 0; axis < 3; ++axis) at[axis] *= nodes[axis] > 1 ? 1 : 0;
    return at;
  }

  /// A ball, a shell or a tilted slab.
  std::string body(Int3 nodes) {
    const std::string centre = text(position_in(nodes));
    const double radius = 2 + 5 * unit();
    const int kind = below(4);
    const auto ball = [&](double size) {
      return fmt::format("sphere: {{center: {}, radius: {}}}", centre, size);
    };
    if (kind == 0)
      return fmt::format("cylinder: {{from: {}, to: {}, radius: 50}}", centre,
                         text(position_in(nodes)));
    if (kind > 1) return ball(radius);
    return fmt::format("difference: [{{{}}}, {{{}}}]", ball(radius + decades(-2, 0.3)),
                       ball(radius));
  }

  /// A wire, a disc, or a box that may be a sheet.
  std::string thin_shape(Int3 nodes) {
    const Vec3 from = position_in(nodes);
    Vec3 to = position();
    const int kind = below(4);
    const auto flat = static_cast<int>(std::ranges::find(nodes, 1) - nodes.begin());
    if (kind < 2 && flat < 3) to = moved_by(from, unit_vector(flat), 1);
    if (kind < 2)
      return fmt::format("cylinder: {{from: {}, to: {}, radius: {}}}", text(from), text(to),
                         decades(-3, 0.3));
    if (kind == 2)
      return fmt::format("cylinder: {{from: {0}, to: {0}, radius: {1}, normal: {2}}}", text(from),
                         2 + 3 * unit(), text(position_in(nodes)));
    for (int axis = 0; axis < 3; ++axis) to[axis] = from[axis] + (below(4) == 0 ? 0 : 6 * unit());
    return fmt::format("box: {{min: {}, max: {}}}", text(from), text(to));
  }

  std::string wall(bool loose) {
    const int kind = below(loose ? 3 : 7);
    const double value = signed_unit();
    if (kind == 0) return below(4) == 0 ? "free_space" : "insulating";
    if (kind == 1) return fmt::format("{{normal_derivative: {}}}", value);
    if (kind == 2)
      return below(3) > 0 ? "insulating"
                          : fmt::format("{{robin: {{a: {0}, b: 1, value: {0} * {1}}}}}",
                                        decades(-6, 0), value);
    if (kind == 3)
      return fmt::format("{{robin: {{a: {}, b: 1, value: {}}}}}", decades(-2, 2), value);
    if (kind == 4) return below(2) == 0 ? "open" : "{potential: 0}";
    return fmt::format("{{potential: '{}{}'}}", value, kind == 5 ? "" : " + sin(x + y - z)");
  }

  std::string boundary() {
    const bool loose = below(3) == 0;
    std::string yaml = "boundary:\n";
    for (const char* axis : axis_names) {
      if (below(4) == 0) {
        yaml += fmt::format("  {}: periodic\n", axis);
        continue;
      }
      yaml += fmt::format("  {}_min: {}\n", axis, wall(loose));
      yaml += fmt::format("  {}_max: {}\n", axis, wall(loose));
    }
    return yaml;
  }

  std::string contents() {
    std::string yaml =
        below(6) == 0 ? "permittivity: '2 + sin(x * y + z)'\nmaterials:\n" : "materials:\n";
    const double direction = below(2) == 0 ? 1 : -1;
    for (int n = below(4); n > 0; --n) {
      const double permittivity =
          below(4) == 0 ? std::pow(1e6, direction) : decades(0, 6 * direction);
      yaml += fmt::format("  - {{permittivity: {}, {}}}\n", permittivity, shape(0.35));
    }
    yaml += "electrodes:\n";
    const bool islands = below(4) == 0;
    for (int n = islands ? 4 + below(4) : below(3); n > 0; --n) {
      const char* kind = !islands && below(2) == 0 ? "potential" : "charge";
      const double value = signed_unit();
      yaml += fmt::format("  - {{{}: {}, {}}}\n", kind, value, shape(islands ? 0.1 : 0.2));
    }
    return yaml;
  }

  std::mt19937 engine_;
  Vec3 size_{};
};

std::string first_that_suits(unsigned seed, std::string (Generator::*make)()) {
  for (Generator generator(seed);;) {
    std::string yaml = (generator.*make)();
    if (refusal(yaml) != "accepted") continue;
    if (with_solved_grid(config_of(yaml).problem.structure).distinct_nodes().box().size() <= 900)
      return yaml;
  }
}

}  // namespace

std::string random_problem(unsigned seed) { return first_that_suits(seed, &Generator::problem); }
std::string random_surfaces(unsigned seed) { return first_that_suits(seed, &Generator::surfaces); }

}  // namespace poisson3d::test
