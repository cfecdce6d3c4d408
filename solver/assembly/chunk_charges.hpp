#pragma once

#include "solver/assembly/chunk_samples.hpp"
#include "solver/assembly/cut_cell_charge.hpp"
#include "solver/sampling/point_charges.hpp"

namespace poisson3d {

/// What became of the space charge of some chunks.
struct ChunkAccount {
  Moments sources;   ///< Of the densities and the tables.
  Moments on_nodes;  ///< Once each node's parts are added up. Only its first two sums are kept.
};

/// The space charge on a chunk of distinct nodes, which a back end gathers. The host works out only
/// the tiles that the surface of a density's shape crosses.
class ChunkCharges {
 public:
  ChunkCharges(Backend& backend, const Discretization& discretization, const Box& box,
               ChunkAccount& account);

  /// Each of these is called once, in this order. The first throws an `InputError` for a density
  /// that is not finite, and the last returns what the conductors make of it all.
  void add_densities(const std::vector<Density>& densities);
  void add_points(const std::vector<const PointCharges*>& lists);
  CutCellCharge finish();
  /// In place of the first two, for a chunk that is the whole grid.
  void add_table(const ChargeTable& table);

  /// Empty, if nothing has come onto the chunk.
  const Field<double>& charges() const { return charges_; }

  static Memory memory(const Footprint& size, bool has_densities, Index points);

 private:
  void add_some_densities(const std::vector<const Density*>& densities);
  void add_in_bulk(const Density& stated, const Box& box, const TileMask& mask);
  Field<double> sample(const Density& density, const Box& nodes, const AxisTables& tables) const;
  [[noreturn]] void refuse(const Density& density, const Box& nodes) const;
  /// Takes the values off the nodes that electrodes cover, and returns their sum for each. The
  /// field's nodes are `shift` away from the distinct ones.
  std::vector<double> take_covered(Field<double>& values, Int3 shift) const;
  ChargesAt reader() const;
  View<double> view();

  Backend* backend_;
  const Discretization* discretization_;
  const Scene* scene_;
  Box box_;
  ChunkAccount* account_;
  CutCellCharge cut_;
  Field<double> charges_;
};

}  // namespace poisson3d
