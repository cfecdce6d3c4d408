// yaml-cpp's own tree keeps the first of two equal keys, ignores `<<`, and lets aliases grow
// without bound, so this builds one from its parser's events.

#include "io/config/tree.hpp"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <map>
#include <sstream>

#include "io/text.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d::io {
namespace {

class Builder final : public YAML::EventHandler {
 public:
  explicit Builder(Mark start) : start_(std::move(start)) {}

  Mark mark(const YAML::Mark& at) const {
    return start_.line == 0 ? start_ : Mark{start_.source, at.line + 1, at.column + 1};
  }
  Tree::Pointer take() { return std::move(root_); }
  const YAML::Mark& document_start() const { return document_start_; }

  void OnDocumentStart(const YAML::Mark& at) override { document_start_ = at; }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& at, YAML::anchor_t anchor) override {
    finish({Tree{Tree::Kind::null, mark(at)}, anchor});
  }
  void OnScalar(const YAML::Mark& at, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    check_tag(at, tag);
    finish({Tree{Tree::Kind::scalar, mark(at), text}, anchor, {1 + text.size() / 32, 0}});
  }
  void OnAlias(const YAML::Mark& at, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end())
      throw InputError(mark(at).text(), "this alias refers to a value that contains it",
                       "an alias cannot be recursive");
    attach(found->second.first, found->second.second, mark(at));
  }
  void OnSequenceStart(const YAML::Mark& at, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Tree::Kind::list, at, tag, anchor);
  }
  void OnMapStart(const YAML::Mark& at, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Tree::Kind::map, at, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  /// Of a value with its aliases written out.
  struct Size {
    std::size_t values = 1;
    std::size_t depth = 0;
  };

  struct Open {
    Tree tree;
    YAML::anchor_t anchor = 0;
    Size size{};
    Tree::Pointer key{};
    std::vector<Tree::Entry> merged{};
  };

  void check_tag(const YAML::Mark& at, const std::string& tag) const {
    if (tag.size() <= 1 || tag.starts_with("tag:yaml.org")) return;
    throw InputError(mark(at).text(), "unknown tag " + quote(tag),
                     "remove it, or quote a value that starts with '!'");
  }

  void open(Tree::Kind kind, const YAML::Mark& at, const std::string& tag, YAML::anchor_t anchor) {
    check_tag(at, tag);
    stack_.push_back({Tree{kind, mark(at)}, anchor});
    check_size({}, mark(at));
  }

  void close() {
    Open done = std::move(stack_.back());
    stack_.pop_back();
    done.tree.entries.insert(done.tree.entries.end(), done.merged.begin(), done.merged.end());
    total_ -= done.size.values - 1;
    finish(std::move(done));
  }

  void finish(Open done) {
    // An empty value carries the mark of whatever follows it.
    if (done.tree.kind == Tree::Kind::null && !stack_.empty() && stack_.back().key)
      done.tree.mark = stack_.back().key->mark;
    const auto node = std::make_shared<const Tree>(std::move(done.tree));
    if (done.anchor != 0) anchors_[done.anchor] = {node, done.size};
    attach(node, done.size, node->mark);
  }

  void check_size(const Size& size, const Mark& at) const {
    if (stack_.size() + size.depth > deepest_nesting) {
      throw InputError(
          at.text(), fmt::format("the config is nested more than {} levels deep", deepest_nesting),
          "flatten it");
    }
    if (total_ + size.values > most_values) {
      throw InputError(
          at.text(),
          fmt::format("the config holds more than {} values, with its aliases expanded",
                      most_values),
          "use fewer aliases, and keep long lists of charges in an HDF5 table");
    }
  }

  void attach(const Tree::Pointer& node, const Size& size, const Mark& at) {
    check_size(size, at);
    total_ += size.values;
    if (stack_.empty()) {
      root_ = node;
      return;
    }
    Open& parent = stack_.back();
    parent.size = {parent.size.values + size.values, std::max(parent.size.depth, size.depth + 1)};
    if (parent.tree.kind == Tree::Kind::list) {
      parent.tree.entries.push_back({{}, at, node});
    } else if (!parent.key) {
      if (node->kind != Tree::Kind::scalar)
        throw InputError(at.text(), "a key must be a word",
                         "check the commas, colons and brackets here");
      parent.key = node;
    } else if (const Tree::Pointer key = std::move(parent.key); key->text == "<<") {
      merge(parent, *node, node->kind == Tree::Kind::list);
    } else {
      parent.tree.entries.push_back({key->text, key->mark, node});
    }
  }

  static void merge(Open& parent, const Tree& source, bool is_list) {
    if (!is_list && source.kind != Tree::Kind::map) {
      throw InputError(source.mark.text(), "'<<' takes a map or a list of maps",
                       "write '<<: *name'");
    }
    for (const Tree::Entry& entry : source.entries) {
      if (is_list) {
        merge(parent, *entry.value, false);
      } else {
        parent.merged.push_back({entry.key, entry.mark, entry.value, true});
      }
    }
  }

  Mark start_;
  YAML::Mark document_start_;
  std::vector<Open> stack_;
  std::map<YAML::anchor_t, std::pair<Tree::Pointer, Size>> anchors_;
  std::size_t total_ = 0;
  Tree::Pointer root_;
};

/// The tabs that the prescan lets pass mean nothing, but yaml-cpp refuses some of them.
std::string without_leading_tabs(std::string_view text) {
  std::string plain(text);
  bool indenting = true;
  for (char& c : plain) {
    if (indenting && c == '\t') c = ' ';
    indenting = c == '\n' || (indenting && c == ' ');
  }
  return plain;
}

std::string hint_for(const std::string& message) {
  if (message.find("map value") != std::string::npos) {
    return "check the indentation, and put an expression that holds ':' in quotes";
  }
  if (message.find("escape") != std::string::npos || message.find("hex") != std::string::npos) {
    return "put a text that holds a backslash in single quotes";
  }
  if (message.find("anchor") != std::string::npos)
    return "define an anchor with &name before its alias *name";
  return "check the indentation, the brackets and the quotes; quote an expression that holds ',' "
         "or ':'";
}

Tree::Pointer only_document(YAML::Parser& parser, Builder& builder, std::string_view text) {
  Tree::Pointer root;
  // A stray comma would give empty documents without end.
  for (int count = 0; parser.HandleNextDocument(builder); ++count) {
    const Tree::Pointer next = builder.take();
    const YAML::Mark& at = builder.document_start();
    const std::string_view rest =
        text.substr(std::min(static_cast<std::size_t>(at.pos), text.size()));
    if (next->kind == Tree::Kind::null && !rest.starts_with(',') && count < 8) continue;
    if (!root && next->kind != Tree::Kind::null) {
      root = next;
    } else if (rest.starts_with("---")) {
      throw InputError(builder.mark(at).text(), "a second document starts here",
                       "a config is one YAML document: remove this '---', or split the file");
    } else {
      throw InputError(
          builder.mark(at).text(), "this lies outside the document that came before it",
          "check the indentation of the first line, and look for a stray bracket or comma");
    }
  }
  return root;
}

void emit(YAML::Emitter& out, const Tree& tree, int depth) {
  if (tree.kind == Tree::Kind::null) {
    out << YAML::Null;
  } else if (tree.kind == Tree::Kind::scalar) {
    const bool plain =
        parse_number(tree.text) ||
        tree.text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
    out << (plain ? YAML::Auto : YAML::DoubleQuoted) << tree.text;
  } else {
    const bool is_map = tree.kind == Tree::Kind::map;
    if (depth >= 2) out << YAML::Flow;
    out << (is_map ? YAML::BeginMap : YAML::BeginSeq);
    for (const Tree::Entry& entry : tree.entries) {
      if (is_map) out << YAML::Key << entry.key << YAML::Value;
      emit(out, *entry.value, depth + 1);
    }
    out << (is_map ? YAML::EndMap : YAML::EndSeq);
  }
}

}  // namespace

std::string Mark::text() const {
  if (!source) return {};
  return line == 0 ? *source : fmt::format("{}:{}:{}", *source, line, column);
}

Tree::Pointer parse_yaml(std::string_view text, const std::string& source, bool numbered) {
  const Mark start{std::make_shared<const std::string>(source), numbered ? 1 : 0, 1};
  const Mark long_quote = prescan_yaml(text, start);
  std::istringstream stream(without_leading_tabs(text) + "\n");
  Builder builder(start);
  try {
    YAML::Parser parser(stream);
    const Tree::Pointer root = only_document(parser, builder, text);
    return root ? root : std::make_shared<const Tree>(Tree{Tree::Kind::null, start});
  } catch (const YAML::Exception& error) {
    if (long_quote.source)
      throw InputError(long_quote.text(), "this quote is not closed on its line",
                       "add the closing quote");
    throw InputError(builder.mark(error.mark).text(), "this is not valid YAML: " + error.msg,
                     hint_for(error.msg));
  }
}

std::string emit_yaml(const Tree& tree) {
  YAML::Emitter out;
  emit(out, tree, 0);
  return std::string(out.c_str()) + "\n";
}

}  // namespace poisson3d::io
