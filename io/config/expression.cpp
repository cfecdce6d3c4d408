// Expressions, on muparser. Names are resolved here first, and what muparser would misread in
// silence is refused.

#include "io/config/expression.hpp"

#include <fmt/format.h>
#include <muParser.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <numbers>
#include <set>

#include "io/config/formula.hpp"
#include "io/config/functions.hpp"
#include "io/encoding.hpp"
#include "io/text.hpp"
#include "solver/core/errors.hpp"
#include "solver/model/text.hpp"

namespace poisson3d::io {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

/// Signs as they are pasted from a paper or from Python.
std::string plain_signs(std::string text) {
  constexpr std::array<std::array<std::string_view, 2>, 12> signs{{{"−", "-"},
                                                                   {"–", "-"},
                                                                   {"‐", "-"},
                                                                   {"‑", "-"},
                                                                   {"×", "*"},
                                                                   {"·", "*"},
                                                                   {"π", "pi"},
                                                                   {"**", "^"},
                                                                   {"“", ""},
                                                                   {"”", ""},
                                                                   {"\n", " "},
                                                                   {"\t", " "}}};
  for (const auto& [from, to] : signs) text = replace_all(std::move(text), from, to);
  return text;
}

struct Token {
  enum class Kind { number, name, function, sign };
  Kind kind;
  std::string text;
};

std::size_t end_of_number(const std::string& text, std::size_t at) {
  const auto digits = [&](std::size_t from) {
    return std::min(text.find_first_not_of("0123456789.", from), text.size());
  };
  at = digits(at);
  if (text[at] != 'e' && text[at] != 'E') return at;
  const std::size_t exponent = at + (text[at + 1] == '-' || text[at + 1] == '+' ? 2 : 1);
  return is_digit(text[exponent]) ? digits(exponent) : at;
}

std::vector<Token> tokens_of(const std::string& expression) {
  const std::string text = plain_signs(plain_spaces(expression));
  constexpr std::array<std::string_view, 6> pairs{"==", "<=", ">=", "!=", "&&", "||"};
  std::vector<Token> tokens;
  for (std::size_t at = 0, end = 0; (at = text.find_first_not_of(' ', end)) != std::string::npos;) {
    Token::Kind kind = Token::Kind::sign;
    end = at + 1;
    if (is_digit(text[at]) || text[at] == '.') {
      kind = Token::Kind::number;
      end = end_of_number(text, at);
    } else if (is_letter(text[at])) {
      while (is_letter(text[end]) || is_digit(text[end])) ++end;
      const std::size_t next = text.find_first_not_of(' ', end);
      kind = next != std::string::npos && text[next] == '(' ? Token::Kind::function
                                                            : Token::Kind::name;
    } else if (std::ranges::count(pairs, text.substr(at, 2)) > 0) {
      ++end;
    }
    tokens.push_back({kind, text.substr(at, end - at)});
  }
  return tokens;
}

/// An expression with all its names known.
struct Program {
  std::string text;
  std::vector<double> constants;
  std::set<std::string> functions;
  bool varies = false;
  bool has_logic = false;

  void load(mu::Parser& parser, Vec3& point) const {
    parser.ClearFun();
    parser.ClearConst();
    define_signs(parser);
    for (const std::string& name : functions) define_function(parser, name);
    for (std::size_t i = 0; i < constants.size(); ++i)
      parser.DefineConst(fmt::format("c{}", i), constants[i]);
    for (int axis = 0; axis < 3; ++axis) parser.DefineVar(axis_names.at(axis), &point.at(axis));
    parser.EnableOptimizer(!has_logic);  // It would round the operands of && and || to integers.
    parser.SetExpr(text);
  }
};

class Translator {
 public:
  Translator(const std::string& expression, const Parameters& parameters, bool may_vary,
             const std::string& place)
      : expression_(&expression), parameters_(&parameters), may_vary_(may_vary), place_(&place) {}

  Program run() {
    const std::vector<Token> tokens = tokens_of(*expression_);
    const Token* before = nullptr;
    for (const Token& token : tokens) {
      if (before != nullptr) check_pair(*before, token);
      if (token.kind == Token::Kind::number) add_number(token.text);
      if (token.kind == Token::Kind::name) add_name(token.text);
      if (token.kind == Token::Kind::function) add_function(token.text);
      if (token.kind == Token::Kind::sign) add_sign(token.text);
      before = &token;
    }
    if (depth_ != 0)
      fail("its parentheses do not match",
           "inside { } or [ ], put an expression that holds a comma in quotes");
    return std::move(program_);
  }

  [[noreturn]] void fail(const std::string& cause, const std::string& hint) const {
    throw InputError(*place_, fmt::format("cannot read {}: {}", quote(*expression_), cause), hint);
  }

 private:
  void check_pair(const Token& first, const Token& second) const {
    const bool ends =
        first.kind == Token::Kind::number || first.kind == Token::Kind::name || first.text == ")";
    if (!ends || (second.kind == Token::Kind::sign && second.text != "(")) return;
    if (second.kind == Token::Kind::name && !parameters_->contains(second.text) &&
        !is_axis(second.text) && second.text != "pi") {
      fail(fmt::format("a value takes no unit such as {}", quote(second.text)),
           "write the number alone: 'units' sets the unit of all lengths, and all else is SI");
    }
    fail("an operator is missing before " + quote(second.text),
         "write a product with '*', and a number without spaces");
  }

  static bool is_axis(const std::string& name) { return name == "x" || name == "y" || name == "z"; }

  void add_constant(double value) {
    program_.text += fmt::format("c{} ", program_.constants.size());
    program_.constants.push_back(value);
  }

  void add_number(const std::string& text) {
    const std::optional<double> value = parse_number(text);
    if (!value) fail("it is not a finite number", "write a number like 1.5 or 2e-3, within 1e308");
    add_constant(*value);
  }

  void add_name(const std::string& name) {
    if (const auto found = parameters_->find(name); found != parameters_->end())
      return add_constant(found->second);
    if (name == "pi") return add_constant(std::numbers::pi);
    if (is_axis(name) && !may_vary_)
      fail("this value cannot depend on " + name,
           "only wall values, permittivity, density and exact may use x, y and z");
    if (!is_axis(name)) {
      std::vector<std::string> known{"pi"};
      if (may_vary_) known.insert(known.end(), axis_names.begin(), axis_names.end());
      for (const auto& parameter : *parameters_) known.push_back(parameter.first);
      fail("unknown name " + quote(name),
           suggest(name, known,
                   "give a number, or define it under 'parameters'; the known names are"));
    }
    program_.text += name + " ";
    program_.varies = true;
  }

  void add_function(const std::string& name) {
    const std::vector<std::string>& known = function_names();
    if (parameters_->contains(name))
      fail(quote(name) + " is a parameter, not a function",
           "write a product with '*', or rename the parameter");
    if (std::ranges::find(known, name) == known.end())
      fail("unknown function " + quote(name), suggest(name, known, "the functions are"));
    program_.functions.insert(name);
    program_.text += name;
  }

  void add_sign(const std::string& sign) {
    if (sign == "=") fail("'=' would assign", "compare with '=='");
    if (sign == "," && depth_ == 0)
      fail("it has a comma",
           "write a decimal point, as in 0.3, and a list in brackets, as in [1, 2, 3]");
    if (sign.size() == 1 && std::string_view("+-*/^()<>?:,").find(sign) == std::string_view::npos) {
      fail("unexpected " + quote(sign), "the operators are + - * / ^ < > <= >= == != && || and ?:");
    }
    depth_ += static_cast<int>(sign == "(") - static_cast<int>(sign == ")");
    program_.has_logic = program_.has_logic || sign == "&&" || sign == "||";
    program_.text += sign + " ";
  }

  const std::string* expression_;
  const Parameters* parameters_;
  bool may_vary_;
  const std::string* place_;
  Program program_;
  int depth_ = 0;
};

/// A parser gives wrong values when threads share it, so each thread keeps its own.
class Function {
 public:
  explicit Function(Program program)
      : program_(std::make_shared<const Program>(std::move(program))) {}

  double operator()(const Vec3& point) const {
    thread_local std::map<std::size_t, Evaluator> evaluators;
    constexpr std::size_t most_kept = 256;
    if (evaluators.size() > most_kept) evaluators.clear();
    const auto [found, is_new] = evaluators.try_emplace(id_);
    Evaluator& evaluator = found->second;
    if (is_new) program_->load(evaluator.parser, evaluator.point);
    evaluator.point = point;
    return evaluator.parser.Eval();
  }

 private:
  struct Evaluator {
    mu::Parser parser;
    Vec3 point{};
  };

  static std::size_t next_id() {
    static std::atomic<std::size_t> count = 0;
    return ++count;
  }

  std::shared_ptr<const Program> program_;
  std::size_t id_ = next_id();
};

constexpr std::size_t longest_expression = 4000;

}  // namespace

bool is_identifier(const std::string& text) {
  const std::vector<Token> tokens =
      text.size() > longest_expression ? std::vector<Token>() : tokens_of(text);
  return tokens.size() == 1 && tokens.front().kind == Token::Kind::name &&
         tokens.front().text == text;
}

std::vector<std::string> names_in(const std::string& expression) {
  std::vector<std::string> names;
  for (Token& token : tokens_of(expression.substr(0, longest_expression))) {
    if (token.kind == Token::Kind::name) names.push_back(std::move(token.text));
  }
  return names;
}

Scalar compile_expression(const std::string& expression, const Parameters& parameters,
                          bool may_vary, const std::string& place) {
  if (const std::optional<double> number = parse_number(expression)) return {*number, {}, place};
  Translator translator(expression, parameters, may_vary, place);
  if (expression.size() > longest_expression) {
    translator.fail(fmt::format("it is longer than the limit of {} characters", longest_expression),
                    "use a dataset, or several sources");
  }
  Program program = translator.run();
  thread_local mu::Parser parser;
  thread_local Vec3 origin{};
  double value = 0;
  try {
    program.load(parser, origin);
    value = parser.Eval();
  } catch (const mu::ParserError& error) {
    const bool arguments =
        error.GetCode() == mu::ecTOO_MANY_PARAMS || error.GetCode() == mu::ecTOO_FEW_PARAMS;
    translator.fail(
        arguments ? fmt::format("{} has the wrong number of arguments", quote(error.GetToken()))
                  : "it is not a whole expression",
        "check its operators and parentheses; '?' needs a ':'");
  }
  if (program.varies) return {0, Function(std::move(program)), place, formula_of(parser, origin)};
  if (!std::isfinite(value))
    translator.fail("it comes to " + number_text(value), "give a finite number");
  return {value, {}, place};
}

}  // namespace poisson3d::io
