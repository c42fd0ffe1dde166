#include "train/dist/parameter_server.h"

#include <cmath>

namespace shoal {

double ParameterServer::rates(double usual) const {
  double sum = 0;
  for (const auto& [number, trainer] : trainers_) {
    if (trainer.is_working) sum += trainer.rate > 0 ? trainer.rate : usual;
  }
  return sum;
}

void ParameterServer::merge(Trainer& trainer, const LocalSteps& done) {
  const double rate = static_cast<double>(done.steps) / std::max(1e-9, trainer.watch.seconds());
  const double before = trainer.rate;
  const double at_start = before > 0 ? trainer.rates_at_start - before : 0;
  trainer.rate = before > 0 ? before + 0.25 * (rate - before) : rate;
  trainer.is_working = false;
  // The first to start sees the others only now, and the last to end saw them only then.
  const double others = std::max(at_start, rates(trainer.rate));
  const auto share = static_cast<float>(trainer.rate / (trainer.rate + others));
  for (std::size_t i = 0; i < weights_.size(); ++i) weights_[i] += share * done.weights[i];
  merged_ += done.steps;
  loss_ += done.loss;
}

std::optional<LocalSteps> ParameterServer::sync(Index trainer, const LocalSteps* done,
                                                Index limit) {
  constexpr double kLeastSteps = 16;  // Of the fastest. Momentum needs about so many to settle.
  const std::lock_guard lock(mutex_);
  Trainer& own = trainers_[trainer];
  if (done != nullptr) merge(own, *done);
  own.is_working = next_ < std::min(limit, terms_.steps) && std::isfinite(loss_);
  if (!own.is_working) return std::nullopt;

  double steps = 1;
  if (own.rate > 0) {
    double fastest = 0;
    for (const auto& [number, other] : trainers_) fastest = std::max(fastest, other.rate);
    own.rates_at_start = rates(own.rate);
    const double seconds = std::max(terms_.least_seconds, kLeastSteps / fastest);
    steps =
        own.rate * std::min(seconds, static_cast<double>(terms_.epoch_steps) / own.rates_at_start);
  }
  LocalSteps run{next_, std::clamp<Index>(std::llround(steps), 1, terms_.steps - next_), weights_};
  next_ += run.steps;
  own.watch = {};
  return run;
}

std::vector<float> ParameterServer::weights() const {
  const std::lock_guard lock(mutex_);
  return weights_;
}

ParameterServer::EpochSums ParameterServer::sums() const {
  const std::lock_guard lock(mutex_);
  return {next_, merged_,
          loss_ * static_cast<double>(terms_.epoch_steps) /
              static_cast<double>(std::max<Index>(1, merged_))};
}

void ParameterServer::reset_sums() {
  const std::lock_guard lock(mutex_);
  merged_ = 0;
  if (std::isfinite(loss_)) loss_ = 0;
}

}  // namespace shoal
