#pragma once

namespace poisson3d::app {

/// From now on a first SIGINT or SIGTERM is only noted, and a second ends the process at once.
void catch_stop_signals();
/// The first signal's number; 0 if none has come.
int stop_signal();

}  // namespace poisson3d::app
