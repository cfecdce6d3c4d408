// From electrodes' shapes to the nodes that they cover and the links that they shorten.

#include "solver/assembly/electrodes.hpp"

#include <tuple>

#include "solver/core/buckets.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d {
namespace {

/// The part of a link, from `at` up `axis`, that lies in an electrode.
struct Piece {
  Int3 at{};
  int axis = 0;
  Interval part;
  int electrode = 0;
};

struct Findings {
  std::vector<Span> spans;
  std::vector<Piece> pieces;
};

/// A bunch of the lines along `axis` that may meet one electrode.
struct Fan {
  int electrode;
  int axis;
  Box starts;
};

class Tracer {
 public:
  Tracer(const Scene& scene, const Seams& seams)
      : scene_(&scene), seams_(&seams), lattice_(scene.lattice) {}

  std::vector<Fan> fans() const {
    std::vector<Fan> all;
    for (int e = 0; e < std::ssize(scene_->electrodes); ++e) {
      const Box near = nodes_near(scene_->grid, scene_->electrodes[e].shape->bounds(), 1);
      for (int axis = 0; axis < 3 && !near.empty(); ++axis) {
        for (const Box& starts : tiles_of(near.with(axis, 0, 1), {32, 32, 32}))
          all.push_back({e, axis, starts});
      }
    }
    return all;
  }

  Findings trace(const Fan& fan) const {
    const Grid& grid = scene_->grid;
    const Shape& shape = scene_->electrode_shapes[fan.electrode];
    Findings found;
    Intervals inside;
    for_each_node(fan.starts, [&](Int3 start) {
      shape.intersect_closed(scene_->frame, {grid.position(start), fan.axis}, inside);
      for (const Interval piece : inside) {
        const Interval indices{
            std::max(grid[fan.axis].index(piece.lo), 0.0),
            std::min(grid[fan.axis].index(piece.hi), grid[fan.axis].nodes() - 1.0)};
        if (indices.lo <= indices.hi) note(fan, lattice_.wrapped(start), indices, found);
      }
    });
    return found;
  }

  /// Lines along x alone decide which nodes are covered, and a line along another axis may graze
  /// past one of them. So every link that leaves a span gets a piece at that end.
  void add_ends(const Coverage& coverage, const Span& span, std::vector<Piece>& pieces) const {
    const int end = span.first[0] + span.length;
    const auto add = [&](int i, int side) {
      const Int3 at{i, span.first[1], span.first[2]};
      if (lattice_.on_wall(at, side)) return;
      const double way = is_upper(side) ? 0 : 1;
      pieces.push_back({is_upper(side) ? at : lattice_.neighbour(at, side),
                        axis_of(side),
                        {way, way},
                        span.electrode});
    };
    add(span.first[0], lower_side(0));
    add(end - 1, upper_side(0));
    for (int side = lower_side(1); side < side_count; ++side) {
      const Int3 next = lattice_.neighbour(span.first, side);
      int i = span.first[0];
      for (const Span& other : coverage.row(next[1], next[2])) {
        if (other.electrode != span.electrode) continue;
        for (; i < std::min(other.first[0], end); ++i) add(i, side);
        i = std::max(i, other.first[0] + other.length);
      }
      for (; i < end; ++i) add(i, side);
    }
  }

  /// The gaps of one link, from its pieces in order.
  void add_gaps(const Coverage& coverage, std::span<const Piece> pieces,
                std::vector<Gap>& gaps) const {
    const Int3 at = pieces.front().at;
    const int axis = pieces.front().axis;
    int last = coverage.electrode_at(at);
    double reached = 0;
    const auto meet = [&](int electrode, double from) {
      if (electrode == last) return;
      if (from - reached <= Seams::widest_crack && last != no_electrode &&
          electrode != no_electrode) {
        Vec3 point = scene_->grid.position(at);
        point[axis] = scene_->grid[axis].coordinate(at[axis] + from);
        if (seams_->allows(last, electrode, point)) {
          last = electrode;
          return;
        }
        if (from - reached <= snap_distance) refuse_overlap(*scene_, last, electrode, at);
      }
      const double lo = std::min(reached, 1 - snap_distance);
      gaps.push_back({at, axis, {lo, std::max(from, lo + snap_distance)}, {last, electrode}});
      last = electrode;
    };
    for (const Piece& piece : pieces) {
      meet(piece.electrode, piece.part.lo);
      reached = std::max(reached, piece.part.hi);
    }
    meet(coverage.electrode_at(lattice_.neighbour(at, upper_side(axis))), 1);
  }

 private:
  void note(const Fan& fan, Int3 at, Interval indices, Findings& found) const {
    const auto first = static_cast<int>(std::ceil(indices.lo));
    const auto last = static_cast<int>(std::floor(indices.hi));
    const int count = lattice_.count[fan.axis];
    if (fan.axis == 0 && first <= last) {
      if (first < count)
        found.spans.push_back(
            {{first, at[1], at[2]}, std::min(last + 1, count) - first, fan.electrode});
      if (last == count) found.spans.push_back({{0, at[1], at[2]}, 1, fan.electrode});
    }
    for (const int link : {first - 1, last}) {
      if (link < 0 || link >= scene_->grid[fan.axis].cells()) continue;
      at[fan.axis] = link;
      const Interval part{std::max(indices.lo - link, 0.0), std::min(indices.hi - link, 1.0)};
      if (part.lo < 1 && part.hi > 0) found.pieces.push_back({at, fan.axis, part, fan.electrode});
    }
  }

  const Scene* scene_;
  const Seams* seams_;
  Lattice lattice_;
};

/// Two electrodes may overlap between the grid's lines, where no ray finds it.
void refuse_hidden_overlaps(const Scene& scene) {
  const ShapeList& shapes = scene.electrode_shapes;
  parallel_for(shapes.size(), [&](Index i) {
    const auto later = static_cast<int>(i);
    for (const int earlier : shapes.meeting(shapes[later].bounds())) {
      if (earlier >= later) return;
      if (const auto point = common_point(scene.grid, shapes[later], shapes[earlier]))
        refuse_overlap(scene, earlier, later, nodes_near(scene.grid, Bounds::at(*point), 0.5).lo);
    }
  });
}

HostArray<Gap> gaps_of(const Scene& scene, const Tracer& tracer, const Coverage& coverage,
                       HostArray<Piece> pieces) {
  parallel_sort(pieces, scene.grid[2].nodes(), [](const Piece& piece) {
    return std::tuple{piece.at[2], piece.at[1],   piece.at[0],
                      piece.axis,  piece.part.lo, piece.electrode};
  });
  return parallel_collect<Gap>(std::ssize(pieces), [&](Index i, std::vector<Gap>& gaps) {
    const auto first = pieces.cbegin() + i;
    const auto is_on_another_link = [&](const Piece& piece) {
      return piece.at != first->at || piece.axis != first->axis;
    };
    if (i == 0 || is_on_another_link(pieces[i - 1]))
      tracer.add_gaps(coverage, {first, std::find_if(first, pieces.cend(), is_on_another_link)},
                      gaps);
  });
}

}  // namespace

ElectrodeGeometry trace_electrodes(const Scene& scene, const Seams& seams) {
  if (scene.electrodes.empty()) return {};
  refuse_hidden_overlaps(scene);
  const Stage stage("electrodes");
  const Tracer tracer(scene, seams);
  const std::vector<Fan> fans = tracer.fans();
  std::vector<std::vector<Span>> spans(fans.size());
  std::vector<std::vector<Piece>> pieces(fans.size());
  parallel_for(std::ssize(fans), [&](Index i) {
    Findings found = tracer.trace(fans[i]);
    spans[i] = std::move(found.spans);
    pieces[i] = std::move(found.pieces);
  });
  std::vector<bool> is_met(scene.electrodes.size());
  for (std::size_t i = 0; i < fans.size(); ++i) {
    if (!spans[i].empty() || !pieces[i].empty()) is_met[fans[i].electrode] = true;
  }

  const auto may_meet = [&](int first, int second, const Vec3& point) {
    return seams.allows(first, second, point);
  };
  ElectrodeGeometry geometry{Coverage(scene, concatenated(spans), may_meet), {}, std::move(is_met)};
  const Coverage& coverage = geometry.coverage;
  const auto add_ends = [&](Index i, std::vector<Piece>& ends) {
    tracer.add_ends(coverage, coverage.spans()[i], ends);
  };
  std::ranges::move(collect_in_lists<Piece>(std::ssize(coverage.spans()), add_ends),
                    std::back_inserter(pieces));
  geometry.gaps = gaps_of(scene, tracer, coverage, concatenated(pieces));
  return geometry;
}

void require_met(const Scene& scene, std::vector<bool> is_met,
                 const std::vector<Contact>& contacts) {
  if (std::ranges::count(is_met, false) == 0) return;
  for (const Contact& contact : contacts) is_met[contact.electrode] = true;
  for (std::size_t e = 0; e < is_met.size(); ++e) {
    if (is_met[e]) continue;
    const Electrode& electrode = scene.stated.electrodes[e];
    throw InputError(electrode.place, "the grid misses electrode '" + electrode.name + "' wholly",
                     electrode.shape->bounds().meets(Frame::of(scene.stated.grid).bounds)
                         ? "no grid line meets it: use more nodes, or make it larger"
                         : "it lies outside the grid; " + extent_text(scene.stated.grid));
  }
}

}  // namespace poisson3d
