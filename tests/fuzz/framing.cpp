// The targets that read a checkpoint's records, and a recording's sound.

#include <algorithm>
#include <cmath>

#include "fuzz/target.h"
#include "io/audio/audio_file.h"
#include "io/journal.h"

namespace shoal::fuzz {

void journal(std::string_view bytes) {
  const Journal read = read_journal(bytes, "it");
  std::string again(kJournalMark);
  for (const JournalRecord& record : read.records) again += record.text();
  expect(again == bytes.substr(0, read.size), "the records are the file's start");
}

void audio(std::string_view bytes) {
  AudioFile file(file_of(bytes));
  const auto is_finite = [](float sample) { return std::isfinite(sample); };
  Index count = 0;
  for (auto piece = file.read(); !piece.empty(); piece = file.read()) {
    expect(std::ranges::all_of(piece, is_finite), "every sample is finite");
    count += std::ssize(piece);
  }
  expect(count > 0 && count == file.length().value_or(count), "it gives the length that it told");
}

}  // namespace shoal::fuzz
