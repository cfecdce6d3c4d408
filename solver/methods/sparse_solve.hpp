#pragma once

#include "solver/methods/methods.hpp"
#include "solver/methods/sparse_cg.hpp"

namespace poisson3d {

/// One solve on a sparse network, by the settings' stopping rule. It works in rounds, each of which
/// starts from the true residual.
class SparseSolve {
 public:
  struct Rules {
    const Settings& settings;
    Monitor& monitor;
    std::function<void()> store;  ///< Brings the nodes up to date with x.
    double largest_given = 0;
    double rounding = 0;  ///< Of the nodes' values.
  };

  SparseSolve(Backend& backend, SparseCg& cg, const Field<double>& b, Field<double>& x, Rules rules,
              Check last);

  /// `bound` is K, as in error_bound.hpp. It is found if it is needed and not known.
  Outcome run(std::optional<double>& bound);

 private:
  SparseCg::Figures restart();
  /// Steps `on` until `is_done`, and returns whether that came about.
  bool iterate(Field<double>& on, const std::function<bool(const SparseCg::Figures&)>& is_done);
  Status reduce_residual();
  Status reduce_change();
  Status reduce_error(double bound);
  std::optional<double> find_bound();
  void report();

  Backend* backend_;
  SparseCg* cg_;
  const Field<double>* b_;
  Field<double>* x_;
  Rules rules_;
  Check last_;
  Index reported_;
  Index side_iterations_ = 0;
  double norm_of_b_ = 0;
  std::optional<Status> ending_;
};

}  // namespace poisson3d
