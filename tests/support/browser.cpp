#include "support/browser.h"

#include <cstddef>
#include <cstdlib>
#include <stdexcept>

#include <fmt/format.h>

#include "support/files.h"

namespace shoal::test {
namespace {

// Goes before the page's own scripts, so that it sees their errors.
constexpr std::string_view kDriver = R"(<script>{
  const errors = [];
  const lines = [];
  const $ = selector => document.querySelector(selector);
  const all = selector => [...document.querySelectorAll(selector)];
  const texts = selector => all(selector).map(node => node.textContent).join('|');
  const log = text => lines.push(text);
  addEventListener('error', event => errors.push(event.message));
  addEventListener('securitypolicyviolation', event => errors.push(event.violatedDirective));
  addEventListener('load', () => { SCRIPT
  });
  addEventListener('load', () => setTimeout(() => {
    for (const node of all('script, style')) node.remove();
    document.body.append(`\n${lines.join('\n')}\n`);
    document.documentElement.dataset.outcome = errors.join('; ') || 'fine';
  }));
}</script>)";

std::string with_driver(std::string html, std::string_view script) {
  constexpr std::string_view kHead = "<head>";
  constexpr std::string_view kSlot = "SCRIPT";
  std::string driver(kDriver);
  driver.replace(driver.find(kSlot), kSlot.size(), script);
  const std::size_t head = html.find(kHead);
  if (head == std::string::npos) throw std::runtime_error("the page has no <head>");
  // The byte order mark gives the encoding, as the driver pushes the page's own <meta> back.
  return "\xEF\xBB\xBF" + html.insert(head + kHead.size(), driver);
}

}  // namespace

bool has_browser() {
  static const bool found = std::system("command -v chromium >/dev/null") == 0;
  return found;
}

std::string dom_after(const std::string& html, std::string_view script) {
  const Folder folder;
  folder.write("page.html", with_driver(html, script));
  const std::string command = fmt::format(
      "cd '{0}' && HOME='{0}' timeout 120 chromium --headless --no-sandbox --disable-gpu "
      "--disable-dev-shm-usage --disable-background-networking --disable-component-update "
      "--no-first-run --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND' "
      "--user-data-dir=profile --window-size=1280,900 --virtual-time-budget=1000 "
      "--dump-dom 'file://{0}page.html' </dev/null >dom 2>errors",
      folder.path());
  if (std::system(command.c_str()) != 0) {
    throw std::runtime_error("chromium failed: " + folder.read("errors"));
  }
  std::string dom = folder.read("dom");
  if (dom.find("data-outcome=\"fine\"") == std::string::npos) {
    throw std::runtime_error("a script failed or did not finish: " + dom.substr(0, 500));
  }
  return dom;
}

}  // namespace shoal::test
