// The command line's --set.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/config/tree.hpp"
#include "io/text.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d::io {
namespace {

struct Setting {
  std::vector<std::string> keys;
  Tree::Pointer value;
  Mark mark;
};

std::string name_of_item(const Tree& item) {
  const auto found = std::ranges::find(
      item.entries, "name", [](const Tree::Entry& entry) { return lower_case(entry.key); });
  return found == item.entries.end() ? std::string() : found->value->text;
}

Tree::Entry& item_in(Tree& list, const std::string& key, const Mark& mark) {
  std::vector<std::string> names;
  for (Tree::Entry& item : list.entries) {
    const std::string name = name_of_item(*item.value);
    if (name == key) return item;
    if (!name.empty()) names.push_back(name);
  }
  const std::optional<double> position = parse_number(key);
  if (!position)
    throw InputError(mark.text(), "the list has no entry named " + quote(key),
                     suggest(key, names, "give a position from 0, or a name:"));
  if (*position < 0 || *position > static_cast<double>(list.entries.size()) ||
      *position != std::floor(*position)) {
    throw InputError(
        mark.text(),
        fmt::format("there is no position {} in a list of {}", key, list.entries.size()),
        "positions count from 0, and the next free one adds an entry");
  }
  const auto index = static_cast<std::size_t>(*position);
  return index < list.entries.size() ? list.entries[index]
                                     : list.entries.emplace_back(Tree::Entry{{}, mark, {}});
}

Tree::Entry& entry_in(Tree& map, const std::string& key, bool holds_names, const Mark& mark) {
  const auto found = std::ranges::find_if(map.entries, [&](const Tree::Entry& entry) {
    return holds_names ? entry.key == key : lower_case(entry.key) == lower_case(key);
  });
  return found != map.entries.end() ? *found : map.entries.emplace_back(Tree::Entry{key, mark, {}});
}

/// Copies the nodes on the way, so that other uses of an anchor keep their value.
Tree::Pointer with_value(const Tree::Pointer& node, const Setting& setting, std::size_t depth) {
  if (depth == setting.keys.size()) return setting.value;
  const std::string& key = setting.keys[depth];
  const std::string parent = depth == 0 ? std::string() : lower_case(setting.keys[depth - 1]);
  Tree copy = node ? *node : Tree{};
  if (copy.kind == Tree::Kind::scalar && parse_number(key)) {
    // A single number stands for three equal ones.
    copy = {Tree::Kind::list, copy.mark, {}, std::vector<Tree::Entry>(3, {{}, copy.mark, node})};
  } else if (copy.kind == Tree::Kind::null || copy.kind == Tree::Kind::scalar) {
    const bool is_list =
        depth == 1 && (parent == "sources" || parent == "electrodes" || parent == "materials");
    copy = {is_list ? Tree::Kind::list : Tree::Kind::map, setting.mark};
  }
  const bool holds_names = parent == "parameters" || parent == "slices" || parent == "probes";
  Tree::Entry& entry = copy.kind == Tree::Kind::list
                           ? item_in(copy, key, setting.mark)
                           : entry_in(copy, key, holds_names, setting.mark);
  entry.value = with_value(entry.value, setting, depth + 1);
  return std::make_shared<const Tree>(std::move(copy));
}

}  // namespace

Tree::Pointer apply_setting(const Tree::Pointer& root, const std::string& setting) {
  const std::string text = decode(setting);
  const std::size_t equals = text.find('=');
  const std::string path = text.substr(0, equals);
  const std::string source = "--set " + path;
  Setting parsed{{""}, {}, {std::make_shared<const std::string>(source)}};
  for (const char c : replace_all(replace_all(path, "[", "."), "]", "")) {
    if (c == '.') {
      parsed.keys.emplace_back();
    } else {
      parsed.keys.back() += c;
    }
  }
  if (equals == std::string::npos || std::ranges::count(parsed.keys, "") > 0 ||
      parsed.keys.size() > deepest_nesting) {
    throw InputError(source, "this is not of the form key.path=value",
                     "for example, --set grid.nodes=65");
  }
  parsed.value = parse_yaml(text.substr(equals + 1), source, false);
  return with_value(root, parsed, 0);
}

}  // namespace poisson3d::io
