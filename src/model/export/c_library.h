#pragma once

#include <string>
#include <string_view>

namespace shoal::c99 {

/// The functions that `code` calls, with those that they call, in an order that compiles. They
/// stand in for libm and libc. As in a Source, `@` is the prefix.
std::string library_for(std::string_view code);

}  // namespace shoal::c99
