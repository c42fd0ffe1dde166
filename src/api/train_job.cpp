#include "api/train_job.h"

#include <algorithm>
#include <filesystem>

#include <nlohmann/json.hpp>

#include "api/failures.h"
#include "api/fleet_trainer.h"
#include "api/internals.h"
#include "base/file.h"
#include "model/model_file.h"
#include "report/training_report.h"

namespace shoal {
namespace {

namespace fs = std::filesystem;

void check_model_name(const Settings& settings) {
  const std::string output = settings.text("output").value_or("");
  if (output == "-") fail_usage("a model cannot go to standard output; give -o a file name");
  const std::string extension = fold(fs::path(output).extension().string());
  for (const std::string_view other :
       {"csv", "tsv", "txt", "gz", "npy", "eg", "egb", "onnx", "h", "html"}) {
    if (extension == other)
      fail_usage("-o {} names another kind of file; end a model's name in .shoal",
                 printable(output));
  }
}

/// A name beside `output` that no file has: model.interrupted.shoal, model.interrupted-2.shoal, ...
std::string interrupted_name(const fs::path& output) {
  for (int attempt = 1;; ++attempt) {
    fs::path name = output;
    name.replace_extension(attempt == 1 ? ".interrupted.shoal"
                                        : fmt::format(".interrupted-{}.shoal", attempt));
    if (std::error_code error; !fs::exists(name, error)) return name;
  }
}

void check_memory(double needed, const Frame& frame) {
  for (const Column& column : frame.columns) {
    needed += static_cast<double>(column.numbers.size() * sizeof(Packed) +
                                  column.codes.size() * sizeof(Dictionary::Code));
  }
  if (const double usable = usable_memory(); needed > usable) {
    fail(
        "this job needs about {:.3g} GB of memory and {:.3g} GB can be had; use a smaller --net or "
        "--ensemble, or fewer ids at a time",
        needed / 1e9, usable / 1e9);
  }
}

/// Puts new entries in place of the fleet's own, but never one with no net in place of one with a
/// net.
void merge_entries(std::vector<Entry> fresh, Fleet& fleet, std::vector<std::string>& warnings) {
  std::ranges::sort(fresh, {}, &Entry::id);
  std::vector<std::string> kept;
  const Index count = std::ssize(fresh);
  for (Entry& old : fleet.entries) {
    const auto same =
        std::ranges::lower_bound(fresh.begin(), fresh.begin() + count, old.id, {}, &Entry::id);
    if (same == fresh.begin() + count || same->id != old.id) {
      fresh.push_back(std::move(old));
    } else if (!same->can_predict() && old.can_predict()) {
      kept.push_back(old.id);
      *same = std::move(old);
    }
  }
  std::ranges::inplace_merge(fresh, fresh.begin() + count, {}, &Entry::id);
  fleet.entries = std::move(fresh);
  if (!kept.empty())
    warnings.push_back("the net from --init was kept as it was for " + quote_some(kept, 5));
}

class TrainJob {
 public:
  TrainJob(const Options& options, JobMeters& meters)
      : given_(options.values()),
        fleet_(std::make_shared<Fleet>(given_.has("init") ? load_fleet(*given_.text("init"))
                                                          : Fleet())),
        settings_(given_.has("init") ? given_.inheriting(*fleet_) : given_),
        meters_(meters),
        engine_(settings_) {}

  Training run(const Data& data) {
    check_model_name(settings_);
    const auto output = checked_output(settings_, {path_of(data)});
    check_options();
    std::vector<Entry> entries = train_on(data);
    check_outcomes(entries);
    merge_entries(std::move(entries), *fleet_, warnings_);

    if (output) {
      record_.file =
          record_.interrupted && !is_special_file(*output) ? interrupted_name(*output) : *output;
      save_fleet(*fleet_, record_.file);
      if (record_.interrupted) {
        warnings_.push_back(fmt::format(
            "interrupted: the best weights so far are in {}; --init continues from them",
            printable(record_.file)));
      }
    }
    const std::shared_ptr<const Fleet> fleet = fleet_;
    return {Internals::model(fleet, record_.file),
            Internals::report({[fleet, record = record_] { return training_text(*fleet, record); },
                               [fleet, record = record_] { return training_json(*fleet, record); },
                               warnings_}),
            record_.interrupted};
  }

 private:
  /// Finds contradictions before a large file is read.
  void check_options() const {
    // The share may be inherited.
    if (given_.has("sweep") && settings_.real("validate") == 0.0) {
      fail_usage("--sweep chooses on validation rows, so it cannot be used with --validate 0");
    }
    given_.check_sweep();
    for (const OptionValues& point : settings_.sweep_points()) {
      const Settings own = settings_.at(point);
      static_cast<void>(own.method(own.roles().task.value_or(Task::regression)));
    }
  }

  std::vector<Entry> train_on(const Data& data) {
    const bool continues = given_.has("init");
    const Stopwatch reading;
    CsvRequest request = settings_.csv_request();
    if (continues) {
      fleet_->schema.request_columns(true, request);
    } else {
      settings_.roles().request_columns(request);
    }
    const auto frame = load_data(data, request, engine_.pool, meters_.reading, warnings_);
    record_ = {.source = frame->source,
               .rows = frame->rows,
               .notes = frame->notes,
               .read_seconds = reading.seconds()};

    JobControl control{meters_.training, settings_.real("max-time").value_or(HUGE_VAL)};
    Columns columns(*frame, settings_.missing());
    if (!continues) fleet_->schema = infer_schema(columns, settings_.roles(), warnings_);
    fleet_->options = settings_.inheritable();
    fleet_->members = continues ? fleet_->members : settings_.whole("ensemble").value_or(1);
    const Groups groups(columns, fleet_->schema.by);
    const Encoder encoder(fleet_->schema, columns, Encoder::Use::train, settings_.date_order(),
                          warnings_);
    const Candidates candidates(given_, settings_, *fleet_);
    const FleetTrainer trainer(*fleet_, candidates, settings_, encoder, groups, engine_);
    check_memory(trainer.bytes_needed(), *frame);

    meters_.nets = record_.nets = trainer.nets();
    std::vector<Entry> entries = trainer.run(control);
    record_.train_seconds = control.clock.seconds();
    record_.operations = 2 * static_cast<double>(control.work);
    record_.device = engine_.device.name();
    record_.threads = engine_.pool.size();
    record_.interrupted = meters_.training.stop;
    return entries;
  }

  void check_outcomes(std::span<const Entry> entries) {
    const auto failures = describe_failures(fleet_->schema, entries);
    if (std::ranges::none_of(entries, &Entry::can_predict))
      fail("no net was trained: {}", fmt::join(failures, "; "));
    if (!failures.empty() && settings_.flag("strict") && !record_.interrupted) {
      fail("{} (with --strict, no model is saved)", fmt::join(failures, "; "));
    }
    const auto doubts = describe_doubts(fleet_->schema, entries, settings_.real("validate") != 0.0);
    warnings_.insert(warnings_.end(), failures.begin(), failures.end());
    warnings_.insert(warnings_.end(), doubts.begin(), doubts.end());
    if (!fleet_->schema.by.empty() && std::ranges::count(entries, "", &Entry::id) > 0) {
      warnings_.push_back(fmt::format("{}: rows with an empty {} were taken as one id",
                                      record_.source, quote(fleet_->schema.by.front())));
    }
  }

  Settings given_;
  std::shared_ptr<Fleet> fleet_;
  Settings settings_;
  JobMeters& meters_;
  Engine engine_;
  TrainingRecord record_;
  std::vector<std::string> warnings_;
};

}  // namespace

Training run_training(const Data& data, const Options& options, JobMeters& meters) {
  return TrainJob(options, meters).run(data);
}

}  // namespace shoal
