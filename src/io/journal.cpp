#include "io/journal.h"

#include "base/archive.h"
#include "base/hash.h"

namespace shoal {
namespace {

std::uint64_t checksum_of(const JournalRecord& record) {
  return hash_bytes(record.bytes, hash_bytes(pack(record.kind, record.key)));
}

}  // namespace

std::string JournalRecord::text() const {
  return pack(kind, key, std::uint64_t{bytes.size()}, checksum_of(*this)).append(bytes);
}

Journal read_journal(std::string_view file, std::string_view name) {
  if (!file.starts_with(kJournalMark)) {
    if (file.starts_with(kJournalMark.substr(0, kJournalMark.rfind(' ') + 1)))
      fail("{} was written by a later version of shoal; resume with that one", name);
    fail("{} is not a checkpoint; move it away, or train without --resume", name);
  }
  constexpr std::size_t kHeadBytes = 4 * sizeof(std::uint64_t);
  Journal journal{{}, kJournalMark.size()};
  while (file.size() - journal.size >= kHeadBytes) {
    JournalRecord record{};
    std::uint64_t size = 0;
    std::uint64_t checksum = 0;
    unpack(file.substr(journal.size), record.kind, record.key, size, checksum);
    record.bytes = file.substr(journal.size + kHeadBytes, size);
    if (record.bytes.size() != size || checksum != checksum_of(record)) break;
    journal.records.push_back(record);
    journal.size += kHeadBytes + size;
  }
  if (journal.records.empty() || journal.records.front().kind != JournalRecord::Kind::job)
    fail("{} is damaged; train without --resume", name);
  return journal;
}

}  // namespace shoal
