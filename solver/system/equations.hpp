#pragma once

#include "solver/system/system.hpp"

namespace poisson3d {

struct ResidualSize {
  double scale = 1;     ///< The power of two that the stored residual is multiplied by.
  double norm = 0;      ///< The 2-norm, times `scale`.
  double sum = 0;       ///< Times `scale`.
  double relative = 0;  ///< The largest of |residual| / diagonal.
  double largest = 0;   ///< The largest |u| among the unknowns.
};

/// A system with its right-hand side: A u = b. A floating electrode is one more unknown, whose row
/// the host works out.
template <class Real>
class Equations {
 public:
  Equations(System<Real>& system, RightHandSide<Real>& rhs) : system_(&system), rhs_(&rhs) {}

  System<Real>& system() const { return *system_; }
  const RightHandSide<Real>& rhs() const { return *rhs_; }
  Backend& backend() const { return *system_->backend; }
  const std::vector<int>& floating() const { return rhs_->floating; }
  double electrode_diagonal(int electrode) const { return system_->network->diagonal[electrode]; }
  /// Whether nothing fixes the potential, so that a constant can be added to a solution.
  bool is_singular() const {
    return !system_->grounded && floating().size() == rhs_->electrodes.size();
  }
  /// Whether the matrix among the unknowns is a network of resistors, but for its diagonal. Its
  /// inverse then has no negative entry.
  bool has_only_resistors() const;
  Load<Real> load() const;

  template <class Value = Real>
  Vector<Value> zeros() const {
    return {Field<Value>(backend(), system_->layout()),
            std::vector<double>(rhs_->electrodes.size())};
  }
  /// The first iterate: zero wherever the potential is not given.
  Vector<Real> start() const;

  /// Runs `make(op)` on the free nodes, and returns the whole team's totals. Given `v`, the
  /// operator is about to be applied to it.
  template <class Value, class Make>
  Totals run(const Vector<Value>& v, Make&& make) const {
    show_electrodes(v);
    return system_->team().merge(
        system_->sum_over_parts(system_->domain, [&](const auto& op, const Domain& part) {
          return system_->slabs.run(part, v.nodes.view(), make(op));
        }));
  }
  template <class Make>
  Totals run(Make&& make) const {
    return system_->team().merge(system_->sum_over_parts(
        system_->domain,
        [&](const auto& op, const Domain& part) { return backend().run(part, make(op)); }));
  }
  template <class Value>
  void show_electrodes(const Vector<Value>& v) const {
    Field<double>& entries = system_->electrode_entries;
    entries.write(entries.layout().box, v.electrodes);
  }

  /// b - A u, formed in float64. It is stored in `r`, if given, in a scale that keeps it far from
  /// the ends of float32's range; `scale` is the first guess at that. Throws on an overflow.
  ResidualSize residual(const Vector<Real>& u, Vector<Real>* r = nullptr, double scale = 1,
                        View<float> rounded_r = {}) const;
  /// The sums over each electrode's contacts and bridges: of the floating ones, or of all.
  template <class Value>
  std::vector<ContactSums> electrode_flows(const Vector<Value>& v, bool all = false) const;

  /// Gives the covered nodes their electrodes' potentials.
  void fill_electrode_nodes(Vector<Real>& u) const;
  /// u += factor x.
  void add(Vector<Real>& u, const Vector<Real>& x, double factor) const;
  /// Moves a singular system's solution to zero mean. For any system, it also fills the electrodes'
  /// nodes, and returns the largest |u|.
  double remove_mean(Vector<Real>& u) const;
  /// The largest |v| off the fixed walls; for a singular system, the most that two entries differ.
  double spread(const Vector<Real>& v) const;

 private:
  /// The nodes' part of `residual`, on this process.
  Totals residual_of_nodes(const Vector<Real>& u, View<Real> r, double scale,
                           View<float> rounded_r) const;

  System<Real>* system_;
  RightHandSide<Real>* rhs_;
};

/// Returns `value`, or throws an `OverflowError` if it is not finite.
double require_finite(double value);

/// A power of two near 1 / size.
double inverse_scale(double size);

}  // namespace poisson3d
