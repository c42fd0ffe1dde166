#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/child_process.h"
#include "base/meter.h"

namespace shoal {

/// Runs the Python in codec/, which calls Apache Arrow and calamine, and describes the messages.
/// In a process of their own those libraries cost other jobs nothing, cannot clash with a host's
/// copies, and can neither crash the host nor take more memory than they are given.
///
/// The first request starts the process. After an error, the next request starts another.
class CodecProcess {
 public:
  explicit CodecProcess(const Meter& meter) : meter_(meter) {}

  /// Sends a request about the file that messages call `name`, and waits until its library is
  /// loaded. If the process ends after that, the error is the name followed by `if_ended`.
  void begin(std::string_view request, std::initializer_list<std::string_view> arguments,
             const std::string& name, std::string if_ended);
  /// Says that the answer has been received to its end.
  void end() { is_busy_ = false; }

  void send(std::string_view message);
  template <class Value>
  void send_values(const std::vector<Value>& values) {
    send({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)});
  }

  std::string receive();
  Index receive_count();
  template <class Value>
  std::vector<Value> receive_values() {
    std::vector<Value> values(receive_size() / sizeof(Value));
    fill({reinterpret_cast<char*>(values.data()), values.size() * sizeof(Value)});
    return values;
  }

 private:
  void start();
  /// Throws the error that comes in place of a message.
  Index receive_size();
  void fill(std::span<char> room);

  const Meter& meter_;
  std::optional<ChildProcess> child_;
  std::string python_;
  std::string name_;
  std::string if_ended_;
  bool is_busy_ = false;
};

}  // namespace shoal
