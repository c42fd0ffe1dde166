#include "model/training/team_trainer.h"

#include <algorithm>

#include "base/random.h"
#include "nn/initial_weights.h"

namespace shoal {
namespace {

/// The output layer and the skip start at zero, so an untrained net gives its anchor.
std::vector<float> starting_weights(const Architecture& arch, std::uint64_t seed,
                                    const std::vector<bool>& live, Index memory) {
  std::vector<float> weights = initial_weights(arch, seed, live, memory);
  std::fill(weights.begin() + arch.layers.back().offset, weights.end(), 0.0F);
  return weights;
}

/// Some windows from after each span, whole ones if there are any.
Windows later_windows(const WindowEncoder& encoder, const SeriesNet& net, const Head& head,
                      Index season, std::span<const TrainSpan> spans, Index most) {
  Windows windows(encoder, head);
  const Origins chosen = Origins::spread(0, std::ssize(spans), most);
  for (Index i = 0; i < chosen.count; ++i) {
    const auto& [signal, first] = spans[chosen[i]];
    const Index end = std::ssize(signal->values);
    if (first >= net.form.least_steps(season) && first < end)
      windows.add(
          *signal,
          Origins::spread(first, std::max(first, end - encoder.horizon()) + 1, most / chosen.count),
          end);
  }
  return windows;
}

}  // namespace

Windows TeamTrainer::windows_of(const Ensemble& team, const SeriesNet& net,
                                const TrainConfig& method, const TrainSet& course,
                                bool favour_recent) const {
  Windows windows(WindowEncoder(model_.schema, team.view, net.form), method.head, favour_recent);
  const Index first = net.form.least_steps(team.view.season);
  for (const auto& [signal, end] : course.spans) windows.add(*signal, {first, end - first}, end);
  return windows;
}

TrainConfig TeamTrainer::method_for(const OptionValues& point, Role role) const {
  const Settings settings = settings_.at(point);
  TrainConfig method = settings.method(model_.schema.task);
  if (!settings.has("net") && !model_.schema.all_lags) method.hidden = usual_layers(role);
  return method;
}

void TeamTrainer::train(Ensemble& team, const TrainSet& course, Index steps) const {
  const Schema& schema = model_.schema;
  const Settings settings = settings_.at(team.point);
  TrainConfig method = method_for(team.point, course.role);
  if (!settings.has("loss")) method.head.loss = team.view.counts ? Loss::poisson : Loss::mae;

  const bool several = course.role == Role::shared && model_.forecaster.pooling == Pooling::blend;
  for (const WindowSpec& form : choose_windows(course.role, several, schema, team.view.season,
                                               steps, settings.lags(), method.hidden)) {
    Index windows = 0;
    for (const TrainSpan& lesson : course.spans)
      windows += std::max<Index>(0, lesson.end - form.least_steps(team.view.season));
    if (windows >= kLeastWindows) team.nets.push_back({form, method.hidden, method.head.loss});
  }
  // The largest nets come last, and should start first.
  std::ranges::reverse(team.nets);
  engine_.pool.for_each(std::ssize(team.nets), [&](Index i) {
    SeriesNet& net = team.nets[i];
    net.form.anchor = choose_anchor(schema, team.view, net.form, course.spans);
    const Windows training = windows_of(team, net, method, course, course.role == Role::shared);
    const Index watched =
        method.patience ? training.size() : std::clamp<Index>(training.size() / 200, 16, 1024);
    const Windows later = later_windows(training.encoder(), net, method.head, team.view.season,
                                        course.spans, watched);
    TrainSet own = course;
    own.seed = derive_seed(course.seed, std::to_string(i));
    fit_members(net, team.point, method, training, later.size() > 0 ? &later : nullptr, own,
                course.meter_share / std::ssize(team.nets));
  });
}

void TeamTrainer::catch_up(Ensemble& team, const TrainSet& course) const {
  if (team.nets.empty()) return;
  TrainConfig method = settings_.at(team.point).method(model_.schema.task);
  method.head.loss = team.nets.front().loss;
  engine_.pool.for_each(std::ssize(team.nets), [&](Index i) {
    SeriesNet& net = team.nets[i];
    const Windows training = windows_of(team, net, method, course, true);
    if (net.weights.empty() || training.size() < kLeastWindows) return;
    TrainSet own = course;
    own.seed = derive_seed(course.seed, fmt::format("{} again on {}", i, training.size()));
    fit_members(net, team.point, method, training, nullptr, own,
                course.meter_share / std::ssize(team.nets));
  });
}

void TeamTrainer::fit_members(SeriesNet& net, const OptionValues& point, const TrainConfig& method,
                              const Windows& training, const Windows* later, const TrainSet& course,
                              Index meter_share) const {
  const bool again = !net.weights.empty();
  if (const auto halted = control_.halt(); halted && again) {
    for (Outcome& member : net.members) member.status = std::max(member.status, *halted);
    return;
  }
  const Architecture arch = net.arch(training.encoder(), method.head);
  const Index size = arch.weights();
  const OptimizerConfig optim = series_optimizer(method, arch, course.role, training.size(), again);
  const std::vector<bool> live =
      again && net.form.steps == 0 ? std::vector<bool>() : training.live_inputs();
  const Index memory = method.memory.value_or(usual_memory(net.form));
  const bool stops_early = method.patience.value_or(0) > 0;
  std::string key = pack(fold_, course.role, course.target, again, training.size());
  for (const auto& [name, values] : point) key += pack(name, values);
  std::vector<Fit> fits(again ? std::ssize(net.weights) / size : model_.members);
  engine_.pool.for_each(std::ssize(fits), [&](Index member) {
    const std::uint64_t seed = member_seed(course.seed, member);
    const std::vector<float> fresh =
        again ? std::vector<float>() : starting_weights(arch, seed, live, memory);
    fits[member] = engine_.fit(
        key + pack(seed),
        {.arch = arch,
         .optim = optim,
         .stop = method.stop_rule(optim),
         .training = training,
         .validation = stops_early ? later : nullptr,
         .watched = later,
         .seed = seed,
         .start = again ? std::span<const float>(net.weights).subspan(member * size, size) : fresh,
         .start_is_trained = again,
         .meter_share = meter_share / std::ssize(fits),
         .live_inputs = &live},
        control_);
  });

  // The anchor is a better forecast than what a diverged net reached.
  const auto is_sound = [](const Fit& fit) {
    return fit.outcome.has_weights && fit.outcome.status != Status::diverged;
  };
  if (!again) {
    for (Fit& fit : fits) {
      fit.outcome.has_weights = is_sound(fit);
      if (is_sound(fit))
        net.weights.insert(net.weights.end(), fit.weights.begin(), fit.weights.end());
      net.members.push_back(std::move(fit.outcome));
    }
    return;
  }
  Index next = 0;
  for (Outcome& member : net.members) {
    if (!member.has_weights) continue;
    const Fit& fit = fits[next];
    if (is_sound(fit)) std::ranges::copy(fit.weights, net.weights.begin() + next * size);
    if (member.status > Status::reached_target || fit.outcome.status > Status::reached_target)
      member.status = fit.outcome.status;
    ++next;
  }
}

}  // namespace shoal
