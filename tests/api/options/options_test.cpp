#include "shoal/options.h"

#include "support/jobs.h"

namespace shoal::test {
namespace {

using OptionRules = Jobs;

TEST_F(OptionRules, ListsTakeCommasRepeatsAndQuotes) {
  Options options{{"features", "a, b"}, {"features", "\"c,d\""}, {"net", "1"}, {"net", "2,3"}};
  EXPECT_THAT(options.values().at("features"), ElementsAre("a", "b", "c,d"));
  EXPECT_THAT(options.values().at("net"), ElementsAre("2,3"));
  EXPECT_THAT(options.set("features", "e").values().at("features"), ElementsAre("e"));
}

TEST_F(OptionRules, ABadValueIsRefusedAtOnceUnderItsOptionsName) {
  const std::vector<std::pair<std::string, std::string>> cases{{"lr", "0"},
                                                               {"lr", "nan"},
                                                               {"lr", "0,1"},
                                                               {"epochs", "-1"},
                                                               {"epochs", "1.5"},
                                                               {"epochs", "1e99"},
                                                               {"dropout", "1"},
                                                               {"validate", "20"},
                                                               {"threads", "0"},
                                                               {"seed", "-1"},
                                                               {"ensemble", "0"},
                                                               {"net", "8:magic"},
                                                               {"optimizer", "newton"},
                                                               {"sep", "ab"},
                                                               {"sep", "\""},
                                                               {"device", "cuda:first"},
                                                               {"sweep", "lr"},
                                                               {"sweep", "lr=x"},
                                                               {"sweep", "by=a"},
                                                               {"set", "beta1=2"},
                                                               {"set", "gamma=1"},
                                                               {"target", ""},
                                                               {"target", "\"a"},
                                                               {"strict", "maybe"}};
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { Options().set(bad.first, bad.second); },
                testing::ThrowsMessage<UsageError>(testing::StartsWith("--" + bad.first + ":")))
        << bad.second;
  }
  EXPECT_THROW(Options().set("colour", "red"), UsageError);
}

TEST_F(OptionRules, EveryChoiceThatIsOfferedIsTaken) {
  int offered = 0;
  for (const OptionInfo& option : option_reference()) {
    for (const std::string_view choice : option.choices) {
      ++offered;
      if (choice.ends_with('=')) {
        EXPECT_THAT([&] { Options().set(option.name, fmt::format("{}?", choice)); },
                    testing::ThrowsMessage<UsageError>(testing::Not(
                        testing::AnyOf(HasSubstr("unknown constant"), HasSubstr("cannot sweep")))));
      } else {
        EXPECT_NO_THROW(Options().set(option.name, choice));
      }
    }
  }
  EXPECT_GT(offered, 100);
}

TEST_F(OptionRules, ContradictionsAreFoundBeforeTheDataIsRead) {
  for (Options options :
       {Options{{"optimizer", "rprop"}, {"batch", "32"}}, Options{{"set", "momentum=0.5"}},
        Options{{"sweep", "lr=0.1"}, {"validate", "0"}},
        Options{{"task", "classification"}, {"loss", "mae"}}, Options{{"output", "model.csv"}},
        Options{{"sweep", "lr=0.1"}, {"lr", "0.2"}}, Options{{"sweep", "momentum=0.5"}}}) {
    EXPECT_THROW(train(folder.path("absent.csv"), options.set("target", "y")), UsageError);
  }
}

TEST_F(OptionRules, TheReferencePageFollowsFromTheTable) {
  std::string tables;
  std::string_view group;
  for (const OptionInfo& option : option_reference()) {
    if (std::exchange(group, option.group) != option.group) {
      tables += fmt::format(
          "\n## {}\n\n| Option | Meaning | Default | Commands |\n| --- | --- | --- | --- |\n",
          group);
    }
    tables +=
        fmt::format("| `--{}{}{}` | {} | {} | {} |\n", option.name, option.value.empty() ? "" : " ",
                    option.value, option.help, option.fallback, option.commands);
  }
  EXPECT_TRUE(read_file(source_file("docs/reference/options.md")).ends_with(tables))
      << "docs/reference/options.md should end with:\n"
      << tables << "(end)";
}

}  // namespace
}  // namespace shoal::test
