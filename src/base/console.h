// What the program needs of each system. It is not part of the library.

#pragma once

#include <string>
#include <vector>

namespace shoal::console {

enum class Stream { output = 1, error = 2 };

/// Makes the standard streams carry bytes as they are, and a terminal take UTF-8 and the usual
/// escape sequences, and suits the allocator to many threads. Returns the words of the command
/// line, which on Windows become UTF-8.
std::vector<std::string> start(int count, char** words);
/// Ends the process at once, and leaves the terminal as it was. A signal's handler may call it.
[[noreturn]] void exit_now(int status);
/// The same, after any functions that were given to at_quick_exit() on Linux.
[[noreturn]] void exit_quickly(int status);

bool is_terminal(Stream stream);
/// That of standard error, in characters; 0 if it is not known.
int terminal_width();
/// Whether the user can type to this process. A job in the background would be stopped for reading.
bool owns_terminal();
/// It does not wait.
bool enter_was_pressed();

inline constexpr int kInterrupt = 2;  ///< These are the numbers of the signals.
inline constexpr int kHangUp = 1;
inline constexpr int kTerminate = 15;

/// Has `handler` called for Ctrl-C, a request to end and a terminal that closes, with one of those
/// numbers. It may do only what a signal's handler may. From then on, a write that fails for a
/// file's limit of size is an ordinary error. After the first call, so is one to a closed pipe.
void handle_signals(void (*handler)(int));

/// Makes an empty file that is this process's alone, and returns its path; or "" if it cannot.
std::string make_temporary_file();
/// Whether a new file could take the place of this one.
bool may_replace(const std::string& path);

}  // namespace shoal::console
