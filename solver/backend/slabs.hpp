#pragma once

#include <vector>

#include "solver/backend/access.hpp"
#include "solver/backend/backend.hpp"

namespace poisson3d {

/// How the planes of a grid are shared among a back end's team. Each process owns a slab, and
/// keeps ghost copies of the planes beside it. For a process alone, all of this does nothing.
class Slabs {
 public:
  Slabs() = default;
  /// `cuts` holds each rank's first plane, and then the number of planes.
  Slabs(Backend& backend, std::vector<int> cuts, bool periodic, int ghosts)
      : backend_(&backend),
        cuts_(std::move(cuts)),
        periodic_(periodic),
        ghosts_(is_split() ? ghosts : 0) {}

  /// Cuts that give each rank some of the `unknown` planes, and that halve as often as an even
  /// share allows. Throws an `InputError` if there are too few.
  static std::vector<int> cuts_for(int ranks, int planes, const Box& unknown);

  bool is_split() const { return cuts_.size() > 2; }
  bool is_periodic() const { return periodic_; }
  /// Whether the seam of a periodic z lies between two ranks.
  bool is_ring() const { return is_split() && periodic_; }
  const std::vector<int>& cuts() const { return cuts_; }
  int first() const { return cuts_[is_split() ? backend_->team().rank() : 0]; }
  int end() const { return cuts_[is_split() ? backend_->team().rank() + 1 : 1]; }
  bool owns(Int3 node) const { return first() <= node[2] && node[2] < end(); }
  Box owned(const Box& box) const { return box.intersection(box.with(2, first(), end())); }
  /// This process's planes of the whole grid's box, with their ghosts.
  Layout layout(const Box& whole) const {
    return Layout::padded(whole.with(2, first() - ghosts_, end() + ghosts_));
  }
  /// Every axis wraps round, or goes on into the ghosts.
  Domain domain(const Layout& layout, const Box& box) const;

  /// Calls `visit(at)` for each place at which this process stores a node, as its own or a ghost.
  template <class Visit>
  void for_each_copy(Int3 node, Visit&& visit) const {
    const int turns = is_ring() ? 2 : 0;
    for (int turn = -turns; turn <= turns; ++turn) {
      const int k = node[2] + turn * cuts_.back();
      if (k >= first() - ghosts_ && k < end() + ghosts_) visit(Int3{node[0], node[1], k});
    }
  }

  /// Brings a field's ghosts up to date, to `depth` planes or as far as it has any.
  template <class T>
  void exchange(const View<T>& field, int depth = std::numeric_limits<int>::max() / 2) const {
    begin(field, depth);
    finish();
  }

  /// Runs a kernel that reads the neighbours in `field`. The planes that need no ghosts run while
  /// those are on their way. The totals are this process's own.
  template <class T>
  Totals run(const Domain& domain, const View<T>& field, const Kernel& kernel) const {
    if (!is_split()) return backend_->run(domain, kernel);
    Totals totals;
    begin(field, 1);
    overlap(domain.box, 1, 1, [&](int from, int to) {
      totals.merge(backend_->run(domain.planes(from, to), kernel));
    });
    return totals;
  }

  /// `Backend::sweep` for the whole team. `domain` is this process's part of `whole`. A dense load
  /// must have its ghosts.
  template <class Real>
  SweepReport sweep(const Domain& domain, const Box& whole, const Sweeps<Real>& batch) const;

  /// `Backend::extremes` for the whole team.
  std::optional<Extremes> extremes(const Box& whole, const AnyPrecision<Values>& values) const;

 private:
  template <class T>
  void begin(const View<T>& field, int depth) const {
    if (!is_split() || !field) return;
    // The ghosts are a cache, which even a reader may bring up to date.
    auto* data = const_cast<std::remove_const_t<T>*>(BackendAccess::data(field));
    begin(reinterpret_cast<std::byte*>(data), sizeof(T), BackendAccess::layout(field), depth);
  }
  void begin(std::byte* data, std::size_t element_bytes, const Layout& layout, int depth) const;
  void finish() const;

  /// Calls `work(from, to)` for the planes of `box` that lie `reach` from the ghosts, if they are
  /// at least `fewest`; then finishes the exchange, and calls it for the rest.
  template <class Work>
  void overlap(const Box& box, int reach, int fewest, Work&& work) const {
    const int from = box.lo[2] + reach;
    const int to = box.hi[2] - reach;
    const bool apart = to - from >= fewest;
    if (apart) work(from, to);
    finish();
    work(box.lo[2], apart ? from : box.hi[2]);
    if (apart) work(to, box.hi[2]);
  }

  Backend* backend_ = nullptr;
  std::vector<int> cuts_;
  bool periodic_ = false;
  int ghosts_ = 0;
  /// Where each staged message goes once it has come.
  mutable std::vector<std::pair<Team::Message, void*>> staged_;
};

}  // namespace poisson3d
