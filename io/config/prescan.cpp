#include <fmt/format.h>

#include "io/config/tree.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d::io {
namespace {

/// Follows quotes, brackets and comments just well enough to know which it is in.
class Prescan {
 public:
  Prescan(std::string_view text, Mark start)
      : text_(text), here_(std::move(start)), numbered_(here_.line > 0) {}

  Mark run() {
    for (; at_ < text_.size(); step()) {
      if (quote_ != 0) {
        in_quotes();
      } else {
        outside_quotes();
      }
    }
    if (quote_ != 0)
      throw InputError((long_quote_.source ? long_quote_ : opened_).text(),
                       "this quote is never closed", "add the closing quote");
    if (!brackets_.empty() && !long_quote_.source) {
      throw InputError(brackets_.back().text(), "this bracket is never closed",
                       "add the closing bracket");
    }
    return long_quote_;
  }

 private:
  char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\n';
  }
  static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\n'; }

  void step() {
    const auto c = static_cast<unsigned char>(peek());
    if (c < ' ' && c != '\n' && c != '\t') {
      throw InputError(here_.text(),
                       fmt::format("control character {:#04x}: this is not a text file", c),
                       "save the config as UTF-8 text");
    }
    ++at_;
    if (!numbered_) return;
    here_.line += c == '\n' ? 1 : 0;
    here_.column = c == '\n' ? 1 : here_.column + (c >> 6 == 2 ? 0 : 1);
  }

  void in_quotes() {
    if (peek() == '\n' && !long_quote_.source) long_quote_ = opened_;
    if ((quote_ == '"' && peek() == '\\') ||
        (quote_ == '\'' && peek() == '\'' && peek(1) == '\'')) {
      step();
    } else if (peek() == quote_) {
      quote_ = 0;
      after_quote_ = true;
    }
  }

  void outside_quotes() {
    const char c = peek();
    const bool in_flow = !brackets_.empty();
    if (c == '#' && (at_ == 0 || is_blank(text_[at_ - 1]))) {
      while (peek(1) != '\n') step();
      return;
    }
    if (c == '\t' && indenting_ && !in_flow && !tab_.source) tab_ = here_;
    if (c == '\n') {
      indenting_ = true;
      token_starts_ = token_starts_ || !in_flow;
      tab_ = {};
    }
    if (is_blank(c)) return;
    if (tab_.source)
      throw InputError(tab_.text(), "a tab is used as indentation",
                       "YAML is indented with spaces alone");
    indenting_ = false;
    token(c, in_flow);
  }

  void token(char c, bool in_flow) {
    const bool opens = (c == '[' || c == '{') && (token_starts_ || in_flow);
    if (token_starts_ && (c == '"' || c == '\'')) {
      quote_ = c;
      opened_ = here_;
    } else if (token_starts_ && (c == '&' || c == '!')) {
      while (!is_blank(peek(1)) &&
             std::string_view(",[]{}").find(peek(1)) == std::string_view::npos)
        step();
      return;
    } else if (opens) {
      brackets_.push_back(here_);
    } else if (in_flow && (c == ']' || c == '}')) {
      brackets_.pop_back();
    }
    const bool separates =
        (c == ',' && in_flow) || (c == ':' && (after_quote_ || is_blank(peek(1))));
    const bool is_dash = token_starts_ && c == '-' && (is_blank(peek(1)) || peek(1) == '-');
    token_starts_ = opens || separates || is_dash;
    after_quote_ = false;
    if (brackets_.size() > deepest_nesting) {
      throw InputError(
          here_.text(),
          fmt::format("the config is nested more than {} levels deep", deepest_nesting),
          "flatten it");
    }
    // yaml-cpp holds all tokens of a bracketed document at once, so they are counted first.
    if (token_starts_ && ++tokens_ > most_values) {
      throw InputError(here_.text(),
                       fmt::format("the config holds more than {} values", most_values),
                       "keep long lists of charges in an HDF5 table, with 'charges'");
    }
  }

  std::string_view text_;
  Mark here_;
  bool numbered_;
  std::size_t at_ = 0;
  std::size_t tokens_ = 0;
  char quote_ = 0;
  bool indenting_ = true, token_starts_ = true, after_quote_ = false;
  Mark opened_, long_quote_, tab_;
  std::vector<Mark> brackets_;
};

}  // namespace

Mark prescan_yaml(std::string_view text, const Mark& start) { return Prescan(text, start).run(); }

}  // namespace poisson3d::io
