#include "io/plot/outlines.hpp"

#include <fmt/format.h>

#include <utility>

namespace poisson3d::io {
namespace {

/// In pixels: the longest step of a line from one ray to the next, and how far it may be
/// straightened.
constexpr double longest_step = 1.6, least_bulge = 0.15;
/// In pixels: a shape that is no higher has its name so far above it.
constexpr double room_for_a_name = 11;

/// Adds the points after the first, but for those that lie nearly on a straight way. This is the
/// method of Douglas and Peucker.
void add_straightened(std::span<const Vec3> line, std::string& path) {
  const auto bulge = [&](const Vec3& point) {
    return squared_distance(nearest_on_segment(line.front(), line.back(), point), point);
  };
  const auto furthest = std::ranges::max_element(line, {}, bulge);
  if (bulge(*furthest) <= least_bulge * least_bulge) {
    path += fmt::format("L{:.1f} {:.1f}", line.back()[0], line.back()[1]);
    return;
  }
  add_straightened({line.begin(), furthest + 1}, path);
  add_straightened({furthest, line.end()}, path);
}

/// From the middles of a shape's chords, sideways and upwards. It may have several pieces.
std::optional<Vec3> place_for_a_name(const std::vector<Vec3>& sideways,
                                     const std::vector<Vec3>& upwards) {
  std::vector<Vec3> all = sideways;
  all.insert(all.end(), upwards.begin(), upwards.end());
  if (all.empty()) return std::nullopt;
  Vec3 place{};
  for (const Vec3& pixel : all) place = moved_by(place, pixel, 1 / static_cast<double>(all.size()));
  for (const std::vector<Vec3>* middles : {&sideways, &upwards}) {
    const auto distance = [&](const Vec3& pixel) { return squared_distance(pixel, place); };
    if (!middles->empty()) place = std::ranges::min(*middles, {}, distance);
  }
  const auto [top, bottom] = std::ranges::minmax(all, {}, [](const Vec3& at) { return at[1]; });
  if (bottom[1] - top[1] <= room_for_a_name) place[1] = top[1] - room_for_a_name;
  return place;
}

}  // namespace

// The ends of each chord that rays cut from the shape are joined to those of the ray before,
// wherever the two are a pixel or so apart. Rays along the other axis fill in the rest.
Outline::Outline(const Shape& shape, const Grid& grid, int axis, double position,
                 const Panel& panel) {
  const Frame frame = Frame::of(grid);
  const std::array<int, 2> in_plane = axes_across(axis);
  const auto way_along = [&](const Vec3& point, int a) {
    return (point[a] - grid[a].start()) / grid[a].length();
  };
  const auto pixel_of = [&](const Vec3& point) {
    return Vec3{panel.x(way_along(point, in_plane[0])), panel.y(way_along(point, in_plane[1])), 0};
  };
  std::array<std::vector<Vec3>, 2> chord_middles;  // Of those sideways, and those upwards.
  Intervals inside;
  for (int turn = 0; turn < 2; ++turn) {
    const int along = in_plane.at(turn);
    const int across = in_plane.at(1 - turn);
    const int count = static_cast<int>(turn == 0 ? panel.height : panel.width) + 1;
    std::vector<std::size_t> before;
    std::vector<std::size_t> now;
    for (int step = 0; step <= count; ++step, before = std::exchange(now, {})) {
      Vec3 point{};
      point[axis] = position;
      point[across] = grid[across].start() + grid[across].length() * step / count;
      shape.intersect_closed(frame, {point, along}, inside);
      for (const Interval chord : inside) {
        for (int end = 0; end < (chord.hi > chord.lo ? 2 : 1); ++end) {
          point[along] = end == 0 ? chord.lo : chord.hi;
          const double off_centre = std::fabs(way_along(point, along) - 0.5);
          if (off_centre > 0.5 + (chord.hi > chord.lo ? -1e-9 : 1e-9)) continue;
          const Vec3 pixel = pixel_of(point);
          const auto near = std::ranges::find_if(before, [&](std::size_t line) {
            return squared_distance(lines[line].back(), pixel) < longest_step * longest_step;
          });
          now.push_back(near == before.end() ? lines.size() : *near);
          if (near == before.end()) {
            lines.emplace_back();
          } else {
            before.erase(near);
          }
          lines[now.back()].push_back(pixel);
        }
        const Interval seen{larger(chord.lo, grid[along].start()),
                            smaller(chord.hi, grid[along].end())};
        point[along] = (seen.lo + seen.hi) / 2;
        if (seen.lo <= seen.hi) chord_middles.at(turn).push_back(pixel_of(point));
      }
    }
  }
  label_place = place_for_a_name(chord_middles[0], chord_middles[1]);
}

void Outline::add_to(std::string& path, std::size_t most_bytes) const {
  for (const Line& line : lines) {
    if (path.size() > most_bytes) return;
    // A lone point lies where the other rays have drawn a line, unless the shape is that small.
    if (line.size() == 1 && lines.size() > 8) continue;
    path += fmt::format("M{:.1f} {:.1f}", line.front()[0], line.front()[1]);
    add_straightened(line, path);
  }
}

}  // namespace poisson3d::io
