#include "io/audio/audio_packets.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/fail.h"

namespace shoal {
namespace {

/// Zero beyond the end.
std::uint32_t packet_byte(std::string_view bytes, std::size_t at) {
  return at < bytes.size() ? static_cast<unsigned char>(bytes[at]) : 0;
}

[[noreturn]] void fail_in_packet(const std::string& name, std::string_view cause) {
  fail("{} is {} in the middle of its sound; save or copy it again", name, cause);
}

/// Its decoder does find what is missing or damaged.
std::string_view flac_packets(std::string_view bytes, const std::string& name) {
  constexpr std::size_t kOldTagBytes = 128;
  if (bytes.size() >= 8 && bytes.find(bytes.substr(0, 8), 1) != std::string_view::npos)
    fail_as_joined_audio(name);
  const auto bits = 1 + ((packet_byte(bytes, 20) & 1) << 4 | packet_byte(bytes, 21) >> 4);
  if (bytes.size() > 21 && bits != 8 && bits != 16 && bits != 24)
    fail("{} is a FLAC of {} bits a sample; save it with 16 or 24, or as WAV", name, bits);
  if (bytes.size() > kOldTagBytes && bytes.substr(bytes.size() - kOldTagBytes).starts_with("TAG"))
    bytes.remove_suffix(kOldTagBytes);
  return bytes;
}

/// By RFC 3533. It is not zlib's CRC, which takes the bits the other way round.
bool ogg_checksum_holds(std::string_view page) {
  static constexpr auto kTable = [] {
    std::array<std::uint32_t, 256> table{};
    for (std::uint32_t i = 0; i < table.size(); ++i) {
      table[i] = i << 24;
      for (int bit = 0; bit < 8; ++bit) table[i] = table[i] << 1 ^ (table[i] >> 31) * 0x04C1'1DB7;
    }
    return table;
  }();
  std::uint32_t stated = 0;
  std::uint32_t sum = 0;
  for (std::size_t i = 0; i < page.size(); ++i) {
    const bool is_stated = i >= 22 && i < 26;
    if (is_stated) stated |= packet_byte(page, i) << 8 * (i - 22);
    sum = sum << 8 ^ kTable[sum >> 24 ^ (is_stated ? 0 : packet_byte(page, i))];
  }
  return sum == stated;
}

/// The last page need not say that it is the last, since some recorders never do.
std::string_view ogg_packets(std::string_view bytes, const std::string& name) {
  constexpr std::size_t kHead = 27;
  constexpr std::string_view kMagic = "OggS";
  if (bytes.substr(0, 64).find("\177FLAC") != std::string_view::npos)
    fail("{} is FLAC inside Ogg; save it as plain FLAC", name);
  bool has_begun = false;
  std::string_view rest = bytes;
  while (!rest.empty() && kMagic.starts_with(rest.substr(0, kMagic.size()))) {
    const bool starts_stream = (packet_byte(rest, 5) & 2) != 0;
    if (starts_stream && has_begun) fail_as_joined_audio(name);
    has_begun = !starts_stream;
    const std::size_t segments = packet_byte(rest, kHead - 1);
    std::size_t size = kHead + segments;
    for (std::size_t i = 0; i < segments; ++i) size += packet_byte(rest, kHead + i);
    if (size > rest.size()) fail_in_packet(name, "cut off");
    if (!ogg_checksum_holds(rest.substr(0, size))) fail_in_packet(name, "damaged");
    rest.remove_prefix(size);
  }
  if (rest.find(kMagic) != std::string_view::npos) fail_in_packet(name, "damaged");
  return bytes.substr(0, bytes.size() - rest.size());
}

/// The size of the frame of MPEG layer III that starts here; 0 if none does, or it does not tell.
std::size_t mp3_frame_size(std::string_view bytes, std::size_t at) {
  // Kilobits a second, for MPEG 1 and for its extensions to a half and a quarter of its rates.
  constexpr std::array<std::size_t, 16> kFull{0,   32,  40,  48,  56,  64,  80, 96,
                                              112, 128, 160, 192, 224, 256, 320};
  constexpr std::array<std::size_t, 16> kLow{0,  8,  16, 24,  32,  40,  48, 56,
                                             64, 80, 96, 112, 128, 144, 160};
  constexpr std::array<std::size_t, 4> kRates{44'100, 48'000, 32'000};
  const auto kind = packet_byte(bytes, at + 1);
  const auto speed = packet_byte(bytes, at + 2);
  const auto version = kind >> 3 & 3;  // 3 is MPEG 1, 2 is MPEG 2, and 0 is "2.5".
  const std::size_t rate = kRates[speed >> 2 & 3] / (version == 0 ? 2 : 1);
  const std::size_t kilobits = (version == 3 ? kFull : kLow)[speed >> 4];
  if (packet_byte(bytes, at) != 0xFF || (kind & 0xE6) != 0xE2 || version == 1 || rate == 0 ||
      kilobits == 0)
    return 0;
  return 144'000 * kilobits / rate + (speed >> 1 & 1);
}

/// How many frames the first says that there are; 0 if it is an ordinary one.
std::size_t stated_mp3_frames(std::string_view bytes) {
  const std::string_view head = bytes.substr(0, 42);
  const std::size_t at = std::min(head.find("Xing"), head.find("Info"));
  if (at == std::string_view::npos || (packet_byte(bytes, at + 7) & 1) == 0) return 0;
  std::size_t count = 0;
  for (std::size_t i = 8; i < 12; ++i) count = count << 8 | packet_byte(bytes, at + i);
  return count;
}

std::string_view mp3_packets(std::string_view bytes, const std::string& name) {
  std::size_t end = 0;
  std::size_t frames = 0;
  for (; mp3_frame_size(bytes, end) > 0; ++frames) end += mp3_frame_size(bytes, end);
  if (end > bytes.size()) fail_in_packet(name, "cut off");
  // Three frames in a row do not turn up in a tag by chance.
  for (std::size_t start = end; start < bytes.size(); ++start) {
    std::size_t at = start;
    for (int i = 0; i < 2; ++i) at += mp3_frame_size(bytes, at);
    if (mp3_frame_size(bytes, at) == 0) continue;
    const std::string_view between = bytes.substr(end);
    if (between.starts_with("ID3") || between.starts_with("TAG")) fail_as_joined_audio(name);
    fail_in_packet(name, "damaged");
  }
  // Writers differ on whether the first frame counts, and some miss the last.
  const std::size_t stated = stated_mp3_frames(bytes);
  if (stated > 0 && frames > stated + 2) fail_as_joined_audio(name);
  return bytes.substr(0, end);
}

}  // namespace

std::string_view audio_packets(std::string_view bytes, const std::string& name) {
  // UTF-16's mark would pass for a frame of MPEG layer I.
  if (bytes.starts_with("\xFF\xFE")) fail("{} is not audio, but text", name);
  if (bytes.starts_with("fLaC")) return flac_packets(bytes, name);
  if (bytes.starts_with("OggS")) return ogg_packets(bytes, name);
  return mp3_frame_size(bytes, 0) > 0 ? mp3_packets(bytes, name) : bytes;
}

void fail_as_joined_audio(const std::string& name) {
  fail("{} is several files joined end to end; save them as one recording", name);
}

}  // namespace shoal
