#include "io/audio/audio_extent.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

#include "base/fail.h"
#include "io/audio/audio_packets.h"

namespace shoal {
namespace {

/// A format of chunks that each have a name and a size.
struct ChunkFormat {
  std::string_view magic;
  std::string_view sound;  ///< How the name of the chunk of samples starts.
  bool big_endian = false;
  Index first = 12;
  Index name_bytes = 4;
  Index size_bytes = 4;
  Index alignment = 2;
  Index counted = 0;  ///< The bytes of a chunk's head that its size includes.
};

constexpr std::array kChunkFormats{
    ChunkFormat{"RIFF", "data"},
    ChunkFormat{"RF64", "data"},
    ChunkFormat{"RIFX", "data", true},
    ChunkFormat{"FORM", "SSND", true},                     // AIFF
    ChunkFormat{"riff", "data", false, 40, 16, 8, 8, 24},  // Wave64
    ChunkFormat{"caff", "data", true, 8, 4, 8, 1},
};

/// Whether a size is what a writer that cannot seek puts for one that it does not know yet: about
/// the most that fits, with or without a sign.
bool is_stand_in(std::uint64_t size) {
  return (size >= 0x7EFF'0000 && size <= 0x8000'0000) ||
         (size >= 0xFFFF'0000 && size <= 0xFFFF'FFFF) || size >= 0x7FFF'FFFF'FFFF'0000;
}

class ExtentFinder {
 public:
  ExtentFinder(std::string_view file, const std::string& name) : bytes_(file), name_(name) {}

  AudioExtent run() {
    skip_tags();
    const auto* format = std::ranges::find(kChunkFormats, text_at(0, 4), &ChunkFormat::magic);
    if (format != kChunkFormats.end()) check_chunks(*format);
    if (bytes_.starts_with(".snd") || bytes_.starts_with("dns.")) check_au();
    if (bytes_.starts_with("NIST_1A")) check_sphere();
    extent_.bytes = audio_packets(bytes_, name_);
    return extent_;
  }

 private:
  [[nodiscard]] Index size() const { return std::ssize(bytes_); }

  /// As much of it as the file has.
  [[nodiscard]] std::string_view text_at(Index at, Index count) const {
    return bytes_.substr(std::min(at, size()), count);
  }

  [[nodiscard]] std::uint64_t number_at(Index at, Index count) const {
    std::string digits(text_at(at, count));
    if (!big_endian_) std::ranges::reverse(digits);
    std::uint64_t number = 0;
    for (const unsigned char digit : digits) number = number << 8 | digit;
    return number;
  }

  void skip_tags() {
    while (bytes_.starts_with("ID3") && size() >= 10 && bytes_[3] <= 4) {
      Index length = 0;
      for (const char digit : text_at(6, 4)) length = length << 7 | (digit & 0x7F);
      const bool has_footer = (bytes_[5] & 0x10) != 0;
      length += has_footer ? 20 : 10;
      const std::size_t next = bytes_.find_first_not_of('\0', length);  // Padding may overrun it.
      if (next == std::string_view::npos) fail_in_header();
      bytes_.remove_prefix(next);
    }
  }

  [[noreturn]] void fail_in_header() const {
    fail("{} is cut off before its sound starts; save or copy it again", name_);
  }

  void check_held(Index start, std::uint64_t promised) const {
    if (start > size()) fail_in_header();
    if (promised <= static_cast<std::uint64_t>(size() - start)) return;
    fail(
        "{} is cut off: it has {} of the {} bytes of sound that its header promises; save or copy "
        "it again",
        name_, size() - start, promised);
  }

  void check_chunks(const ChunkFormat& format) {
    constexpr std::uint64_t kMp3Encoding = 0x55;
    big_endian_ = format.big_endian;
    const Index head = format.name_bytes + format.size_bytes;
    Index long_size_at = 0;
    for (Index at = format.first; at + head <= size();) {
      const Index size_at = at + format.name_bytes;
      if (text_at(at, 4) == format.sound) {
        if (long_size_at > 0) return check_sound(format, at + head, long_size_at, 8);
        return check_sound(format, at + head, size_at, format.size_bytes);
      }
      if (text_at(at, 4) == "fmt " && number_at(at + head, 2) == kMp3Encoding) wraps_mp3_ = true;
      if (text_at(at, 4) == "ds64" && format.magic == "RF64") long_size_at = at + head + 8;
      const auto length =
          static_cast<Index>(std::min(number_at(size_at, format.size_bytes), bytes_.size()));
      const Index end = at + head + std::max<Index>(length - format.counted, 0);
      // Some writers leave out the byte that pads a chunk of odd size.
      at = text_at(end, 4) == format.sound ? end : round_up(end, format.alignment);
    }
    if (text_at(8, 4) == "WAVE" && number_at(4, 4) + 8 > bytes_.size()) fail_in_header();
  }

  void check_sound(const ChunkFormat& format, Index start, Index size_at, Index size_bytes) {
    const std::uint64_t stated = number_at(size_at, size_bytes);
    const std::uint64_t held = size() - start + format.counted;
    const bool is_streamed =
        stated == 0 ? !starts_chunk(start) : stated > held && is_stand_in(stated);
    const std::uint64_t meant = is_streamed ? held : stated;
    const std::uint64_t length = meant - std::min<std::uint64_t>(meant, format.counted);
    check_held(start, length);
    const Index end = start + static_cast<Index>(length);
    if (format.size_bytes == 4) check_rest(end);
    if (wraps_mp3_) {
      bytes_ = bytes_.substr(start, length);
      return;
    }
    if (is_streamed) patch(size_at, size_bytes, held);
    // libsndfile would take all that follows in a Wave64 file for sound.
    if (format.magic == "riff") bytes_ = bytes_.substr(0, end);
  }

  void patch(Index at, Index count, std::uint64_t number) {
    extent_.patch_at = at;
    for (Index i = 0; i < count; ++i, number >>= 8) extent_.patch += static_cast<char>(number);
    if (number > 0) fail("{} is too long for its format, which ends at 4 GiB; use FLAC", name_);
    if (big_endian_) std::ranges::reverse(extent_.patch);
  }

  [[nodiscard]] bool starts_chunk(Index at) const {
    const auto is_printable = [](char c) { return c >= ' ' && c <= '~'; };
    return at + 8 <= size() && std::ranges::all_of(text_at(at, 4), is_printable) &&
           number_at(at + 4, 4) <= static_cast<std::uint64_t>(size() - at - 8);
  }

  /// Chunks, tags, padding and a little litter may follow the sound. More than that is sound too,
  /// from a recorder that was stopped before it brought the header up to date.
  void check_rest(Index end) const {
    constexpr Index kMostLitter = 1024;
    for (const Index at : {end, round_up(end, 2)}) {
      if (text_at(at, 4) == text_at(0, 4) && text_at(at + 8, 4) == text_at(8, 4))
        fail_as_joined_audio(name_);
      if (starts_chunk(at) || text_at(at, 3) == "ID3" || text_at(at, 8) == "APETAGEX") return;
    }
    if (bytes_.find_first_not_of('\0', end + kMostLitter) == std::string_view::npos) return;
    fail(
        "{} has {} bytes more than its header tells of, as if its recording was interrupted; "
        "repair it or save it again",
        name_, size() - end);
  }

  void check_au() {
    big_endian_ = bytes_.front() == '.';
    const std::uint64_t stated = number_at(8, 4);
    check_held(static_cast<Index>(number_at(4, 4)), stated == 0xFFFF'FFFF ? 0 : stated);
  }

  void check_sphere() const {
    constexpr Index kHeaderBytes = 1024;
    const std::string_view header = text_at(0, kHeaderBytes);
    if (header.find("embedded-") != std::string_view::npos)
      fail("{} is a compressed SPHERE file; convert it to WAV with sph2pipe", name_);
    std::uint64_t promised = 1;
    for (const std::string_view key :
         {"sample_count -i ", "channel_count -i ", "sample_n_bytes -i "}) {
      const std::size_t at = header.find(key);
      std::uint64_t value = 1;
      if (at != std::string_view::npos)
        std::from_chars(header.data() + at + key.size(), header.data() + header.size(), value);
      promised *= value;
    }
    check_held(kHeaderBytes, promised);
  }

  std::string_view bytes_;
  const std::string& name_;
  bool big_endian_ = false;
  bool wraps_mp3_ = false;
  AudioExtent extent_;
};

}  // namespace

AudioExtent AudioExtent::of(std::string_view file, const std::string& name) {
  return ExtentFinder(file, name).run();
}

}  // namespace shoal
