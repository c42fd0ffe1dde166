// The pages that whole jobs write, in a browser.

#include "api/internals.h"
#include "api/report/model_report.h"
#include "support/browser.h"
#include "support/forecasts.h"

namespace shoal::test {
namespace {

using JobPages = Forecasts;

TEST_F(JobPages, AForecastersShowsIdsAndNamesAsTextWithTheWorstFirst) {
  const std::string id = "</script><img src=x onerror=alert(1)>";
  const std::string csv = "id,t,<b>y</b>\n" + wave_rows("a", 90) + wave_rows(id, 3);
  const Options options{{"target", "<b>y</b>"},
                        {"output", folder.path("m.shoal")},
                        {"report", folder.path("r.html")}};
  const Training training = fit(csv, options);
  EXPECT_EQ(Model::load(folder.path("m.shoal")).report(), training.model.report());
  SHOAL_NEED_BROWSER();
  const std::string dom = dom_after(folder.read("r.html"), R"(
      log('first: ' + $('.nets tbody tr').cells[0].textContent);
      document.querySelectorAll('.nets tbody tr')[1].click();
      log('plots: ' + (document.querySelectorAll('.detail svg path').length >= 5));
      log('elements: ' + document.querySelectorAll('img, h1 b').length);)");
  EXPECT_THAT(dom,
              AllOf(HasSubstr("first: &lt;/script&gt;&lt;img"),
                    HasSubstr("Forecast of &lt;b&gt;y&lt;/b&gt; by id"), HasSubstr("plots: true"),
                    HasSubstr("elements: 0"), HasSubstr("too few steps")));
}

TEST_F(JobPages, AForecastersOpensOnTheTotalAndLeadsToEachSeries) {
  const std::string csv = kSeriesHeader + wave_rows("a", 90) + wave_rows("b", 90);
  const Model model = fit(csv, {{"point", "mean"}, {"report", folder.path("r.html")}}).model;
  const Table table = forecast_on(model, csv).table;
  const double first = where(table, "id", "a")[0] + where(table, "id", "b")[0];
  SHOAL_NEED_BROWSER();
  const std::string dom = dom_after(folder.read("r.html"), R"(
      log(all('main > section h2').slice(0, 2).map(node => node.textContent).join('|'));
      log(texts('.headlines dt'));
      $('.lead details').ontoggle();
      log(texts('.lead tbody tr:first-child td'));
      for (const link of all('.largest a')) {
        link.click();
        if (texts('.detail h2') !== link.textContent) log('misled');
      })");
  EXPECT_THAT(
      dom,
      AllOf(HasSubstr(fmt::format(
                "\nTotal y|The series, largest first\n"
                "Forecast for 90 to 92|Against 84 to 86|Miss of its past forecasts\n90|{:.1f}\n",
                first)),
            Not(HasSubstr("misled"))));
}

TEST_F(JobPages, RankTheInputsAndShowTheirEffects) {
  Plots plots{.influences = {{"y",
                              "units",
                              {{"shelf", 2, {}, {"low", "high"}, {-2, 2.5}},
                               {"level", 1},
                               {"price", 8, {1, 2, 4}, {}, {9, 0, -12}}}},
                             {"z", "log odds of yes", std::vector<Influence>(40, {"other", 1})}}};
  const auto page_of = [&](const Model& model) {
    const TrainedModel& trained = Internals::trained(model);
    return model_page(trained, trained.groups, plots, {});
  };
  EXPECT_THAT(page_of(fit(kSeriesHeader + wave_rows("a", 30)).model),
              HasSubstr(R"("unit":"units","inputs":[{"name":"price")"));
  const std::string csv =
      "x,y\n" + make_rows(30, [](int row, double, double) { return fmt::format("{0},{0}", row); });
  const std::string page = page_of(train_on(csv, {{"epochs", "1"}}).model);
  SHOAL_NEED_BROWSER();
  EXPECT_THAT(
      dom_after(page, R"(
      const bars = '.split > :first-child';
      log(texts(`${bars} .clipped`) + ' ' + all(`${bars} i`).map(bar => bar.style.width));
      log(texts('.effect h3, .effect circle, .effect .bars > :not(.track)'));
      $('select').selectedIndex = 1;
      $('select').onchange();
      log(all('.track').length + ' and ' + texts('.influence summary'));)"),
      HasSubstr("\nprice|shelf|level 100%,25%,12.5%\n"
                "price|1: +9|2: 0|4: -12|shelf|low|-2|high|+2.50\n15 and 25 more inputs\n"));
}

TEST_F(JobPages, ABacktestsShowsItsFolds) {
  backtest_on(kSeriesHeader + wave_rows("a", 90), {{"report", folder.path("r.html")}});
  SHOAL_NEED_BROWSER();
  EXPECT_THAT(
      dom_after(folder.read("r.html")),
      AllOf(HasSubstr("Backtest of y by id"), HasSubstr("fold 3"), HasSubstr("80% interval")));
}

TEST_F(JobPages, AClassifiersShowsItsConfusionsFromTheSavedFile) {
  const std::string csv = "x,y\n" + make_rows(60, [](int row, double, double) {
                            return row < 37 ? "0,cat" : row < 40 ? "0,dog" : "1,dog";
                          });
  train_on(csv, {{"validate", "0"}, {"output", folder.path("m.shoal")}});
  const std::string page = Model::load(folder.path("m.shoal")).report();
  EXPECT_THAT(page, HasSubstr("[[0,0,37],[1,0,3],[1,1,20]]"));
  SHOAL_NEED_BROWSER();
  EXPECT_THAT(dom_after(page, "log('cells: ' + texts('.confusion td'))"), HasSubstr("37"));
}

TEST_F(JobPages, NeverTakeThePlaceOfTheDataOrTheModel) {
  const std::string csv = kSeriesHeader + wave_rows("a", 30);
  EXPECT_THAT(refusal(csv, {{"report", folder.path("train.csv")}}), HasSubstr("would overwrite"));
  EXPECT_THAT(refusal(csv, {{"report", folder.path("m")}, {"output", folder.path("m")}}),
              HasSubstr("would overwrite"));
  EXPECT_THAT(refusal(csv, {{"report", folder.path("none/r.html")}}), HasSubstr("none/r.html"));
}

}  // namespace
}  // namespace shoal::test
