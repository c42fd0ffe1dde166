#include "shoal/stream.h"

#include <algorithm>

#include "api/apply/answer_columns.h"
#include "api/apply/model_input.h"
#include "api/internals.h"
#include "api/options/call_options.h"
#include "base/append.h"
#include "base/hash.h"
#include "data/table/row_encoder.h"
#include "model/table/answers.h"

namespace shoal {
namespace {

const GroupModel& streamed_group(const TrainedModel& model, const Settings& settings) {
  if (model.first_table_member() == nullptr) {
    fail_usage(
        "a stream cannot run a forecaster of numbers; give forecast() the latest rows, or train "
        "with --horizon 0 on a column that holds the next value");
  }
  if (model.schema.recording || model.schema.task == Task::ctc)
    fail_usage(
        "a stream cannot run a model of recordings or transcripts; give predict() whole ones");
  const auto id = chosen_id(model, settings);
  if (!id && !model.schema.by.empty()) {
    fail_usage("a stream runs one id of a fleet; name it in the option 'id', such as {}",
               quote(model.groups.front().id));
  }
  const GroupModel& group = model.select(id).front();
  if (!group.is_trained())
    fail("no net could be trained for {} (shoal info says why)", quote(group.id));
  return group;
}

/// A whole number that tells nets apart, and that any format holds exactly.
double mark_of(const GroupModel& group) {
  return static_cast<double>(hash_values(group.member().weights) >> 40);
}

}  // namespace

/// Its state is the net's mark, whether it has had a row, that row's values if differences are
/// taken from them, and then the nets' memory.
class Stream::Runner {
 public:
  Runner(Model handle, const Settings& settings)
      : handle_(std::move(handle)),
        model_(Internals::trained(handle_).part_for(settings.id)),
        group_(streamed_group(model_, settings)),
        encoder_(schema(), group_.table->scaling, settings.reading(),
                 settings.csv_request().decimal.value_or(schema().decimal.value_or('.'))),
        mark_(mark_of(group_)),
        stepper_(group_.member().stepper(schema(), group_.table->scaling)),
        shares_(group_.member().shares()),
        values_(schema().features.size()),
        answers_(schema().answers()) {
    if (std::ranges::any_of(schema().features, takes_differences, &Feature::transform))
      before_.resize(values_.size());
  }

  [[nodiscard]] const Schema& schema() const { return model_.schema; }

  [[nodiscard]] std::vector<std::string> inputs() const { return names_of(schema().features); }

  template <class Cell>
  std::span<const double> step(std::span<const Cell> row) {
    if (row.size() != values_.size()) {
      fail_usage("step() takes {} ({}), not {}", count_of(std::ssize(values_), "value"),
                 quote_some(inputs()), row.size());
    }
    const FloatMode mode;
    for (Index i = 0; i < std::ssize(row); ++i)
      values_[i] = std::visit([&](auto cell) { return encoder_.read(i, cell); }, Value(row[i]));
    if (const std::span<float> inputs = stepper_->inputs(); !inputs.empty())
      encoder_.encode(values_, has_rows_ ? before_ : values_, inputs);
    std::copy_n(values_.begin(), before_.size(), before_.begin());
    write_answers(schema(), shares_, group_.table->scaling, stepper_->step(values_, !has_rows_),
                  answers_);
    has_rows_ = true;
    gave_none_ =
        gave_none_ || std::ranges::any_of(answers_, [](double x) { return std::isnan(x); });
    return answers_;
  }

  [[nodiscard]] std::vector<double> state() {
    std::vector<double> all{mark_, has_rows_ ? 1.0 : 0.0};
    append(all, before_);
    append(all, stepper_->state());
    return all;
  }

  void restore(std::span<const double> all) {
    if (all.size() != state().size() || all.front() != mark_)
      fail_usage("restore() takes the state() of a stream with the same model and id");
    has_rows_ = all[1] != 0;
    std::copy_n(all.begin() + 2, before_.size(), before_.begin());
    const std::vector<float> memory(all.begin() + 2 + std::ssize(before_), all.end());
    stepper_->set_state(memory);
  }

  void reset() {
    has_rows_ = false;
    std::ranges::fill(before_, 0);
    stepper_->reset();
  }

  [[nodiscard]] std::vector<std::string> warnings() const {
    std::vector<std::string> all = model_.warnings();
    append(all, encoder_.warnings());
    if (gave_none_)
      all.emplace_back(
          "some answers were NaN: the net overflowed, or their target had no values in training");
    return all;
  }

 private:
  Model handle_;
  const TrainedModel& model_;
  const GroupModel& group_;
  RowEncoder encoder_;
  double mark_;
  std::unique_ptr<RowStepper> stepper_;
  std::vector<NetShare> shares_;
  bool has_rows_ = false;
  bool gave_none_ = false;
  std::vector<double> values_;
  std::vector<double> before_;
  std::vector<double> answers_;
};

Stream::Stream(const Model& model, const Options& options) {
  const FloatMode mode;
  const TrainedModel& trained = Internals::trained(model);
  runner_ = std::make_unique<Runner>(
      model, with_kept_options(checked_settings("stream", options, trained), trained));
}

Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;
Stream::~Stream() = default;

Stream::Runner& Stream::runner() const {
  if (!runner_) fail_usage("this stream has been moved from");
  return *runner_;
}

std::vector<std::string> Stream::inputs() const {
  return runner().inputs();
}

std::vector<std::string> Stream::outputs() const {
  const Schema& schema = runner().schema();
  std::vector<std::string> names;
  for (const Target& target : schema.targets) {
    if (target.classes.empty()) names.push_back(answer_name("prediction", schema, target));
    for (const std::string& label : target.classes)
      names.push_back(probability_name(schema, target, label));
  }
  return names;
}

std::span<const double> Stream::step(std::span<const double> row) {
  return runner().step(row);
}

std::span<const double> Stream::step(std::span<const Value> row) {
  return runner().step(row);
}

std::vector<double> Stream::state() const {
  const FloatMode mode;
  return runner().state();
}

void Stream::restore(std::span<const double> state) {
  const FloatMode mode;
  runner().restore(state);
}

void Stream::reset() {
  runner().reset();
}

std::vector<std::string> Stream::warnings() const {
  return runner().warnings();
}

}  // namespace shoal
