#pragma once

#include "solver/methods/site_graph.hpp"
#include "solver/methods/sparse_cycle.hpp"

namespace poisson3d {

/// A scheme on an image as multigrid's finest level, with no stored links.
template <class Scheme>
class BlockLevel final : public UnstoredLevel {
 public:
  /// For a scheme whose `vertices` are numbered.
  BlockLevel(Backend& backend, const Scheme& scheme, const Domain& sites, Index vertices)
      : backend_(&backend),
        sites_(sites),
        blocks_(Domain::over(Layout::dense(
            Box::of({divide_up(sites.box.extent(0), 2), divide_up(sites.box.extent(1), 2),
                     divide_up(sites.box.extent(2), 2)})))),
        parents_(backend, Layout::list(vertices)),
        firsts_(backend, blocks_.layout, Contents::unset),
        counts_(backend, blocks_.layout, Contents::unset),
        scheme_{scheme, parents_.view(), firsts_.view(), counts_.view()} {
    Field<double> diagonals(backend, parents_.layout(), Contents::unset);
    backend.run(blocks_, JoinInBlocks<Scheme>{scheme_, diagonals.view()});
    aggregates_ = number_sites(backend, blocks_, scheme_, 1);
    backend.run(blocks_, NameParents<Scheme>{scheme_});
  }

  Index aggregates() const { return aggregates_; }
  View<const int> parents() const { return parents_.view(); }
  /// Of the aggregates. It has the same pieces as the scheme.
  Graph graph() const { return graph_of_sites(*backend_, blocks_, scheme_, aggregates_); }

  Layout layout() const override { return parents_.layout(); }
  void sweep(double weight, View<const double> r, View<const double> z,
             View<double> next) override {
    backend_->run(sites_, SiteSweep<Scheme>{scheme_.fine, weight, r, z, next});
  }
  StepProducts products(View<const double> r, View<const double> z, View<double> image) override {
    return StepProducts::of(backend_->run(sites_, SiteProducts<Scheme>{scheme_.fine, r, z, image}));
  }
  void sum_defects(View<const double> r, View<const double> z, View<double> coarse) override {
    backend_->run(blocks_, SumDefects<Scheme>{scheme_, r, z, coarse});
  }
  void add_parents(View<const double> coarse, View<double> z) override {
    backend_->run(Domain::over(layout()), AddBlocks{parents_.view(), stretch, coarse, z});
  }

 private:
  /// The links between aggregates are up to twice as long as those that they are summed from.
  static constexpr double stretch = 1.6;

  Backend* backend_;
  Domain sites_, blocks_;
  Field<int> parents_, firsts_;
  Field<std::uint8_t> counts_;
  BlockScheme<Scheme> scheme_;
  Index aggregates_ = 0;
};

}  // namespace poisson3d
