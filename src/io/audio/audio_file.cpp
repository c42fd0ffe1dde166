#include "io/audio/audio_file.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <mutex>
#include <vector>

#include <sndfile.h>

#include "base/fail.h"
#include "base/file.h"
#include "base/shared_library.h"
#include "base/text.h"
#include "io/audio/audio_extent.h"

namespace shoal {
namespace {

/// It is loaded on demand: with its seven codecs it would slow the start of every command.
struct Sndfile {
  decltype(&sf_open_virtual) open = nullptr;
  decltype(&sf_readf_float) read = nullptr;
  decltype(&sf_error) error = nullptr;
  decltype(&sf_error_number) describe = nullptr;
  decltype(&sf_close) close = nullptr;
  std::mutex opening;  ///< Why a file did not open is kept in a global.

  Sndfile() {
    const SharedLibrary library("libsndfile.so.1");
    if (!library.find("sf_open_virtual", open) || !library.find("sf_readf_float", read) ||
        !library.find("sf_error", error) || !library.find("sf_error_number", describe) ||
        !library.find("sf_close", close)) {
      fail("reading audio needs libsndfile (libsndfile1 on Debian): {}", library.problem());
    }
  }
};

Sndfile& sndfile() {
  static Sndfile library;
  return library;
}

/// An extent as a file for libsndfile.
struct ExtentCursor {
  AudioExtent extent;
  Index at = 0;

  static ExtentCursor& of(void* self) { return *static_cast<ExtentCursor*>(self); }
  static sf_count_t size(void* self) { return std::ssize(of(self).extent.bytes); }
  static sf_count_t tell(void* self) { return of(self).at; }

  static sf_count_t seek(sf_count_t offset, int whence, void* self) {
    // Told where an MP3 ends, its decoder guesses a length, and libsndfile would stop there.
    if (whence == SEEK_END && of(self).extent.bytes.starts_with('\xFF')) return -1;
    const Index from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? tell(self) : size(self);
    if (offset < -from || offset > SF_COUNT_MAX - from) return -1;
    return of(self).at = from + offset;
  }

  static sf_count_t read(void* buffer, sf_count_t wanted, void* self) {
    auto& [extent, at] = of(self);
    const Index count = std::min<Index>(wanted, size(self) - at);
    if (count <= 0) return 0;
    std::memcpy(buffer, extent.bytes.data() + at, count);
    for (Index i = 0; i < std::ssize(extent.patch); ++i) {
      const Index place = extent.patch_at + i - at;
      if (place >= 0 && place < count) static_cast<char*>(buffer)[place] = extent.patch[i];
    }
    at += count;
    return count;
  }
};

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
    cursor_.extent = AudioExtent::of(mapped_.bytes(), name_);
    open();
    if (info_.frames == 0) fail_without_samples();
    if (rate() > kHighestRate) fail("{} is damaged: it claims a rate of {} Hz", name_, rate());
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
    const Index count = sndfile().read(file_.get(), block_.data(), wanted);
    if (const int error = sndfile().error(file_.get()); error != SF_ERR_NO_ERROR) {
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

  void open() {
    SF_VIRTUAL_IO calls{ExtentCursor::size, ExtentCursor::seek, ExtentCursor::read, nullptr,
                        ExtentCursor::tell};
    const std::lock_guard lock(sndfile().opening);
    file_.reset(sndfile().open(&calls, SFM_READ, &info_, &cursor_));
    if (file_) return;
    const int error = sndfile().error(nullptr);
    if (error == SF_ERR_UNRECOGNISED_FORMAT)
      fail("{} is not audio in a known format; convert it to WAV or FLAC", name_);
    fail("{} cannot be read as audio ({}); save it again as WAV or FLAC", name_,
         sndfile_words(error));
  }

  [[noreturn]] void fail_without_samples() const { fail("{} holds no samples", name_); }

  void check_end() const {
    if (done_ < info_.frames && info_.frames != SF_COUNT_MAX) {
      fail(
          "{} is cut off: it has {} of the {} samples that its header promises; save or copy it "
          "again",
          name_, done_, info_.frames);
    }
    if (done_ == 0) fail_without_samples();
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
  ExtentCursor cursor_;
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, decltype(&sf_close)> file_{nullptr, sndfile().close};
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
