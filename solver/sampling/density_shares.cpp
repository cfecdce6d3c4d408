#include "solver/sampling/density_shares.hpp"

#include "solver/core/errors.hpp"
#include "solver/model/text.hpp"
#include "solver/sampling/block_shares.hpp"
#include "solver/sampling/surface_pieces.hpp"

namespace poisson3d {
namespace {

/// So many blocks' shares are held at once.
constexpr Index blocks_in_a_batch = 1 << 14;

/// One density on a box of the grid's nodes. A block is named by its lowest node.
class DensitySharer {
 public:
  DensitySharer(const Scene& scene, const Coverage& coverage, const Density& density,
                const Box& box)
      : scene_(&scene),
        coverage_(&coverage),
        density_(&std::get<Scalar>(density.value)),
        surface_(density.is_on_surface ? density.shape : nullptr),
        box_(box),
        blocks_(blocks_around(box)),
        body_(scene, density.shape, region_around(scene.grid, box, 1, 1)),
        covers_(static_cast<std::size_t>(blocks_.size()), Cover::none),
        values_(static_cast<std::size_t>(box.size())) {}

  std::vector<double> share(Leftovers& leftovers) && {
    surface_ ? find_surface(blocks_) : find_covers();
    parallel_for_each_node(box_, [&](Int3 at, Index i) { values_[i] = from_whole_blocks(at); });
    add_cut_blocks(leftovers);
    for (Index row = 0; row < box_.size() && !scene_->electrodes.empty(); row += box_.extent(0)) {
      for (Int3 at = box_.node(row); at[0] < box_.hi[0]; ++at[0]) {
        double& value = values_[box_.linear_index(at)];
        const int electrode = value == 0 ? no_electrode : electrode_at(at);
        if (electrode != no_electrode) leftovers.absorbed[electrode] += std::exchange(value, 0);
      }
    }
    return std::move(values_);
  }

 private:
  int electrode_at(Int3 at) const { return coverage_->electrode_at(scene_->lattice.wrapped(at)); }

  /// Those of the stated grid that have a corner in a box.
  Box blocks_around(const Box& nodes) const {
    const Box stated = scene_->grid.stated_box();
    return Box{nodes.moved({-1, -1, -1}).lo, nodes.hi}.intersection(
        {stated.lo, stated.moved({-1, -1, -1}).hi});
  }

  void find_covers() {
    for_each_part(
        scene_->grid, body_.stack(), blocks_, 1, [&](const Box& part, const Layers& near) {
          thread_local Layers own;
          own.narrow(near, region_around(scene_->grid, part, 0, 1));
          const Cover cover = ChargedBody::cover_of(own);
          for_each_node(part, [&](Int3 at) { covers_[blocks_.linear_index(at)] = cover; });
        });
  }

  /// A surface may lie on a block's own face.
  void find_surface(const Box& blocks) {
    if (blocks.empty()) return;
    const Bounds region = region_around(scene_->grid, blocks, 0, 1);
    if (surface_->covers(region.grown(scene_->frame.tolerance, sheet_reach)) != Cover::part) return;
    if (blocks.size() == 1) {
      covers_[blocks_.linear_index(blocks.lo)] = Cover::part;
      return;
    }
    for (const Box& half : halves_of(blocks)) find_surface(half);
  }

  /// Each gives a node its part of the node's cell. On a surface an expression need not hold, so
  /// there it is taken in the middle of each such part.
  double from_whole_blocks(Int3 at) const {
    const Grid& grid = scene_->grid;
    const Box around = Box{{at[0] - 1, at[1] - 1, at[2] - 1}, Box::at(at).hi}.intersection(blocks_);
    const auto is_whole = [&](Int3 block) {
      return covers_[blocks_.linear_index(block)] == Cover::all;
    };
    int count = 0;
    for_each_node(around, [&](Int3 block) { count += static_cast<int>(is_whole(block)); });
    if (count == 0) return 0;
    if (count == around.size() && (!density_->varies() || electrode_at(at) == no_electrode))
      return grid.stated_volume(at) * density_on_node(*scene_, *density_, at);
    double sum = 0;
    for_each_node(around, [&](Int3 block) {
      if (!is_whole(block)) return;
      double volume = 1;
      Vec3 middle{};
      for (int axis = 0; axis < 3; ++axis) {
        const bool is_above = block[axis] == at[axis];
        volume *= grid[axis].width_towards(at[axis], is_above, 0.5);
        middle[axis] = grid[axis].coordinate(at[axis] + (is_above ? 0.25 : -0.25));
      }
      sum += volume * density_->at(middle);
    });
    return sum;
  }

  /// A barrier may be too thin for the nodes to show that the charge lies within it.
  BlockShares share_surface(const Medium& medium, Int3 block) const {
    const std::vector<SurfacePiece> pieces = surface_pieces(*scene_, surface_, *density_, block);
    if (scene_->has_zeros && !pieces.empty()) {
      const SurfacePiece& largest = *std::ranges::max_element(
          pieces, {}, [](const SurfacePiece& piece) { return std::fabs(piece.charge); });
      if (largest.charge != 0 && !medium_beside(*scene_, largest.point))
        throw InputError(
            density_->place,
            "this charged surface lies in a permittivity of 0, at " + point_text(largest.point),
            "keep the sources within the media");
    }
    return share_pieces(*scene_, medium, body_, pieces, block);
  }

  // A block that reaches out of the box is worked out for the next box too. Its electrodes' shares
  // count in the box that holds its lowest node.
  void add_cut_blocks(Leftovers& leftovers) {
    std::optional<Medium> medium;
    std::vector<Int3> batch;
    std::vector<BlockShares> shares;
    for (Index next = 0; next < blocks_.size(); batch.clear()) {
      for (; next < blocks_.size() && std::ssize(batch) < blocks_in_a_batch; ++next) {
        if (covers_[next] == Cover::part) batch.push_back(blocks_.node(next));
      }
      if (!medium && !batch.empty()) medium.emplace(*scene_, blocks_.including(blocks_.hi));
      shares.resize(batch.size());
      parallel_for(std::ssize(batch), [&](Index i) {
        shares[i] = surface_ ? share_surface(*medium, batch[i])
                             : share_block(*scene_, *medium, body_, *density_, batch[i]);
      });
      for (std::size_t i = 0; i < batch.size(); ++i) {
        const Box corners = Box::of({2, 2, 2}).moved(batch[i]);
        for_each_node(corners.intersection(box_), [&](Int3 at) {
          values_[box_.linear_index(at)] += shares[i].corners.at(corners.linear_index(at));
        });
        if (!box_.contains(batch[i])) continue;
        for (const auto& [electrode, charge] : shares[i].electrodes)
          leftovers.absorbed[electrode] += charge;
        leftovers.kink_energy += shares[i].kink_energy;
      }
    }
  }

  const Scene* scene_;
  const Coverage* coverage_;
  const Scalar* density_;
  ShapePtr surface_;  ///< The shape, if the charge lies on its surface.
  Box box_;
  Box blocks_;
  ChargedBody body_;
  std::vector<Cover> covers_;
  std::vector<double> values_;
};

}  // namespace

SampleDensity shared_out(const Scene& scene, const Coverage& coverage, Leftovers& leftovers) {
  return [&](const Density& density, const Box& box) {
    return DensitySharer(scene, coverage, density, box).share(leftovers);
  };
}

}  // namespace poisson3d
