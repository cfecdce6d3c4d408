#include "solver/assembly/terminals.hpp"

#include <numeric>

#include "solver/core/parallel.hpp"

namespace poisson3d {

Terminals::Terminals(const Scene& scene, const Scales& scales, const Seams& seams,
                     std::span<const Gap> gaps, const std::vector<Contact>& contacts,
                     const std::vector<Bridge>& bridges, const Continuations& continuations) {
  add_bridges(scene, scales, gaps, bridges);
  if (seams.edges().empty() && seams.in_walls().empty() &&
      std::ranges::none_of(scene.electrodes, &Electrode::varies))
    return;
  std::vector<std::vector<Lead>> leads(contacts.size());
  parallel_for(std::ssize(contacts), [&](Index i) {
    const Contact& contact = contacts[i];
    leads[i] = seam_shares(scene, seams, contact);
    if (!leads[i].empty() || !scene.electrodes[contact.electrode].varies ||
        contact.conductance == 0)
      return;
    if (!contact.is_shunt()) return leads[i].push_back({contact.electrode, end_of(scene, contact)});
    for (const auto& [point, weight] : continuations.at({contact.at, contact.electrode}))
      leads[i].push_back({contact.electrode, point, weight});
  });
  entries_.reserve(contacts.size());
  for (std::size_t i = 0; i < contacts.size(); ++i)
    entries_.push_back(leads[i].empty() ? contacts[i].electrode : add(scene, leads[i]));
}

int Terminals::add(const Scene& scene, const std::vector<Lead>& leads) {
  leads_.insert(leads_.end(), leads.begin(), leads.end());
  first_leads_.push_back(leads_.size());
  return static_cast<int>(scene.electrodes.size()) + size() - 1;
}

// Where a potential varies, each gap is a bridge of its own.
void Terminals::add_bridges(const Scene& scene, const Scales& scales, std::span<const Gap> gaps,
                            const std::vector<Bridge>& bridges) {
  const auto has_varying_end = [&](const std::array<int, 2>& ends) {
    return std::ranges::min(ends) != no_electrode &&
           (scene.electrodes[ends[0]].varies || scene.electrodes[ends[1]].varies);
  };
  std::ranges::remove_copy_if(bridges, std::back_inserter(bridges_), has_varying_end,
                              &Bridge::ends);
  if (bridges_.size() == bridges.size()) return;
  std::vector<Gap> own;
  std::ranges::copy_if(gaps, std::back_inserter(own), has_varying_end, &Gap::ends);
  const std::vector<double> conductances = conductances_of(scene, scales, own);
  for (std::size_t i = 0; i < own.size(); ++i) {
    auto [at, axis, part, ends] = own[i];
    for (int end = 0; end < 2; ++end) {
      Vec3 point = scene.grid.position(at);
      point[axis] = scene.grid[axis].coordinate(at[axis] + (end == 0 ? part.lo : part.hi));
      if (scene.electrodes[ends.at(end)].varies) ends.at(end) = add(scene, {{ends.at(end), point}});
    }
    bridges_.push_back({ends, conductances[i]});
  }
}

std::vector<double> Terminals::potentials(const Scene& scene, const Sources& sources) const {
  std::vector<double> all(static_cast<std::size_t>(size()));
  const auto first_wall = static_cast<int>(scene.electrodes.size());
  parallel_for(size(), [&](Index terminal) {
    for (std::size_t i = first_leads_[terminal]; i < first_leads_[terminal + 1]; ++i) {
      const int conductor = leads_[i].conductor;
      const Vec3 point = scene.stated.grid.flattened(leads_[i].point);
      all[terminal] +=
          leads_[i].weight * (conductor < first_wall
                                  ? sources.electrodes[conductor].potential_at(point)
                                  : sources.walls.at(conductor - first_wall).at(point));
    }
  });
  return all;
}

std::vector<FlowShare> Terminals::flow_shares(const Scene& scene) const {
  std::vector<FlowShare> shares;
  for (int terminal = 0; terminal < size(); ++terminal) {
    const int entry = static_cast<int>(scene.electrodes.size()) + terminal;
    for (std::size_t i = first_leads_[terminal]; i < first_leads_[terminal + 1]; ++i) {
      if (shares.empty() || shares.back().entry != entry ||
          shares.back().conductor != leads_[i].conductor)
        shares.push_back({entry, leads_[i].conductor, 0});
      shares.back().part += leads_[i].weight;
    }
  }
  return shares;
}

// Inside a body the expression enters no equation, and may be singular.
HostArray<PointTerm> varying_potentials(const Scene& scene, const Coverage& coverage,
                                        const Sources& sources, const Box& box) {
  if (std::ranges::none_of(scene.electrodes, &Electrode::varies)) return {};
  const std::vector<Span> spans = coverage.spans_in(box);
  return parallel_collect<PointTerm>(
      std::ssize(spans), [&](Index i, std::vector<PointTerm>& terms) {
        const Scalar& pattern = sources.electrodes[spans[i].electrode].pattern;
        for (Int3 at = spans[i].first;
             pattern.varies() && at[0] < spans[i].first[0] + spans[i].length; ++at[0]) {
          const double value = pattern.function(scene.grid.position(at));
          if (std::isfinite(value)) terms.push_back({at, value});
        }
      });
}

// With f the contact's length in steps, the layer that is missed is f - 1/2 steps thick.
double energy_along_faces(const Scene& scene, const std::vector<Contact>& contacts,
                          const Sources& sources) {
  if (std::ranges::none_of(scene.electrodes, &Electrode::varies)) return 0;
  const HostArray<double> terms =
      parallel_collect<double>(std::ssize(contacts), [&](Index i, std::vector<double>& found) {
        const Contact& contact = contacts[i];
        const Scalar& pattern = sources.electrodes[contact.electrode].pattern;
        if (!pattern.varies() || contact.is_shunt() || squareness(scene, contact) < 1 - least_angle)
          return;
        const Vec3 end = end_of(scene, contact);
        const int axis = axis_of(contact.side);
        const double step =
            scene.grid[axis].step_at((end[axis] + scene.grid.position(contact.at)[axis]) / 2);
        for (const int across : axes_across(axis)) {
          if (scene.stated.grid[across].is_flat()) continue;
          // The gentler of the two slopes is not that of a jump.
          const double way = scene.grid[across].step_at(end[across]) / 100;
          const auto rise = [&](double sign) {
            return std::fabs(pattern.function(moved_by(end, unit_vector(across), sign * way)) -
                             pattern.function(end));
          };
          const double over_a_step = std::fmin(rise(1), rise(-1)) * step / way;
          if (std::isfinite(over_a_step))
            found.push_back(contact.conductance * contact.length * (contact.length - 0.5) *
                            over_a_step * over_a_step / 2);
        }
      });
  return std::accumulate(terms.begin(), terms.end(), 0.0);
}

}  // namespace poisson3d
