#pragma once

#include <string>
#include <string_view>

#include <gtest/gtest.h>

namespace shoal::test {

bool has_browser();

/// Opens `html` in headless Chromium, runs `script` once it has loaded, and returns the DOM. Script
/// and style elements are left out, so whatever is found in the result is on the page.
///
/// `script` may call `$(selector)`, `texts(selector)`, which joins the matches' text with '|', and
/// `log(text)`, which adds a line to the result. Throws if Chromium fails, any script throws, or
/// the page tries something that its content security policy forbids.
std::string dom_after(const std::string& html, std::string_view script = "");

}  // namespace shoal::test

#define SHOAL_NEED_BROWSER() \
  if (!::shoal::test::has_browser()) GTEST_SKIP() << "Install chromium to run this test."
