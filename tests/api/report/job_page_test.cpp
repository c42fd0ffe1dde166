// The pages that whole jobs write, in a browser.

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
