#include "model/file/model_file.h"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "base/limits.h"
#include "io/encog/eg_file.h"
#include "io/json_limits.h"
#include "io/safetensors.h"
#include "model/file/file_checks.h"
#include "model/file/forecaster_file.h"
#include "model/file/schema_json.h"
#include "model/members/encog/encog_model.h"
#include "nn/net_spec.h"

namespace shoal {
namespace {

constexpr Index kEntryFields = 7;
constexpr Index kNetFields = 6;
constexpr Index kTallyFields = 5;
constexpr Index kConfusionFields = 5;
constexpr Index kEditFields = 4;

std::string checksum_of(const TensorFile& file) {
  return fmt::format("{:016x}", file.checksum("checksum"));
}

void write_entry(const Schema& schema, const Entry& entry, TensorFile& file) {
  const auto append = [&]<class T>(const char* name, std::initializer_list<T> values) {
    file.append<T>(name, values);
  };
  file.append<char>("ids", entry.id);
  append("entries",
         {std::ssize(entry.id), entry.variant, entry.training_rows, entry.validation_rows,
          entry.score.rows, static_cast<Index>(entry.fingerprint), Index{entry.score_in_doubt}});
  for (const Outcome& net : entry.members) {
    append("nets", {static_cast<Index>(net.status), Index{net.has_weights}, net.epochs,
                    net.best_epoch, net.curve.stride, net.curve.points()});
    file.append<float>("curves", net.curve.losses);
  }
  if (!entry.can_predict()) return;
  file.append<float>("weights", entry.weights);
  for (const auto* scales : {&entry.scaling.inputs, &entry.scaling.targets}) {
    for (const Scale& scale : *scales) append("scalers", {scale.center, scale.spread});
  }
  file.append<double>("baselines", entry.scaling.baseline);
  for (const MetricSums& t : entry.score.targets) {
    append("tallies", {t.weight, t.model[0], t.model[1], t.baseline[0], t.baseline[1]});
    if (schema.task == Task::ctc)
      append("edits",
             {t.transcripts, t.edits.substitutions, t.edits.deletions, t.edits.insertions});
  }
}

Outcome read_outcome(TensorFile& file) {
  const auto fields = file.take<Index>("nets", kNetFields);
  if (fields[0] < 0 || fields[0] >= std::ssize(kStatuses.spellings))
    fail("it has an unknown status");
  const Index points = std::min(fields[5], Index{1} << 32);
  return {.status = static_cast<Status>(fields[0]),
          .has_weights = fields[1] != 0,
          .epochs = fields[2],
          .best_epoch = fields[3],
          .curve = {fields[4], file.take<float>("curves", points < 0 ? -1 : 2 * points)}};
}

void read_edits(const Schema& schema, TensorFile& file, Entry& entry) {
  const auto fields = file.take<double>("edits", kEditFields);
  MetricSums& tally = entry.score.targets.front();
  tally.transcripts = fields[0];
  tally.edits = {fields[1], fields[2], fields[3]};
  const double label = entry.scaling.baseline[0];
  const double rate = entry.scaling.baseline[1];
  const auto outputs = static_cast<double>(schema.targets.front().outputs());
  if (const bool sound = label >= 1 && label < outputs && rate >= 0 && rate < 2; !sound)
    fail("its baseline does not suit its tokens");
}

Entry read_entry(const TrainedModel& model, TensorFile& file) {
  const auto fields = file.take<Index>("entries", kEntryFields);
  const auto id = file.take<char>("ids", fields[0]);
  Entry entry{.id = {id.begin(), id.end()},
              .variant = fields[1],
              .training_rows = fields[2],
              .validation_rows = fields[3],
              .fingerprint = static_cast<std::uint64_t>(fields[5]),
              .score_in_doubt = fields[6] != 0};
  check_counts({entry.training_rows, entry.validation_rows, fields[4]});
  if (entry.variant < 0 || entry.variant >= std::ssize(model.variants))
    fail("it has an unknown variant");
  for (Index i = 0; i < model.members; ++i) {
    check_outcome(entry.members.emplace_back(read_outcome(file)));
    if (!entry.members.back().has_weights) continue;
    const auto weights = file.take<float>("weights", model.arch(entry).weights());
    entry.weights.insert(entry.weights.end(), weights.begin(), weights.end());
  }
  if (!entry.can_predict()) return entry;

  const auto read_scales = [&](Index count, std::vector<Scale>& scales) {
    const auto values = file.take<double>("scalers", 2 * count);
    for (Index i = 0; i < count; ++i) scales.push_back({values[2 * i], values[2 * i + 1]});
  };
  read_scales(model.schema.dense_inputs(), entry.scaling.inputs);
  read_scales(std::ssize(model.schema.targets), entry.scaling.targets);
  entry.scaling.baseline = file.take<double>("baselines", model.schema.baseline_values());
  entry.score.rows = fields[4];
  while (entry.score.targets.size() < model.schema.targets.size()) {
    const auto t = file.take<double>("tallies", kTallyFields);
    entry.score.targets.push_back({t[0], {t[1], t[2]}, {t[3], t[4]}});
  }
  if (model.schema.task == Task::ctc) read_edits(model.schema, file, entry);
  return entry;
}

void write_entries(const TrainedModel& model, TensorFile& file) {
  Index weights = 0;
  for (const Entry& entry : model.entries) weights += std::ssize(entry.weights);
  file.declare<float>("weights", 0, weights);
  file.declare<char>("ids");
  file.declare<Index>("entries", kEntryFields);
  file.declare<Index>("nets", kNetFields);
  file.declare<float>("curves", 2);
  file.declare<double>("scalers", 2);
  file.declare<double>("baselines");
  file.declare<double>("tallies", kTallyFields);
  if (model.schema.task == Task::classification)
    file.declare<Index>("confusions", kConfusionFields);
  if (model.schema.task == Task::ctc) file.declare<double>("edits", kEditFields);
  for (Index i = 0; i < std::ssize(model.entries); ++i) {
    const Entry& entry = model.entries[i];
    write_entry(model.schema, entry, file);
    for (Index t = 0; t < std::ssize(entry.score.targets); ++t) {
      for (const auto& [classes, rows] : entry.score.targets[t].confusion)
        file.append<Index>("confusions", std::array{i, t, classes.first, classes.second, rows});
    }
  }
}

void read_confusions(TensorFile& file, TrainedModel& model) {
  const auto among = [](Index place, const auto& all) {
    return place >= 0 && place < std::ssize(all);
  };
  while (file.has_more("confusions")) {
    const auto cell = file.take<Index>("confusions", kConfusionFields);
    if (!among(cell[0], model.entries) || !among(cell[1], model.entries[cell[0]].score.targets) ||
        !among(cell[2], model.schema.targets[cell[1]].classes) ||
        !among(cell[3], model.schema.targets[cell[1]].classes)) {
      fail("it counts a class that it lacks");
    }
    check_counts({cell[4]});
    model.entries[cell[0]].score.targets[cell[1]].confusion[{cell[2], cell[3]}] = cell[4];
  }
}

void read_encog(TensorFile& file, const Json& architecture, TrainedModel& model) {
  const auto text = file.take<char>("encog", architecture.at("encog"));
  const auto& layers =
      model.encog.emplace(parse_eg({text.data(), text.size()}, "its Encog network")).layers;
  const Schema& schema = model.schema;
  if (!schema.by_position || schema.task != Task::regression || schema.clock ||
      model.members != 1 || architecture.at("ids") != 1 ||
      layers.front().units != schema.dense_inputs() ||
      layers.front().units != std::ssize(schema.features) ||
      layers.back().units != std::ssize(schema.targets))
    fail("its Encog network does not suit its schema");
}

/// Any number may be read as a whole one, which is undefined for a real beyond their range.
bool has_huge_real(const Json& json) {
  if (json.is_structured()) return std::any_of(json.begin(), json.end(), has_huge_real);
  return json.is_number_float() && std::abs(json.get<double>()) > INT32_MAX;
}

Json read_json(TensorFile& file, const std::string& key) {
  check_json_limits(file.metadata[key]);
  Json json = Json::parse(file.metadata[key]);
  if (has_huge_real(json)) fail("its description is malformed");
  return json;
}

Schema read_schema(TensorFile& file) {
  const Json json = read_json(file, "schema");
  // Features that are only counted have no bytes of their own but their scalers.
  if (const Json& features = json.at("features");
      features.is_number() &&
      features.get<double>() * sizeof(Scale) > static_cast<double>(file.bytes_left("scalers")))
    fail("its array 'scalers' is too short");
  return schema_from_json(json);
}

void read_variants(const Json& variants, TrainedModel& model) {
  // Each architecture lists its targets and its held weights, which the file has only once.
  constexpr Index kMostRepeated = 100'000'000;
  for (const Json& variant : variants) {
    const Head head{.loss = kLosses.parse(variant.at("loss").get<std::string>())};
    if ((head.loss == Loss::ctc) != (model.schema.task == Task::ctc))
      fail("its loss does not suit its task");
    Architecture arch =
        model.encog
            ? encog_architecture(*model.encog, head)
            : architecture_for(model.schema, parse_net(variant.at("net").get<std::string>()), head);
    check_units_fit(arch);
    if ((std::ssize(variants) - 1) * (arch.targets() + std::ssize(arch.held)) > kMostRepeated)
      fail("its variants times its targets are beyond the limit of {}", kMostRepeated);
    model.variants.push_back({variant.at("sweep").get<OptionValues>(), std::move(arch)});
  }
}

TrainedModel read_fleet(TensorFile& file) {
  if (file.metadata["checksum"] != checksum_of(file))
    fail("its checksum is wrong, so it has been damaged");
  TrainedModel model;
  model.schema = read_schema(file);
  read_json(file, "options").get_to(model.options);
  const Json architecture = read_json(file, "architecture");
  model.members = architecture.at("ensemble");
  if (model.members < 1) fail("it has no nets");
  if (model.members > kMostMembers)
    fail("its ensemble is beyond the limit of {} members", kMostMembers);
  if (model.schema.forecasts()) {
    read_forecaster(file, model);
    return model;
  }
  if (architecture.contains("encog")) read_encog(file, architecture, model);
  read_variants(architecture.at("variants"), model);
  const Index entries = architecture.at("ids");
  if (entries < 1) fail("it has no nets");
  for (Index i = 0; i < entries; ++i) model.entries.push_back(read_entry(model, file));
  if (std::ranges::adjacent_find(model.entries, std::greater_equal(), &Entry::id) !=
      model.entries.end()) {
    fail("its ids are out of order");
  }
  if (file.has_more("weights")) fail("it has more weights than its nets");
  read_confusions(file, model);
  return model;
}

TensorFile tensors_of(const TrainedModel& model) {
  const Index entries = std::ssize(model.entries) + std::ssize(model.forecaster.series);
  Json architecture{{"ids", entries}, {"ensemble", model.members}, {"variants", Json::array()}};
  for (const Variant& variant : model.variants) {
    architecture["variants"].push_back({{"net", format_net(variant.arch)},
                                        {"loss", kLosses[variant.arch.heads.front().loss]},
                                        {"sweep", variant.options}});
  }
  TensorFile file;
  if (model.encog) {
    const std::string text = format_eg(*model.encog);
    architecture["encog"] = text.size();
    file.declare<char>("encog");
    file.append<char>("encog", text);
  }
  file.metadata = {
      {"format", "shoal"},
      {"format_version", std::to_string(kModelFormat)},
      {"architecture", architecture.dump()},
      {"schema", schema_to_json(model.schema).dump()},
      {"options", Json(model.options).dump(-1, ' ', false, Json::error_handler_t::replace)}};

  (model.schema.forecasts() ? write_forecaster : write_entries)(model, file);
  const std::string checksum = checksum_of(file);
  file.metadata["checksum"] = checksum;
  return file;
}

TrainedModel checked_fleet(const std::function<TensorFile()>& read, std::string_view source) {
  const auto refuse = [&](std::string_view cause) {
    return Error(fmt::format("cannot load {} as a shoal model: {}", source, cause));
  };
  try {
    TensorFile file = read();
    if (file.metadata["format"] != "shoal") fail("it is a safetensors file of another program");
    if (const std::string& version = file.metadata["format_version"];
        version != std::to_string(kModelFormat)) {
      fail("it has format {} and this release reads format {}; use a newer shoal", quote(version),
           kModelFormat);
    }
    return read_fleet(file);
  } catch (const Error& error) {
    throw refuse(error.what());
  } catch (const Json::exception&) {
    throw refuse("its description is malformed");
  }
}

}  // namespace

void save_model_file(const TrainedModel& model, const std::string& path) {
  const TensorFile file = tensors_of(model);
  OutputFile out(path);
  file.write(out);
  out.commit();
}

std::string model_bytes(const TrainedModel& model) {
  return tensors_of(model).bytes();
}

TrainedModel load_model_file(const std::string& path) {
  InputFile in(path);
  return checked_fleet([&] { return TensorFile::read(in); }, in.name());
}

TrainedModel parse_model(std::string_view bytes, std::string_view source) {
  return checked_fleet([&] { return TensorFile::parse(bytes); }, source);
}

}  // namespace shoal
