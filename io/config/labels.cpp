#include "io/config/labels.hpp"

#include <fmt/format.h>

#include <map>

#include "io/text.hpp"

namespace poisson3d::io {
namespace {

std::optional<double> parse_label(std::string word) {
  std::erase(word, ' ');
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  return parse_number(word);
}

}  // namespace

Labels Labels::read(const Value& value, bool is_medium) {
  std::map<double, Label> by_least;
  for (const Named& entry : value.named()) {
    const std::string word = keyword_of(entry.name);
    const std::size_t dots = word.find("..");
    const std::optional<double> least = parse_label(word.substr(0, dots));
    const std::optional<double> most =
        dots == word.npos ? least : parse_label(word.substr(dots + 2));
    const auto refuse = [&](const char* cause) {
      throw InputError(entry.mark.text(), fmt::format("the label {} {}", quote(entry.name), cause),
                       "write values: {0: 1, 1: 5}, or with ranges {0..127: 1, 128..255: 5}");
    };
    if (!least || !most || *least > *most) {
      refuse("is no number, and no rising range");
      continue;
    }
    const auto above = by_least.upper_bound(*most);
    if (above != by_least.begin() && std::prev(above)->second.most >= *least)
      refuse("is repeated, or overlaps another");
    by_least[*least] = {*least, *most,
                        is_medium ? entry.value.not_negative() : entry.value.number()};
  }
  Labels labels;
  for (const auto& [least, label] : by_least) labels.list.push_back(label);
  return labels;
}

std::string label_text(const Label& label) {
  return label.least == label.most ? fmt::format("{}", label.least)
                                   : fmt::format("{}..{}", label.least, label.most);
}

}  // namespace poisson3d::io
