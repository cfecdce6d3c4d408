#pragma once

// An expression of x, y and z, as instructions in postfix order that either back end can run.

#include "solver/core/view.hpp"

namespace poisson3d {

/// In groups by their count of operands, from none to three.
// clang-format off
enum class Operation {
  x, y, z, constant,
  negate, square, sign, fabs, sqrt, cbrt, floor, ceil, round, trunc, rint,
  sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh,
  exp, exp2, expm1, log, log2, log10, log1p, erf, erfc, tgamma, lgamma,
  add, subtract, multiply, divide, less, less_equal, greater, greater_equal, equal, unequal,
  logical_and, logical_or, min, max, pow, hypot, atan2, fmod, remainder, copysign,
  choose,
};
// clang-format on
inline constexpr int operation_count = static_cast<int>(Operation::choose) + 1;

POISSON_HD constexpr int operand_count(Operation operation) {
  if (operation <= Operation::constant) return 0;
  return operation < Operation::add ? 1 : operation < Operation::choose ? 2 : 3;
}

struct Instruction {
  /// The most values that may wait for their operations at once.
  static constexpr int most_waiting = 24;

  Operation operation = Operation::constant;
  double constant = 0;
};

POISSON_HD double log_gamma(double value) {
#ifdef __CUDA_ARCH__
  return lgamma(value);
#else
  int sign = 0;  // Plain lgamma would write this to a variable that all threads share.
  return lgamma_r(value, &sign);
#endif
}

/// For an operation that has operands. Those that it lacks are ignored. Unlike C's fmin and fmax,
/// `min` and `max` let a NaN through to be reported.
POISSON_HD double result_of(Operation operation, double a, double b = 0, double c = 0) {
  // clang-format off
  switch (operation) {
    case Operation::negate: return -a;
    case Operation::square: return a * a;
    case Operation::sign: return a > 0 ? 1 : a < 0 ? -1 : a;
    case Operation::fabs: return std::fabs(a);
    case Operation::sqrt: return std::sqrt(a);
    case Operation::cbrt: return std::cbrt(a);
    case Operation::floor: return std::floor(a);
    case Operation::ceil: return std::ceil(a);
    case Operation::round: return std::round(a);
    case Operation::trunc: return std::trunc(a);
    case Operation::rint: return std::rint(a);
    case Operation::sin: return std::sin(a);
    case Operation::cos: return std::cos(a);
    case Operation::tan: return std::tan(a);
    case Operation::asin: return std::asin(a);
    case Operation::acos: return std::acos(a);
    case Operation::atan: return std::atan(a);
    case Operation::sinh: return std::sinh(a);
    case Operation::cosh: return std::cosh(a);
    case Operation::tanh: return std::tanh(a);
    case Operation::asinh: return std::asinh(a);
    case Operation::acosh: return std::acosh(a);
    case Operation::atanh: return std::atanh(a);
    case Operation::exp: return std::exp(a);
    case Operation::exp2: return std::exp2(a);
    case Operation::expm1: return std::expm1(a);
    case Operation::log: return std::log(a);
    case Operation::log2: return std::log2(a);
    case Operation::log10: return std::log10(a);
    case Operation::log1p: return std::log1p(a);
    case Operation::erf: return std::erf(a);
    case Operation::erfc: return std::erfc(a);
    case Operation::tgamma: return std::tgamma(a);
    case Operation::lgamma: return log_gamma(a);
    case Operation::add: return a + b;
    case Operation::subtract: return a - b;
    case Operation::multiply: return a * b;
    case Operation::divide: return a / b;
    case Operation::less: return a < b ? 1 : 0;
    case Operation::less_equal: return a <= b ? 1 : 0;
    case Operation::greater: return a > b ? 1 : 0;
    case Operation::greater_equal: return a >= b ? 1 : 0;
    case Operation::equal: return a == b ? 1 : 0;
    case Operation::unequal: return a != b ? 1 : 0;
    case Operation::logical_and: return both(a != 0, b != 0) ? 1 : 0;
    case Operation::logical_or: return both(a == 0, b == 0) ? 0 : 1;
    case Operation::min: return std::isnan(b) || b < a ? b : a;
    case Operation::max: return std::isnan(b) || b > a ? b : a;
    case Operation::pow: return std::pow(a, b);
    case Operation::hypot: return std::hypot(a, b);
    case Operation::atan2: return std::atan2(a, b);
    case Operation::fmod: return std::fmod(a, b);
    case Operation::remainder: return std::remainder(a, b);
    case Operation::copysign: return std::copysign(a, b);
    case Operation::choose: return a != 0 ? b : c;
    default: return not_a_number;
  }
  // clang-format on
}

/// The CPU has a tuned loop for this, which runs each instruction on a piece of a row.
struct EvaluateFormula {
  static constexpr bool is_scalar = true;

  View<const Instruction> instructions;
  /// For each axis, a list that starts at the first index of `values`.
  std::array<View<const double>, 3> coordinates;
  View<double> values;

  POISSON_HD void operator()(const Node& n) const {
    const auto along = [&](int axis) {
      return coordinates[axis].item(n, n.at()[axis] - values.box().lo[axis]);
    };
    const double x = along(0);
    const double y = along(1);
    const double z = along(2);
    std::array<double, Instruction::most_waiting> earlier;
    int count = 0;
    double last = 0;
    for (int i = 0; i < instructions.box().extent(0); ++i) {
      const auto [operation, constant] = instructions.item(n, i);
      const int operands = operand_count(operation);
      if (operands == 0) {
        earlier[count++] = last;
        last = operation == Operation::x   ? x
               : operation == Operation::y ? y
               : operation == Operation::z ? z
                                           : constant;
        continue;
      }
      count -= operands - 1;
      last = result_of(operation, operands > 1 ? earlier[count] : last,
                       operands > 2 ? earlier[count + 1] : last, last);
    }
    values[n] = last;
  }
};

}  // namespace poisson3d
