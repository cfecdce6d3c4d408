#pragma once

#include <string>

#include "solver/model/quantity.hpp"

namespace poisson3d::io {

/// What each quantity is measured in. All are "1" for a problem without units.
struct Units {
  std::string length = "1";

  std::string si(const std::string& unit) const { return length == "1" ? "1" : unit; }
  std::string of(Quantity quantity) const { return si(traits_of(quantity).unit); }
};

}  // namespace poisson3d::io
