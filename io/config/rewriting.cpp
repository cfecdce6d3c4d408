#include "io/config/rewriting.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/config/tree.hpp"
#include "io/encoding.hpp"

namespace poisson3d::io {
namespace {

Tree::Pointer tree_of(const std::string& resolved) {
  return parse_yaml(resolved, "the stored config");
}

const Tree* value_of(const Tree& map, const std::string& key) {
  const auto found = std::ranges::find(map.entries, key, &Tree::Entry::key);
  return found == map.entries.end() ? nullptr : found->value.get();
}

Tree::Entry text_entry(const std::string& key, const std::string& text) {
  return {key, {}, std::make_shared<const Tree>(Tree{Tree::Kind::scalar, {}, text, {}, true})};
}

void erase_keys(Tree& map, std::initializer_list<std::string_view> keys) {
  std::erase_if(map.entries,
                [&](const Tree::Entry& entry) { return std::ranges::count(keys, entry.key) > 0; });
}

/// A copy in which `change` has seen each map, but those of the user's own names.
Tree::Pointer with_maps_changed(const Tree& tree, const std::function<void(Tree&)>& change) {
  Tree copy = tree;
  if (copy.kind == Tree::Kind::map) change(copy);
  for (Tree::Entry& entry : copy.entries) {
    if (entry.key != "parameters" && entry.key != "output")
      entry.value = with_maps_changed(*entry.value, change);
  }
  return std::make_shared<const Tree>(std::move(copy));
}

}  // namespace

std::string with_changes(const std::string& resolved, const std::vector<std::string>& settings,
                         const std::vector<std::string>& sources) {
  Tree::Pointer tree = tree_of(resolved);
  for (const std::string& setting : settings) tree = apply_setting(tree, setting);
  for (const std::string& source : sources) {
    const std::size_t next = value_of(*tree, "sources")->entries.size();
    tree = apply_setting(tree, fmt::format("sources.{}={}", next, source));
  }
  return emit_yaml(*with_maps_changed(*tree, [](Tree& map) {
    std::erase_if(map.entries,
                  [](const Tree::Entry& entry) { return entry.value->kind == Tree::Kind::null; });
  }));
}

std::string with_arrays_stored(
    const std::string& resolved, const std::filesystem::path& file,
    const std::function<std::optional<std::string>(const std::string&)>& store) {
  return emit_yaml(*with_maps_changed(*tree_of(resolved), [&](Tree& map) {
    const Tree* name = value_of(map, "array");
    const std::optional<std::string> dataset = name != nullptr ? store(name->text) : std::nullopt;
    if (!dataset) return;
    erase_keys(map, {"array"});
    map.entries.insert(map.entries.begin(),
                       {text_entry("file", to_utf8(std::filesystem::absolute(file).string())),
                        text_entry("dataset", *dataset)});
  }));
}

// The sources stay, since `refine` may name them.
std::string with_structure_alone(const std::string& resolved,
                                 const std::function<bool(const std::string&)>& is_held) {
  return emit_yaml(*with_maps_changed(*tree_of(resolved), [&](Tree& map) {
    const Tree* density = value_of(map, "density");
    if (value_of(map, "charges") != nullptr ||
        (density != nullptr && density->kind == Tree::Kind::map)) {
      erase_keys(map, {"charges", "density"});
      map.entries.push_back(text_entry("density", "0"));
    }
    const Tree* dataset = value_of(map, "dataset");
    if (dataset == nullptr || !is_held(dataset->text)) return;
    map.entries.push_back(text_entry("array", dataset->text));
    erase_keys(map, {"file", "dataset"});
  }));
}

}  // namespace poisson3d::io
