// Training a Blend.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/cpu/cpu_device.h"
#include "base/append.h"
#include "base/archive.h"
#include "base/random.h"
#include "model/members/blend/blend.h"
#include "model/members/blend/importance.h"
#include "model/members/blend/linear_fit.h"
#include "model/members/blend/plain_inputs.h"
#include "model/members/blend/shares.h"
#include "model/table/answers.h"
#include "nn/initial_weights.h"

namespace shoal {
namespace {

/// The output biases with which a net that knows nothing else gives the classes' shares.
std::vector<float> biases_for_shares(const FoldedRows& rows) {
  std::vector<float> biases;
  std::span<const double> shares = rows.scaling().baseline;
  const double least = 0.5 / static_cast<double>(rows.size());
  for (const Target& target : rows.schema().targets) {
    const std::vector<double> factors = target.class_factors(shares.first(target.answers()));
    const auto log_share = [&](Index label) {
      return static_cast<float>(
          std::log(std::max(least, shares[label] * (factors.empty() ? 1 : factors[label]))));
    };
    for (Index label = 0; label < target.outputs(); ++label)
      biases.push_back(target.classes.empty()  ? 0
                       : target.outputs() == 1 ? log_share(1) - log_share(0)
                                               : log_share(label));
    shares = shares.subspan(target.answers());
  }
  return biases;
}

/// The weighted mean of those answers that are there; NaN if only the first, the linear one, is.
double mixed(std::span<const std::vector<double>> answers, std::span<const double> shares,
             Index cell) {
  double sum = 0;
  double total = 0;
  bool has_net = false;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    if (std::isnan(answers[i][cell])) continue;
    sum += shares[i] * answers[i][cell];
    total += shares[i];
    has_net = i > 0;
  }
  return has_net ? sum / total : std::nan("");
}

/// Whether all targets are amounts that vary widely, which products of effects often explain.
bool suits_log_link(const FoldedRows& rows) {
  constexpr double kLeastVariation = 0.3;
  for (std::size_t t = 0; t < rows.schema().targets.size(); ++t) {
    const Scale scale = rows.scaling().targets[t];
    const ColumnValues& target = rows.encoder().fitted_targets()[t];
    if (rows.schema().targets[t].transform.value_or(Transform::none) != Transform::none ||
        !(scale.spread > kLeastVariation * scale.center) || scale.center <= 0 ||
        std::ranges::any_of(rows.rows(), [&](Index row) { return target[row] < 0; }))
      return false;
  }
  return true;
}

}  // namespace

class Blend::Fitting {
 public:
  Fitting(Blend& blend, TaskContext& context, const Request& task)
      : blend_(blend),
        context_(context),
        task_(task),
        rows_(task.rows),
        cpu_(context.pool),
        each_(task.trained_folds * task.runs),
        earlier_rows_(task.earlier != nullptr && !task.has_earlier_rows ? task.earlier->rows_ : 0) {
  }

  HeldOut run() {
    choose_kinds();
    const Index kinds = std::ssize(blend_.kinds_);
    answers_.assign(kinds + 1, std::vector(rows_.size() * rows_.schema().answers(), std::nan("")));
    fit_linear_model();
    for (const NetKind& kind : blend_.kinds_) archs_.push_back(blend_.arch_of(kind));
    fits_.resize(kinds * each_);
    context_.pool.for_each(task_.trained_folds, [&](Index fold) {
      fit_nets(0, fold);
      context_.pool.for_each(kinds - 1, [&](Index later) { fit_nets(later + 1, fold); });
    });
    keep_nets();
    return blend_.is_trained() ? mix() : HeldOut();
  }

 private:
  void choose_kinds() {
    blend_.encoding_ = rows_.encoding();
    blend_.rows_ = earlier_rows_ + rows_.size();
    if (task_.earlier != nullptr) {
      blend_.is_lean_ = task_.earlier->is_lean_;
      blend_.kinds_ = task_.earlier->kinds_;
      return;
    }
    blend_.is_lean_ = task_.recipe.is_lean;
    blend_.kinds_ = task_.recipe.kinds;
    const bool is_amount = blend_.loss_ == Loss::mse && suits_log_link(rows_);
    for (NetKind& kind : blend_.kinds_) {
      kind.has_log_link = kind.has_log_link && is_amount;
      kind.adds_linear = kind.adds_linear && !kind.has_log_link &&
                         rows_.schema().task == Task::regression && !has_log_link(blend_.loss_);
    }
  }

  /// Of all the rows that the blend has learned from, the share that these are.
  [[nodiscard]] double new_share() const {
    return static_cast<double>(rows_.size()) / static_cast<double>(blend_.rows_);
  }

  [[nodiscard]] bool has_few_new_rows() const { return new_share() < 0.2; }

  void fit_linear_model() {
    linear_arch_ = blend_.linear_arch();
    const Bins bins = rows_.bins(false);
    std::vector<float> start(linear_arch_.layers.back().bias_offset());
    append(start, biases_for_shares(rows_));
    if (earlier_rows_ > 0)
      start = from_plain_inputs(linear_arch_.layers.front(), bins, task_.earlier->linear_);
    // The nets that add to it have learned what it leaves, and a few rows could not teach them
    // anew.
    linear_ = has_few_new_rows() ? std::vector(task_.trained_folds, start)
                                 : fit_linear(cpu_, context_, rows_, linear_arch_, start,
                                              earlier_rows_, task_.trained_folds);
    blend_.linear_.assign(start.size(), 0);
    for (Index fold = 0; fold < task_.trained_folds; ++fold) {
      for (std::size_t i = 0; i < start.size(); ++i)
        blend_.linear_[i] += linear_[fold][i] / static_cast<float>(task_.trained_folds);
      set_answers(0, fold, linear_arch_, linear_outputs(fold, rows_.held_out(fold)));
    }
    to_plain_inputs(linear_arch_.layers.front(), bins, blend_.linear_);
  }

  [[nodiscard]] std::vector<float> linear_outputs(Index fold, std::span<const Index> places) {
    std::vector<float> outputs(places.size() * linear_arch_.outputs());
    cpu_.evaluate(linear_arch_, linear_[fold], rows_.source(fold, places, rows_.bins(false), {}),
                  outputs);
    return outputs;
  }

  /// From the outputs of some nets for the fold's held-out rows.
  void set_answers(Index part, Index fold, const Architecture& arch,
                   std::span<const float> outputs) {
    const std::span<const Index> places = rows_.held_out(fold);
    const Index width = rows_.schema().answers();
    const NetShare share{arch.heads.front().loss,
                         std::ssize(outputs) / arch.outputs() / std::ssize(places), 1};
    std::vector<double> answers(places.size() * width);
    write_answers(rows_.schema(), {&share, 1}, rows_.scaling(), outputs, answers);
    for (Index i = 0; i < std::ssize(places); ++i)
      std::copy_n(&answers[i * width], width, &answers_[part][places[i] * width]);
  }

  [[nodiscard]] std::vector<float> truths_for(Index kind, Index fold) {
    std::vector<float> truths = rows_.truths(archs_[kind].heads.front().loss);
    if (!blend_.kinds_[kind].adds_linear) return truths;
    std::vector<Index> all(rows_.size());
    std::iota(all.begin(), all.end(), 0);
    const std::vector<float> outputs = linear_outputs(fold, all);
    const Index targets = linear_arch_.targets();
    for (Index t = 0; t < targets; ++t) {
      for (const Index row : all)
        truths[row * (targets + 1) + t] -= outputs[t * rows_.size() + row];
    }
    return truths;
  }

  /// The earlier blend's net in that place, on plain inputs; empty if it has none.
  [[nodiscard]] std::vector<float> earlier_net(Index kind, Index fold, Index run) const {
    if (task_.earlier == nullptr) return {};
    const Blend& earlier = *task_.earlier;
    const Index each = std::ssize(earlier.runs) / std::ssize(archs_);
    const Index place = kind * each + (fold * task_.runs + run) % each;
    if (!earlier.runs[place].has_weights) return {};
    std::span<const float> own = earlier.weights;
    for (Index before = 0; before <= kind; ++before) {
      const auto runs = std::span(earlier.runs)
                            .first(std::min(place, (before + 1) * each))
                            .subspan(before * each);
      own = own.subspan(std::ranges::count(runs, true, &Outcome::has_weights) *
                        earlier.arch_of(earlier.kinds_[before]).weights());
    }
    // Any new ramps start with no weight.
    std::vector<Index> places = earlier.encoding_.places_in(rows_.encoding());
    if (!blend_.kinds_[kind].has_ramps) places.resize(archs_[kind].inputs());
    const LayerConfig& first = archs_[kind].layers.front();
    std::vector<float> weights(archs_[kind].weights());
    auto next = own.begin();
    for (Index unit = 0; unit < first.outputs; ++unit) {
      for (const Index input : places) weights[unit * first.inputs + input] = *next++;
    }
    std::copy_n(next, std::ssize(weights) - first.bias_offset(),
                weights.begin() + first.bias_offset());
    return weights;
  }

  void fit_nets(Index kind, Index fold) {
    // So many held-out rows are enough to stop by.
    constexpr Index kMostValidated = 16384;
    const Architecture& arch = archs_[kind];
    const NetKind& own = blend_.kinds_[kind];
    Bins bins = rows_.bins(own.has_ramps);
    if (kind > 0) {
      bins.gains =
          importance_gains(rows_, archs_.front(), usable_nets(0, fold), own.importance_power);
    } else if (3 * rows_.encoding().values() > rows_.size() && rows_.folds() > 1) {
      // With so many columns, a net would fit the rows before it had found those that matter.
      bins.gains = importance_gains(rows_, linear_arch_, linear_[fold], 2);
    }
    bins.gains.resize(arch.inputs());
    const std::vector<float> truths = truths_for(kind, fold);
    const std::vector<Index> validated = some_of(rows_.held_out(fold), kMostValidated);
    const BinnedRows training = rows_.source(fold, rows_.training(fold), bins, truths);
    const BinnedRows validation = rows_.source(fold, validated, bins, truths);
    std::vector<bool> live;
    for (const float variance : rows_.variances().first(arch.inputs()))
      live.push_back(variance > 0);
    OptimizerConfig optim = task_.recipe.optimizer(task_.config, own, arch, training.size());
    // A few further rows should not undo what many have taught.
    const auto share = static_cast<float>(new_share());
    optim.rate *= task_.config.rate ? 1 : share;
    optim.first_l1 *= share;
    optim.last_l1 *= share;
    optim.weight_decay *= task_.config.weight_decay ? 1 : share;
    const bool start_competes = !task_.earlier_saw_validation || has_few_new_rows();
    StopRule stop = task_.config.stop_rule(optim);
    stop.by_average = true;
    // A fold of a few rows would choose the epoch by chance, and its score would then flatter.
    const TrainConfig& config = task_.config;
    const bool validates =
        rows_.folds() > 1 && (!blend_.is_lean_ || task_.earlier != nullptr || config.epochs ||
                              config.patience || config.target_loss);
    const std::span<Fit> fits = fits_of(kind, fold);
    context_.pool.for_each(task_.runs, [&](Index run) {
      const std::uint64_t seed = member_seed(derive_seed(task_.seed, pack(kind, fold)), run);
      std::vector<float> earlier = earlier_net(kind, fold, run);
      if (!earlier.empty()) earlier = from_plain_inputs(arch.layers.front(), bins, earlier);
      InitialWeights fresh(arch, seed, live);
      Index bias = arch.layers.back().bias_offset();
      fresh.scale_from(bias, 0);
      for (const float value : biases_for_shares(rows_)) fresh.add(bias++, 1, value);
      fits[run] = context_.fit(pack(seed, task_.point),
                               {.arch = arch,
                                .optim = optim,
                                .stop = stop,
                                .training = training,
                                .validation = validates ? &validation : nullptr,
                                .seed = seed,
                                .start = earlier,
                                .initial = earlier.empty() ? &fresh : nullptr,
                                .start_is_trained = !earlier.empty(),
                                .start_may_compete = start_competes,
                                .live_inputs = &live},
                               nullptr);
    });

    for (Fit& fit : fits) {
      if (fit.outcome.has_weights) to_plain_inputs(arch.layers.front(), bins, fit.weights);
    }
    answer_held_out(kind, fold);
  }

  [[nodiscard]] std::span<Fit> fits_of(Index kind, Index fold) {
    return std::span(fits_).subspan(kind * each_ + fold * task_.runs, task_.runs);
  }

  /// End to end. Those that diverged count only if all did.
  [[nodiscard]] std::vector<float> usable_nets(Index kind, Index fold) {
    const bool any_is_sound = std::ranges::any_of(fits_of(kind, fold), is_sound);
    std::vector<float> weights;
    for (const Fit& fit : fits_of(kind, fold)) {
      if (any_is_sound ? is_sound(fit) : fit.outcome.has_weights) append(weights, fit.weights);
    }
    return weights;
  }

  void answer_held_out(Index kind, Index fold) {
    const std::vector<float> weights = usable_nets(kind, fold);
    if (weights.empty()) return;
    const Architecture& arch = archs_[kind];
    const std::span<const Index> places = rows_.held_out(fold);
    std::vector<float> outputs(weights.size() / arch.weights() * arch.outputs() * places.size());
    context_.device.evaluate(
        arch, weights,
        rows_.source(fold, places, rows_.encoding().bins(blend_.kinds_[kind].has_ramps), {}),
        outputs);
    if (blend_.kinds_[kind].adds_linear) {
      const std::vector<float> linear = linear_outputs(fold, places);
      for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i] += linear[i % linear.size()];
    }
    set_answers(kind + 1, fold, arch, outputs);
  }

  void keep_nets() {
    // What a diverged net reached before it failed is better than nothing.
    blend_.set_runs(std::move(fits_), true);
    if (!blend_.is_trained() || context_.control.halt() != Status::out_of_time) return;
    // The nets that there was time for are a whole model.
    for (Outcome& run : blend_.runs)
      run.status = run.status == Status::not_started ? Status::out_of_time : run.status;
  }

  /// Chooses the shares, and mixes the held-out answers by them.
  HeldOut mix() {
    std::vector<Index> parts{0};
    std::vector<std::vector<double>> answers{answers_.front()};
    for (Index kind = 0; kind < std::ssize(archs_); ++kind) {
      if (std::ranges::none_of(std::span(blend_.runs).subspan(kind * each_, each_),
                               &Outcome::has_weights))
        continue;
      parts.push_back(kind + 1);
      answers.push_back(std::move(answers_[kind + 1]));
    }
    const auto shares_on = [&](std::span<const Index> places) {
      std::vector<double> shares = choose_shares(rows_, places, blend_.loss_, answers);
      if (task_.earlier == nullptr || parts.size() < answers_.size()) return shares;
      for (std::size_t i = 0; i < shares.size(); ++i)
        shares[i] =
            std::lerp(task_.earlier->shares_[i], shares[i], rows_.folds() > 1 ? new_share() : 0);
      return shares;
    };
    std::vector<Index> all(rows_.size());
    std::iota(all.begin(), all.end(), 0);
    const std::vector<double> shares = shares_on(all);
    blend_.shares_.assign(answers_.size(), 0);
    for (std::size_t i = 0; i < parts.size(); ++i) blend_.shares_[parts[i]] = shares[i];

    HeldOut held{std::vector<double>(answers.front().size()), std::move(answers_.front())};
    // A few rows would be flattered by shares that they helped to choose.
    constexpr Index kEnoughRows = 5000;
    const Index width = rows_.schema().answers();
    for (Index fold = 0; fold < rows_.folds(); ++fold) {
      const std::vector<double> own =
          rows_.size() < kEnoughRows ? shares_on(rows_.training(fold)) : shares;
      for (const Index row : rows_.held_out(fold)) {
        for (Index cell = row * width; cell < (row + 1) * width; ++cell)
          held.answers[cell] = mixed(answers, own, cell);
      }
    }
    return held;
  }

  Blend& blend_;
  TaskContext& context_;
  const Request& task_;
  const FoldedRows& rows_;
  CpuDevice cpu_;
  Index each_;          ///< The nets of one kind.
  Index earlier_rows_;  ///< That the earlier blend learned from, and that are not among these.
  Architecture linear_arch_;
  std::vector<std::vector<float>> linear_;  ///< For each fold, on centred inputs.
  std::vector<Architecture> archs_;
  std::vector<Fit> fits_;
  std::vector<std::vector<double>> answers_;  ///< Held out: the linear model's, then each kind's.
};

Blend::HeldOut Blend::fit(TaskContext& context, const Request& task) {
  return Fitting(*this, context, task).run();
}

}  // namespace shoal
