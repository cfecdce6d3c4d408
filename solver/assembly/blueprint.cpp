#include "solver/assembly/blueprint.hpp"

#include <map>
#include <tuple>

#include "solver/assembly/medium.hpp"
#include "solver/assembly/warnings.hpp"

namespace poisson3d {
namespace {

std::vector<double> conductances_of(const Blueprint& blueprint, const std::vector<Gap>& gaps) {
  const Lattice halves = blueprint.problem.halves();
  std::vector<double> conductances(gaps.size());
  auto first = gaps.begin();
  for (const Box& chunk : chunks_of(blueprint.lattice.box())) {
    const auto last =
        std::find_if(first, gaps.end(), [&](const Gap& gap) { return !chunk.contains(gap.at); });
    Box hull;
    for (auto gap = first; gap != last; ++gap) hull = hull.including(gap->at);
    if (hull.empty()) continue;
    for_each_image(blueprint.lattice, hull, [&](const Box& image) {
      const Medium medium(blueprint.problem, image);
      parallel_for(last - first, [&](Index i) {
        const Gap& gap = first[i];
        Int3 at = gap.at;
        for (const int axis : axes_across(gap.axis)) {
          if (at[axis] == 0 && image.lo[axis] == blueprint.lattice.count[axis])
            at[axis] = image.lo[axis];
        }
        if (!image.contains(at)) return;
        const double spacing = blueprint.problem.grid.spacing[gap.axis];
        const double whole_link =
            blueprint.scales.leak / (spacing * spacing) * halves.share_across(at, gap.axis);
        conductances[first - gaps.begin() + i] +=
            whole_link * medium.along_link(medium.materials(), at, gap.axis, gap.part) /
            (gap.part.hi - gap.part.lo);
      });
    });
    first = last;
  }
  return conductances;
}

double reference_permittivity(const Problem& problem) {
  return Medium(problem, Box::at({})).at_point({}, problem.grid.origin);
}

}  // namespace

Blueprint::Blueprint(Problem stated)
    : problem(std::move(stated)),
      lattice(problem.lattice()),
      scales(Scales::of(problem, reference_permittivity(problem))) {
  ElectrodeGeometry geometry = trace_electrodes(problem);
  coverage = std::move(geometry.coverage);

  connect(geometry.gaps);
  faces = assemble_faces(problem, scales, coverage);
  charges = spread_charges(problem, scales, charge_moments);
  grounded = find_ground();
  warnings = geometry_warnings(*this);
}

void Blueprint::connect(const std::vector<Gap>& gaps) {
  const std::vector<double> conductances = conductances_of(*this, gaps);
  std::map<std::array<int, 2>, double> between;
  std::vector<std::vector<Contact>> planes(gaps.empty() ? 0 : lattice.count[2]);
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    const auto& [at, axis, part, ends] = gaps[i];
    const int up = upper_side(axis);
    const double length = part.hi - part.lo;
    if (ends[0] == no_electrode) {
      planes[at[2]].push_back({at, up, ends[1], length, conductances[i]});
    } else if (ends[1] == no_electrode) {
      const Int3 above = lattice.neighbour(at, up);
      planes[above[2]].push_back({above, opposite(up), ends[0], length, conductances[i]});
    } else {
      between[{std::min(ends[0], ends[1]), std::max(ends[0], ends[1])}] += conductances[i];
    }
  }
  parallel_for(std::ssize(planes), [&](Index k) {
    std::ranges::sort(planes[k], {}, [](const Contact& c) {
      return std::tuple{c.at[1], c.at[0], c.side};
    });
  });
  for (const std::vector<Contact>& plane : planes)
    contacts.insert(contacts.end(), plane.begin(), plane.end());
  for (const auto& [ends, conductance] : between) bridges.push_back({ends, conductance});
}

bool Blueprint::find_ground() const {
  bool found =
      std::ranges::any_of(faces.terms, [](const FaceTerm& term) { return term.ground > 0; });
  for (int side = 0; side < side_count && !found; ++side) {
    if (problem.walls[side].kind != Wall::Kind::fixed) continue;
    for_each_node(lattice.box().face(side), [&](Int3 at) { found = found || !is_covered(at); });
  }
  return found;
}

std::optional<Int3> Blueprint::first_unknown() const {
  const Box box = problem.free_box();
  for (Index rank = 0; rank < box.size(); rank += box.extent(0)) {
    Int3 at = box.node(rank);
    for (const Span& span : coverage.row(at[1], at[2])) {
      if (span.first[0] <= at[0]) at[0] = std::max(at[0], span.first[0] + span.length);
    }
    if (box.contains(at)) return at;
  }
  return std::nullopt;
}

std::vector<PointTerm> Blueprint::contact_terms(const std::vector<double>& weights) const {
  std::vector<PointTerm> terms;
  for (const Contact& contact : contacts) {
    if (weights[contact.electrode] == 0) continue;
    append_term(terms, contact.at, contact.conductance * weights[contact.electrode]);
  }
  return terms;
}

}  // namespace poisson3d
