#include "solver/methods/band.hpp"

namespace poisson3d {
namespace {

constexpr Index fewest_nodes_for_a_band = 200'000;
/// Of the rows. The band's own are swept twice.
constexpr double largest_band_part = 0.35;
constexpr double packed_bytes = 2 * sizeof(std::uint32_t);

}  // namespace

std::optional<BandShape> BandShape::of(const Lattice& lattice, const Box& unknowns,
                                       const std::optional<Box>& irregular, double number_bytes) {
  if (!irregular || irregular->empty() || unknowns.size() < fewest_nodes_for_a_band)
    return std::nullopt;
  const BandShape shape{lattice, unknowns, *irregular};
  const auto nodes = static_cast<double>(unknowns.size());
  const bool pays =
      !shape.reaches_seam(2) && !shape.rows_within(0).empty() &&
      static_cast<double>(shape.rows_within(margin).size()) < largest_band_part * nodes &&
      shape.bytes(number_bytes) < packed_bytes * nodes;
  return pays ? std::optional(shape) : std::nullopt;
}

Layout BandShape::layout() const {
  const Box rows = rows_within(margin);
  return Layout::padded(lattice.box().with(2, rows.lo[2] - 1, rows.hi[2] + 1));
}

double BandShape::bytes(double number_bytes) const {
  return (packed_bytes + number_bytes) * static_cast<double>(layout().size());
}

Domain BandShape::around(int reach) const {
  Domain domain = Domain::over(layout(), rows_within(reach));
  for (int axis = reaches_seam(1) ? 2 : 1; axis < 3; ++axis) {
    domain.beyond[lower_side(axis)] = domain.box.lo[axis] - 1;
    domain.beyond[upper_side(axis)] = domain.box.hi[axis];
  }
  return domain;
}

bool BandShape::reaches_seam(int axis) const {
  const Box wide = irregular.grown(margin + 1);
  return lattice.periodic[axis] && (wide.lo[axis] < 0 || wide.hi[axis] > lattice.count[axis]);
}

Box BandShape::rows_within(int reach) const {
  Box rows = irregular.grown(reach).with(0, unknowns.lo[0], unknowns.hi[0]);
  if (reaches_seam(1)) rows = rows.with(1, unknowns.lo[1], unknowns.hi[1]);
  return rows.intersection(unknowns);
}

}  // namespace poisson3d
