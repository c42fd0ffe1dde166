#pragma once

#include <string>
#include <string_view>
#include <vector>

// The library's messages name options as the program does, such as `--date-format dmy`. Here they
// get the spelling of the caller's language, such as `date_format="dmy"`.

namespace shoal::c {

/// From now on, wherever a user's text in a message could be taken for an option or for advice on
/// the program, it gets invisible marks, which keep respell() away from it.
void mark_users_text();

/// Throws a UsageError unless it is c, python, java or csharp.
void set_language(std::string_view name);

/// A message or a summary for that language, without those marks.
std::string respell(std::string_view text);
std::vector<std::string> respell(std::vector<std::string> texts);

}  // namespace shoal::c
