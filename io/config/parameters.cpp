#include <fmt/format.h>

#include <algorithm>

#include "io/config/readers.hpp"
#include "io/text.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d::io {
namespace {

void check_name(const Named& parameter) {
  const std::string& name = parameter.name;
  if (name == "x" || name == "y" || name == "z" || name == "pi") {
    throw InputError(parameter.mark.text(), fmt::format("a parameter cannot be named '{}'", name),
                     "x, y, z and pi are built in; choose another name");
  }
  if (!is_identifier(name)) {
    throw InputError(
        parameter.mark.text(),
        fmt::format("the parameter name {} cannot be used in an expression", quote(name)),
        "use letters, digits and '_', starting with a letter; write numbers with a decimal point");
  }
}

/// A parameter that waits for others, with the names that it still has to look at.
struct Waiting {
  const Named* parameter;
  std::vector<std::string> names;
};

[[noreturn]] void refuse_circle(const std::vector<Waiting>& stack, const Named& again) {
  std::string circle;
  int shown = 0;
  for (auto link = std::ranges::find(stack, &again, &Waiting::parameter);
       link != stack.end() && ++shown < 12; ++link) {
    circle += link->parameter->name + " -> ";
  }
  again.value.fail(fmt::format("parameters refer to each other in a circle: {}{}{}", circle,
                               shown == 12 ? "... -> " : "", again.name),
                   "give one of them a number");
}

void collect_names(const Tree& tree, std::set<std::string>& names) {
  for (std::string& name : names_in(tree.text)) names.insert(std::move(name));
  for (const Tree::Entry& entry : tree.entries) collect_names(*entry.value, names);
}

}  // namespace

// Parameters may come in any order. The walk keeps its own stack, since a chain may be long.
void read_parameters(const Value& value) {
  const std::vector<Named> all = value.named();
  std::map<std::string, const Named*> by_name;
  Names names("parameter");
  for (const Named& parameter : all) {
    check_name(parameter);
    by_name[names.add(parameter.name, parameter.mark.text())] = &parameter;
  }
  Parameters& known = value.reading().parameters;
  std::set<const Named*> entered;
  std::vector<Waiting> stack;
  const auto enter = [&](const Named& parameter) {
    if (known.contains(parameter.name)) return;
    if (!entered.insert(&parameter).second) refuse_circle(stack, parameter);
    stack.push_back({&parameter, names_in(parameter.value.tree().text)});
  };
  for (const Named& parameter : all) {
    for (enter(parameter); !stack.empty();) {
      Waiting& top = stack.back();
      if (top.names.empty()) {
        const double number = top.parameter->value.number();
        known[top.parameter->name] = number;
        stack.pop_back();
        continue;
      }
      const auto needed = by_name.find(top.names.back());
      top.names.pop_back();
      if (needed != by_name.end()) enter(*needed->second);
    }
  }
}

void warn_of_unused_settings(const Tree& root, Reading& reading) {
  std::set<std::string> used;
  for (const Tree::Entry& section : root.entries) {
    if (lower_case(section.key) != "parameters") continue;
    for (const Tree::Entry& parameter : section.value->entries) {
      if (parameter.value->mark.line != 0) continue;
      if (used.empty()) collect_names(root, used);
      if (!used.contains(parameter.key))
        reading.warnings.push_back(
            fmt::format("--set gives parameter {}, which nothing uses", quote(parameter.key)));
    }
  }
}

}  // namespace poisson3d::io
