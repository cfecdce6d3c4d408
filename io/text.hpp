#pragma once

// Small helpers for words and numbers in UTF-8 text.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "solver/core/errors.hpp"

namespace poisson3d::io {

/// With each control character, other than those in `kept`, written as JSON's escape for it. No
/// name or path can then steer a terminal.
std::string printable(std::string_view bytes, std::string_view kept = {});

std::string lower_case(std::string_view text);
/// The form in which keys and keywords are compared.
std::string keyword_of(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
/// In quotes, cut short and with no control characters, for a message.
std::string quote(std::string_view text);
/// In quotes, so that YAML reads it back as it is.
std::string yaml_text(const std::string& text);
/// As the text of an XML element.
std::string xml_text(std::string_view text);

/// "did you mean ...?" if a candidate is close, and else the list of them after `introduction`.
std::string suggest(std::string_view word, const std::vector<std::string>& candidates,
                    std::string_view introduction);

/// Its place, if it has one, and its cause.
std::string place_and_cause(const Error& error);
/// With the hint too.
std::string message_of(const Error& error);

/// A whole text as a decimal number, whatever the locale.
std::optional<double> parse_number(std::string_view text);

}  // namespace poisson3d::io
