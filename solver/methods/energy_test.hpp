#pragma once

#include <algorithm>
#include <utility>

#include "solver/core/portability.hpp"

namespace poisson3d {

/// What a step of CG takes off the energy it takes off its error too, so the steps yet to come add
/// up to that error: see Strakos and Tichy, Electron. Trans. Numer. Anal. 13 (2002) 56. They are
/// taken to shrink as slowly as any so far, and no faster than by a quarter.
class EnergyTest {
 public:
  explicit EnergyTest(double energy) : energy_(energy) {}

  void note(double gain) {
    slowest_ = std::clamp(gain / std::exchange(last_gain_, gain), slowest_, 0.999);
    energy_ -= gain;
  }
  double energy() const { return energy_; }
  double error() const { return last_gain_ * slowest_ / (1 - slowest_); }

 private:
  double energy_;
  double last_gain_ = infinity;
  double slowest_ = 0.25;
};

}  // namespace poisson3d
