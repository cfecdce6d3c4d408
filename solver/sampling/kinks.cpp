#include "solver/sampling/kinks.hpp"

#include <numbers>
#include <numeric>
#include <vector>

namespace poisson3d {

// A wave of charge with the number k along the normal has the potential 1 / k^2. On the grid it is
// weakened by the trilinear shares, on its way to the nodes and again on its way back, and meets
// the stencil in place of k^2. The depth is the integral of the difference, over pi.
double depth_of_kink(const Vec3& normal, const Vec3& steps) {
  constexpr int samples = 12;
  const Vec3 reach{normal[0] * steps[0], normal[1] * steps[1], normal[2] * steps[2]};
  // Nothing is left of shorter waves on the grid.
  const double largest = 3 * std::numbers::pi / length_of(reach);
  double sum = 1 / largest;
  for (int i = 0; i < samples; ++i) {
    const double k = (i + 0.5) / samples * largest;
    double spread = 1;
    double stencil = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double phase = k * reach[axis] / 2;
      const double factor = phase == 0 ? 1 : std::pow(std::sin(phase) / phase, 2);
      spread *= factor * factor;
      stencil += normal[axis] * normal[axis] * factor;
    }
    sum += (1 - spread / stencil) / (k * k) * largest / samples;
  }
  return sum / std::numbers::pi;
}

// By reciprocity, the shares must give the mean of each potential that the interface allows: a
// constant, a slope along it, and a flux through it. All but the first are 0 at the charge.
void centre_on_interface(const std::array<Vec3, 8>& offsets, const Vec3& normal,
                         std::array<double, 2> permittivities, std::array<double, 8>& shares) {
  struct Potential {
    std::array<double, 8> at_corners{};
    double at_charge = 0;
  };
  const auto product = [](const std::array<double, 8>& a, const std::array<double, 8>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  std::array<Potential, 5> potentials{};
  potentials[0] = {{1, 1, 1, 1, 1, 1, 1, 1}, 1};
  const double width = length_of(way_between(offsets.front(), offsets.back()));
  const double least = smaller(permittivities[0], permittivities[1]);
  for (int corner = 0; corner < 8; ++corner) {
    const Vec3 offset = scaled(offsets.at(corner), 1 / width);
    const double height = dot(offset, normal);
    for (int axis = 0; axis < 3; ++axis)
      potentials.at(1 + axis).at_corners.at(corner) = offset[axis] - height * normal[axis];
    potentials[4].at_corners.at(corner) = height * least / permittivities.at(height > 0 ? 1 : 0);
  }
  // Each is made orthogonal to those before it, so that meeting it leaves those met.
  std::vector<Potential> met;
  for (Potential potential : potentials) {
    auto& [values, wanted] = potential;
    for (const Potential& before : met) {
      const double part =
          product(values, before.at_corners) / product(before.at_corners, before.at_corners);
      for (int corner = 0; corner < 8; ++corner)
        values.at(corner) -= part * before.at_corners.at(corner);
      wanted -= part * before.at_charge;
    }
    const double norm = product(values, values);
    if (norm < 1e-12) continue;
    const double lack = (wanted - product(values, shares)) / norm;
    for (int corner = 0; corner < 8; ++corner) shares.at(corner) += lack * values.at(corner);
    met.push_back(potential);
  }
}

}  // namespace poisson3d
