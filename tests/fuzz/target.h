#pragma once

#include <string>
#include <string_view>

// A target takes any bytes. It may throw a shoal::Error; anything else that escapes is a finding.

namespace shoal::fuzz {

void csv(std::string_view bytes);
void cell(std::string_view bytes);
void train(std::string_view bytes);
void egb(std::string_view bytes);
void npy(std::string_view bytes);
void eg(std::string_view bytes);
void model(std::string_view bytes);
void net(std::string_view bytes);
void journal(std::string_view bytes);
void audio(std::string_view bytes);

/// Changes one part of a model file and keeps its framing. Empty if `bytes` are none.
std::string mutate_model(std::string_view bytes, unsigned seed);

/// Ends the run as a finding unless the property `holds`.
void expect(bool holds, std::string_view property);

/// That a terminal would obey nothing in `text` but its line breaks.
void expect_printable(std::string_view text);

/// The path of a file in memory that holds `bytes` until the next call.
std::string file_of(std::string_view bytes);

}  // namespace shoal::fuzz
