#include "io/config/value.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/encoding.hpp"
#include "io/text.hpp"
#include "solver/core/errors.hpp"
#include "solver/model/text.hpp"

namespace poisson3d::io {
namespace {

const char* kind_text(const Tree& tree) {
  constexpr std::array texts{"empty", "a single value", "a list", "a map"};
  return texts.at(static_cast<std::size_t>(tree.kind));
}

[[noreturn]] void refuse_repeat(const Tree::Entry& entry, const Tree::Entry& first,
                                const std::string& label) {
  throw InputError(entry.mark.text(),
                   fmt::format("key {} is repeated in {}", quote(entry.key), label),
                   fmt::format("keep one; the first is at {}", first.mark.text()));
}

}  // namespace

bool Value::is(std::string_view keyword) const {
  if (!is_scalar() || keyword_of(tree_->text) != keyword) return false;
  echo(std::string(keyword));
  return true;
}

void Value::fail(const std::string& cause, const std::string& hint) const {
  throw InputError(place(), cause, hint);
}

void Value::echo(std::string text) const { *echo_ = {Tree::Kind::scalar, {}, std::move(text)}; }

Value Value::child(Tree::Pointer tree, const std::string& key, std::string label) const {
  const auto echo = std::make_shared<Tree>();
  echo_->entries.push_back({key, {}, echo});
  return {*reading_, std::move(tree), *echo, std::move(label)};
}

const std::string& Value::require_scalar(const std::string& what) const {
  if (!is_scalar())
    fail(fmt::format("{} must be {}, but is {}", label_, what, kind_text(*tree_)), "give " + what);
  return tree_->text;
}

double Value::number() const {
  const double value =
      compile_expression(require_scalar("a number"), reading_->parameters, false, place()).constant;
  echo(fmt::format("{}", value));
  return value;
}

double Value::positive() const {
  const double value = number();
  if (value <= 0)
    fail(fmt::format("{} must be above 0, but is {}", label_, value), "give a positive number");
  return value;
}

double Value::not_negative() const {
  const double value = number();
  if (value < 0)
    fail(fmt::format("{} must be 0 or above, but is {}", label_, value),
         "give 0 or a positive number");
  return value + 0.0;
}

Index Value::whole(Index least, Index most) const {
  const double value = number();
  const double nearest = std::round(value);
  // An expression such as 0.3 / 0.1 misses its whole number by rounding.
  if (std::fabs(value - nearest) > 1e-13 * std::fabs(value)) {
    fail(fmt::format("{} must be a whole number, but is {}", label_, value),
         "round it, if need be with round(...)");
  }
  if (nearest < static_cast<double>(least) || nearest > static_cast<double>(most)) {
    fail(fmt::format("{} is {}, which is {}", label_, value,
                     nearest < static_cast<double>(least) ? "too small" : "too large"),
         fmt::format("give a whole number from {} to {}", least, most));
  }
  echo(fmt::format("{}", static_cast<Index>(nearest)));
  return static_cast<Index>(nearest);
}

Scalar Value::scalar() const {
  Scalar value = compile_expression(require_scalar("a number or an expression"),
                                    reading_->parameters, true, place());
  echo(value.varies() ? tree_->text : fmt::format("{}", value.constant));
  return value;
}

std::optional<bool> Value::try_boolean() const {
  const bool yes = is("true") || is("yes") || is("on");
  if (!yes && !is("false") && !is("no") && !is("off")) return std::nullopt;
  echo(yes ? "true" : "false");
  return yes;
}

bool Value::boolean() const {
  const std::optional<bool> value = try_boolean();
  if (!value)
    fail(fmt::format("{} must be true or false, but is {}", label_,
                     quote(require_scalar("true or false"))),
         "write true or false");
  return *value;
}

std::string Value::text() const {
  const std::string& value = require_scalar("a text");
  if (value.empty() || value.find('\0') != std::string::npos) {
    fail(fmt::format("{} is empty, or holds a character that cannot be stored", label_),
         "give a plain text");
  }
  echo(value);
  echo_->is_text = true;
  return value;
}

std::filesystem::path Value::input_path() const {
  std::filesystem::path path = std::filesystem::absolute(reading_->folder / text());
  std::error_code error;
  // Released configs may name a file with an unusual space where its name has a plain one.
  const auto respaced = std::filesystem::absolute(reading_->folder / plain_spaces(text()));
  if (!exists(path, error) && exists(respaced, error)) path = respaced;
  if (auto resolved = std::filesystem::canonical(path, error); !error) path = std::move(resolved);
  echo(to_utf8(path.string()));
  reading_->inputs.push_back(path);
  return path;
}

std::size_t Value::choice(const std::vector<std::string>& keywords) const {
  const std::string& word = require_scalar(fmt::format("one of {}", fmt::join(keywords, ", ")));
  const auto found =
      std::ranges::find_if(keywords, [&](const std::string& keyword) { return is(keyword); });
  if (found == keywords.end())
    fail(fmt::format("unknown value {} for {}", quote(word), label_),
         suggest(word, keywords, "choose from"));
  return static_cast<std::size_t>(found - keywords.begin());
}

std::array<Value, 3> Value::triple() const {
  if (is_scalar()) return {*this, *this, *this};
  if (!is_list() || tree_->entries.size() != 3) {
    fail(fmt::format(
             "{} needs three numbers, for x, y and z, but is {}", label_,
             is_list() ? fmt::format("a list of {}", tree_->entries.size()) : kind_text(*tree_)),
         "write [x, y, z], with decimal points rather than commas, or one number for all three");
  }
  const std::vector<Value> items = list();
  return {items[0], items[1], items[2]};
}

Vec3 Value::point() const {
  const std::array<Value, 3> items = triple();
  return {items[0].number(), items[1].number(), items[2].number()};
}

std::vector<Value> Value::list() const {
  echo_->kind = Tree::Kind::list;
  if (!is_list() && (!is_map() || !tree_->entries.empty())) return {child(tree_, {}, label_)};
  std::vector<Value> items;
  items.reserve(tree_->entries.size());
  for (const Tree::Entry& entry : tree_->entries)
    items.push_back(child(entry.value, {}, fmt::format("{}.{}", label_, items.size())));
  return items;
}

Keys Value::section(const std::vector<std::string>& keys) const { return {*this, keys}; }

std::vector<Named> Value::named() const {
  if (!is_map() && (!is_list() || !tree_->entries.empty())) {
    fail(fmt::format("{} must be a map of names, but is {}", label_, kind_text(*tree_)),
         "write 'name: value' for each, with a space after the colon and no dash");
  }
  echo_->kind = Tree::Kind::map;
  std::map<std::string, const Tree::Entry*> seen;
  std::vector<Named> items;
  for (const Tree::Entry& entry : tree_->entries) {
    const auto [first, is_new] = seen.try_emplace(entry.key, &entry);
    if (!is_new && !entry.merged) refuse_repeat(entry, *first->second, label_);
    if (is_new)
      items.push_back(
          {entry.key, entry.mark, child(entry.value, entry.key, label_ + "." + entry.key)});
  }
  return items;
}

Keys::Keys(Value owner, const std::vector<std::string>& keys) : owner_(std::move(owner)) {
  const Tree& tree = owner_.tree();
  if (owner_.is_scalar() || (owner_.is_list() && !tree.entries.empty())) {
    owner_.fail(fmt::format("{} must be a map of keys, but is {}", name(),
                            owner_.is_scalar() ? quote(tree.text) : "a list"),
                fmt::format("write 'key: value', with a space after the colon; the keys are {}",
                            fmt::join(keys, ", ")));
  }
  owner_.echo_->kind = Tree::Kind::map;
  for (const Tree::Entry& entry : tree.entries) {
    const std::string key = keyword_of(entry.key);
    if (std::ranges::find(keys, key) == keys.end()) refuse_key(entry, keys);
    const auto [first, is_new] = entries_.try_emplace(key, &entry);
    if (!is_new && !entry.merged) refuse_repeat(entry, *first->second, name());
  }
}

void Keys::refuse_key(const Tree::Entry& entry, const std::vector<std::string>& keys) const {
  std::string hint = suggest(entry.key, keys, "the keys here are");
  if (entry.value->kind == Tree::Kind::null) {
    if (parse_number(entry.key))
      hint = "a comma ends a value here: write a decimal point, as in 0.3, and a list in brackets";
    if (entry.key.find(')') != std::string::npos)
      hint = "a comma ends a value here: put the expression in quotes";
    if (entry.key.find(':') != std::string::npos) hint = "put a space after the colon";
  }
  throw InputError(entry.mark.text(), fmt::format("unknown key {} in {}", quote(entry.key), name()),
                   hint);
}

bool Keys::has(const std::string& key) const {
  const auto found = entries_.find(key);
  return found != entries_.end() && found->second->value->kind != Tree::Kind::null;
}

std::optional<Value> Keys::find(const std::string& key) const {
  if (!has(key)) return std::nullopt;
  return require(key);
}

Value Keys::require(const std::string& key) const {
  if (!has(key))
    owner_.fail(fmt::format("{} needs '{}'", name(), key), fmt::format("add '{}: ...'", key));
  return child(entries_.at(key)->value, key);
}

Value Keys::get(const std::string& key, const std::string& fallback) const {
  if (has(key)) return require(key);
  const Mark& mark = owner_.tree().mark;
  return child(parse_yaml(fallback, mark.text(), false), key);
}

Value Keys::get(const std::string& key, double fallback) const {
  return get(key, fmt::format("{}", fallback));
}

Value Keys::child(Tree::Pointer tree, const std::string& key) const {
  return owner_.child(std::move(tree), key,
                      owner_.label().empty() ? key : owner_.label() + "." + key);
}

std::string Keys::one_of(const std::vector<std::string>& keys, bool required) const {
  std::string found;
  for (const std::string& key : keys) {
    if (!has(key)) continue;
    if (!found.empty()) {
      throw InputError(entries_.at(key)->mark.text(),
                       fmt::format("{} has both '{}' and '{}'", name(), found, key),
                       "keep one of them; --set removes a key that it sets to null");
    }
    found = key;
  }
  if (found.empty() && required)
    owner_.fail(fmt::format("{} needs one of {}", name(), fmt::join(keys, ", ")), "add one");
  return found;
}

std::string Names::add(const std::string& name, const std::string& place) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError(place, fmt::format("the {} name {} {}", kind_, quote(name), cause),
                     "choose another name");
  };
  constexpr std::size_t longest = 200;
  if (name.empty() || name.size() > longest) refuse("is empty, or longer than 200 bytes");
  if (name.find_first_of("./") != std::string::npos) refuse("holds a dot or a slash");
  if (std::ranges::any_of(name, [](unsigned char c) { return c < ' ' || c == 0x7F; }) ||
      name.find("\xEF\xBF\xBE") != std::string::npos ||
      name.find("\xEF\xBF\xBF") != std::string::npos) {
    refuse("holds a control character");
  }
  if (parse_number(name)) refuse("is a number");
  if (std::ranges::find(wall_names, lower_case(name)) != wall_names.end())
    refuse("is that of a wall");
  if (!taken_.insert(plain_spaces(name)).second) refuse("is used twice");
  return name;
}

}  // namespace poisson3d::io
