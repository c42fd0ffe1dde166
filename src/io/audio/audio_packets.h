#pragma once

#include <string>
#include <string_view>

namespace shoal {

/// The part of a FLAC, Ogg or MP3 file that is for its decoder, without the tags after it; all of
/// any other file. Throws an Error about the file `name` where a decoder would skip sound, or stop
/// early, and not say so.
std::string_view audio_packets(std::string_view bytes, const std::string& name);

[[noreturn]] void fail_as_joined_audio(const std::string& name);

}  // namespace shoal
