#include "solver/assembly/cut_cell_energy.hpp"

#include <numeric>

#include "solver/surfaces/laminate_fit.hpp"

namespace poisson3d {
namespace {

/// Of a term, over that of the strongest link in its nodes' own media. Sound fits stay under this.
constexpr double most_stiffness = 100;

LaminatePatch free_patch(const Scene& scene, const Coverage& coverage, const Laminate& layers,
                         Int3 cell) {
  LaminatePatch patch(scene, layers, cell);
  if (scene.electrodes.empty()) return patch;
  for_each_node(patch.box, [&](Int3 at) {
    if (coverage.covers(scene.folded(at))) patch.permittivities[patch.box.linear_index(at)] = 0;
  });
  return patch;
}

class CellEnergy {
 public:
  CellEnergy(const Scene& scene, const Scales& scales, const Coverage& coverage,
             const Laminate& layers, Int3 at)
      : scene_(&scene),
        scales_(&scales),
        layers_(&layers),
        corners_(Laminate::corners_of(scene, at)),
        patch_(free_patch(scene, coverage, layers, at)),
        fit_(scene, layers, patch_, corners_, patch_.box),
        size_(patch_.box.size()) {
    for (int axis = 0; axis < 3; ++axis) {
      const double lower = scene.grid[axis].width_towards(at[axis], true, 0.5);
      const double upper = scene.grid[axis].width_towards(at[axis] + 1, false, 0.5);
      halves_[axis] = is_flat(axis) ? std::array{lower + upper, 0.0} : std::array{lower, upper};
    }
  }

  CellLinks weigh(CutCell& cell, std::span<Tap> taps) {
    add_means();
    const CellLinks links = add_links(cell);
    if (layers_->film_strength() == 0 && is_too_stiff()) {
      terms_ = {};
      cell.corners = {};
    }
    cell.reference = static_cast<int>(node(corners_.lo));
    for_each_node(corners_, [&](Int3 at) {
      if (patch_.permittivities[node(at)] > patch_.permittivities[cell.reference])
        cell.reference = static_cast<int>(node(at));
    });
    for (CutCell::Corner& corner : cell.corners) {
      if (corner.tap == cell.reference) corner.weight = {};
    }
    for (Index i = 0; i < size_; ++i) {
      for (int k = 0; k < Tap::terms; ++k)
        taps[i].weight[k] = i == cell.reference ? 0 : static_cast<float>(terms_[k][i]);
    }
    return links;
  }

 private:
  bool is_flat(int axis) const { return corners_.extent(axis) == 1; }
  Index node(Int3 at) const { return patch_.box.linear_index(at); }
  Laminate::Means means_between(const Box& nodes) const {
    return layers_->means_over(scene_->frame, Laminate::span_of(*scene_, nodes));
  }
  /// In the scaling in which a link conducts its permittivity times this over its step squared.
  double volume() const {
    double product = scales_->leak;
    for (const auto& halves : halves_) product *= halves[0] + halves[1];
    return product;
  }
  /// The part of the cell's section across an axis that belongs to a corner.
  double area_at(Int3 at, int axis) const {
    const auto [a, b] = axes_across(axis);
    return halves_[a][at[a] - corners_.lo[a]] * halves_[b][at[b] - corners_.lo[b]];
  }

  /// The mean over some corners, each by its area across an axis and, if so asked, by its
  /// permittivity.
  PatchValues mean_of_corners(const Box& corners, int axis, bool by_permittivity) const {
    const auto weight = [&](Int3 at) {
      return area_at(at, axis) * (by_permittivity ? patch_.permittivities[node(at)] : 1);
    };
    double total = 0;
    for_each_node(corners, [&](Int3 at) { total += weight(at); });
    PatchValues mean{};
    for_each_node(corners, [&](Int3 at) { mean[node(at)] = weight(at) / total; });
    return mean;
  }

  Vec3 basis_of(const PatchValues& weights, const LaminateFit& fit, const Box& among) const {
    Vec3 sum{};
    for_each_node(among,
                  [&](Int3 at) { sum = moved_by(sum, fit.basis_at(node(at)), weights[node(at)]); });
    return sum;
  }

  /// The layers on both sides of a face. On a fixed wall, its values must follow from its own
  /// plane.
  Box nodes_for(int side) const {
    const int axis = axis_of(side);
    const int plane = corners_.face(side).lo[axis];
    const bool is_on_wall = plane == (is_upper(side) ? scene_->grid[axis].cells() : 0);
    const int reach = is_on_wall && scene_->walls[side].kind == Wall::Kind::fixed ? 0 : 1;
    return patch_.box.intersection(patch_.box.with(axis, plane - reach, plane + reach + 1));
  }

  // A cut face's value is its own fit, plus the mean of what that leaves at its corners. An uncut
  // one's is the corners' mean, as it is for the 7-point stencil.
  void add_face(int side) {
    const int axis = axis_of(side);
    const Box corners = corners_.face(side);
    const Laminate::Means means = means_between(corners);
    PatchValues plain = mean_of_corners(corners, axis, means.is_cut);
    PatchValues weighted = plain;
    if (means.is_cut) {
      const LaminateFit own(*scene_, *layers_, patch_, corners, nodes_for(side));
      const Vec3 at_corners = basis_of(plain, own, corners);
      own.add_slopes(way_between(at_corners, own.basis(means.place, means.resistance)), plain);
      own.add_slopes(
          way_between(at_corners, own.basis(means.weighted_place, means.weighted_resistance)),
          weighted);
    }
    const double outward = (is_upper(side) ? 1 : -1) / scene_->grid[axis].step(corners_.lo[axis]);
    for (int k = 0; k < 3; ++k) {
      const double factor = outward * fit_.directions()[k][axis] * (k < 2 ? means.permittivity : 1);
      const PatchValues& values = k < 2 ? weighted : plain;
      for (Index i = 0; i < size_; ++i) terms_[k][i] += factor * values[i];
    }
  }

  // A good conductor may have too few nodes nearby for a fit: where its pole just pokes through a
  // plane of them, or in a cleft between two holes. The fit then ties poor conductors together, and
  // each such cell would cost CG an iteration. It keeps its links alone.
  bool is_too_stiff() const {
    const double strongest_link = volume() / (patch_.sizes[0] * patch_.sizes[0]);
    return std::ranges::any_of(terms_, [&](const PatchValues& term) {
      double stiffness = 0;
      for (Index i = 0; i < size_; ++i)
        stiffness += over_diagonal(term[i] * term[i], patch_.permittivities[i]);
      return stiffness > most_stiffness * strongest_link;
    });
  }

  // G is P, plus what Gauss's theorem gives for the rest: u less the fit, less the corners' mean.
  void add_means() {
    for (int side = 0; side < side_count; ++side) {
      if (!is_flat(axis_of(side))) add_face(side);
    }
    const Laminate::Means means = means_between(corners_);
    const PatchValues level = mean_of_corners(corners_, 0, true);
    for (int k = 0; k < 3; ++k) {
      PatchValues& term = terms_[k];
      const double mean = k < 2 ? means.permittivity : means.resistivity;
      const double of_constant = std::accumulate(term.begin(), term.end(), 0.0);
      for (Index i = 0; i < size_; ++i) term[i] -= of_constant * level[i];
      fit_.add_slopes(way_between(basis_of(term, fit_, patch_.box), scaled(unit_vector(k), mean)),
                      term);
      const double factor = std::sqrt(volume() / mean);
      for (Index i = 0; i < size_; ++i) term[i] *= factor;
    }
  }

  CellLinks add_links(CutCell& cell) {
    CellLinks links{};
    Cholesky<3>::Matrix matrix{};
    std::array<Vec3, 8> pulls{};  // For each corner, its weight in the sum of g db du.
    Vec3 floor{};
    for (int axis = 0; axis < 3; ++axis) {
      const auto [a, b] = axes_across(axis);
      const double whole = scales_->gap[axis] * scene_->grid[axis].conductance(corners_.lo[axis]);
      for (int number = 0; number < 4 && !is_flat(axis); ++number) {
        Int3 from = corners_.lo;
        from[a] += is_flat(a) ? 0 : number % 2;
        from[b] += is_flat(b) ? 0 : number / 2;
        Int3 to = from;
        ++to[axis];
        links[axis][number] = 1 / means_between(Box::at(from).including(to)).resistivity;
        if ((is_flat(a) && number % 2 == 1) || (is_flat(b) && number / 2 == 1)) continue;
        const double conductance = links[axis][number] * whole * area_at(from, axis);
        const Vec3 change = way_between(fit_.basis_at(node(from)), fit_.basis_at(node(to)));
        Cholesky<3>::add_square(matrix, conductance, change);
        for (const auto& [end, sign] : {std::pair{from, -1}, {to, 1}}) {
          Vec3& pull = pulls[corners_.linear_index(end)];
          pull = moved_by(pull, change, sign * conductance);
        }
        for (int k = 0; k < 3; ++k) floor[k] += conductance * patch_.sizes[k] * patch_.sizes[k];
      }
    }
    const Cholesky<3> factor(matrix, floor);
    for (int k = 0; k < 3; ++k) fit_.add_slopes(factor.column(k), terms_[3 + k]);
    for_each_node(corners_, [&](Int3 at) {
      const Vec3 own = factor.solve_lower(pulls[corners_.linear_index(at)]);
      CutCell::Corner& corner = cell.corners[corners_.linear_index(at)];
      corner.tap = static_cast<int>(node(at));
      for (int k = 0; k < 3; ++k) {
        corner.weight[k] = static_cast<float>(own[k]);
        terms_[3 + k][node(at)] -= own[k];
      }
    });
    return links;
  }

  const Scene* scene_;
  const Scales* scales_;
  const Laminate* layers_;
  Box corners_;
  LaminatePatch patch_;
  LaminateFit fit_;
  Index size_;
  std::array<std::array<double, 2>, 3>
      halves_{};  ///< The widths that the corners have in the cell.
  std::array<PatchValues, Tap::terms> terms_{};
};

}  // namespace

CellLinks weigh_cut_cell(const Scene& scene, const Scales& scales, const Coverage& coverage,
                         const Laminate& layers, Int3 at, CutCell& cell, std::span<Tap> taps) {
  return CellEnergy(scene, scales, coverage, layers, at).weigh(cell, taps);
}

}  // namespace poisson3d
