#pragma once

// Typed reading of a config's tree. Each read also writes the value, in its clean form, into an
// echo of the tree, which so becomes a config that repeats the run.

#include <filesystem>
#include <optional>
#include <set>

#include "io/config/expression.hpp"
#include "io/config/given_array.hpp"
#include "io/config/tree.hpp"
#include "solver/geometry/shape.hpp"
#include "solver/model/settings.hpp"

namespace poisson3d::io {

/// The images that have been read, by their sections. All readings of one config share them.
using OpenImages = std::map<const Tree*, std::optional<SharedArray>>;

/// What all parts of one config share.
struct Reading {
  std::filesystem::path folder;
  Parameters parameters;
  std::vector<std::filesystem::path> inputs;
  std::vector<std::string> warnings;
  /// Each gives a digest of one dataset's contents.
  std::vector<std::function<std::uint64_t()>> digests;
  /// Where the electrodes, materials and sources lie that have names. Lists may share a name.
  std::multimap<std::string, ShapePtr> named_shapes{};
  /// Whether the grid's nodes are placed only once all of that is read.
  bool refines = false;
  bool has_accuracy = false;
  bool has_zeros = false;  ///< Among the permittivities.
  GivenArrays arrays{};
  OpenImages* images = nullptr;

  // What the readers of shapes need to know, and what they have made so far.
  bool lacks_box = false;  ///< Whether the grid has no size yet.
  std::optional<double> unit{};
  Vec3 periods{};  ///< 0 for an axis that is not periodic.
  Index meshes = 0;
  double triangles = 0, copies = 0;
};

class Keys;
struct Named;

class Value {
 public:
  /// `label` names the value in messages.
  Value(Reading& reading, Tree::Pointer tree, Tree& echo, std::string label)
      : reading_(&reading), tree_(std::move(tree)), echo_(&echo), label_(std::move(label)) {}

  Reading& reading() const { return *reading_; }
  const Tree& tree() const { return *tree_; }
  const std::string& label() const { return label_; }
  std::string place() const { return tree_->mark.text(); }
  bool is_map() const { return tree_->kind == Tree::Kind::map; }
  bool is_list() const { return tree_->kind == Tree::Kind::list; }
  bool is_scalar() const { return tree_->kind == Tree::Kind::scalar; }
  /// Whether it is this keyword, in any letter case.
  bool is(std::string_view keyword) const;
  [[noreturn]] void fail(const std::string& cause, const std::string& hint) const;

  double number() const;
  double positive() const;
  double not_negative() const;
  Index whole(Index least, Index most) const;
  /// A number, or an expression of position.
  Scalar scalar() const;
  std::optional<bool> try_boolean() const;
  bool boolean() const;
  std::string text() const;
  /// Relative to the config. The file is noted as an input.
  std::filesystem::path input_path() const;
  std::size_t choice(const std::vector<std::string>& keywords) const;
  template <class Enum>
  Enum keyword() const {
    const auto names = names_of(Enum{});
    return static_cast<Enum>(choice({names.begin(), names.end()}));
  }

  /// Three values; a single one stands for three equal ones.
  std::array<Value, 3> triple() const;
  Vec3 point() const;
  /// Anything but a list is a list of one.
  std::vector<Value> list() const;
  Keys section(const std::vector<std::string>& keys) const;
  /// A map whose keys are the user's own.
  std::vector<Named> named() const;

 private:
  friend class Keys;

  Value child(Tree::Pointer tree, const std::string& key, std::string label) const;
  void echo(std::string text) const;
  const std::string& require_scalar(const std::string& what) const;

  Reading* reading_;
  Tree::Pointer tree_;
  Tree* echo_;
  std::string label_;
};

struct Named {
  std::string name;
  Mark mark;
  Value value;
};

/// A map of known keys. An empty value counts as absent.
class Keys {
 public:
  Keys(Value owner, const std::vector<std::string>& keys);

  const Value& owner() const { return owner_; }
  bool has(const std::string& key) const;
  std::optional<Value> find(const std::string& key) const;
  Value require(const std::string& key) const;
  /// Where a key that is there stands, and where its value does.
  std::string place_of_key(const std::string& key) const { return entries_.at(key)->mark.text(); }
  std::string place_of(const std::string& key) const {
    return entries_.at(key)->value->mark.text();
  }
  /// `fallback` is YAML.
  Value get(const std::string& key, const std::string& fallback) const;
  Value get(const std::string& key, double fallback) const;
  /// Which one of these keys is there. Two are an error, and so is none if one is `required`.
  std::string one_of(const std::vector<std::string>& keys, bool required) const;

 private:
  std::string name() const { return owner_.label().empty() ? "the config" : owner_.label(); }
  Value child(Tree::Pointer tree, const std::string& key) const;
  [[noreturn]] void refuse_key(const Tree::Entry& entry,
                               const std::vector<std::string>& keys) const;

  Value owner_;
  std::map<std::string, const Tree::Entry*> entries_;
};

/// Checks the names that a user gives to things of one kind.
class Names {
 public:
  explicit Names(std::string kind) : kind_(std::move(kind)) {}
  std::string add(const std::string& name, const std::string& place);

 private:
  std::string kind_;
  std::set<std::string> taken_;
};

}  // namespace poisson3d::io
