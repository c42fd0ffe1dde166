#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shoal {

/// Another program, whose standard input and output lead here. Its standard error is discarded.
class ChildProcess {
 public:
  /// A program's name without a slash is looked for on the PATH.
  explicit ChildProcess(const std::vector<std::string>& command);
  /// Ends the program, and waits for that.
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  /// The system's words for why it did not start. Empty if it did.
  [[nodiscard]] const std::string& problem() const { return problem_; }

  /// False if the program has ended.
  [[nodiscard]] bool write(std::string_view bytes) const;
  /// Fills all of `room`. False if the program ends first, or if `stop` is set meanwhile.
  [[nodiscard]] bool read(std::span<char> room, const std::atomic<bool>& stop) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
  std::string problem_;
};

}  // namespace shoal
