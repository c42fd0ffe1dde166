// The HTML report, as a browser shows it.

#include "api/report/page.h"

#include <algorithm>
#include <cmath>
#include <string>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "api/report/influence.h"
#include "support/browser.h"

namespace shoal::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

Json net(const std::string& id, const Json& ratio, int rows = 10) {
  Json net = Json::parse(R"({
    "curves": [{"name": "net", "stride": 2, "training": [9, 1, 0.1], "validation": [null]}],
    "plot": {"actual": [1, 2, null, 4], "times": [[0, 6]], "band": "80% interval",
             "forecasts": [{"name": "forecast", "from": 4, "values": [5, 6],
                            "low": [4, 4], "high": [6, 8]}]}})");
  net["cells"] = Json::array({id, rows});
  net["ratio"] = ratio;
  return net;
}

Json report(const Json& nets) {
  return {{"title", "Sales"},
          {"columns", Json::array({"city", "rows"})},
          {"nets", nets},
          {"times", {{"texts", {"Jan", "Feb", "Mar", "Apr", "May", "Jun"}}}}};
}

TEST(Page, EscapesWhatCouldEndItsScript) {
  EXPECT_THAT(render_page({{"title", "</script>&\u2028\u2029\xFF\u00A8{{content}}"}}),
              HasSubstr(R"("\u003c/script\u003e\u0026\u2028\u2029)"
                        "\uFFFD\u00A8{{content}}\"}</script>"));
}

TEST(Page, HostileTextStaysTextAndOddNumbersAreDrawn) {
  SHOAL_NEED_BROWSER();
  const std::string text = "<!--<script></script><img src=x onerror=\"window.ran=1\">";
  Json content = report({net(text, 1e300), net("__proto__", 1), net("", 1), net("שלום", 0),
                         net("a+b #%", 1), net("unscored", nullptr)});
  content["title"] = content["ratio_label"] = content["columns"][1] = text;
  content["verdict"]["text"] = content["warnings"][0] = text;
  content["facts"][0] = Json::array({text, text});
  content["tables"][0] = {{"title", text}, {"head", {text}}, {"rows", {{text}}}};
  content["confusions"][0] = {{"title", text}, {"classes", {text}}, {"cells", {{0, 0, 1}}}};
  Json& first = content["nets"][0];
  first["note"] = first["curves"][0]["name"] = text;
  first["plot"]["band"] = content["times"]["texts"][0] = text;
  first["plot"]["inputs"][0] = {{"name", text}, {"values", {1, 2}}};
  const std::vector<Influences> influences(
      2, {text, text, {{text, 1e308, {}, {text}, {-1e308}}, {text, NAN, {1}, {}, {0}}}});
  content["influences"] = influences_json(influences);
  int i = 0;
  for (const char* values :
       {"[1.7e308, -1.7e308]", "[5e-324, 0]", "[7, 7]", "[0]", "[null]", "[]"}) {
    Json& odd = content["nets"][i++];
    odd["plot"]["actual"] = odd["curves"][0]["training"] = Json::parse(values);
    odd["plot"].erase("forecasts");
  }

  const std::string dom = dom_after(render_page(content), R"(
    for (let i = 6; i > 0; --i) {
      $(`.nets tbody tr:nth-child(${i})`).click();
      if (/NaN|Infinity|undefined/.test($('main').innerHTML)) log('misdrawn');
    }
    for (const id of ['__proto__', 'a+b #%']) {
      history.replaceState(null, '', '#id=' + encodeURIComponent(id));
      dispatchEvent(new Event('hashchange'));
      log(texts('.detail h2'));
    }
    log(`images: ${document.images.length}, ran: ${window.ran}`);)");
  EXPECT_THAT(dom, AllOf(HasSubstr("<h1><bdi>&lt;!--&lt;script&gt;&lt;/script&gt;&lt;img src=x"),
                         HasSubstr("\n__proto__\na+b #%\nimages: 0, ran: undefined\n"),
                         HasSubstr("שלום"), HasSubstr("(empty)"), Not(HasSubstr("misdrawn"))));
}

TEST(Page, ListsTheWorstFirstAndSortsFiltersAndSelects) {
  SHOAL_NEED_BROWSER();
  Json content = report({net("n10", 0.5, 9), net("none", nullptr, 100), net("n2", 1.5, 20),
                         net("broken", 0.7, 3), net("N1", 0.9, 50)});
  content["nets"][3]["failed"] = true;
  const std::string dom = dom_after(render_page(content), R"(
    const state = step => log(`${step}: ${texts('.nets td:first-child')}, ${texts('.detail h2')}`);
    const sort = column => $(`.nets th:nth-child(${column}) button`).click();
    state('open');
    sort(2); state('ratio');
    sort(3); state('rows');
    sort(1); state($('[aria-sort=ascending]').textContent);
    $('.nets tbody tr:nth-child(2)').click(); state('click');
    document.activeElement.dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowDown'}));
    state(location.hash);
    $('input').value = 'n1'; $('input').dispatchEvent(new Event('input')); state('filter');
    $('.detail svg').dispatchEvent(new PointerEvent('pointermove', {clientX: 9999}));
    log(texts('.detail .readout > *'));)");
  EXPECT_THAT(dom, HasSubstr(R"(
open: broken|n2|N1|n10|none, broken
ratio: n10|N1|n2|broken|none, broken
rows: none|N1|n2|n10|broken, broken
city: broken|N1|n2|n10|none, broken
click: broken|N1|n2|n10|none, N1
#id=n2: broken|N1|n2|n10|none, n2
filter: N1|n10, N1
Jun|forecast: 6 (4 to 8)
)"));
  EXPECT_THAT(dom, AllOf(HasSubstr("80% interval"), HasSubstr("log scale")));
}

TEST(Page, TenThousandNetsKeepTheDomSmall) {
  SHOAL_NEED_BROWSER();
  Json nets;
  for (int i = 0; i < 10'000; ++i) {
    nets.push_back({{"cells", {fmt::format("n{}", i), i}}, {"ratio", i > 0 ? i / 8000.0 : 1e9}});
  }
  const std::string dom = dom_after(render_page(report(nets)), R"(
    $('.next').click();
    log(texts('[role=status], .nets tbody tr:first-child td'));)");
  EXPECT_LT(std::ranges::count(dom, '<'), 2000);
  EXPECT_THAT(dom, AllOf(HasSubstr("\nn9980|1.248|9,980|21–40 of 10,000\n"),
                         HasSubstr("7,999 of 10,000 are below 1"),
                         HasSubstr("The last bar holds all that are 1.25 or more")));
}

TEST(Page, ShowsConfusionsAndALoneNet) {
  SHOAL_NEED_BROWSER();
  Json content = report(Json::array({net("", nullptr)}));
  content["confusions"] = Json::parse(R"([
    {"title": "few", "classes": ["a", "b"], "cells": [[0, 0, 6], [0, 1, 2], [1, 1, 1200]]},
    {"title": "many"}])");
  Json& many = content["confusions"][1];
  for (int i = 0; i < 300; ++i) {
    many["classes"].push_back(fmt::format("c{}", i));
    many["cells"].push_back({i, i, 1000});
  }
  many["cells"].push_back({298, 299, 7});
  const std::string dom = dom_after(render_page(content), R"(
    log(texts('.confusion:first-child tbody td'));
    log(`tables: ${texts('.nets')}, charts: ${document.querySelectorAll('svg').length}`);)");
  EXPECT_THAT(dom, AllOf(HasSubstr("\n6|2|75%|·|1,200|100%\ntables: , charts: 2\n"),
                         HasSubstr("the 20 most confused of 300 classes"),
                         HasSubstr("actual c298, predicted c299: 7 of 1,007")));
}

}  // namespace
}  // namespace shoal::test
