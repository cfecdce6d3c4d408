// Whether two resolved configs state the same problem.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "io/config/config.hpp"
#include "io/config/expression.hpp"
#include "io/config/tree.hpp"
#include "io/encoding.hpp"
#include "io/text.hpp"

namespace poisson3d::io {
namespace {

using Children = std::map<std::string, const Tree*>;

/// The entries that bear on the problem. A dataset may have moved; its contents are compared apart.
Children children_of(const Tree& tree, const std::string& path) {
  Children children;
  for (const Tree::Entry& entry : tree.entries)
    children[tree.kind == Tree::Kind::list ? std::to_string(children.size()) : entry.key] =
        entry.value.get();
  if (path.empty()) {
    for (const char* key : {"parameters", "accuracy", "solver", "output", "exact"})
      children.erase(key);
  }
  if (path.starts_with("output.") || path == "parameters") return children;  // The user's names.
  children.erase("file");
  if (!path.starts_with("electrodes")) children.erase("name");
  return children;
}

std::string path_of(const std::string& parent, const std::string& key) {
  return parent.empty() ? key : parent + "." + key;
}

/// The single value that a long form comes to, if it does.
std::optional<std::string> single_value(const Tree& tree) {
  if (tree.kind == Tree::Kind::scalar) return tree.text;
  const std::vector<Tree::Entry>& entries = tree.entries;
  if (entries.size() == 1 && (entries[0].key == "all" || entries[0].key == "potential"))
    return single_value(*entries[0].value);
  const auto repeats = [&](const Tree::Entry& entry) {
    return entry.value->kind == Tree::Kind::scalar && entry.value->text == entries[0].value->text;
  };
  if (tree.kind == Tree::Kind::list && entries.size() == 3 && std::ranges::all_of(entries, repeats))
    return entries[0].value->text;
  return std::nullopt;
}

std::string difference(const Tree& before, const Tree& now, const std::string& path) {
  const auto shown = [](const Tree& tree) {
    return tree.kind == Tree::Kind::scalar ? quote(tree.text)
                                           : fmt::format("{} entries", tree.entries.size());
  };
  if (single_value(before) && single_value(before) == single_value(now)) return {};
  if (before.kind != now.kind || plain_spaces(before.text) != plain_spaces(now.text) ||
      (now.kind == Tree::Kind::list && before.entries.size() != now.entries.size())) {
    return fmt::format("{} was {} and is now {}", path, shown(before), shown(now));
  }
  Children old = children_of(before, path);
  const Children fresh = children_of(now, path);
  for (const auto& [key, child] : fresh) old.try_emplace(key, nullptr);
  for (const auto& [key, child] : old) {
    const std::string inner = path_of(path, key);
    if (child == nullptr || !fresh.contains(key))
      return inner + (child == nullptr ? " is new" : " is gone");
    if (std::string found = difference(*child, *fresh.at(key), inner); !found.empty()) return found;
  }
  return {};
}

/// A resolved config has numbers in place of all expressions but those of position.
void collect_used_names(const Tree& tree, const std::string& path, std::set<std::string>& used) {
  const std::vector<std::string> names = names_in(tree.text);
  if (std::ranges::find_first_of(names, axis_names) != names.end())
    used.insert(names.begin(), names.end());
  for (const auto& [key, child] : children_of(tree, path))
    collect_used_names(*child, path_of(path, key), used);
}

/// An empty value, where the key is absent.
const Tree& section_of(const Tree& tree, std::string_view key) {
  static const Tree absent;
  const auto found = std::ranges::find(tree.entries, key, &Tree::Entry::key);
  return found == tree.entries.end() ? absent : *found->value;
}

std::string parameter_text(const Tree& root, const std::string& name) {
  const Tree& value = section_of(section_of(root, "parameters"), name);
  return value.kind == Tree::Kind::null ? "absent" : quote(value.text);
}

}  // namespace

std::string problem_difference(const std::string& before, const std::string& now) {
  const Tree::Pointer old = parse_yaml(before, "the stored config");
  const Tree::Pointer fresh = parse_yaml(now, "the config");
  if (std::string found = difference(*old, *fresh, {}); !found.empty()) return found;
  std::set<std::string> used;
  collect_used_names(*fresh, {}, used);
  for (const std::string& name : used) {
    const std::string was = parameter_text(*old, name);
    const std::string is = parameter_text(*fresh, name);
    if (was != is) return fmt::format("parameters.{} was {} and is now {}", name, was, is);
  }
  return {};
}

bool ask_for_the_same_figures(const std::string& before, const std::string& now) {
  const Tree::Pointer old = parse_yaml(before, "the stored config");
  const Tree::Pointer fresh = parse_yaml(now, "the config");
  const auto is_same = [&](const char* key) {
    return emit_yaml(section_of(section_of(*old, "output"), key)) ==
           emit_yaml(section_of(section_of(*fresh, "output"), key));
  };
  return section_of(*old, "accuracy").text == section_of(*fresh, "accuracy").text &&
         std::ranges::all_of(std::array{"probes", "capacitance", "unit_potentials"}, is_same);
}

std::string config_difference(const std::string& before, const std::string& now) {
  const Tree::Pointer old = parse_yaml(before, "the first config");
  const Tree::Pointer fresh = parse_yaml(now, "the config");
  std::string found = difference(*old, *fresh, {});
  for (const char* key : {"parameters", "accuracy", "solver", "output", "exact"}) {
    if (found.empty()) found = difference(section_of(*old, key), section_of(*fresh, key), key);
  }
  // Ranks sample the slices and the probes together, so the order of those counts too.
  for (const char* key : {"slices", "probes"}) {
    const auto entries = [&](const Tree& root) {
      return section_of(section_of(root, "output"), key).entries;
    };
    if (found.empty() && !std::ranges::equal(entries(*old), entries(*fresh), {}, &Tree::Entry::key,
                                             &Tree::Entry::key))
      found = fmt::format("output.{} has another order", key);
  }
  return found;
}

}  // namespace poisson3d::io
