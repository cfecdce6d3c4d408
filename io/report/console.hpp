#pragma once

// Standard error: notes, warnings, errors, and one line that is redrawn in place. Control
// characters in any of them, and in standard output, are written as escapes.

#include <functional>
#include <string>

#include "solver/core/errors.hpp"

namespace poisson3d::io::console {

using Write = std::function<void(const std::string&)>;

struct State {
  bool quiet = false;
  bool muted = false;
  std::size_t drawn = 0;  ///< The length of the progress line on the terminal.
  Write write{};
  bool is_terminal = false;
};

/// While it lives, this thread's notes and progress go to a calling program, or with an empty
/// `write` nowhere. Warnings are not shown, since that program gets them with its result.
class Redirection {
 public:
  Redirection(Write write, bool is_terminal);
  Redirection(const Redirection&) = delete;
  Redirection& operator=(const Redirection&) = delete;
  ~Redirection();

 private:
  State state_;
  State* outer_;
};

bool is_redirected();
bool is_terminal();
/// Silences notes and progress.
void set_quiet(bool quiet);
/// Silences all but errors, on a rank that is not the first.
void mute();

void note(const std::string& text);
void warn(const std::string& text);
void error(const Error& error);
/// To standard output, from any rank, as far as that can still be written.
void print_failure(const std::string& json);

/// On a terminal it replaces the one before; elsewhere it is a line of its own.
void progress(const std::string& words);
void clear_progress();

/// Writes to standard output, and throws a `MachineError` if that fails.
void print(const std::string& text);

}  // namespace poisson3d::io::console
