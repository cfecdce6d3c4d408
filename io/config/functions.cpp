#include "io/config/functions.hpp"

#include <muParser.h>

#include <algorithm>
#include <map>
#include <variant>

namespace poisson3d::io {
namespace {

using One = double (*)(double);
using Two = double (*)(double, double);
using Many = double (*)(const double*, int);

/// An operation, and the same as muparser calls it.
struct Builtin {
  Operation operation;
  std::variant<One, Two, Many> callback;

  bool is_called_by(const mu::SToken& call) const {
    const auto erased = [](auto function) {
      return reinterpret_cast<mu::erased_fun_type>(function);
    };
    return std::visit(erased, callback) == call.Fun.cb._pRawFun;
  }
};

template <Operation What>
Builtin of_one() {
  return {What, One{[](double a) { return result_of(What, a); }}};
}

template <Operation What>
Builtin of_two() {
  return {What, Two{[](double a, double b) { return result_of(What, a, b); }}};
}

/// From the last argument to the first, as a formula takes them.
template <Operation What>
Builtin of_many() {
  return {What, Many{[](const double* values, int count) {
            double result =
                What == Operation::hypot ? std::fabs(values[count - 1]) : values[count - 1];
            for (int i = count - 2; i >= 0; --i) result = result_of(What, values[i], result);
            return result;
          }}};
}

double unchanged(double value) { return value; }

const std::map<std::string, Builtin>& functions() {
  using enum Operation;
  static const std::map<std::string, Builtin> table{
      {"sin", of_one<sin>()},           {"cos", of_one<cos>()},
      {"tan", of_one<tan>()},           {"asin", of_one<asin>()},
      {"acos", of_one<acos>()},         {"atan", of_one<atan>()},
      {"sinh", of_one<sinh>()},         {"cosh", of_one<cosh>()},
      {"tanh", of_one<tanh>()},         {"asinh", of_one<asinh>()},
      {"acosh", of_one<acosh>()},       {"atanh", of_one<atanh>()},
      {"exp", of_one<exp>()},           {"exp2", of_one<exp2>()},
      {"expm1", of_one<expm1>()},       {"log", of_one<log>()},
      {"log2", of_one<log2>()},         {"log10", of_one<log10>()},
      {"log1p", of_one<log1p>()},       {"sqrt", of_one<sqrt>()},
      {"cbrt", of_one<cbrt>()},         {"erf", of_one<erf>()},
      {"erfc", of_one<erfc>()},         {"tgamma", of_one<tgamma>()},
      {"lgamma", of_one<lgamma>()},     {"fabs", of_one<fabs>()},
      {"floor", of_one<floor>()},       {"ceil", of_one<ceil>()},
      {"round", of_one<round>()},       {"trunc", of_one<trunc>()},
      {"rint", of_one<rint>()},         {"sign", of_one<sign>()},
      {"abs", of_one<fabs>()},          {"ln", of_one<log>()},
      {"atan2", of_two<atan2>()},       {"pow", of_two<pow>()},
      {"fmod", of_two<fmod>()},         {"remainder", of_two<remainder>()},
      {"copysign", of_two<copysign>()}, {"hypot", of_many<hypot>()},
      {"min", of_many<min>()},          {"max", of_many<max>()},
      {"fmin", of_many<min>()},         {"fmax", of_many<max>()}};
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
  std::visit([&](auto callback) { parser.DefineFun(name, callback); },
             functions().at(name).callback);
}

void define_signs(mu::Parser& parser) {
  parser.ClearInfixOprt();
  parser.DefineInfixOprt("-", std::get<One>(of_one<Operation::negate>().callback));
  parser.DefineInfixOprt("+", unchanged);
}

void append_call(const mu::SToken& call, std::vector<Instruction>& instructions) {
  if (of_one<Operation::negate>().is_called_by(call)) instructions.push_back({Operation::negate});
  const auto found = std::ranges::find_if(
      functions(), [&](const auto& entry) { return entry.second.is_called_by(call); });
  if (found == functions().end()) return;
  const Operation operation = found->second.operation;
  if (operation == Operation::hypot) instructions.push_back({Operation::fabs});
  // muparser counts the arguments below 0 where there may be any number of them.
  instructions.insert(instructions.end(), call.Fun.argc < 0 ? -call.Fun.argc - 1 : 1, {operation});
}

}  // namespace poisson3d::io
