#pragma once

#include "solver/analysis/electrode_potentials.hpp"
#include "solver/assembly/discretization.hpp"

namespace poisson3d {

/// The potential on the nodes around a point near a surface, with their links and its Laplacian.
class SurfacePatch {
 public:
  struct Arm {
    double length = 0;  ///< 0 where there is none.
    int electrode = no_electrode;
  };
  struct Site {
    Vec3 place{};
    bool is_free = false;
    double potential = 0;
    double laplacian = 0;  ///< NaN on the patch's rim.
    std::array<Arm, side_count> arms{};
  };

  /// Around a node. It runs on across periodic seams and insulating walls.
  static Box box_around(const Scene& scene, Int3 centre);
  /// The distinct nodes that stand for those.
  static Box nodes_to_read(const Scene& scene, const Box& box);

  SurfacePatch(const Discretization& discretization, const Box& box,
               const std::vector<double>& potentials, const ElectrodePotentials& electrodes);

  /// The symmetric scheme leaves an error of second order on the links that an electrode's face
  /// shortens. It is small, but so rough that the field there is of first order. This takes it out,
  /// by solving the patch again with the differences of Shortley and Weller, J. Appl. Phys. 9
  /// (1938) 334.
  void correct(const Face& face);

  const std::vector<Site>& sites() const { return sites_; }
  static Vec3 end_of(const Site& site, int side) {
    return moved_by(site.place, unit_vector(axis_of(side)),
                    (is_upper(side) ? 1 : -1) * site.arms[side].length);
  }

 private:
  using Weights = std::array<double, side_count>;

  void find_arms(Int3 at, Site& site) const;
  /// The Laplacian is the sum of these times the rise along each arm. Nothing on the rim.
  std::optional<Weights> weights_of(const Site& site) const;
  Index neighbour(Index node, int side) const;
  void find_laplacians(const ElectrodePotentials& electrodes);
  /// How far each node's Laplacian falls short of the true one, which it then is given.
  std::vector<double> find_shortfalls(const Face& face);

  const Discretization* discretization_;
  const Scene* scene_;
  Box box_;
  std::vector<Site> sites_;
  std::vector<std::optional<Weights>> weights_;
};

}  // namespace poisson3d
