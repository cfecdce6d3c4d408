#include "solver/assembly/shunts.hpp"

#include <tuple>

#include "solver/assembly/shunt_drafts.hpp"
#include "solver/core/buckets.hpp"
#include "solver/sampling/medium.hpp"

namespace poisson3d {
namespace {

auto place_of(const Contact& contact) {
  return std::tuple{contact.at[2], contact.at[1], contact.at[0]};
}

/// The permittivities of all links of the drafts' nodes.
class LinkMedia {
 public:
  LinkMedia(const Scene& scene, const Scales& scales, std::span<const ShuntDraft> drafts)
      : scene_(&scene), scales_(&scales) {
    if (scene.materials.empty() && constant_of(scene.permittivity)) return;
    links_ = parallel_collect<Gap>(std::ssize(drafts), [&](Index i, std::vector<Gap>& links) {
      const Int3 at = drafts[i].at;
      if (i > 0 && drafts[i - 1].at == at) return;
      for (int side = 0; side < side_count; ++side) {
        if (has_link(scene, at, side)) links.push_back(link_of(at, side));
      }
    });
    parallel_sort(links_, scene.lattice.count[2], [](const Gap& link) { return order(link); });
    const auto is_same = [](const Gap& one, const Gap& other) {
      return order(one) == order(other);
    };
    links_.erase(std::unique(links_.begin(), links_.end(), is_same), links_.end());
    conductances_ = conductances_of(scene, scales, links_);
  }

  /// Nothing, if the node lies at an interface that S knows nothing of.
  std::optional<double> shunt(const ShuntDraft& draft) const {
    double least = infinity;
    double most = 0;
    double in_own_media = 0;
    double in_vacuum = 0;
    for (int side = 0; side < side_count; ++side) {
      if (!has_link(*scene_, draft.at, side)) continue;
      const Gap link = link_of(draft.at, side);
      const double permittivity = permittivity_of(link);
      const double flow =
          draft.rise[side] * across(link) * scene_->grid[link.axis].conductance(link.at[link.axis]);
      least = smaller(least, permittivity);
      most = larger(most, permittivity);
      in_own_media += permittivity * flow;
      in_vacuum += flow;
    }
    if (least == 0 || (!draft.knows_the_media && are_distinct_media(least, most)))
      return std::nullopt;
    const double mean = (least + most) / 2;
    const double flow = draft.knows_the_media ? in_own_media : mean * in_vacuum;
    return draft.weight * (flow - mean * draft.bend - draft.replaced);
  }

 private:
  static std::tuple<int, int, int, int> order(const Gap& link) {
    return {link.at[2], link.at[1], link.at[0], link.axis};
  }
  Gap link_of(Int3 at, int side) const {
    return {is_upper(side) ? at : scene_->lattice.neighbour(at, side),
            axis_of(side),
            {0, 1},
            {no_electrode, no_electrode}};
  }
  double across(const Gap& link) const {
    return scales_->gap[link.axis] * scene_->area(link.at, link.axis);
  }
  double permittivity_of(const Gap& link) const {
    if (links_.empty()) return std::get<Scalar>(scene_->permittivity).constant;
    const auto found = std::ranges::lower_bound(links_, order(link), {},
                                                [](const Gap& other) { return order(other); });
    return conductances_[found - links_.begin()] /
           (across(link) * scene_->grid[link.axis].conductance(link.at[link.axis], 0, 1, false));
  }

  const Scene* scene_;
  const Scales* scales_;
  HostArray<Gap> links_;
  std::vector<double> conductances_;
};

/// Adds up the shunts that several creases give one node. Beside a corner each of them may take
/// away nearly all of the same short contact, and their plain sum would make the matrix indefinite.
/// So the shorter that is, the more each takes only its share of what the others have left.
class ShuntSum {
 public:
  /// A crease that it has already adds nothing.
  void add(const ShuntDraft& draft, double shunt) {
    if (std::ranges::any_of(taken_, [&](const ShuntDraft* other) { return draft.repeats(*other); }))
      return;
    taken_.push_back(&draft);
    const double from_contacts = std::clamp(-shunt, 0.0, draft.replaced);
    const double given_back =
        from_contacts > 0 ? smaller(gone_ / draft.replaced, 1.0) * from_contacts : 0;
    gone_ += from_contacts - given_back;
    total_ += shunt + given_back * std::pow(1 - draft.shortest, 4);
  }
  double total() const { return total_; }

 private:
  std::vector<const ShuntDraft*> taken_;
  double gone_ = 0;  ///< Of the conductance of the node's contacts.
  double total_ = 0;
};

/// One for each node and electrode, from drafts in that order. It marks the stations that it drops.
std::vector<Contact> finish_drafts(const LinkMedia& media, std::span<const ShuntDraft> drafts,
                                   std::vector<Singularity::Kind>& kinds,
                                   const std::function<void(const ShuntDraft&)>& note_first) {
  std::vector<std::optional<double>> values(drafts.size());
  parallel_for(std::ssize(drafts), [&](Index i) { values[i] = media.shunt(drafts[i]); });
  for (std::size_t i = 0; i < drafts.size(); ++i) {
    if (!values[i] && drafts[i].is_vital) kinds[drafts[i].station] = Singularity::Kind::crowded;
  }
  std::vector<Contact> shunts;
  ShuntSum sum;
  for (std::size_t i = 0; i < drafts.size(); ++i) {
    const ShuntDraft& draft = drafts[i];
    if (!values[i] || kinds[draft.station] != Singularity::Kind::followed) continue;
    if (shunts.empty() || shunts.back().at != draft.at ||
        shunts.back().electrode != draft.electrode) {
      shunts.push_back({draft.at, draft.side, draft.electrode, 0, 0, 0});
      sum = {};
      note_first(draft);
    }
    sum.add(draft, values[i].value_or(0));
    shunts.back().conductance = sum.total();
  }
  return shunts;
}

// A negative shunt first weakens its node's contacts. Multigrid leaves out only what remains of it.
// That would not do where the potential varies, and so differs between them.
void merge_shunts(const Scene& scene, std::vector<Contact> shunts, std::vector<Contact>& contacts) {
  auto first = contacts.begin();
  for (Contact& shunt : shunts) {
    while (first != contacts.end() && place_of(*first) < place_of(shunt)) ++first;
    const std::span at_node(first, std::find_if(first, contacts.end(), [&](const Contact& next) {
                              return next.at != shunt.at;
                            }));
    double held = 0;
    for (const Contact& contact : at_node)
      held += contact.electrode == shunt.electrode ? contact.conductance : 0;
    if (shunt.conductance >= 0 || held == 0 || scene.electrodes[shunt.electrode].varies) continue;
    const double total = held + shunt.conductance;
    for (Contact& contact : at_node)
      contact.conductance *= contact.electrode == shunt.electrode ? larger(total, 0.0) / held : 1;
    shunt.conductance = smaller(total, 0.0);
  }
  std::erase_if(shunts, [](const Contact& shunt) { return shunt.conductance == 0; });
  const auto added = contacts.insert(contacts.end(), shunts.begin(), shunts.end());
  std::ranges::inplace_merge(contacts, added, {}, [](const Contact& c) { return place_of(c); });
}

ShuntReport report_on(const std::vector<Station>& stations,
                      const std::vector<Singularity::Kind>& kinds) {
  ShuntReport report;
  std::set<const Shape*>& followed = report.followed_parts;
  std::set<const Shape*> lost;
  for (std::size_t i = 0; i < stations.size(); ++i) {
    if (kinds[i] == Singularity::Kind::absent) continue;
    if (kinds[i] == Singularity::Kind::followed && stations[i].crease->is_wire())
      report.follow_a_wire = true;
    const auto& parts = stations[i].crease->parts;
    (kinds[i] == Singularity::Kind::followed ? followed : lost).insert(parts.begin(), parts.end());
  }
  std::erase_if(followed, [&](const Shape* part) { return lost.contains(part); });
  return report;
}

}  // namespace

ShuntReport add_shunts(const Scene& scene, const Scales& scales, const Coverage& coverage,
                       std::vector<Contact>& contacts, Continuations& continuations) {
  const std::vector<Crease> creases = find_creases(scene);
  if (creases.empty()) return {};
  const Stage stage("edges and wires");
  std::vector<Station> stations;
  for (const Crease& crease : creases)
    std::ranges::copy(stations_of(scene, crease), std::back_inserter(stations));

  std::vector<Singularity::Kind> kinds(stations.size());
  std::vector<std::vector<ShuntDraft>> found(stations.size());
  std::vector<std::unique_ptr<Singularity>> kept_forms(stations.size());
  parallel_for(std::ssize(stations), [&](Index i) {
    const Singularity form(scene, stations[i]);
    kinds[i] = form.kind();
    if (scene.electrodes[stations[i].crease->electrode].varies)
      kept_forms[i] = std::make_unique<Singularity>(form);
    if (kinds[i] == Singularity::Kind::followed)
      found[i] = draft_shunts(scene, scales, coverage, contacts, stations[i], form);
    for (ShuntDraft& draft : found[i]) draft.station = i;
  });
  HostArray<ShuntDraft> drafts = concatenated(found);
  parallel_sort(drafts, scene.lattice.count[2], [](const ShuntDraft& draft) {
    return std::tuple{draft.at[2], draft.at[1], draft.at[0], draft.electrode, -draft.weight};
  });

  const LinkMedia media(scene, scales, drafts);
  const auto note_continuation = [&](const ShuntDraft& draft) {
    if (const auto& form = kept_forms[draft.station])
      continuations[{draft.at, draft.electrode}] = form->continuation_to(draft.point);
  };
  merge_shunts(scene, finish_drafts(media, drafts, kinds, note_continuation), contacts);
  return report_on(stations, kinds);
}

// Some forty nodes for each step along the edges of a part's bounds.
double count_shunts(const Structure& structure) {
  const Grid& grid = structure.grid;
  double count = 0;
  std::vector<Face> faces;
  const Shape::Visit add = [&](const Shape& part) {
    faces.clear();
    part.add_faces(part.bounds(), faces);
    if (std::ranges::none_of(faces,
                             [](const Face& face) { return face.is_plane() && !face.is_local(); }))
      return;
    const Box near = nodes_near(grid, part.bounds(), 0.5);
    const auto ends_inside = [&](int axis) {
      if (near.extent(axis) < 2) return 1;
      return static_cast<int>(near.lo[axis] > 0) +
             static_cast<int>(near.hi[axis] < grid[axis].nodes());
    };
    for (int axis = 0; axis < 3; ++axis) {
      const auto [a, b] = axes_across(axis);
      count += 40.0 * near.extent(axis) * ends_inside(a) * ends_inside(b);
    }
  };
  for (const Electrode& electrode : structure.electrodes)
    electrode.shape->for_each_primitive(Frame::of(grid).with_slack(), Shape::Holes::visited, add);
  return std::min(count, static_cast<double>(grid.box().size()));
}

}  // namespace poisson3d
