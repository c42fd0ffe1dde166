#pragma once

namespace shoal::cli {

/// Makes Ctrl-C, SIGTERM and SIGHUP end the program at once, with status 128 + the signal. A file
/// that outgrows its limit becomes an ordinary write error.
void handle_signals();

/// From now on there is work to save, so the first such signal only asks to stop.
void defer_signals();

/// The signal that asked to stop, or 0.
int pending_signal();

}  // namespace shoal::cli
