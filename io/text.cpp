#include "io/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "io/encoding.hpp"

namespace poisson3d::io {
namespace {

/// Edits, counting a swap of two neighbours as one.
std::size_t distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> d(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  std::iota(d[0].begin(), d[0].end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    d[i][0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      d[i][j] = std::min(
          {d[i - 1][j] + 1, d[i][j - 1] + 1, d[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        d[i][j] = std::min(d[i][j], d[i - 2][j - 2] + 1);
    }
  }
  return d.back().back();
}

}  // namespace

std::string printable(std::string_view bytes, std::string_view kept) {
  const std::string text = to_utf8(bytes);
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    // In UTF-8 the controls from U+0080 to U+009F are 0xC2, and then their own number.
    const bool is_upper_control =
        text[at] == '\xC2' && static_cast<unsigned char>(text[at + 1]) < 0xA0;
    const auto byte = static_cast<unsigned char>(is_upper_control ? text[++at] : text[at]);
    if (is_upper_control || byte == 0x7F || (byte < ' ' && kept.find(text[at]) == kept.npos)) {
      shown += fmt::format("\\u{:04x}", byte);
    } else {
      shown += text[at];
    }
  }
  return shown;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string keyword_of(std::string_view text) { return lower_case(plain_spaces(text)); }

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  if (text.find(from) == std::string::npos) return text;
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(from, done)) != std::string::npos;
       done = at + from.size()) {
    result.append(text, done, at - done).append(to);
  }
  return result.append(text, done);
}

std::string quote(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 60);
  while (length > 0 && length < text.size() && static_cast<unsigned char>(text[length]) >> 6 == 2)
    --length;
  return fmt::format("'{}{}'", printable(text.substr(0, length)),
                     length < text.size() ? "..." : "");
}

std::string yaml_text(const std::string& text) { return nlohmann::json(to_utf8(text)).dump(); }

std::string suggest(std::string_view word, const std::vector<std::string>& candidates,
                    std::string_view introduction) {
  constexpr std::size_t longest = 40;
  const std::string lower = lower_case(word.substr(0, longest));
  std::size_t least = 1 + std::min<std::size_t>(lower.size() / 3, 3);
  std::string best;
  for (const std::string& candidate : candidates) {
    const std::size_t edits = distance(lower, lower_case(candidate.substr(0, longest)));
    if (edits >= least) continue;
    least = edits;
    best = candidate;
  }
  if (!best.empty()) return fmt::format("did you mean {}?", quote(best));
  if (candidates.empty()) return fmt::format("{} none", introduction);
  const auto shown = static_cast<std::ptrdiff_t>(std::min(candidates.size(), longest));
  return fmt::format("{} {}", introduction,
                     fmt::join(candidates.begin(), candidates.begin() + shown, ", "));
}

std::string place_and_cause(const Error& error) {
  return (error.place().empty() ? "" : error.place() + ": ") + error.what();
}

std::string message_of(const Error& error) {
  return place_and_cause(error) + (error.hint().empty() ? "" : "; " + error.hint());
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value))
    return std::nullopt;
  return value;
}

std::string xml_text(std::string_view text) {
  return replace_all(replace_all(replace_all(printable(text), "&", "&amp;"), "<", "&lt;"), ">",
                     "&gt;");
}

}  // namespace poisson3d::io
