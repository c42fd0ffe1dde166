#include "base/child_process.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())  // A library has no other way to it there.
#endif

namespace shoal {
namespace {

/// Unlike a pipe, a socket can be written with no SIGPIPE. No later program inherits these.
bool make_sockets(std::array<int, 2>& ends) {
#ifdef SOCK_CLOEXEC
  return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
#else
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return false;
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  const int yes = 1;
  setsockopt(ends[0], SOL_SOCKET, SO_NOSIGPIPE, &yes, sizeof yes);
  return true;
#endif
}

}  // namespace

struct ChildProcess::State {
  pid_t id = -1;
  int socket = -1;
};

ChildProcess::ChildProcess(const std::vector<std::string>& command)
    : state_(std::make_unique<State>()) {
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = const_cast<char*>(command[i].c_str());
  std::array<int, 2> ends{};
  if (!make_sockets(ends)) {
    problem_ = std::generic_category().message(errno);
    return;
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  const int error =
      posix_spawnp(&state_->id, words.front(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  state_->socket = ends[0];
  if (error == 0) return;
  state_->id = -1;
  problem_ = std::generic_category().message(error);
}

ChildProcess::~ChildProcess() {
  // A host that reaps children itself may have freed the id already.
  if (state_->id > 0 && waitpid(state_->id, nullptr, WNOHANG) == 0) {
    kill(state_->id, SIGKILL);
    while (waitpid(state_->id, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
  if (state_->socket >= 0) close(state_->socket);
}

bool ChildProcess::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto count = send(state_->socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

bool ChildProcess::read(std::span<char> room, const std::atomic<bool>& stop) const {
  constexpr int kWaitMilliseconds = 50;
  while (!room.empty() && !stop) {
    pollfd waiting{.fd = state_->socket, .events = POLLIN, .revents = 0};
    if (poll(&waiting, 1, kWaitMilliseconds) <= 0) continue;
    const auto count = recv(state_->socket, room.data(), room.size(), 0);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) room = room.subspan(count);
  }
  return room.empty();
}

}  // namespace shoal
