#include "model/file/model_file.h"

#include "base/archive.h"
#include "io/safetensors.h"
#include "model/members/net.h"
#include "support/tones.h"

namespace shoal::test {
namespace {

class ModelFile : public Jobs {
 protected:
  std::string refusal(const std::string& bytes) const {
    return error_of([&] { static_cast<void>(Model::load(folder.write("bad.shoal", bytes))); });
  }

  std::string with_metadata(const std::string& key, const std::string& value) const {
    return edited(path, [&](TensorFile& file) { file.metadata[key] = value; });
  }

  /// That file after a change, under a right checksum.
  std::string edited(const std::string& model_path,
                     const std::function<void(TensorFile&)>& change) const {
    InputFile in(model_path);
    TensorFile file = TensorFile::read(in);
    change(file);
    file.metadata["checksum"] = fmt::format("{:016x}", file.checksum("checksum"));
    OutputFile out(folder.path("edited"));
    file.write(out);
    out.commit();
    return folder.read("edited");
  }

  const std::string csv =
      kFleetHeader + fleet_rows("caf\u00E9", 30) + fleet_rows("short", 1) + fleet_rows("b", 30);
  const std::string path = folder.path("m.shoal");
  const Model model =
      train_on(csv,
               {{"by", "id"}, {"net", "2"}, {"epochs", "2"}, {"ensemble", "2"}, {"output", path}})
          .model;
  const std::string bytes = read_file(path);
};

TEST_F(ModelFile, LoadsAsItWasSaved) {
  const Model loaded = Model::load(path);
  EXPECT_EQ(csv_of(predict_on(loaded, csv)), csv_of(predict_on(model, csv)));
  EXPECT_EQ(loaded.info().json(), model.info().json());
  loaded.save(folder.path("again.shoal"));
  EXPECT_EQ(folder.read("again.shoal"), bytes);
}

TEST_F(ModelFile, IsASafetensorsFile) {
  std::uint64_t size = 0;
  std::memcpy(&size, bytes.data(), 8);
  auto header = nlohmann::json::parse(bytes.substr(8, size));
  for (const auto& value : header["__metadata__"]) EXPECT_TRUE(value.is_string());
  header.erase("__metadata__");
  const std::map<std::string, Index> widths{{"U8", 1}, {"F32", 4}, {"F64", 8}, {"I64", 8}};
  Index total = 0;
  for (const auto& tensor : header) {
    Index length = widths.at(tensor["dtype"]);
    EXPECT_EQ((8 + size + tensor["data_offsets"][0].get<Index>()) % length, 0);
    for (const Index side : tensor["shape"]) length *= side;
    EXPECT_EQ(tensor["data_offsets"][1].get<Index>() - tensor["data_offsets"][0].get<Index>(),
              length);
    total += length;
  }
  EXPECT_EQ(8 + size + total, bytes.size());
  EXPECT_EQ(header["groups.ensembles.members.weights"]["shape"][0], 2 * 2 * 9);
}

TEST_F(ModelFile, IsRefusedIfCutOffAnywhere) {
  for (std::size_t size = 0; size < bytes.size(); size += 7)
    ASSERT_THAT(refusal(bytes.substr(0, size)), HasSubstr("cut off")) << size;
  EXPECT_THAT(refusal(bytes + "x"), HasSubstr("after its end"));
  EXPECT_THAT(refusal(csv), HasSubstr("another kind of file"));
}

TEST_F(ModelFile, NoChangedBitGivesAnotherModel) {
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    std::string changed = bytes;
    changed[at] = static_cast<char>(changed[at] ^ (1 << at % 8));
    if (refusal(changed) != "no error") continue;
    Model::load(folder.path("bad.shoal")).save(folder.path("again.shoal"));
    ASSERT_EQ(folder.read("again.shoal"), bytes) << at;
  }
}

TEST_F(ModelFile, IsRefusedIfNewerOrInconsistent) {
  EXPECT_THAT(refusal(with_metadata("format_version", "3")), HasSubstr("use a newer shoal"));
  EXPECT_THAT(refusal(with_metadata("schema", "[]")), HasSubstr("malformed"));
  const auto with_tensor = [&](const char* name, const char* dtype, const std::string& content) {
    return refusal(edited(path, [&](TensorFile& file) { file.tensors[name] = {dtype, content}; }));
  };
  EXPECT_EQ(with_tensor("groups.count", "I64", pack(Index{3})), "no error");
  EXPECT_THAT(with_tensor("groups.count", "I64", pack(Index{1} << 60)), HasSubstr("too short"));
  EXPECT_THAT(with_tensor("groups.count", "I64", pack(Index{2})), HasSubstr("too long"));
  EXPECT_THAT(with_tensor("groups.count", "I64", pack(Index{-5})), HasSubstr("below 0"));
  EXPECT_THAT(with_tensor("groups.count", "F64", pack(3.0)), HasSubstr("not of the type I64"));
  EXPECT_THAT(with_tensor("runs", "I64", pack(Index{1'000'001})),
              HasSubstr("limit of 1000000 members"));
  EXPECT_THAT(with_tensor("variants.member.kind", "U8", "fog"),
              HasSubstr("'fog', which this release"));
  // It could change the predictions.
  EXPECT_THAT(with_tensor("groups.table.bounds", "F64", pack(1.0)), HasSubstr("use a newer shoal"));
}

TEST_F(ModelFile, AFieldThatAnOlderFileLacksKeepsItsDefault) {
  const Model older = Model::from_bytes(edited(path, [](TensorFile& file) {
    for (const char* name : {"pooling", "pooling.count", "groups.ensembles.trust",
                             "groups.table.scores.confusion.count", "groups.series.count"})
      EXPECT_EQ(file.tensors.erase(name), 1) << name;
  }));
  EXPECT_EQ(older.bytes(), bytes);
}

TEST_F(ModelFile, AFalseCountCannotFillTheMemoryWithDefaults) {
  EXPECT_THAT(refusal(edited(path,
                             [](TensorFile& file) {
                               file.tensors = {{"shared.count", {"I64", pack(Index{1} << 60)}}};
                             })),
              HasSubstr("has no values"));
}

TEST_F(ModelFile, OfFormat1IsRefusedIfInconsistent) {
  const auto with_architecture = [&](const auto& change) {
    return refusal(
        edited(source_file("tests/fixtures/format1/regression.shoal"), [&](TensorFile& file) {
          auto json = nlohmann::json::parse(file.metadata["architecture"]);
          change(json);
          file.metadata["architecture"] = json.dump();
        }));
  };
  EXPECT_EQ(with_architecture([](auto&) {}), "no error");
  EXPECT_THAT(with_architecture([](auto& json) { json["ids"] = 1e300; }), HasSubstr("malformed"));
  EXPECT_THAT(with_architecture([](auto& json) { json["ids"] = 3'000'000'000'000; }),
              HasSubstr("too short"));
  EXPECT_THAT(with_architecture([](auto& json) {
                for (auto& variant : json["variants"]) variant["net"] = "200000";
              }),
              HasSubstr("too short"));
  EXPECT_THAT(with_architecture([](auto& json) { json["ensemble"] = 1'000'001; }),
              HasSubstr("limit of 1000000 members"));
}

TEST_F(ModelFile, IsRefusedIfTwoValuesOfACategoryAreOne) {
  InputFile in(path);
  auto schema = nlohmann::json::parse(TensorFile::read(in).metadata.at("schema"));
  schema["features"][0].update(
      {{"kind", "category"}, {"levels", {"True", "a", "true"}}, {"rare_levels", 0}});
  EXPECT_THAT(refusal(with_metadata("schema", schema.dump())), HasSubstr("'true' twice"));
}

TEST_F(ModelFile, IsRefusedIfItTakesDifferencesOfRowsInNoOrder) {
  InputFile in(path);
  auto schema = nlohmann::json::parse(TensorFile::read(in).metadata.at("schema"));
  schema["features"][0]["transform"] = "diff";
  EXPECT_THAT(refusal(with_metadata("schema", schema.dump())), HasSubstr("no order"));
}

TEST_F(ModelFile, IsRefusedBeyondItsLimits) {
  const auto framed = [](const std::string& header, std::uint64_t size) {
    return std::string(reinterpret_cast<const char*>(&size), sizeof size) + header;
  };
  EXPECT_THAT(refusal(framed("{}", 100'000'001)), HasSubstr("limit of 100000000 bytes"));
  EXPECT_THAT(refusal(framed(std::string(33, '['), 33)),
              HasSubstr("nested beyond the limit of 32"));
  for (const char* key : {"schema", "options"})
    EXPECT_THAT(refusal(with_metadata(key, std::string(33, '['))), HasSubstr("limit of 32")) << key;
  // Within a string, brackets are text.
  nlohmann::json options{{"target", {"\\\"" + std::string(40, '[') + std::string(2000, ':')}}};
  while (options.size() < 1000) options[std::to_string(options.size())] = {""};
  EXPECT_EQ(refusal(with_metadata("options", options.dump())), "no error");
  options["more"] = {""};
  EXPECT_THAT(refusal(with_metadata("options", options.dump())), HasSubstr("limit of 1000 keys"));

  auto schema = json_of(model.info())["schema"];
  schema["features"] = 9'000'000;
  EXPECT_THAT(refusal(with_metadata("schema", schema.dump())),
              HasSubstr("too short for its features"));
}

TEST_F(ModelFile, IsRefusedForSizesThatItsBytesDoNotBound) {
  const auto refusal_after = [](const std::string& file, const auto& change) {
    TrainedModel model = load_model_file(file);
    change(model);
    return error_of([&] { parse_model(model_bytes(model), "it"); });
  };
  EXPECT_THAT(refusal_after(
                  source_file("tests/fixtures/format1/forecaster.shoal"),
                  [](TrainedModel& f) { f.groups[0].series->targets[0].intervals.grid.resize(1); }),
              HasSubstr("do not suit"));
  EXPECT_THAT(
      refusal_after(path, [](TrainedModel& f) { f.groups[0].table->validation_rows = INT64_MAX; }),
      HasSubstr("limits of 0 and 1000000000000"));
  EXPECT_THAT(refusal_after(path,
                            [](TrainedModel& f) {
                              const auto member = f.groups[0].member().clone();
                              member->runs[0].curve.losses.resize(98);
                              f.groups[0].ensembles[0].members[0] = member;
                            }),
              HasSubstr("limit of 48 points"));
  EXPECT_THAT(refusal_after(path,
                            [](TrainedModel& f) {
                              f.schema.targets.resize(40'000, {"y"});
                              f.variants.resize(2'502, Variant(f.variants[0]));
                            }),
              HasSubstr("limit of 100000000"));
  EXPECT_THAT(refusal_after(source_file("tests/fixtures/format1/images.shoal"),
                            [](TrainedModel& f) {
                              std::string net = "conv:1:1:padding=20000";
                              for (int i = 0; i < 900; ++i) net += ",maxpool:1";
                              const auto member = std::make_shared<NetMember>();
                              member->describe_as(net + ",conv:1:1:stride=50000",
                                                  Loss::cross_entropy);
                              f.variants[0].untrained = member;
                            }),
              HasSubstr("memory cannot hold"));
}

TEST_F(ModelFile, IsRefusedIfItsCalendarIsMalformed) {
  const std::string csv = "t,y\n2024-01-01,1\n2024-01-02,2\n2024-01-03,4\n";
  const auto schema =
      json_of(train_on(csv, {{"time", "t"}, {"target", "y"}, {"output", path}}).report)["schema"];
  const auto refusal_with = [&](const char* change) {
    nlohmann::json changed = schema;
    changed["time"]["calendar"].update(nlohmann::json::parse(change));
    return refusal(with_metadata("schema", changed.dump()));
  };
  EXPECT_EQ(refusal_with(R"({"closed_steps": [[5, 7]], "closed_dates": [0]})"), "no error");
  for (
      const char* change :
      {R"({"step": 0})", R"({"slack": -1})", R"({"closed_steps": [[0, 7]]})",
       R"({"closed_steps": [[2, 4], [3, 5]]})", R"({"closed_dates": [366]})",
       R"({"months": {"day": 0, "business": false, "time": 0, "earlier_day": 0, "earliest_day": 0, "weekday": -1}})"})
    EXPECT_THAT(refusal_with(change), HasSubstr("malformed")) << change;
}

TEST_F(ModelFile, IsRefusedIfItsRecordingsOrTokensAreInconsistent) {
  const Options options{{"task", "ctc"}, {"net", "none"}, {"epochs", "0"}, {"output", path}};
  const auto schema = json_of(train_on(write_tones(folder, ".wav", 5), options).report)["schema"];
  const auto refusal_with = [&](const char* place, const nlohmann::json& value) {
    nlohmann::json changed = schema;
    changed[nlohmann::json::json_pointer(place)] = value;
    return refusal(with_metadata("schema", changed.dump()));
  };
  EXPECT_EQ(refusal_with("/recording/stack", 3), "no error");
  for (const char* place : {"/recording/stack", "/recording/width", "/recording/sound/rate",
                            "/recording/sound/window", "/recording/sound/hop"}) {
    for (const Index value : {Index{0}, Index{1} << 62})
      EXPECT_THAT(refusal_with(place, value), HasSubstr("malformed")) << place;
  }
  for (const char* token : {"", "a", "bb"})
    EXPECT_THAT(refusal_with("/targets/0/alphabet/1", token), HasSubstr("tokens are malformed"));
  EXPECT_THAT(refusal_with("/features/0/kind", "number"), HasSubstr("do not suit"));
  EXPECT_THAT(refusal_with("/task", "regression"), HasSubstr("loss does not suit"));
}

using OldFiles = Jobs;

// These files are never made again: they are what users of format 1 hold.
TEST_F(OldFiles, Format1StillGivesItsPredictionsAndTrainsOn) {
  const std::map<std::string, std::string> data_of{
      {"regression", "data"}, {"classes", "data"},    {"counts", "data"},   {"positions", "data"},
      {"series", "steps"},    {"sequences", "steps"}, {"windows", "steps"}, {"next_class", "steps"},
      {"encog", "encog"},     {"context", "context"}, {"search", "search"}, {"images", "images"},
      {"speech", "speech"},   {"words", "words"}};
  for (const auto& [name, table] : data_of) {
    SCOPED_TRACE(name);
    const std::string stem = source_file("tests/fixtures/format1/" + name);
    const std::string data = source_file("tests/fixtures/format1/" + table + ".csv");
    const Model model = Model::load(stem + ".shoal");
    // An alignment has probabilities, where a transcript alone would hide a small change.
    const bool aligns = name == "speech" || name == "words";
    const auto expected = nlohmann::json::parse(read_file(stem + ".json"))["columns"].flatten();
    const auto actual =
        json_of((aligns ? model.align(data) : model.predict(data)).report)["columns"].flatten();
    ASSERT_EQ(actual.size(), expected.size());
    for (const auto& [key, value] : expected.items()) {
      if (value.is_number()) {
        EXPECT_NEAR(actual[key], value, 1e-4) << key;
      } else {
        EXPECT_EQ(actual[key], value) << key;
      }
    }
    EXPECT_NO_THROW(train(data, {{"init", stem + ".shoal"}, {"epochs", "1"}}));
    EXPECT_EQ(csv_of(Model::from_bytes(model.bytes()).predict(data)), csv_of(model.predict(data)));
  }
}

// These were those of format 1, saved by the first release of format 2. They are never made again.
TEST_F(OldFiles, Format2StillGivesTheSameModels) {
  int count = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(source_file("tests/fixtures/format2"))) {
    const Model earlier =
        Model::load(source_file("tests/fixtures/format1") / file.path().filename());
    EXPECT_EQ(Model::load(file.path()).bytes(), earlier.bytes()) << file.path();
    ++count;
  }
  EXPECT_GE(count, 8);
}

// Business days in January and February, with an event that is blank on most. It is never made
// again.
TEST(StoredCalendar, StillGivesItsDatesAndForecasts) {
  const std::string folder = source_file("tests/fixtures/calendar/");
  const Table next = Model::load(folder + "model.shoal").forecast(folder + "data.csv").table;
  EXPECT_THAT(next.text("t"), ElementsAre("2024-01-01", "2024-01-02", "2024-01-03"));
  EXPECT_THAT(next.numbers("prediction"),
              testing::Pointwise(testing::DoubleNear(1e-3), {100.0124, 110.0155, 120.1649}));
}

// Its forecasts depend on every input of the mixing nets, and on effects, a closed day and a hole.
// It is never made again.
TEST(StoredMixing, StillGivesItsForecasts) {
  const std::string folder = source_file("tests/fixtures/mixing/");
  const Table next = Model::load(folder + "model.shoal")
                         .forecast(folder + "data.csv", {{"quantiles", "0.9"}})
                         .table;
  EXPECT_THAT(next.numbers("prediction"),
              testing::Pointwise(testing::DoubleNear(2e-3), {168.608, 129.777, 0.000}));
  EXPECT_THAT(next.numbers("q0.9"),
              testing::Pointwise(testing::DoubleNear(2e-3), {179.947, 137.608, 0.000}));
}

TEST_F(OldFiles, AForecasterHoldsNoneOfItsRowsOnceItIsSavedAgain) {
  const std::string path = source_file("tests/fixtures/format1/forecaster.shoal");
  const auto reals = [](const std::string& bytes) {
    std::size_t count = 0;
    for (const auto& [name, tensor] : TensorFile::parse(bytes).tensors)
      count += tensor.dtype == "F64" ? tensor.bytes.size() / sizeof(double) : 0;
    return count;
  };
  // It had the last 60 values of each of its series.
  EXPECT_LT(reals(Model::load(path).bytes()) + 120, reals(read_file(path)));
}

TEST(FormatOne, AForecasterStillGivesItsForecasts) {
  const std::string data = source_file("tests/fixtures/format1/forecaster.csv");
  for (const std::string name : {"forecaster", "forecaster_windows", "forecaster_all_lags"}) {
    SCOPED_TRACE(name);
    const std::string stem = source_file("tests/fixtures/format1/" + name);
    const Table table = Model::load(stem + ".shoal").forecast(data).table;
    const auto expected = nlohmann::json::parse(read_file(stem + ".json"))["columns"];
    EXPECT_EQ(table.text("day"), expected["day"].get<std::vector<std::string>>());
    for (const char* column : {"prediction", "q0.1", "q0.9"})
      EXPECT_THAT(table.numbers(column),
                  testing::Pointwise(testing::DoubleNear(1e-3),
                                     expected[column].get<std::vector<double>>()));
    EXPECT_NO_THROW(train(data, {{"init", stem + ".shoal"}, {"epochs", "1"}}));
  }
}

}  // namespace
}  // namespace shoal::test
