#pragma once

#include <array>
#include <string>

#include "solver/core/portability.hpp"
#include "solver/model/quantity.hpp"

namespace poisson3d {

enum class Method { automatic, jacobi, cg, multigrid, direct };
enum class Precision { float64, float32 };
enum class Stop { max_error, max_change, residual };
enum class Status { converged, max_iterations, stalled, interrupted, unresolved };

/// The words that users know an enumeration's values by, in their order.
constexpr auto names_of(Method /*kind*/) {
  return std::array{"auto", "jacobi", "cg", "multigrid", "direct"};
}
constexpr auto names_of(Precision /*kind*/) { return std::array{"float64", "float32"}; }
constexpr auto names_of(Stop /*kind*/) { return std::array{"max_error", "max_change", "residual"}; }
constexpr auto names_of(Status /*kind*/) {
  return std::array{"converged", "max_iterations", "stalled", "interrupted", "unresolved"};
}

template <class Enum>
std::string name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

/// How to solve a problem.
struct Settings {
  Method method = Method::automatic;
  Precision precision = Precision::float64;
  Stop stop = Stop::max_error;
  double tolerance = 1e-8;
  Index max_iterations = 1'000'000;
  int check_every = 24;
  std::string method_place{};
  /// Multigrid's aggregates take more memory than its plain levels, so a plan may rule them out.
  bool may_aggregate = true;
  /// Likewise for a block of a capacitance matrix's columns.
  bool may_keep_columns = true;
  /// Whether `max_error` may rest on an estimate with aggregates too, as it does with plain levels.
  /// That halves the cycles. It is for callers whose own margin is wide.
  bool may_estimate = false;
};

}  // namespace poisson3d
