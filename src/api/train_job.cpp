#include "api/train_job.h"

#include <set>

#include <nlohmann/json.hpp>

#include "api/apply/application.h"
#include "api/input.h"
#include "api/internals.h"
#include "api/job_checkpoint.h"
#include "api/output.h"
#include "api/report/encog_report.h"
#include "api/report/model_report.h"
#include "api/report/training_report.h"
#include "api/training_data.h"
#include "api/unfinished_model.h"
#include "base/append.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/system.h"
#include "model/export/export.h"
#include "model/file/storage.h"
#include "model/members/encog/encog_export.h"
#include "model/members/encog/encog_member.h"

namespace shoal {
namespace {

void check_model_name(const Settings& settings) {
  const std::string output = settings.output.value_or("");
  if (output == "-") fail_usage("a model cannot go to standard output; give -o a file name");
  if (names_export(output)) {
    fail_usage(
        "train cannot write {0}; train with -o model.shoal, then run: shoal convert model.shoal "
        "{0}",
        printable(output));
  }
  check_model_file(output);
}

/// A name beside `output` that no file has, or only a draft of this job: model.interrupted.shoal,
/// model.interrupted-2.shoal, ...
std::string free_name(const std::string& output, std::string_view mark, std::string_view extension,
                      const JobCheckpoint& checkpoint) {
  for (int attempt = 1;; ++attempt) {
    std::string name = fmt::format("{}.{}{}.{}", without_extension(output), mark,
                                   attempt == 1 ? "" : fmt::format("-{}", attempt), extension);
    if (!path_exists(name) || checkpoint.is_own_draft(name)) return name;
  }
}

/// The files that a fleet's EG output may have, model.ID.eg, each with the time of its last change.
std::set<std::pair<std::string, Index>> id_file_times(const std::string& output) {
  std::set<std::pair<std::string, Index>> files;
  for (const std::string& path : paths_starting(without_extension(output) + ".")) {
    if (path != output && path.ends_with(extension_of(output)))
      files.emplace(path, time_of_change(path));
  }
  return files;
}

class TrainJob {
 public:
  TrainJob(const Options& options, const Model* start, JobMeters& meters)
      : given_(options.values()),
        start_(start),
        model_(std::make_shared<TrainedModel>(start != nullptr ? Internals::trained(*start)
                                              : given_.init    ? load_model(*given_.init)
                                                               : TrainedModel())),
        settings_(given_.init ? given_.inheriting(*model_) : given_),
        meters_(meters),
        engine_(settings_.devices, Engine::Purpose::training) {}

  Training run(const Data& data) {
    if (model_->is_merged()) {
      fail_usage(
          "--init cannot continue a model that was merged from models with different encodings or "
          "shared nets; continue each of those, and merge them again");
    }
    check_model_name(settings_);
    const auto output = checked_output(settings_, {paths_of(data)});
    const auto page =
        checked_page(settings_, {paths_of(data), output.value_or(""), given_.init.value_or("")});
    check_training_options(given_, settings_);
    JobCheckpoint checkpoint(settings_, output, engine_);
    settings_.has_first_defaults = checkpoint.has_first_defaults();
    std::shared_ptr<const Frame> frame = train_on(data, checkpoint);
    if (!page) frame = nullptr;  // Saving takes as much memory again as the model has.

    if (output) save(*output, checkpoint);
    if (page && !record_.interrupted && record_.file == output.value_or(""))
      save_page(model_page(*model_, model_->groups, plots(frame), warnings_), *page, record_);
    const std::shared_ptr<const TrainedModel> model = model_;
    return {Internals::model(model, record_.file),
            Internals::report({[model, record = record_] { return training_text(*model, record); },
                               [model, record = record_] { return training_json(*model, record); },
                               warnings_}),
            record_.interrupted};
  }

 private:
  void save(const std::string& output, const JobCheckpoint& checkpoint) {
    const bool is_draft =
        !is_special_file(output) && (record_.interrupted || !may_replace(*model_, output));
    // Only one file can be continued from.
    const bool as_encog = names_eg_file(output) && encog_network_of(*model_) != nullptr;
    record_.file =
        is_draft ? free_name(output, "interrupted", as_encog ? "eg" : "shoal", checkpoint) : output;
    std::string eg_problem;
    checkpoint.save_result(record_, [&] { eg_problem = write_model(checkpoint); });
    if (!eg_problem.empty()) fail("{}. The model is in {}", eg_problem, printable(record_.file));
    if (is_draft) checkpoint.add_draft(record_.file);

    if (names_eg_file(record_.file) && !model_->schema.left_out.empty()) {
      warnings_.push_back("an EG file has no column names, and not every column is an input. " +
                          eg_layout_text(model_->schema));
      warnings_.back().pop_back();
    }
    if (!is_draft && !record_.interrupted) return;
    warnings_.push_back(fmt::format(
        "{} the best weights so far are in {}; {}",
        record_.interrupted
            ? "interrupted:"
            : fmt::format(
                  "--max-time ran out before all nets had begun, so {} was left as it was, and",
                  printable(output)),
        printable(record_.file),
        record_.checkpoint.empty() ? "--init continues from them"
                                   : "the same command with --resume finishes the job"));
  }

  /// What cannot be written as an EG file is not lost: it goes to another file, and this returns
  /// why.
  std::string write_model(const JobCheckpoint& checkpoint) {
    if (!names_eg_file(record_.file)) {
      record_.files = save_model(*model_, record_.file);
      return "";
    }
    const auto before = id_file_times(record_.file);
    std::string problem;
    try {
      record_.files = save_model(*model_, record_.file);
      return "";
    } catch (const Error& error) {
      problem = error.what();
    }
    const Index written = std::ranges::count_if(
        id_file_times(record_.file), [&](const auto& file) { return !before.contains(file); });
    if (written > 0)
      problem += fmt::format(". The files of {} had been written", count_of(written, "earlier id"));
    record_.file = free_name(record_.file, "unexported", "shoal", checkpoint);
    try {
      save_model(*model_, record_.file);
    } catch (const Error&) {
      fail("{}", problem);
    }
    return problem;
  }

  /// All that there is to warn of in those rows has been said in training.
  [[nodiscard]] Plots plots(const std::shared_ptr<const Frame>& frame) const {
    const Schema& schema = model_->schema;
    if (!schema.forecasts() &&
        (!has_influences(schema) || std::ranges::none_of(model_->groups, &GroupModel::is_trained)))
      return {};
    OptionValues kept = settings_.values();
    std::erase_if(kept, [](const auto& option) {
      return option.first != "date-format" && option.first != "threads";
    });
    ModelInput input(*model_, Internals::table(std::const_pointer_cast<Frame>(frame)),
                     Settings(kept), use_to_explain(schema));
    return make_application(input)->plots(nullptr);
  }

  std::shared_ptr<const Frame> train_on(const Data& data, JobCheckpoint& checkpoint) {
    const Stopwatch reading;
    CsvRequest request = settings_.csv_request();
    if (given_.init) {
      model_->schema.request_columns(Use::train, request);
    } else {
      request_roles(settings_, data, request);
    }
    auto frame = load_rows(data, request, settings_, given_.init ? &model_->schema : nullptr,
                           engine_.pool, meters_.reading, warnings_);
    record_ = {.source = frame->source,
               .rows = frame->rows,
               .notes = frame->notes,
               .read_seconds = reading.seconds()};

    JobControl control{meters_.training, settings_.max_seconds};
    append(warnings_, model_->warnings());
    const TrainingData rows(given_, settings_, frame, *model_, engine_.pool, meters_.reading,
                            warnings_);
    Trainer trainer(*model_, *rows.rows, rows.options, engine_);
    if (names_eg_file(settings_.output.value_or(""))) check_fits_encog(*model_);
    checkpoint.open(*rows.rows, start_, control.meter);
    control.meter.total = Trainer::kMeterShare;
    meters_.nets = trainer.meter_nets();
    Findings found;
    engine_.train(trainer.demand(), control, [&] { found = trainer.run(control); });
    record_.add_training(control, engine_.device, engine_.pool.size(), engine_.accounts);
    record_.nets = meters_.nets;
    checkpoint.close(control, record_);
    append(warnings_, control.meter.notices.all());
    if (!found.failures.empty() && settings_.strict && !record_.interrupted)
      fail("{} (with --strict, no model is saved)", fmt::join(found.failures, "; "));
    append(warnings_, found.failures);
    append(warnings_, found.doubts);
    return frame;
  }

  Settings given_;
  const Model* start_;
  std::shared_ptr<TrainedModel> model_;
  Settings settings_;
  JobMeters& meters_;
  Engine engine_;
  TrainingRecord record_;
  std::vector<std::string> warnings_;
};

}  // namespace

Training run_training(const Data& data, const Options& options, const Model* start,
                      JobMeters& meters) {
  return TrainJob(options, start, meters).run(data);
}

}  // namespace shoal
