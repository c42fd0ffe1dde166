// The targets that only find the parts of a file: a checkpoint's records, and a recording's sound.

#include "fuzz/target.h"
#include "io/audio/audio_extent.h"
#include "io/journal.h"

namespace shoal::fuzz {

void journal(std::string_view bytes) {
  const Journal read = read_journal(bytes, "it");
  std::string again(kJournalMark);
  for (const JournalRecord& record : read.records) again += record.text();
  expect(again == bytes.substr(0, read.size), "the records are the file's start");
}

void audio(std::string_view bytes) {
  const AudioExtent extent = AudioExtent::of(bytes, "it");
  expect(extent.bytes.empty() ||
             (extent.bytes.begin() >= bytes.begin() && extent.bytes.end() <= bytes.end()),
         "the sound is within the file");
  expect(extent.patch_at >= 0 && extent.patch_at + extent.patch.size() <= extent.bytes.size(),
         "the patch is within the sound");
}

}  // namespace shoal::fuzz
