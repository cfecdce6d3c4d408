#include "solver/assembly/sources.hpp"

#include "solver/assembly/walls.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d {
namespace {

/// The tuned kernels search this many charges' nodes faster than they read a field.
constexpr std::size_t most_sparse_charges = 32;

/// One density on a box of the grid's nodes, as charge over the volume of a whole cell.
class DensitySampler {
 public:
  DensitySampler(const Problem& problem, const Coverage& coverage, const Density& density,
                 const Box& box)
      : problem_(&problem),
        coverage_(&coverage),
        density_(&density),
        scalar_(std::get_if<Scalar>(&density.value)),
        lattice_(problem.lattice()),
        halves_(problem.halves()),
        frame_(Frame::of(problem.grid)),
        box_(box) {
    if (scalar_ == nullptr) read(std::get<Dataset>(density.value));
  }

  std::vector<double> sample() const {
    std::vector<double> values(static_cast<std::size_t>(box_.size()));
    Layers layers;
    if (density_->shape) {
      layers.cut.push_back({&*density_->shape, 0});
    } else {
      layers.base = 0;
    }
    for_each_part(problem_->grid, layers, box_, 0.5, [&](const Box& part, const Layers& near) {
      if (near.cut.empty() && near.base == no_layer) return;
      for_each_node(part, [&](Int3 at) {
        if (coverage_->electrode_at(lattice_.wrapped(at)) != no_electrode) return;
        values[box_.rank(at)] =
            halves_.share(at) * (near.cut.empty() ? whole(at) : partial(near, at));
      });
    });
    return values;
  }

 private:
  void read(const Dataset& data) {
    on_cells_ = data.centering == Dataset::Centering::cells;
    stored_ = box_;
    for (int axis = 0; axis < 3 && on_cells_; ++axis) {
      stored_.lo[axis] = larger(box_.lo[axis] - 1, 0);
      stored_.hi[axis] = smaller(box_.hi[axis], problem_->grid.nodes[axis] - 1);
    }
    data_.resize(static_cast<std::size_t>(stored_.size()));
    data.read(stored_, data_);
  }

  double stored(Int3 at) const {
    const Box around =
        on_cells_ ? Box{{at[0] - 1, at[1] - 1, at[2] - 1}, Box::at(at).hi}.intersection(stored_)
                  : Box::at(at);
    double sum = 0;
    for_each_node(around, [&](Int3 cell) { sum += data_[stored_.rank(cell)]; });
    if (std::isfinite(sum)) return sum / static_cast<double>(around.size());
    throw InputError(
        std::get<Dataset>(density_->value).place,
        "the density is " + number_text(sum) + " at " + point_text(problem_->grid.position(at)),
        "replace the dataset's missing values with numbers");
  }

  double whole(Int3 at) const {
    if (scalar_ == nullptr) return stored(at);
    if (!scalar_->varies()) return scalar_->constant;
    const Vec3 point = problem_->grid.position(at);
    const double value = scalar_->function(point);
    if (std::isfinite(value)) return value;
    // A density may be singular on a fixed wall, where it does not enter the equations.
    return fixed_walls_at(*problem_, at) != 0 ? 0 : scalar_->at(point);
  }

  /// An expression is taken within the shape alone, since it need not hold outside.
  double partial(const Layers& layers, Int3 at) const {
    thread_local Bundle bundle;
    const Bounds cell = region_around(problem_->grid, Box::at(at), 0.5, 0.5);
    double sum = 0;
    bundle.for_each_line(frame_, layers, cell, 0,
                         [&](Vec3 point, double weight, std::span<const Segment> segments) {
                           for (const Segment& segment : segments) {
                             if (segment.index == no_layer) continue;
                             point[0] = (segment.lo + segment.hi) / 2;
                             sum += weight * (segment.hi - segment.lo) *
                                    (scalar_ != nullptr ? scalar_->at(point) : stored(at));
                           }
                         });
    return sum / (cell.hi[0] - cell.lo[0]);
  }

  const Problem* problem_;
  const Coverage* coverage_;
  const Density* density_;
  const Scalar* scalar_;
  Lattice lattice_;
  Lattice halves_;
  Frame frame_;
  Box box_;
  bool on_cells_ = false;
  Box stored_;
  std::vector<double> data_;
};

[[noreturn]] void refuse_charge(const Problem& problem, const Charges& list, std::size_t row) {
  const std::string which = list.points.size() > 1 ? " in row " + std::to_string(row) : "";
  throw InputError(
      list.place,
      "the charge" + which + " at " + point_text(list.points[row].at) + " is outside the grid",
      extent_text(problem.grid));
}

}  // namespace

void Moments::add(double charge, const Vec3& index) {
  net += charge;
  absolute += std::fabs(charge);
  for (int axis = 0; axis < 3; ++axis) {
    first[axis] += std::fabs(charge) * index[axis];
    second[axis] += std::fabs(charge) * index[axis] * index[axis];
  }
}

void Moments::merge(const Moments& other) {
  net += other.net;
  absolute += other.absolute;
  for (int axis = 0; axis < 3; ++axis) {
    first[axis] += other.first[axis];
    second[axis] += other.second[axis];
  }
}

std::vector<PointTerm> spread_charges(const Problem& problem, const Scales& scales,
                                      Moments& moments) {
  const Grid& grid = problem.grid;
  const Lattice lattice = problem.lattice();
  std::vector<std::vector<PointTerm>> planes(problem.charges.empty() ? 0 : lattice.count[2]);
  for (const Charges& list : problem.charges) {
    for (std::size_t row = 0; row < list.points.size(); ++row) {
      const std::optional<Vec3> at = problem.inside(list.points[row].at);
      if (!at) refuse_charge(problem, list, row);
      const double charge = list.points[row].charge / scales.charge;
      moments.add(charge,
                  {grid.index(0, (*at)[0]), grid.index(1, (*at)[1]), grid.index(2, (*at)[2])});
      grid.for_each_corner(*at, [&](Int3 corner, double weight) {
        const Int3 node = lattice.wrapped(corner);
        planes[node[2]].push_back({node, weight * charge});
      });
    }
  }
  parallel_for(std::ssize(planes), [&](Index k) {
    std::ranges::stable_sort(planes[k], NodeList<PointTerm>::precedes, &PointTerm::at);
  });
  std::vector<PointTerm> terms;
  for (const std::vector<PointTerm>& plane : planes) {
    for (const PointTerm& share : plane) append_term(terms, share.at, share.value);
  }
  return terms;
}

bool is_background(const Density& density) { return constant_of(density.value) && !density.shape; }

double background_charge(const Problem& problem, const Scales& scales) {
  double sum = 0;
  for (const Density& density : problem.densities) {
    if (is_background(density)) sum += std::get<Scalar>(density.value).constant;
  }
  return sum * scales.density;
}

void sample_densities(const Problem& problem, const Scales& scales, const Coverage& coverage,
                      const Box& box, std::span<double> charges, Moments& moments) {
  std::ranges::fill(charges, 0.0);
  const Lattice lattice = problem.lattice();
  for (const Density& density : problem.densities) {
    if (is_background(density)) continue;
    const Box near =
        density.shape ? nodes_near(problem.grid, density.shape->bounds(), 0.5) : problem.grid.box();
    for_each_image(lattice, box, [&](const Box& image) {
      const Box part = image.intersection(near);
      if (part.empty()) return;
      const std::vector<double> values = DensitySampler(problem, coverage, density, part).sample();
      std::vector<Moments> rows(static_cast<std::size_t>(part.size() / part.extent(0)));
      parallel_for(std::ssize(rows), [&](Index row) {
        Moments sums;
        Index rank = row * part.extent(0);
        for (Int3 at = part.node(rank); at[0] < part.hi[0]; ++at[0]) {
          const double charge = scales.density * values[rank++];
          charges[box.rank(lattice.wrapped(at))] += charge;
          sums.add(charge, {1.0 * at[0], 1.0 * at[1], 1.0 * at[2]});
        }
        rows[row] = sums;
      });
      for (const Moments& row : rows) moments.merge(row);
    });
  }
}

bool needs_dense_load(const Problem& problem) {
  std::size_t charges = 0;
  for (const Charges& list : problem.charges) charges += list.points.size();
  return charges > most_sparse_charges || !std::ranges::all_of(problem.densities, is_background);
}

}  // namespace poisson3d
