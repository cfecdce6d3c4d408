// A link that meets an electrode is shortened to its surface. This is the symmetric scheme of
// Gibou, Fedkiw, Cheng and Kang, J. Comput. Phys. 176 (2002) 205.

#include <map>
#include <tuple>

#include "solver/assembly/chunk_samples.hpp"
#include "solver/assembly/electrodes.hpp"
#include "solver/core/buckets.hpp"
#include "solver/sampling/medium.hpp"
#include "solver/sampling/near_faces.hpp"

namespace poisson3d {
namespace {

/// The conductance of the part of a gap's cross-section that lies in one image of its node.
double conductance_in(const Scene& scene, const Scales& scales, const Medium& medium,
                      const Box& image, const Gap& gap) {
  Int3 at = gap.at;
  for (const int axis : axes_across(gap.axis)) {
    if (at[axis] == 0 && image.lo[axis] == scene.lattice.count[axis]) at[axis] = image.lo[axis];
  }
  if (!image.contains(at)) return 0;
  const double whole_link = scales.gap[gap.axis] * scene.grid.area(at, gap.axis) *
                            scene.grid[gap.axis].conductance(at[gap.axis], gap.part.lo, gap.part.hi,
                                                             gap.ends[0] != no_electrode);
  return whole_link * medium.along_link(medium.layers_around(at), at, gap.axis, gap.part) /
         (gap.part.hi - gap.part.lo);
}

// The links along each axis would by themselves give the whole volume up to a slanting face, so
// they share it by how squarely they meet that.
void find_extra_volume(const Scene& scene, Contact& contact) {
  const int axis = axis_of(contact.side);
  const double width = scene.width_beyond_face(contact.at, contact.side, contact.length);
  contact.extra_volume = static_cast<float>(squareness(scene, contact) * width /
                                            scene.whole_width(axis, contact.at[axis]));
}

}  // namespace

Vec3 end_of(const Scene& scene, const Contact& contact) {
  const int axis = axis_of(contact.side);
  const Axis& along = scene.grid[axis];
  Vec3 end = scene.grid.position(contact.at);
  end[axis] = along.wrapped(
      along.coordinate(contact.at[axis] + (is_upper(contact.side) ? 1 : -1) * contact.length));
  return end;
}

double squareness(const Scene& scene, const Contact& contact) {
  const Vec3 point = end_of(scene, contact);
  thread_local NearFaces near;
  near.clear();
  near.add(scene.electrode_shapes[contact.electrode],
           Bounds::at(point).grown(scene.frame.tolerance, 10));
  const double tolerance = 10 * std::ranges::max(scene.frame.tolerance);
  double most = -1;
  for (const auto& [face, primitive] : near.entries()) {
    if (std::fabs(face.height(point)) <= tolerance)
      most = larger(most, std::pow(face.normal(point)[axis_of(contact.side)], 2));
  }
  return most < 0 ? 1 : most;
}

std::vector<double> conductances_of(const Scene& scene, const Scales& scales,
                                    std::span<const Gap> gaps) {
  std::vector<double> conductances(gaps.size());
  if (gaps.empty()) return conductances;
  const std::vector<Box> chunks = set_up_chunks(scene.lattice.box());
  Stage stage("electrodes' surfaces", std::ssize(chunks));
  auto first = gaps.begin();
  for (const Box& chunk : chunks) {
    const auto last = std::partition_point(first, gaps.end(),
                                           [&](const Gap& gap) { return chunk.contains(gap.at); });
    Box hull;
    for (auto gap = first; gap != last; ++gap) {
      if (!hull.contains(gap->at)) hull = hull.including(gap->at);
    }
    for_each_image(scene.lattice, hull, [&](const Box& image) {
      if (hull.empty()) return;
      const Medium medium(scene, image);
      parallel_for(last - first, [&](Index i) {
        conductances[first - gaps.begin() + i] +=
            conductance_in(scene, scales, medium, image, first[i]);
      });
    });
    first = last;
    stage.next();
  }
  return conductances;
}

void connect_electrodes(const Scene& scene, const Scales& scales, std::span<const Gap> gaps,
                        std::vector<Contact>& contacts, std::vector<Bridge>& bridges) {
  const Lattice& lattice = scene.lattice;
  const std::vector<double> conductances = conductances_of(scene, scales, gaps);
  std::map<std::array<int, 2>, double> between;
  const std::vector<Contact> earlier = contacts;
  reserve_in_huge_pages(contacts, earlier.size() + gaps.size());
  contacts.assign(earlier.begin(), earlier.end());
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    const auto& [at, axis, part, ends] = gaps[i];
    const int up = upper_side(axis);
    const double length = part.hi - part.lo;
    if (ends[0] == no_electrode) {
      contacts.push_back({at, up, ends[1], 0, length, conductances[i]});
    } else if (ends[1] == no_electrode) {
      contacts.push_back(
          {lattice.neighbour(at, up), opposite(up), ends[0], 0, length, conductances[i]});
    } else {
      between[{std::min(ends[0], ends[1]), std::max(ends[0], ends[1])}] += conductances[i];
    }
  }
  if (scene.is_screened())
    parallel_for(std::ssize(contacts), [&](Index i) { find_extra_volume(scene, contacts[i]); });
  parallel_sort(contacts, lattice.count[2], [](const Contact& c) {
    return std::tuple{c.at[2], c.at[1], c.at[0], c.side};
  });
  for (const auto& [ends, conductance] : between) bridges.push_back({ends, conductance});
}

}  // namespace poisson3d
