#include "app/signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace poisson3d::app {
namespace {

std::atomic<int> first_signal = 0;

void note_signal(int number) {
  int none = 0;
  if (!first_signal.compare_exchange_strong(none, number)) _exit(128 + number);
}

}  // namespace

void catch_stop_signals() {
  struct sigaction action {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

int stop_signal() { return first_signal; }

}  // namespace poisson3d::app
