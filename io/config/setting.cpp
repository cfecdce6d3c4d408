// The command line's --set.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/config/config.hpp"
#include "io/config/tree.hpp"
#include "io/encoding.hpp"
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
    if (plain_spaces(name) == plain_spaces(key)) return item;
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
    return holds_names ? plain_spaces(entry.key) == plain_spaces(key)
                       : keyword_of(entry.key) == keyword_of(key);
  });
  return found != map.entries.end() ? *found : map.entries.emplace_back(Tree::Entry{key, mark, {}});
}

/// What a value may be, as far as it matters to a path that goes through it.
enum class Form {
  plain,
  list,      ///< Anything but a list stands for a list of one.
  names,     ///< A map whose keys are the user's own.
  boundary,  ///< A single value stands for `all`.
  choice,    ///< A single value and a map are two ways to give all of it.
};

bool is_among(const std::string& word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

Form form_under(Form parent, const std::string& key) {
  const std::string word = keyword_of(key);
  if (parent == Form::names) return Form::plain;
  if (parent == Form::boundary || is_among(word, {"permittivity", "density"})) return Form::choice;
  if (word == "boundary") return Form::boundary;
  if (is_among(word, {"parameters", "slices", "probes", "values", "each"})) return Form::names;
  const bool is_list = is_among(
      word, {"materials", "electrodes", "sources", "union", "intersection", "difference", "volume",
             "quantities", "unit_potentials", "refine", "around", "points", "label"});
  return is_list ? Form::list : Form::plain;
}

/// A value in the long form that `key` can reach into, with nothing of a short form lost.
Tree spelt_out(const Tree::Pointer& node, Form form, const std::string& key, const Mark& mark) {
  const bool is_position = parse_number(key).has_value();
  const auto holding = [&](Tree::Kind kind, std::size_t copies, const std::string& name = {}) {
    return Tree{kind, node->mark, {}, std::vector<Tree::Entry>(copies, {name, node->mark, node})};
  };
  if (!node || node->kind == Tree::Kind::null ||
      (node->kind != Tree::Kind::scalar && node->entries.empty()))
    return {form == Form::list ? Tree::Kind::list : Tree::Kind::map, mark};
  if (node->kind != Tree::Kind::scalar) {
    const bool is_entry = form == Form::list && node->kind == Tree::Kind::map &&
                          (is_position || key == name_of_item(*node));
    return is_entry ? holding(Tree::Kind::list, 1) : *node;
  }
  const std::string word = lower_case(node->text);
  if (form == Form::boundary) return holding(Tree::Kind::map, 1, "all");
  if (form == Form::choice || (form == Form::names && word == "as_is"))
    return {Tree::Kind::map, mark};
  if (form == Form::list && !is_among(word, {"true", "yes", "on"}))
    return holding(Tree::Kind::list, is_among(word, {"false", "no", "off"}) ? 0 : 1);
  if (form == Form::plain && is_position) return holding(Tree::Kind::list, 3);
  throw InputError(
      mark.text(),
      fmt::format("{} is a single value, which has no {}", quote(node->text), quote(key)),
      "set the whole of it; of three numbers, 0, 1 and 2 are x, y and z");
}

/// Takes an entry out of a list or a map of names.
void remove_entry(Tree& tree, const std::string& key, const Mark& mark) {
  const std::ptrdiff_t count = std::ssize(tree.entries);
  std::vector<std::string> names(tree.entries.size());
  std::ranges::transform(tree.entries, names.begin(), &Tree::Entry::key);
  if (tree.kind == Tree::Kind::list) {
    const Tree::Entry* item = &item_in(tree, key, mark);
    const std::ptrdiff_t index = item - tree.entries.data();
    tree.entries.erase(tree.entries.begin() + index);
    if (index < count) return;
  } else if (std::erase_if(tree.entries,
                           [&](const Tree::Entry& entry) { return entry.key == key; }) > 0) {
    return;
  }
  throw InputError(mark.text(), "there is no entry " + quote(key) + " to remove",
                   tree.kind == Tree::Kind::list ? "positions count from 0"
                                                 : suggest(key, names, "the names are"));
}

/// Copies the nodes on the way, so that other uses of an anchor keep their value.
Tree::Pointer with_value(const Tree::Pointer& node, Form form, const Setting& setting,
                         std::size_t depth) {
  if (depth == setting.keys.size()) return setting.value;
  const std::string& key = setting.keys[depth];
  Tree copy = spelt_out(node, form, key, setting.mark);
  const bool removes = depth + 1 == setting.keys.size() && setting.value->kind == Tree::Kind::null;
  const bool is_list = copy.kind == Tree::Kind::list;
  if (removes && (is_list || form == Form::names)) {
    const bool is_default = (!node || node->kind == Tree::Kind::null) && key == default_slice &&
                            form == Form::names && lower_case(setting.keys[depth - 1]) == "slices";
    if (!is_default) remove_entry(copy, key, setting.mark);
  } else {
    // A known key that is null counts as absent, and hides one that `<<` brings in.
    Tree::Entry& entry = is_list ? item_in(copy, key, setting.mark)
                                 : entry_in(copy, key, form == Form::names, setting.mark);
    entry.value =
        with_value(entry.value, is_list ? Form::plain : form_under(form, key), setting, depth + 1);
  }
  return std::make_shared<const Tree>(std::move(copy));
}

}  // namespace

Tree::Pointer apply_setting(const Tree::Pointer& root, const std::string& setting) {
  const std::string text = replace_all(to_utf8(setting), "\r", "\n");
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
  return with_value(root, Form::plain, parsed, 0);
}

}  // namespace poisson3d::io
