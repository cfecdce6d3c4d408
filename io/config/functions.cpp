#include "io/config/functions.hpp"

#include <muParser.h>

#include <cmath>
#include <map>
#include <span>
#include <variant>

namespace poisson3d::io {
namespace {

using One = double (*)(double);
using Two = double (*)(double, double);
using Many = double (*)(const double*, int);

/// Unlike C's fmin and fmax, this lets a NaN through to be reported.
template <int Sign>
double extreme(const double* values, int count) {
  double best = *values;
  for (const double value : std::span(values, count)) {
    if (std::isnan(value) || Sign * value > Sign * best) best = value;
  }
  return best;
}

double hypotenuse(const double* values, int count) {
  double length = 0;
  for (const double value : std::span(values, count)) length = std::hypot(length, value);
  return length;
}

double sign(double value) {
  return value == 0 || std::isnan(value) ? value : std::copysign(1.0, value);
}

double log_gamma(double value) {
  int ignored = 0;
  return lgamma_r(value, &ignored);
}

const std::map<std::string, std::variant<One, Two, Many>>& functions() {
  static const std::map<std::string, std::variant<One, Two, Many>> table{
      {"sin", One{::sin}},
      {"cos", One{::cos}},
      {"tan", One{::tan}},
      {"asin", One{::asin}},
      {"acos", One{::acos}},
      {"atan", One{::atan}},
      {"sinh", One{::sinh}},
      {"cosh", One{::cosh}},
      {"tanh", One{::tanh}},
      {"asinh", One{::asinh}},
      {"acosh", One{::acosh}},
      {"atanh", One{::atanh}},
      {"exp", One{::exp}},
      {"exp2", One{::exp2}},
      {"expm1", One{::expm1}},
      {"log", One{::log}},
      {"log2", One{::log2}},
      {"log10", One{::log10}},
      {"log1p", One{::log1p}},
      {"sqrt", One{::sqrt}},
      {"cbrt", One{::cbrt}},
      {"erf", One{::erf}},
      {"erfc", One{::erfc}},
      {"tgamma", One{::tgamma}},
      {"fabs", One{::fabs}},
      {"floor", One{::floor}},
      {"ceil", One{::ceil}},
      {"round", One{::round}},
      {"trunc", One{::trunc}},
      {"rint", One{::rint}},
      {"atan2", Two{::atan2}},
      {"pow", Two{::pow}},
      {"fmod", Two{::fmod}},
      {"remainder", Two{::remainder}},
      {"copysign", Two{::copysign}},
      {"abs", One{::fabs}},
      {"ln", One{::log}},
      {"lgamma", log_gamma},
      {"sign", sign},
      {"hypot", hypotenuse},
      {"min", &extreme<-1>},
      {"max", &extreme<1>},
      {"fmin", &extreme<-1>},
      {"fmax", &extreme<1>}};
  return table;
}

}  // namespace

const std::vector<std::string>& function_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    for (const auto& function : functions()) all.push_back(function.first);
    return all;
  }();
  return names;
}

void define_function(mu::Parser& parser, const std::string& name) {
  std::visit([&](auto function) { parser.DefineFun(name, function); }, functions().at(name));
}

}  // namespace poisson3d::io
