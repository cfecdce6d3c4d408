#include "solver/sampling/point_charges.hpp"

#include "solver/core/buckets.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d {
namespace {

/// The sums of so many charges are one thread's, so that the total does not depend on the threads.
constexpr Index charges_in_a_block = 1 << 14;

[[noreturn]] void refuse_charge(const Scene& scene, const Charges& list, std::size_t row) {
  const std::string which = list.points.size() > 1 ? " in row " + std::to_string(row) : "";
  throw InputError(
      list.place,
      "the charge" + which + " at " + point_text(list.points[row].at) + " is outside the grid",
      extent_text(scene.stated.grid));
}

}  // namespace

PointCharges::PointCharges(const Scene& scene, const Scales& scales, const Charges& list)
    : scene_(&scene),
      list_(&list),
      unit_(scales.charge),
      inner_(Bounds::of(scene.stated.grid)),
      planes_in_a_group_(static_cast<int>(divide_up<Index>(
          scene.lattice.count[2], std::clamp<Index>(std::ssize(list.points), 1, most_buckets)))) {
  const auto count = std::ssize(list.points);
  HostArray<int> groups(list.points.size());
  std::vector<Moments> sums(static_cast<std::size_t>(divide_up(count, charges_in_a_block)));
  parallel_for_blocks(count, charges_in_a_block, [&](Index block, Index first, Index end) {
    Moments own;
    for (Index row = first; row < end; ++row) {
      const Vec3 at = point_of(row);
      own.add(list.points[row].charge / unit_, way_between(scene.frame.bounds.lo, at));
      const int plane = scene.lattice.wrapped({0, 0, scene.grid[2].locate(at[2]).below})[2];
      groups[row] = planes_in_a_group_ == 1 ? plane : plane / planes_in_a_group_;
    }
    sums[block] = own;
  });
  for (const Moments& part : sums) moments_.merge(part);
  rows_.resize(list.points.size());
  group_starts_ = sort_into_buckets(
      count, divide_up(scene.lattice.count[2], planes_in_a_group_),
      [&](Index row) { return groups[row]; },
      [&](Index row, Index position) { rows_[position] = static_cast<int>(row); });
}

Vec3 PointCharges::point_of(std::size_t row) const {
  const Vec3& stated = list_->points[row].at;
  if (inner_.meets(Bounds::at(stated))) return stated;
  const std::optional<Vec3> moved = scene_->stated.inside(stated);
  if (!moved) refuse_charge(*scene_, *list_, row);
  return *moved;
}

PlacedCharge PointCharges::placed(std::size_t row) const {
  const Vec3 at = point_of(row);
  PlacedCharge charge{{}, {}, list_->points[row].charge / unit_};
  for (int axis = 0; axis < 3; ++axis) {
    const Axis::Between between = scene_->grid[axis].locate(at[axis]);
    charge.node[axis] = between.below;
    charge.fraction[axis] = between.fraction;
  }
  charge.node = scene_->lattice.wrapped(charge.node);
  return charge;
}

// A slice, or a chunk of a large plane, is near few of its planes' charges.
HostArray<int> PointCharges::rows_near(const Box& box, std::span<const int> rows) const {
  Bounds near = Bounds::everywhere();
  for (int axis = 0; axis < 2; ++axis) {
    if (box.lo[axis] > 0) near.lo[axis] = scene_->grid[axis].coordinate(box.lo[axis] - 1);
    if (box.hi[axis] < scene_->lattice.count[axis] &&
        (box.lo[axis] > 0 || !scene_->lattice.periodic[axis]))
      near.hi[axis] = scene_->grid[axis].coordinate(box.hi[axis]);
  }
  return parallel_collect<int>(std::ssize(rows), [&](Index i, std::vector<int>& found) {
    prefetch_row(rows, i);
    if (near.meets(Bounds::at(point_of(rows[i])))) found.push_back(rows[i]);
  });
}

// The rows lie far apart, so a later one starts on its way to the cache. It may lie
// across two lines of that.
void PointCharges::prefetch_row(std::span<const int> rows, Index i) const {
  const auto& later = list_->points[rows[smaller(i + 32, std::ssize(rows) - 1)]];
  __builtin_prefetch(&later.at);
  __builtin_prefetch(&later.charge);
}

void PointCharges::for_each_batch(
    const Box& box, Index most,
    const std::function<void(std::span<const PlacedCharge>)>& use) const {
  const bool has_whole_planes = box.with(2, 0, 1) == scene_->lattice.box().with(2, 0, 1);
  HostArray<PlacedCharge> batch;
  const auto use_groups = [&](int first_group, int last_group) {
    std::span<const int> rows(rows_.begin() + group_starts_[first_group],
                              rows_.begin() + group_starts_[last_group + 1]);
    const HostArray<int> near = has_whole_planes ? HostArray<int>() : rows_near(box, rows);
    if (!has_whole_planes) rows = near;
    for (; !rows.empty(); rows = rows.subspan(batch.size())) {
      batch.resize(static_cast<std::size_t>(smaller(most, std::ssize(rows))));
      parallel_for_blocks(std::ssize(batch), 2048, [&](Index /*block*/, Index first, Index end) {
        for (Index i = first; i < end; ++i) {
          prefetch_row(rows, i);
          batch[i] = placed(rows[i]);
        }
      });
      use(batch);
    }
  };
  const int last_group = (box.hi[2] - 1) / planes_in_a_group_;
  const auto top_group = static_cast<int>(group_starts_.size()) - 2;
  use_groups(larger(box.lo[2] - 1, 0) / planes_in_a_group_, last_group);
  if (scene_->lattice.periodic[2] && box.lo[2] == 0 && last_group < top_group)
    use_groups(top_group, top_group);
}

void PointCharges::for_each_share(const Box& box,
                                  const std::function<void(Int3, double)>& visit) const {
  for_each_batch(box, charges_in_a_block, [&](std::span<const PlacedCharge> batch) {
    for (const PlacedCharge& charge : batch) {
      for (int corner = 0; corner < 8; ++corner) {
        const Int3 at = charge.corner(scene_->lattice, corner);
        if (box.contains(at) && charge.share(corner) != 0) visit(at, charge.share(corner));
      }
    }
  });
}

}  // namespace poisson3d
