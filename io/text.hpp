#pragma once

// From bytes to clean UTF-8, and small helpers for the words in it.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace poisson3d::io {

/// Takes UTF-8, UTF-16 or Windows-1252, with any line ends, and turns odd spaces into plain ones.
std::string decode(std::string_view bytes);

std::string lower_case(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
/// In quotes, cut short and with no control characters, for a message.
std::string quote(std::string_view text);
/// In quotes, so that YAML reads it back as it is.
std::string yaml_text(const std::string& text);
/// "did you mean ...?" if a candidate is close, and else the list of them after `introduction`.
std::string suggest(std::string_view word, const std::vector<std::string>& candidates,
                    std::string_view introduction);

/// A whole text as a decimal number, whatever the locale.
std::optional<double> parse_number(std::string_view text);

}  // namespace poisson3d::io
