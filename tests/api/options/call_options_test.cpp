#include <map>

#include "shoal/backtest.h"
#include "shoal/bench.h"
#include "shoal/convert.h"
#include "shoal/search.h"
#include "shoal/stream.h"
#include "support/jobs.h"

namespace shoal::test {
namespace {

using testing::ThrowsMessage;

class CallOptions : public Jobs {
 protected:
  const std::string rows = folder.write("rows.csv", kFleetHeader + fleet_rows("a", 30));
  const Options training{{"target", "y"}, {"by", "id"},       {"epochs", "2"},
                         {"sep", ","},    {"max-time", "99"}, {"seed", "77"}};
  const Model model = train(rows, training).model;
  const Table table =
      model.predict(rows).table.add("a", std::vector(30, 0.5)).add("b", std::vector(30, 0.5));
};

/// The first of some values that the option takes.
Options only(const OptionInfo& option) {
  for (const std::string_view choice : option.choices) {
    if (!choice.ends_with('=')) return {{option.name, choice}};
  }
  for (const char* value : {"true", "3", "0.5", "lr=0.5", "beta1=0.5", "utf-8"}) {
    try {
      return {{option.name, value}};
    } catch (const UsageError&) {
      continue;
    }
  }
  throw Error(fmt::format("no value suits {}", option.name));
}

TEST_F(CallOptions, EachCallRefusesExactlyTheOptionsThatAreNotForIt) {
  // A call that takes the option soon fails on these.
  const std::filesystem::path absent = folder.path("absent.csv");
  const std::map<std::string, std::function<void(const Options&)>> calls{
      {"train", [&](const Options& given) { train_from(model, absent, given); }},
      {"backtest", [&](const Options& given) { backtest(absent, given); }},
      {"predict", [&](const Options& given) { model.predict(absent, given); }},
      {"forecast", [&](const Options& given) { model.forecast(absent, given); }},
      {"eval", [&](const Options& given) { model.evaluate(absent, given); }},
      {"align", [&](const Options& given) { model.align(absent, given); }},
      {"info", [&](const Options& given) { model.info(given); }},
      {"report", [&](const Options& given) { model.report(absent, given); }},
      {"convert", [&](const Options& given) { convert(absent, folder.path("a.npy"), given); }},
      {"bench", [&](const Options& given) { static_cast<void>(bench("none", given)); }},
      {"stream", [&](const Options& given) { Stream(model, given); }},
      {"search", [&](const Options& given) { Search(0, 0, given); }}};
  // As their headers list them.
  const std::map<std::string, std::string> of_libraries{
      {"stream", " id missing decimal date-format "},
      {"search", " net optimizer population lr set seed init threads device "}};
  for (const OptionInfo& option : option_reference()) {
    Options given = only(option);
    if (option.value == "FILE") given.set(option.name, folder.path("file"));
    if (option.name == "device") given.set("device", "cpu");
    for (const auto& [name, call] : calls) {
      const bool is_taken =
          of_libraries.contains(name)
              ? of_libraries.at(name).find(fmt::format(" {} ", option.name)) != std::string::npos
              : fmt::format(" {} ", option.commands).find(" " + name + " ") != std::string::npos;
      std::string message;
      try {
        call(given);
      } catch (const Error& error) {
        message = error.what();
      }
      EXPECT_EQ(!message.starts_with(fmt::format("{} takes no --{},",
                                                 name == "eval" ? "evaluate" : name, option.name)),
                is_taken)
          << name << " --" << option.name << ": " << message;
    }
  }
}

TEST_F(CallOptions, TheSetThatTrainedAModelServesItsPredictions) {
  EXPECT_EQ(csv_of(model.predict(rows, training)), csv_of(model.predict(rows)));
  EXPECT_EQ(csv_of(model.predict(table, training)), csv_of(model.predict(table)));
  EXPECT_EQ(model.evaluate(rows, training).json(), model.evaluate(rows).json());
  const Options more{{"epochs", "1"}, {"max-time", "9"}};
  EXPECT_EQ(train_from(model, rows, more).model.predict(rows, more).table.rows(), 30);
  EXPECT_THAT([&] { model.predict(rows, Options(training).set("epochs", 3)); },
              ThrowsMessage<UsageError>(HasSubstr("predict takes no --epochs")));
  EXPECT_THAT([&] { model.predict(rows, Options(training).set("folds", 3)); },
              ThrowsMessage<UsageError>(HasSubstr("predict takes no --folds")));
}

TEST_F(CallOptions, AnOptionThatWouldHaveNoEffectIsRefused) {
  const auto is_refused = [](const char* words) {
    return ThrowsMessage<UsageError>(HasSubstr(words));
  };
  for (const Options& given :
       {Options{{"sep", ";"}}, Options{{"decimal", ","}}, Options{{"header", "2"}},
        Options{{"encoding", "cp1251"}}, Options{{"sheet", "2"}}}) {
    EXPECT_THAT([&] { model.predict(table, given); }, is_refused("and there is none"));
    EXPECT_THAT([&] { train(table, given); }, is_refused("and there is none"));
    EXPECT_THAT([&] { train(folder.path("a.npy"), given); }, is_refused("and there is none"));
    EXPECT_THAT([&] { model.report(given); }, is_refused("and there is none"));
  }
  EXPECT_THAT([&] { model.report({{"gaps", "zero"}}); }, is_refused("none was given"));
  EXPECT_THAT([&] { model.predict(rows, {{"gaps", "zero"}}); }, is_refused("makes none"));
  EXPECT_THAT([&] { model.evaluate(rows, {{"floor", "0"}}); }, is_refused("makes none"));
  EXPECT_THAT([&] { model.predict(rows, {{"ignore", "a"}}); }, is_refused("own columns by name"));
  model.save(folder.path("m.shoal"));
  EXPECT_THAT(
      [&] {
        convert(folder.path("m.shoal"), folder.path("n.shoal"), {{"target", "a"}});
      },
      is_refused("this is a model"));
  EXPECT_THAT(
      [&] {
        convert(rows, folder.path("a.npy"), {{"id", "a"}});
      },
      is_refused("this is data"));
}

}  // namespace
}  // namespace shoal::test
