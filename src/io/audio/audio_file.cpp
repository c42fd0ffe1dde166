#include "io/audio/audio_file.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <vector>

#include <sndfile.h>

#include "base/fail.h"
#include "base/file.h"
#include "base/platform.h"
#include "base/shared_library.h"
#include "base/system.h"
#include "base/text.h"

namespace shoal {
namespace {

/// It is loaded on demand: with its seven codecs it would slow the start of every command.
struct Sndfile {
  decltype(&sf_open_virtual) open = nullptr;
  decltype(&sf_command) command = nullptr;
  decltype(&sf_readf_float) read = nullptr;
  decltype(&sf_error) error = nullptr;
  decltype(&sf_error_number) describe = nullptr;
  decltype(&sf_close) close = nullptr;
  std::mutex opening;  ///< Why a file did not open is kept in a global.

  Sndfile() {
    const std::string named = environment("SHOAL_SNDFILE");
    const SharedLibrary library(
        !named.empty() ? named : by_system("libsndfile.so.1", "libsndfile.1.dylib", "sndfile.dll"));
    if (!library.find("sf_open_virtual", open) || !library.find("sf_command", command) ||
        !library.find("sf_readf_float", read) || !library.find("sf_error", error) ||
        !library.find("sf_error_number", describe) || !library.find("sf_close", close)) {
      fail(
          "reading audio needs libsndfile ({}); install it (libsndfile1 on Debian, or the extra "
          "shoal[audio] with pip), or give its path in SHOAL_SNDFILE",
          library.problem());
    }
  }
};

Sndfile& sndfile() {
  static Sndfile library;
  return library;
}

/// Bytes that libsndfile has opened as a file of `size` bytes, which may be more than there are.
struct SndfileHandle {
  SndfileHandle(std::string_view bytes, Index size) : bytes(bytes), size(size) {
    SF_VIRTUAL_IO calls{[](void* self) -> sf_count_t { return of(self).size; }, seek, read, nullptr,
                        [](void* self) -> sf_count_t { return of(self).at; }};
    const std::lock_guard lock(sndfile().opening);
    file.reset(sndfile().open(&calls, SFM_READ, &info, this));
    if (!file && has_sought_end) {
      at = end = 0;
      info = {};
      file.reset(sndfile().open(&calls, SFM_READ, &info, this));
    }
    if (!file) error = sndfile().error(nullptr);
  }
  SndfileHandle(const SndfileHandle&) = delete;
  SndfileHandle& operator=(const SndfileHandle&) = delete;

  static SndfileHandle& of(void* self) { return *static_cast<SndfileHandle*>(self); }

  static sf_count_t seek(sf_count_t offset, int whence, void* self) {
    // The MP3 decoder seeks the end in order to guess a length, and libsndfile would stop there.
    // Version 1.2.2 must be able to seek, and counts the frames if the end is at 0.
    if (whence == SEEK_END) {
      of(self).has_sought_end = true;
      return of(self).end;
    }
    const Index from = whence == SEEK_CUR ? of(self).at : 0;
    if (offset < -from || offset > SF_COUNT_MAX - from) return -1;
    return of(self).at = from + offset;
  }

  static sf_count_t read(void* buffer, sf_count_t wanted, void* self) {
    SndfileHandle& handle = of(self);
    if (wanted <= 0 || handle.at >= std::ssize(handle.bytes)) return 0;
    const Index count = handle.bytes.copy(static_cast<char*>(buffer), wanted, handle.at);
    handle.at += count;
    return count;
  }

  std::string_view bytes;
  Index size;
  Index at = 0;
  Index end = -1;  ///< What a seek to the end gives.
  bool has_sought_end = false;
  SF_INFO info{};
  int error = SF_ERR_NO_ERROR;  ///< Why there is no `file`.
  std::unique_ptr<SNDFILE, decltype(&sf_close)> file{nullptr, sndfile().close};
};

/// The frames that a file's header promises, or SF_COUNT_MAX if it does not say.
///
/// For the formats below, libsndfile lowers the count to what fits in the file, so it is asked
/// again as if the file were longer. A count that still depends on the file's size is no promise:
/// a program that writes to a pipe puts about 2 GiB or more for a length that it does not know.
Index promised_frames(const SndfileHandle& sound) {
  constexpr std::array<int, 6> kLowered{SF_FORMAT_WAV,  SF_FORMAT_WAVEX, SF_FORMAT_RF64,
                                        SF_FORMAT_AIFF, SF_FORMAT_AU,    SF_FORMAT_CAF};
  const Index fitting = sound.info.frames;
  if (std::ranges::count(kLowered, sound.info.format & SF_FORMAT_TYPEMASK) == 0) return fitting;
  const auto frames_at = [&](Index size) { return SndfileHandle(sound.bytes, size).info.frames; };
  const Index stated = frames_at(0x7000'0000);
  return stated > fitting && stated == frames_at(0x7800'0000) ? stated : fitting;
}

/// libsndfile's words for an error, as a part of a sentence.
std::string sndfile_words(int error) {
  std::string_view words = sndfile().describe(error);
  if (words.starts_with("Error : ")) words.remove_prefix(8);
  return std::string(words.substr(0, words.find_last_not_of(". \n") + 1));
}

}  // namespace

class AudioFile::Decoder {
 public:
  explicit Decoder(const InputFile& file) : name_(file.name()), mapped_(file) {
    if (mapped_.bytes().empty()) fail("{} is empty", name_);
    open(mapped_.bytes());
    // Left in place, an ID3 tag would cost a WAV as many bytes at its end.
    SF_EMBED_FILE_INFO embedded{};
    sndfile().command(sound_->file.get(), SFC_GET_EMBED_FILE_INFO, &embedded, sizeof embedded);
    if (embedded.offset > 0 && embedded.offset < sound_->size)
      open(mapped_.bytes().substr(embedded.offset));
    info_ = sound_->info;
    check_header();
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Index rate() const { return info_.samplerate; }

  [[nodiscard]] std::optional<Index> length() const {
    constexpr Index kMostSamplesPerByte = 64;
    if (info_.frames / kMostSamplesPerByte > std::ssize(mapped_.bytes())) return std::nullopt;
    return info_.frames;
  }

  std::span<const float> read() {
    const Index wanted = std::min<Index>(kBlockSamples / info_.channels, info_.frames - done_);
    block_.resize(wanted * info_.channels);
    const Index count = sndfile().read(sound_->file.get(), block_.data(), wanted);
    if (const int error = sndfile().error(sound_->file.get()); error != SF_ERR_NO_ERROR) {
      fail("{} is damaged or cut off ({}); save or copy it again", name_, sndfile_words(error));
    }
    block_.resize(count * info_.channels);
    if (count == 0) check_end();
    check_samples();
    if (info_.channels > 1) mix(count);
    done_ += count;
    return block_;
  }

 private:
  static constexpr Index kBlockSamples = 16'384;
  static constexpr Index kHighestRate = 4'000'000;

  void open(std::string_view bytes) {
    sound_.emplace(bytes, std::ssize(bytes));
    if (sound_->file) return;
    if (sound_->error == SF_ERR_UNRECOGNISED_FORMAT)
      fail("{} is not audio in a known format; convert it to WAV or FLAC", name_);
    fail("{} cannot be read as audio ({}); copy it again, or save it as WAV or FLAC", name_,
         sndfile_words(sound_->error));
  }

  void check_header() const {
    check_not_cut_off(info_.frames, promised_frames(*sound_));
    // The last page of an Ogg file gives its length.
    if ((info_.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_OGG &&
        (info_.frames == 0 || info_.frames == SF_COUNT_MAX))
      fail("{} is cut off, or has other data after its sound; save or copy it again", name_);
    if (info_.frames == 0) {
      fail("{} holds no samples according to its header; if it should have sound, save it again",
           name_);
    }
    if (rate() > kHighestRate)
      fail("{} is damaged: its header gives a sample rate of {} Hz", name_, rate());
  }

  void check_not_cut_off(Index frames, Index promised) const {
    if (frames >= promised || promised == SF_COUNT_MAX) return;
    fail(
        "{} is cut off or damaged: it has {} of the {} samples that its header promises; save or "
        "copy it again",
        name_, frames, promised);
  }

  void check_end() const {
    check_not_cut_off(done_, info_.frames);
    if (done_ == 0) fail("{} holds no samples", name_);
    if (mixed_energy_ < 1e-3 * energy_) {
      fail("{} has channels that cancel when they are mixed; invert one, or keep only one", name_);
    }
  }

  void check_samples() const {
    // Beyond this, a sample's power might not fit in a float.
    const auto is_bad = [](float sample) { return !(std::abs(sample) < 1e15F); };
    if (std::ranges::count_if(block_, is_bad) == 0) return;  // Unlike a search, it vectorises.
    const auto bad = std::ranges::find_if(block_, is_bad);
    const Index place = done_ + (bad - block_.begin()) / info_.channels;
    fail("{} holds {} in place of a sample at {:.3f} s", name_, *bad,
         static_cast<double>(place) / info_.samplerate);
  }

  void mix(Index count) {
    const Index channels = info_.channels;
    for (Index i = 0; i < count; ++i) {
      double sum = 0;
      double squares = 0;
      for (const double sample : std::span(block_).subspan(i * channels, channels)) {
        sum += sample;
        squares += sample * sample;
      }
      energy_ += squares;
      mixed_energy_ += sum * sum;
      block_[i] = static_cast<float>(sum / info_.channels);
    }
    block_.resize(count);
  }

  std::string name_;
  MappedFile mapped_;
  std::optional<SndfileHandle> sound_;
  SF_INFO info_{};
  std::vector<float> block_;
  Index done_ = 0;
  double energy_ = 0;        ///< Of the channels apart,
  double mixed_energy_ = 0;  ///< and of their sum.
};

AudioFile::AudioFile(const std::string& path) {
  // Opening a pipe would wait for its writer.
  if (is_special_file(path))
    fail("cannot read {}: it is a folder, pipe or device, not an audio file", printable(path));
  decoder_ = std::make_unique<Decoder>(InputFile(path));
}

AudioFile::~AudioFile() = default;

const std::string& AudioFile::name() const {
  return decoder_->name();
}

Index AudioFile::rate() const {
  return decoder_->rate();
}

std::optional<Index> AudioFile::length() const {
  return decoder_->length();
}

std::span<const float> AudioFile::read() {
  return decoder_->read();
}

}  // namespace shoal
