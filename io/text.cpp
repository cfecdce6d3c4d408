#include "io/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

namespace poisson3d::io {
namespace {

using CodePoints = std::u32string;

CodePoints from_utf16(std::string_view bytes, bool little_endian) {
  CodePoints points;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const auto first = static_cast<unsigned char>(bytes[i]);
    const auto second = static_cast<unsigned char>(bytes[i + 1]);
    const char32_t unit = little_endian ? second * 256U + first : first * 256U + second;
    if (unit >> 10 == 0x37 && !points.empty() && points.back() >> 10 == 0x36) {
      points.back() = 0x10000 + ((points.back() & 0x3FF) << 10) + (unit & 0x3FF);
    } else {
      points += unit;
    }
  }
  return points;
}

/// A byte that is no part of a UTF-8 sequence is taken as Windows-1252.
CodePoints from_bytes(std::string_view bytes) {
  constexpr std::u32string_view windows = U"€?‚ƒ„…†‡ˆ‰Š‹Œ?Ž??‘’“”•–—˜™š›œ?žŸ";
  constexpr std::array<char32_t, 4> least{0, 0x80, 0x800, 0x10000};
  CodePoints points;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const auto lead = static_cast<unsigned char>(bytes[i]);
    const std::size_t more = lead < 0xC2 || lead > 0xF4 ? 0
                                                        : 1 + static_cast<int>(lead >= 0xE0) +
                                                              static_cast<int>(lead >= 0xF0);
    char32_t point = lead & (0x3FU >> more);
    bool whole = more > 0 && i + more < bytes.size();
    for (std::size_t k = 1; whole && k <= more; ++k) {
      const auto next = static_cast<unsigned char>(bytes[i + k]);
      whole = next >> 6 == 2;
      point = point << 6 | (next & 0x3FU);
    }
    if (whole && point >= least.at(more) && point <= 0x10FFFF) {
      points += point;
      i += more;
    } else {
      points += lead >= 0x80 && lead < 0xA0 ? windows[lead - 0x80] : lead;
    }
  }
  return points;
}

void append_utf8(std::string& text, char32_t point) {
  if (point >> 11 == 0x1B) point = 0xFFFD;  // Half a surrogate pair.
  const int more = static_cast<int>(point >= 0x80) + static_cast<int>(point >= 0x800) +
                   static_cast<int>(point >= 0x10000);
  text += static_cast<char>(more == 0 ? point : (0xFF80U >> more) | point >> (6 * more));
  for (int k = more - 1; k >= 0; --k) text += static_cast<char>(0x80 | (point >> (6 * k) & 0x3F));
}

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

std::string decode(std::string_view bytes) {
  const bool little =
      bytes.starts_with("\xFF\xFE") || (bytes.size() > 1 && bytes[0] != 0 && bytes[1] == 0);
  const bool big =
      bytes.starts_with("\xFE\xFF") || (bytes.size() > 1 && bytes[0] == 0 && bytes[1] != 0);
  const CodePoints points = little || big ? from_utf16(bytes, little) : from_bytes(bytes);
  std::string text;
  for (std::size_t i = 0; i < points.size(); ++i) {
    char32_t point = points[i];
    if (point == 0xFEFF || point == 0x200B || point == 0x2060) continue;
    if (point == '\r' && i + 1 < points.size() && points[i + 1] == '\n') continue;
    if (point == '\r') point = '\n';
    if (point == 0xA0 || (point >= 0x2000 && point <= 0x200A) || point == 0x202F || point == 0x3000)
      point = ' ';
    append_utf8(text, point);
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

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
  std::string shown(text.substr(0, length));
  std::ranges::replace_if(
      shown, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return fmt::format("'{}{}'", shown, length < text.size() ? "..." : "");
}

std::string yaml_text(const std::string& text) { return "'" + replace_all(text, "'", "''") + "'"; }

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

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value))
    return std::nullopt;
  return value;
}

}  // namespace poisson3d::io
