#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace shoal {

/// A checkpoint file is a mark with its version, and then records, each with a checksum. It is
/// only ever appended to or replaced, so whatever stops a write can damage its last record alone.
struct JournalRecord {
  enum class Kind : std::uint64_t { job, state, result };

  Kind kind;
  std::uint64_t key;
  std::string_view bytes;

  /// As the file has it.
  [[nodiscard]] std::string text() const;
};

constexpr std::string_view kJournalMark = "shoal checkpoint 1\n";

struct Journal {
  std::vector<JournalRecord> records;  ///< They view the file. The first is the job's.
  std::size_t size = 0;                ///< In bytes, up to the first record that is not whole.
};

/// Throws if `file` is no checkpoint, or one of a later version. `name` is for the message.
Journal read_journal(std::string_view file, std::string_view name);

}  // namespace shoal
