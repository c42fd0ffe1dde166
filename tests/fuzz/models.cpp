// The targets that read a net: as a model file, as an EG file, and as --net.

#include <algorithm>
#include <cmath>

#include "api/internals.h"
#include "fuzz/target.h"
#include "io/encog/eg_file.h"
#include "io/safetensors.h"
#include "model/file/model_file.h"
#include "model/members/encog/encog_member.h"
#include "model/members/window_net.h"
#include "nn/net_spec.h"
#include "support/files.h"

namespace shoal::fuzz {
namespace {

void attempt(const std::function<void()>& action) {
  expect_printable(test::error_of(action));
}

/// With the checksum that its contents have, so that a changed file gets past that.
std::string resealed(std::string_view bytes) {
  constexpr std::string_view kKey = R"("checksum":")";
  const std::string checksum =
      fmt::format("{:016x}", TensorFile::parse(bytes).checksum("checksum"));
  std::string sealed(bytes);
  if (const auto at = sealed.find(kKey); at != sealed.npos)
    sealed.replace(at + kKey.size(), checksum.size(), checksum);
  return sealed;
}

/// A few rows with the columns that the model asks for.
Table rows_for(const TrainedModel& model) {
  const Schema& schema = model.schema;
  const int rows = schema.forecasts() ? 17 : schema.recording ? 1 : 3;
  Table table;
  const auto add = [&](const std::string& name, const auto& cell) {
    if (std::ranges::count(table.names(), name) > 0) return;
    std::vector<decltype(cell(0))> cells(rows);
    for (int row = 0; row < rows; ++row) cells[row] = cell(row);
    table.add(name, cells);
  };
  const auto number = [](int row) { return 1.0 + row % 4; };
  // The last rows of a series are its future.
  const auto past = [&](int row) { return row < 14 ? number(row) : std::nan(""); };
  const auto date = [](int row) { return fmt::format("2024-03-{}", 13 + row); };
  const auto one_of = [](const std::vector<std::string>& texts) {
    return [texts](int row) { return texts.empty() ? "a" : texts[row % texts.size()]; };
  };
  if (schema.sequence) add(*schema.sequence, one_of({}));
  if (schema.clock) {
    for (const std::string& name : schema.clock->columns)
      schema.clock->dated() ? add(name, date) : add(name, [](int row) { return 1.0 * row; });
  }
  for (const Feature& feature : schema.features) {
    if (feature.kind == FeatureKind::number) add(feature.name, number);
    if (feature.kind == FeatureKind::date) add(feature.name, date);
    if (feature.kind == FeatureKind::category) add(feature.name, one_of(feature.levels));
    if (feature.kind == FeatureKind::recording)
      add(feature.name, one_of({test::source_file(schema.recording->sound
                                                      ? "tests/fixtures/audio/exact.wav"
                                                      : "tests/fixtures/audio/features.npy")}));
  }
  if (schema.by_position) return table;
  for (const Target& target : schema.targets)
    schema.task == Task::regression
        ? add(target.name, past)
        : add(target.name, one_of(target.alphabet ? std::vector{target.alphabet->tokens.front()}
                                                  : target.classes));
  return table;
}

/// A net may be sound and still take minutes here.
bool is_quick(const TrainedModel& model) {
  const auto is_small = [](const Architecture& arch) {
    return arch.units() + arch.forward_work() < 100'000;
  };
  const Schema& schema = model.schema;
  const auto has_small_nets = [&](const Ensemble& ensemble) {
    return std::ranges::all_of(ensemble.members, [&](const MemberPtr& member) {
      const auto* net = dynamic_cast<const WindowNet*>(member.get());
      return is_small(net != nullptr ? net->arch(schema, ensemble.transform)
                                     : dynamic_cast<const TableMember&>(*member).arch());
    });
  };
  return schema.horizon < 1000 && std::ranges::all_of(model.shared, has_small_nets) &&
         std::ranges::all_of(model.groups.front().ensembles, has_small_nets);
}

void use(TrainedModel loaded) {
  const auto model = std::make_shared<const TrainedModel>(std::move(loaded));
  const Model handle = Internals::model(model, {});
  const Report info = handle.info();
  expect_printable(info.text());
  static_cast<void>(info.json());
  static_cast<void>(handle.report());
  if (!is_quick(*model)) return;

  const Schema& schema = model->schema;
  Options options{{"threads", "1"}, {"device", "cpu"}};
  if (!schema.by.empty()) options.set("id", model->groups.front().id);
  const Table rows = rows_for(*model);
  attempt([&] {
    const Prediction prediction = handle.predict(rows, options);
    expect(prediction.table.rows() == rows.rows(), "each row is answered");
    for (const std::string& warning : prediction.report.warnings()) expect_printable(warning);
  });
  if (schema.horizon > 0) attempt([&] { handle.forecast(rows, options); });
  if (schema.task == Task::ctc) attempt([&] { handle.align(rows, options); });
  if (schema.forecasts()) options.set("start", schema.clock->dated() ? "2024-03-24" : "11");
  expect_printable(handle.evaluate(rows, options).text());
}

void arch(std::span<const LayerSpec> hidden, Volume inputs, Reach reach) {
  const Architecture made = Architecture::make(inputs, hidden, {Head{}}, reach);
  expect(made.weights() > 0 && made.units() > 0 && made.training_work() > 0 &&
             made.carried() >= 0 && !format_shape(made).empty(),
         "a plan has sizes");
  // A model file holds this text, in place of the architecture.
  const std::string text = format_net(made);
  const std::string error = test::error_of([&] {
    expect(Architecture::make(inputs, parse_net(text), {Head{}}, reach) == made,
           text + " is the same net");
  });
  expect(error == "no error", error);
}

}  // namespace

void model(std::string_view bytes) {
  use(parse_model(resealed(bytes), "it"));
}

void eg(std::string_view bytes) {
  const EgNetwork network = parse_eg(bytes, "it");
  const std::string text = format_eg(network);
  const std::string error = test::error_of(
      [&] { expect(format_eg(parse_eg(text, "it")) == text, "it reads back as it was"); });
  expect(error == "no error", error);
  use(model_from_encog(network));
}

void net(std::string_view bytes) {
  if (bytes.find("->") != bytes.npos) {
    expect(parse_eg_architecture(bytes, 2, 1).layers.size() >= 2, "it has inputs and outputs");
    return;
  }
  const std::vector<LayerSpec> hidden = parse_net(bytes);
  for (const Volume inputs : {Volume{5}, Volume{3, 28, 20, 2}, Volume{2, 1, 1'000'000, 1, true}})
    attempt([&] { arch(hidden, inputs, Reach::row); });
  for (const Reach reach : {Reach::series, Reach::sequence})
    attempt([&] { arch(hidden, {5}, reach); });
}

}  // namespace shoal::fuzz
