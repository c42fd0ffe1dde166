#include <cmath>
#include <thread>

#include <gmock/gmock.h>

#include "io/arrow/arrow.h"
#include "shoal/shoal.h"
#include "shoal/train.h"
#include "support/jobs.h"

namespace shoal::test {
namespace {

/// Frees what a call leaves in out().
template <class T, auto Free = shoal_free>
class Owned {
 public:
  Owned() = default;
  ~Owned() { Free(value_); }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  T** out() { return &value_; }
  operator T*() const { return value_; }

 private:
  T* value_ = nullptr;
};
using CTable = Owned<shoal_table, shoal_table_free>;
using CModel = Owned<shoal_model, shoal_model_free>;

MATCHER(IsOk, "") {
  *result_listener << shoal_message();
  return arg == SHOAL_OK;
}
MATCHER_P2(Fails, status, words, "") {
  *result_listener << shoal_message();
  return arg == status && std::string_view(shoal_message()).find(words) != std::string_view::npos;
}

std::string bytes_of(const shoal_model* model) {
  Owned<void> bytes;
  std::int64_t size = 0;
  EXPECT_THAT(shoal_model_to_bytes(model, bytes.out(), &size), IsOk());
  return {static_cast<char*>(static_cast<void*>(bytes)), static_cast<std::size_t>(size)};
}

class CInterface : public Jobs {
 protected:
  CInterface() {
    const std::vector<const char*> shops{"a,b", "007"};
    std::vector<std::int32_t> codes;
    std::vector<float> x;
    std::vector<std::string> ids;
    for (int row = 0; row < kRows; ++row) {
      codes.push_back(row % 2);
      ids.emplace_back(shops[row % 2]);
      x.push_back(row == 3 ? NAN : static_cast<float>(row % 7));
      y.push_back(row % 5);
    }
    rows.add("shop, town", ids).add("x", std::vector<double>(x.begin(), x.end())).add("y", y);
    shoal_table_create(table.out());
    EXPECT_THAT(shoal_table_add_text(table, "shop, town", shops.data(), 2, codes.data(), kRows),
                IsOk());
    EXPECT_THAT(shoal_table_add_numbers(table, "x", SHOAL_FLOAT32, x.data(), kRows), IsOk());
    EXPECT_THAT(shoal_table_add_numbers(table, "y", SHOAL_FLOAT64, y.data(), kRows), IsOk());
  }

  shoal_status train_with(const char* options, CModel& model, shoal_monitor monitor = nullptr) {
    return shoal_train(table, nullptr, options, monitor, this, model.out(), nullptr);
  }

  static constexpr int kRows = 60;
  std::vector<double> y;
  Table rows;
  CTable table;
};

TEST_F(CInterface, EachFormOfJsonIsItsFlag) {
  CModel model;
  ASSERT_THAT(train_with(R"({"target": "y", "by": ["shop, town"], "net": [4, "3:tanh"],
      "epochs": 2, "weight_decay": 0.25, "strict": true, "async": false, "lr": null,
      "set": {"beta1": 0.8}, "sweep": {"batch": [4, 8]}, "transform": {"x": "log1p"}})",
                         model),
              IsOk());
  const Options same{{"target", "y"},      {"by", R"("shop, town")"}, {"net", "4,3:tanh"},
                     {"epochs", "2"},      {"weight-decay", "0.25"},  {"set", "beta1=0.8"},
                     {"sweep", "batch=4"}, {"sweep", "batch=8"},      {"transform", "x=log1p"}};
  const Model expected = train(rows, same).model;
  EXPECT_EQ(bytes_of(model), expected.bytes());

  CTable result;
  ASSERT_THAT(shoal_model_predict(model, table, nullptr, result.out(), nullptr), IsOk());
  std::vector<double> values(kRows);
  ASSERT_THAT(shoal_table_numbers(result, "prediction", values.data(), kRows), IsOk());
  EXPECT_EQ(values, expected.predict(rows).table.numbers("prediction"));
  Owned<char*> texts;
  std::vector<std::int32_t> codes(kRows);
  ASSERT_THAT(shoal_table_text(result, "shop, town", texts.out(), codes.data(), kRows), IsOk());
  EXPECT_STREQ(texts[codes[1]], "007");
  EXPECT_EQ(texts[2], nullptr);
}

TEST_F(CInterface, BadOptionsAreWrongUsage) {
  for (const auto& [json, words] : std::vector<std::pair<std::string, std::string>>{
           {"{", "not JSON"},
           {"[]", "must be a JSON object"},
           {"{\"target\": \"\xff\"}", "not JSON"},
           {R"({"epocs": null})", "unknown option 'epocs'"},
           {R"({"epochs": -1})", R"("epochs": expected)"},
           {R"({"max_tim": 1})", "unknown option 'max_tim'"},
           {R"({"max_time": 1, "max-time": 2})", "given twice"},
           {R"({"folds": 2})", R"(train takes no "folds")"},
           {R"({"target": "y", "gaps": "zero"})", R"(name the time column with "time")"},
           {R"({"features": []})", "at least one column"},
           {R"({"labels": [1, 2]})", "the name of a file"},
           {R"({"output": "-"})", "prints nothing"},
           {R"({"by": [[["a"]]]})", "cannot take"},
           {R"({"by": [null]})", "cannot take"},
           {std::string(1'000'000, '['), "nested"}}) {
    CModel model;
    EXPECT_THAT(train_with(json.c_str(), model), Fails(SHOAL_WRONG_USAGE, words));
    EXPECT_EQ(model, nullptr);
  }
}

TEST_F(CInterface, BadArgumentsChangeNothing) {
  const auto wrong = [](const char* words) { return Fails(SHOAL_WRONG_USAGE, words); };
  const std::vector<std::int32_t> codes(kRows, 1);
  const char* const text = "a";
  EXPECT_THAT(shoal_table_add_text(table, "t", &text, 1, codes.data(), kRows), wrong("code 1"));
  EXPECT_THAT(shoal_table_add_text(table, "t", &text, 1, nullptr, kRows), wrong("no codes"));
  const std::vector<std::int32_t> first(kRows, 0);
  for (const auto& [name, words] :
       {std::pair<const char*, const char*>{nullptr, "has no class"}, {"\xff", "not UTF-8"}})
    EXPECT_THAT(shoal_table_add_classes(table, "t", &name, 1, first.data(), kRows), wrong(words));
  EXPECT_THAT(shoal_set_language("cobol"), wrong("python, java or csharp"));
  EXPECT_THAT(shoal_table_add_numbers(table, "n", 9, y.data(), kRows), wrong("no shoal_type"));
  EXPECT_THAT(shoal_table_add_numbers(table, "n", 0, y.data(), -1), wrong("below 0"));
  EXPECT_THAT(shoal_table_add_numbers(table, nullptr, 0, y.data(), 1), wrong("'name' is NULL"));
  EXPECT_THAT(shoal_table_add_numbers(table, "n", 0, y.data(), 5), Fails(SHOAL_FAILED, "5 rows"));
  EXPECT_THAT(shoal_table_numbers(table, "y", y.data(), 5), wrong("60 rows, not 5"));
  EXPECT_THAT(shoal_model_predict(nullptr, table, nullptr, nullptr, nullptr), wrong("is NULL"));
  Owned<char*> names;
  ASSERT_THAT(shoal_table_names(table, names.out()), IsOk());
  EXPECT_EQ(names[3], nullptr);

  CTable file;
  ASSERT_THAT(shoal_table_open("absent.csv", file.out()), IsOk());
  EXPECT_THAT(shoal_table_add_numbers(file, "n", 0, y.data(), 1), wrong("stands for the file"));
  CModel model;
  EXPECT_THAT(shoal_model_from_bytes("encog,", 6, model.out()), Fails(SHOAL_FAILED, "given bytes"));
  EXPECT_THAT(shoal_model_from_bytes(nullptr, 0, model.out()), Fails(SHOAL_FAILED, "cut off"));
  EXPECT_THAT(train_with(R"({"target": "y", "device": "cuda:99"})", model),
              Fails(SHOAL_DEVICE_FAILED, "cuda:99"));
}

TEST_F(CInterface, AFaultOnAWorkerThreadIsAStatusWithAMessageForTheCaller) {
  const std::string good = make_rows(
      200'000, [](int, double a, double b) { return fmt::format("{:.3f},{:.3f}", a, b); });
  CTable file;
  shoal_table_open(folder.write("bad.csv", "a,y\n" + good + "1,2,3\n" + good).c_str(), file.out());
  CModel model;
  const auto go_on = [](const shoal_progress*, void*) { return 1; };
  EXPECT_THAT(shoal_train(file, nullptr, R"({"target": "y", "threads": 4})", go_on, nullptr,
                          model.out(), nullptr),
              Fails(SHOAL_FAILED, "line 200002"));
  std::thread([] {
    EXPECT_STREQ(shoal_message(), "");
    shoal_table_create(nullptr);
  }).join();
  EXPECT_THAT(shoal_message(), HasSubstr("line 200002"));
}

TEST_F(CInterface, AMonitorStopsAJobWhichKeepsItsModel) {
  const char* const endless = R"({"target": "y", "validate": 0, "epochs": 1000000000})";
  CModel model;
  const auto stop = [](const shoal_progress* now, void*) { return now->epoch > 0 ? 0 : 1; };
  ASSERT_THAT(train_with(endless, model, stop), Fails(SHOAL_INTERRUPTED, "best weights"));
  EXPECT_EQ(json_of(Model::from_bytes(bytes_of(model)).info())["statuses"]["interrupted"], 1);

  CModel other;
  const auto rude = [](const shoal_progress*, void*) -> std::int32_t { throw 1; };
  EXPECT_THAT(train_with(endless, other, rude), Fails(SHOAL_FAILED, "callback"));
}

TEST_F(CInterface, AnArrowStreamOutlivesItsTableAndReadsBack) {
  ArrowArrayStream stream;
  {
    CTable own;
    const std::vector<const char*> texts{"é", nullptr, "b"};
    const std::vector<double> numbers{NAN, 1.5, 2};
    shoal_table_create(own.out());
    shoal_table_add_text(own, "t", texts.data(), 3, nullptr, 3);
    shoal_table_add_numbers(own, "n", SHOAL_FLOAT64, numbers.data(), 3);
    ASSERT_THAT(shoal_table_to_arrow(own, &stream), IsOk());
    shoal_table_add_numbers(own, "later", SHOAL_FLOAT64, numbers.data(), 3);
  }
  const Frame frame = read_arrow(stream);
  ASSERT_THAT(frame.names(), ElementsAre("t", "n"));
  const Column& text = frame.columns[0];
  EXPECT_THAT((std::vector{text.text(0), text.text(1), text.text(2)}), ElementsAre("é", "", "b"));
  EXPECT_EQ(frame.columns[1].missing, 1);
  EXPECT_EQ(frame.columns[1].number(1), 1.5);
  CTable again;
  EXPECT_THAT(shoal_table_from_arrow(&stream, again.out()), Fails(SHOAL_WRONG_USAGE, "released"));
}

TEST_F(CInterface, ACheckpointKnowsABorrowedArrayAndAModelInMemory) {
  const std::array<std::int64_t, 2> shape{kRows / 2, 2};
  CTable array;
  ASSERT_THAT(shoal_table_view(SHOAL_FLOAT64, y.data(), shape.data(), 2, array.out()), IsOk());
  const auto train_from = [&](const shoal_model* start, const std::string& more, CModel& model) {
    const std::string options = fmt::format(R"({{"target": "x1", "validate": 0, {}}})", more);
    return shoal_train(array, start, options.c_str(), nullptr, nullptr, model.out(), nullptr);
  };
  std::array<CModel, 6> models;
  ASSERT_THAT(train_from(nullptr, R"("epochs": 1)", models[0]), IsOk());
  const std::string job = fmt::format(R"("epochs": 1000000000, "max_time": 0.05, "output": "{}")",
                                      folder.path("m.shoal"));
  ASSERT_THAT(train_from(models[0], job, models[1]), IsOk());
  const std::string resumed = job + R"(, "resume": true)";
  EXPECT_THAT(train_from(models[0], resumed, models[2]), IsOk());
  EXPECT_THAT(train_from(models[1], resumed, models[3]), testing::Not(IsOk()));
  y[0] += 1;
  EXPECT_THAT(train_from(models[0], resumed, models[4]), testing::Not(IsOk()));
  EXPECT_THAT(shoal_message(), HasSubstr("data"));
}

TEST_F(CInterface, AStreamTakesTextAndNumbers) {
  CModel model;
  ASSERT_THAT(train_with(R"({"target": "y", "epochs": 2})", model), IsOk());
  Owned<shoal_stream, shoal_stream_free> stream;
  ASSERT_THAT(shoal_stream_create(model, nullptr, stream.out()), IsOk());
  const std::array<const char*, 2> texts{"007", nullptr};
  const std::array<double, 2> numbers{0, 1};
  double answer = 0;
  ASSERT_THAT(shoal_stream_step(stream, numbers.data(), texts.data(), 2, &answer, 1), IsOk());
  const Prediction expected = Model::from_bytes(bytes_of(model)).predict(rows);
  EXPECT_NEAR(answer, expected.table.numbers("prediction")[1], 1e-6);
  EXPECT_THAT(shoal_stream_step(stream, nullptr, texts.data(), 2, &answer, 1),
              Fails(SHOAL_WRONG_USAGE, "'numbers' is NULL"));
  EXPECT_THAT(shoal_stream_step(stream, numbers.data(), nullptr, 2, &answer, 0),
              Fails(SHOAL_WRONG_USAGE, "1 value, not 0"));
}

}  // namespace
}  // namespace shoal::test
