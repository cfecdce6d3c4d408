#include "io/report/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <string_view>
#include <utility>

#include "io/text.hpp"

namespace poisson3d::io::console {
namespace {

thread_local State* redirected = nullptr;

State& state() {
  static State shared;
  return redirected != nullptr ? *redirected : shared;
}

void write_error_stream(const std::string& text) {
  if (redirected == nullptr) {
    std::cerr << text;
  } else if (redirected->write) {
    redirected->write(text);
  }
}

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string coloured(const std::string& word, const std::string& code) {
  const bool plain = redirected != nullptr || !is_terminal() || !environment("NO_COLOR").empty() ||
                     environment("TERM") == "dumb";
  return plain ? word : "\033[1;" + code + "m" + word + "\033[0m";
}

void write_line(const std::string& text) {
  clear_progress();
  write_error_stream(text + "\n");
}

}  // namespace

Redirection::Redirection(Write write, bool is_terminal)
    : state_{.quiet = !write, .muted = true, .write = std::move(write), .is_terminal = is_terminal},
      outer_(std::exchange(redirected, &state_)) {}
Redirection::~Redirection() { redirected = outer_; }

void clear_progress() {
  if (state().drawn > 0) write_error_stream("\r" + std::string(state().drawn, ' ') + "\r");
  state().drawn = 0;
}

bool is_redirected() { return redirected != nullptr; }

bool is_terminal() {
  return redirected != nullptr ? redirected->is_terminal : isatty(STDERR_FILENO) == 1;
}
void set_quiet(bool quiet) { state().quiet = quiet || state().muted; }
void mute() { state().quiet = state().muted = true; }

void note(const std::string& text) {
  if (!state().quiet) write_line(coloured("note:", "36") + " " + printable(text));
}

void warn(const std::string& text) {
  if (!state().muted) write_line(coloured("warning:", "33") + " " + printable(text));
}

void error(const Error& error) {
  write_line((error.place().empty() ? "poisson3d" : printable(error.place())) + ": " +
             coloured("error:", "31") + " " + printable(error.what()));
  if (!error.hint().empty()) write_line("  hint: " + printable(error.hint()));
}

void print_failure(const std::string& json) { std::cout << printable(json, "\n") << std::flush; }

void progress(const std::string& words) {
  if (state().quiet) return;
  const std::string text = printable(words);
  if (!is_terminal()) return write_line(text);
  winsize window{};
  const bool sized = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 1;
  std::string line = text.substr(0, sized ? window.ws_col - 1 : text.size());
  line.resize(std::max(line.size(), state().drawn), ' ');
  state().drawn = line.size();
  write_error_stream("\r" + line);
}

void print(const std::string& text) {
  if (state().muted) return;
  clear_progress();
  if (!(std::cout << printable(text, "\n\t")).flush())
    throw MachineError(std::string("cannot write to standard output: ") + std::strerror(errno));
}

}  // namespace poisson3d::io::console
