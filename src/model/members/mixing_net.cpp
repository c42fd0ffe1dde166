#include "model/members/mixing_net.h"

#include <algorithm>
#include <cstring>

#include "base/archive.h"
#include "base/random.h"
#include "model/core/file_checks.h"
#include "nn/initial_weights.h"
#include "nn/net_spec.h"
#include "shipped_net.h"

namespace shoal {
namespace {

[[maybe_unused]] const bool kMixingNetIsRegistered = register_member<MixingNet>();

/// Those of the shipped weights.
constexpr std::string_view kLayers = "192,192,192";

}  // namespace

MixingNet::MixingNet(Training training, Index further_inputs)
    : training_(training), further_(further_inputs), hidden_(parse_net(kLayers)) {
  if (training != Training::shipped) return;
  weights = shipped_weights();
  runs = {{.status = Status::completed, .has_weights = true}};
}

Architecture MixingNet::arch() const {
  const Head head{Loss::mixture, PlainForecasts::kCount + mixture::kOwnOutputs};
  Architecture own = Architecture::make(MixingRows::kUsualInputs + further_, hidden_, {head});
  own.side = PlainForecasts::kCount;
  return own;
}

std::vector<float> MixingNet::shipped_weights() const {
  std::vector<float> shipped((sizeof shipped_net::kBytes - 1) / sizeof(float));
  std::memcpy(shipped.data(), shipped_net::kBytes, shipped.size() * sizeof(float));
  std::span<const float> rest = shipped;
  std::vector<float> widened;
  for (Index unit = 0; unit < hidden_.front().width; ++unit) {
    widened.insert(widened.end(), rest.begin(), rest.begin() + MixingRows::kUsualInputs);
    widened.insert(widened.end(), further_, 0);
    rest = rest.subspan(MixingRows::kUsualInputs);
  }
  widened.insert(widened.end(), rest.begin(), rest.end());
  return widened;
}

InitialWeights MixingNet::random_weights(std::uint64_t seed) const {
  const Architecture own = arch();
  std::vector<bool> live(MixingRows::kUsualInputs, true);
  live.resize(own.inputs());
  InitialWeights fresh(own, seed, live);
  fresh.scale_from(0, 0.5F);
  fresh.scale_from(own.layers.back().offset, 0.1F);
  return fresh;
}

OptimizerConfig MixingNet::optimizer(float rate, Index batch, Index steps, Index rows) {
  OptimizerConfig optim{
      .batch = batch, .rate = rate, .weight_decay = 0.02F, .clip = 1, .beta2 = 0.98F};
  // Rows come again only once all have been used.
  const Index pass = std::max<Index>(1, rows / batch);
  optim.epochs = ceil_div(steps, pass);
  optim.epoch_steps = steps / optim.epochs;
  return optim;
}

MemberSummary MixingNet::summary() const {
  const Architecture own = arch();
  return {format_net(own), format_shape(own), own.weights(), Loss::mixture};
}

void MixingNet::visit(Fields& fields) {
  std::string layers = fields.reads() ? "" : format_net(arch());
  fields("layers", layers);
  fields("training", training_, kTrainings);
  fields("further_inputs", further_);
  if (fields.reads()) hidden_ = parse_net(layers);
}

void MixingNet::check(Index further_inputs) const {
  const auto is_dense = [](const LayerSpec& layer) { return layer.kind == LayerKind::dense; };
  if (further_ != further_inputs || !std::ranges::all_of(hidden_, is_dense))
    fail("its nets do not suit its columns");
  check_units_fit(arch());
  check_weights(arch().weights());
}

void MixingNet::fit(TaskContext& context, const Task& task) {
  const bool again = is_trained();
  if (const auto halted = context.control.halt(); halted && again) {
    for (Outcome& run : runs) run.status = std::max(run.status, *halted);
    return;
  }
  const bool is_fresh = training_ == Training::fresh;
  const Architecture own = arch();
  OptimizerConfig optim =
      optimizer(is_fresh ? 0.002F : 0.0005F, kBatch, task.steps, task.rows.size());
  optim.dropout = 0.03F;
  const std::vector<float> shipped = again || is_fresh ? std::vector<float>() : shipped_weights();
  const FitTask net{.arch = own,
                    .optim = optim,
                    .stop = {},
                    .training = task.rows,
                    .seed = derive_seed(task.seed, pack(training_, again)),
                    .start = shipped};
  std::vector<Fit> fits = fit_nets(
      context, net, again ? trained_runs() : task.runs, nullptr,
      [&](std::uint64_t seed) {
        return task.key + pack(std::string(kName), task.rows.size(), seed);
      },
      [&](Index run) { return again ? weights_at(run) : std::span<const float>(); },
      [&](std::uint64_t seed) { return random_weights(seed); });
  again ? update_runs(fits) : set_runs(std::move(fits), false);
}

std::vector<float> MixingNet::answers(Device& device, const MixingRows& rows) const {
  const Index nets = trained_runs();
  const Index each = mixture::kAnswers * rows.size();
  std::vector<float> all(nets * each);
  device.evaluate(arch(), weights, rows, all);
  for (Index i = each; i < nets * each; ++i) all[i % each] += all[i];
  all.resize(each);
  for (float& answer : all) answer /= static_cast<float>(nets);
  return all;
}

}  // namespace shoal
