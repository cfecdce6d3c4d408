#pragma once

#include "solver/methods/cycle_base.hpp"

namespace poisson3d {

/// Where a `Band` lies.
struct BandShape {
  /// Three sweeps carry a row's effect two nodes far. The first must then reach two further, and
  /// reads the links of one more.
  static constexpr int margin = 5;

  Lattice lattice;
  Box unknowns;
  Box irregular;  ///< As `System::irregular_nodes`.

  /// Nothing, unless a band is small enough to save time and memory in a cycle of such numbers.
  static std::optional<BandShape> of(const Lattice& lattice, const Box& unknowns,
                                     const std::optional<Box>& irregular, double number_bytes);
  template <class Real>
  static std::optional<BandShape> of(const System<Real>& system, double number_bytes) {
    if (system.slabs.is_split()) return std::nullopt;
    return of(system.lattice, system.free_box, system.irregular_nodes, number_bytes);
  }

  Layout layout() const;
  double bytes(double number_bytes) const;
  /// The whole rows within `reach` of an irregular node.
  Domain around(int reach) const;

 private:
  bool reaches_seam(int axis) const;
  Box rows_within(int reach) const;
};

/// The rows around a small device in a large uniform box. Multigrid's finest level then takes the
/// fused passes of a constant stencil, which read no conductances, and the band works its own rows
/// out again by the network.
template <class Rough>
class Band {
 public:
  template <class Real>
  Band(const System<Real>& system, const BandShape& shape)
      : backend_(system.backend),
        shape_(shape),
        packed_(
            Hierarchy::Level::packed_on(system, shape.around(BandShape::margin), Contents::zeros)),
        first_sweep_(*backend_, shape.layout()) {}

  /// Comes before the uniform sweeps, which overwrite z. That is empty for a field of zeros.
  void start_sweeps(View<const Rough> r, View<const Rough> z) {
    if (z) {
      sweep(0, r, own(z), first_sweep_.view());
    } else {
      backend_->run(domain_of_sweep(0),
                    SmoothZero<Rough>{packed_.op(), rule(0), own(r), first_sweep_.view()});
    }
  }
  /// Comes after them, and mends their result in `mended_rows`. If tallied, it returns what
  /// `Project` would yield there.
  Totals finish_sweeps(View<const Rough> r, View<Rough> z, View<Rough> spare, bool tallied) {
    sweep(1, r, first_sweep_.view(), own(spare));
    return sweep(2, r, own(spare), own(z), tallied);
  }
  Box mended_rows() const { return domain_of_sweep(2).box; }

  /// Mends r - A z, in all rows that may pair with an irregular one.
  void find_defect(View<const Rough> r, View<const Rough> z, View<Rough> defect) {
    backend_->run(shape_.around(1),
                  Defect<PackedOperator, Rough>{packed_.op(), own(r), own(z), own(defect)});
  }

 private:
  template <class T>
  View<T> own(const View<T>& field) const {
    return field.from_plane(first_sweep_.layout().box.lo[2]);
  }
  static SmoothingRule<Rough> rule(int number) {
    return {static_cast<Rough>(smoothing_weights.at(number))};
  }
  Domain domain_of_sweep(int number) const { return shape_.around(BandShape::margin - 1 - number); }
  Totals sweep(int number, View<const Rough> r, View<const Rough> from, View<Rough> to,
               bool tallied = false) {
    const Smooth<Rough> kernel{packed_.op(), rule(number), own(r), from, to};
    return backend_->run(domain_of_sweep(number), tallied_if(tallied, kernel));
  }

  Backend* backend_;
  BandShape shape_;
  Hierarchy::Level packed_;
  Field<Rough> first_sweep_;
};

}  // namespace poisson3d
