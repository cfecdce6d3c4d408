#include "io/config/formula.hpp"

#include <muParser.h>

#include <map>

#include "io/config/functions.hpp"

namespace poisson3d::io {
namespace {

/// Both sides of a condition are worked out, and its end then chooses one.
const std::map<mu::ECmdCode, Operation>& plain_operations() {
  using enum Operation;
  static const std::map<mu::ECmdCode, Operation> table{
      {mu::cmLE, less_equal}, {mu::cmGE, greater_equal}, {mu::cmNEQ, unequal},
      {mu::cmEQ, equal},      {mu::cmLT, less},          {mu::cmGT, greater},
      {mu::cmADD, add},       {mu::cmSUB, subtract},     {mu::cmMUL, multiply},
      {mu::cmDIV, divide},    {mu::cmLAND, logical_and}, {mu::cmLOR, logical_or},
      {mu::cmENDIF, choose}};
  return table;
}

/// Returns false for a kind of token that it does not know.
bool append_token(const mu::SToken& token, const Vec3& point, std::vector<Instruction>& steps) {
  using enum Operation;
  const auto variable = [&] {
    return Instruction{static_cast<Operation>(token.Val.ptr - point.data())};
  };
  switch (token.Cmd) {
    case mu::cmVAL:
      steps.push_back({constant, token.Val.data2});
      return true;
    case mu::cmVAR:
      steps.push_back(variable());
      return true;
    case mu::cmVARMUL:
      steps.insert(
          steps.end(),
          {variable(), {constant, token.Val.data}, {multiply}, {constant, token.Val.data2}, {add}});
      return true;
    case mu::cmVARPOW2:
    case mu::cmVARPOW3:
    case mu::cmVARPOW4:
      steps.insert(steps.end(), {variable(), {square}});
      for (int code = mu::cmVARPOW2; code < token.Cmd; ++code)
        steps.insert(steps.end(), {variable(), {multiply}});
      return true;
    case mu::cmPOW:
      if (steps.back().operation == constant && steps.back().constant == 2) {
        steps.back() = {square};
      } else {
        steps.push_back({pow});
      }
      return true;
    case mu::cmFUNC:
      append_call(token, steps);
      return true;
    case mu::cmIF:
    case mu::cmELSE:
      return true;
    default:
      const auto found = plain_operations().find(token.Cmd);
      if (found != plain_operations().end()) steps.push_back({found->second});
      return found != plain_operations().end();
  }
}

}  // namespace

std::shared_ptr<const Formula> formula_of(const mu::Parser& parser, const Vec3& point) {
  Formula formula;
  for (const mu::SToken* token = parser.GetByteCode().GetBase(); token->Cmd != mu::cmEND; ++token) {
    if (!append_token(*token, point, formula.instructions)) return nullptr;
  }
  int waiting = 0;
  for (const Instruction& instruction : formula.instructions) {
    waiting += 1 - operand_count(instruction.operation);
    if (waiting > Instruction::most_waiting) return nullptr;
  }
  return std::make_shared<const Formula>(std::move(formula));
}

}  // namespace poisson3d::io
