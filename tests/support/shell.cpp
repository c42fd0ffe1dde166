#include "support/shell.h"

#include <array>

#include <fmt/format.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

namespace shoal::test {

std::string Shell::script(const std::string& line) const {
  // The program is in the first of these in a build, and in the second in an archive.
  return fmt::format("cd '{}' && PATH='{}':'{}':$PATH && {}", folder.path(), beside_tests(".."),
                     beside_tests("../bin"), line);
}

Shell::Result Shell::run(const std::string& line) const {
  const Folder streams;
  const int status = std::system(fmt::format("({}) </dev/null >'{}' 2>'{}'", script(line),
                                             streams.path("out"), streams.path("err"))
                                     .c_str());
  return {WEXITSTATUS(status), streams.read("out"), streams.read("err")};
}

Shell::Result Shell::run_on_terminal(const std::string& line, std::string_view cue,
                                     std::string_view keys) const {
  const std::string whole = script("exec " + line);
  int terminal = -1;
  const pid_t child = forkpty(&terminal, nullptr, nullptr, nullptr);
  if (child == 0) _exit(execl("/bin/sh", "sh", "-c", whole.c_str(), nullptr));

  std::string screen;
  bool typed = false;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(terminal, buffer.data(), buffer.size())) > 0;) {
    screen.append(buffer.data(), count);
    if (!typed && screen.find(cue) != std::string::npos)
      typed = write(terminal, keys.data(), keys.size()) > 0;
  }
  int status = 0;
  waitpid(child, &status, 0);
  close(terminal);
  return {WEXITSTATUS(status), screen, ""};
}

}  // namespace shoal::test
