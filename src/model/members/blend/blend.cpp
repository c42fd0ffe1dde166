#include "model/members/blend/blend.h"

#include <algorithm>
#include <numeric>

#include "data/table/binned_rows.h"
#include "model/core/file_checks.h"
#include "model/members/blend/blend_stepper.h"
#include "nn/net_spec.h"

namespace shoal {
namespace {

[[maybe_unused]] const bool kBlendIsRegistered = register_member<Blend>();

Architecture binned_net(const Bins& bins, std::string_view layers, std::vector<Head> heads) {
  Architecture arch = Architecture::make(bins.inputs(), parse_net(layers), std::move(heads));
  arch.binned_work = bins.work();
  return arch;
}

}  // namespace

// These names are the format, as those in model_fields.cpp are.

void visit_fields(Fields& fields, TargetMeans& means) {
  fields("source", means.source);
  fields("keys", means.keys);
  fields("means", means.means);
  fields("weights", means.weights);
}

void Blend::visit(Fields& fields) {
  fields("effort", effort_, kEfforts);
  fields("loss", loss_, kLosses);
  fields("is_lean", is_lean_);
  fields("rows", rows_);
  fields("ramps", encoding_.ramps);
  fields("edges", encoding_.edges);
  fields("reaches", encoding_.reaches);
  fields("one_hots", encoding_.one_hots);
  fields("levels", encoding_.levels);
  fields("mean_width", encoding_.mean_width);
  fields("mean_centers", encoding_.mean_centers);
  fields("mean_spreads", encoding_.mean_spreads);
  fields("target_means", encoding_.means);
  fields("linear", linear_);
  fields("net_kinds", kinds_);
  fields("shares", shares_);
}

BlendRecipe Blend::recipe(Index rows, std::optional<double> validate) const {
  return {effort_, rows, shared_->dense_inputs, validate};
}

void Blend::describe(const Schema& schema, Head head) {
  loss_ = head.loss;
  Shared shared{{}, schema.dense_inputs(), {}};
  for (const Target& target : schema.targets) {
    head.outputs = target.outputs();
    shared.heads.push_back(head);
  }
  for (const Index rows : {Index{1}, Index{1} << 14}) {
    const BlendRecipe own(effort_, rows, shared.dense_inputs);
    Bins bins{.dense = shared.dense_inputs};
    for (const Feature& feature : schema.features) {
      const bool is_category = feature.kind == FeatureKind::category;
      bins.columns.push_back(std::max<Index>(
          1, is_category ? std::min<Index>(own.one_hots, std::ssize(feature.levels)) : own.ramps));
      bins.one_hot_columns += is_category ? 1 : 0;
    }
    shared.largest.push_back(binned_net(bins, own.kinds[1].layers, shared.heads));
  }
  shared_ = std::make_shared<const Shared>(std::move(shared));
}

void Blend::configure(const Schema& schema, TrainConfig& config, bool /*keeps_layers*/) {
  describe(schema, config.head);
}

void Blend::restore(const Schema& schema, const TableMember* like) {
  if (like == nullptr) {
    if (!schema.is_robust || loss_ == Loss::ctc) fail("its blend does not suit its columns");
    describe(schema, {loss_});
  } else {
    const auto& other = static_cast<const Blend&>(*like);
    if (other.loss_ != loss_ || other.effort_ != effort_) fail("a member differs from its variant");
    shared_ = other.shared_;
  }
  if (!kinds_.empty() && !encoding_.suits(schema)) fail("its blend does not suit its columns");
}

void Blend::check_runs(Index ensemble) const {
  if (kinds_.empty() && std::ssize(runs) == ensemble && trained_runs() == 0)
    return check_weights(1);
  std::ranges::for_each(runs, check_outcome);
  check_counts({rows_});
  const Index kinds = std::ssize(kinds_);
  if (kinds == 0 || runs.empty() || std::ssize(runs) % (kinds * ensemble) != 0 ||
      std::ssize(shares_) != kinds + 1 ||
      !std::ranges::all_of(shares_, [](double share) { return share >= 0 && share <= 1; }))
    fail("its blend does not suit its nets");
  Index left = std::ssize(weights);
  for (Index kind = 0; kind < kinds; ++kind) {
    const Architecture arch = arch_of(kinds_[kind]);
    const Index trained = std::ranges::count(
        std::span(runs).subspan(kind * std::ssize(runs) / kinds, runs.size() / kinds), true,
        &Outcome::has_weights);
    if (!arch.is_dense() || (trained > 0 && arch.weights() > left / trained))
      fail("its weights do not suit its layers");
    left -= trained * arch.weights();
  }
  if (left != 0 || std::ssize(linear_) != linear_arch().weights())
    fail("its weights do not suit its layers");
}

Architecture Blend::arch_of(const NetKind& kind) const {
  std::vector<Head> heads = shared_->heads;
  for (Head& head : heads) head.loss = kind.has_log_link ? Loss::poisson : loss_;
  return binned_net(encoding_.bins(kind.has_ramps), kind.layers, std::move(heads));
}

Architecture Blend::linear_arch() const {
  std::vector<Head> heads = shared_->heads;
  // Its fit needs a smooth loss.
  for (Head& head : heads) head = loss_ == Loss::mae ? Head{Loss::huber, 1, 0.1F} : head;
  return binned_net(encoding_.bins(false), "none", std::move(heads));
}

MemberSummary Blend::summary() const {
  return {"blend", fmt::format("{} effort", kEfforts[effort_]),
          std::ssize(weights) + std::ssize(linear_), loss_};
}

NetPlan Blend::plan(const TrainConfig& config, Index rows, std::optional<double> validate) const {
  const BlendRecipe own = recipe(rows, validate);
  const Architecture& largest = shared_->largest[own.is_lean ? 0 : 1];
  return {largest, own.optimizer(config, own.kinds.front(), largest, rows),
          own.folds * std::ssize(own.kinds), own.folds};
}

std::vector<Blend::Part> Blend::parts() const {
  std::vector<Part> all{{linear_arch(), linear_, shares_.front(), false}};
  std::span<const float> rest = weights;
  for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
    const std::size_t each = runs.size() / kinds_.size();
    const Index trained =
        std::ranges::count(std::span(runs).subspan(kind * each, each), true, &Outcome::has_weights);
    if (trained == 0) continue;
    Architecture arch = arch_of(kinds_[kind]);
    const Index count = trained * arch.weights();
    all.push_back(
        {std::move(arch), rest.first(count), shares_[kind + 1], kinds_[kind].adds_linear});
    rest = rest.subspan(count);
  }
  return all;
}

std::unique_ptr<TableMember> Blend::linear_model() const {
  auto alone = std::make_unique<Blend>(*this);
  alone->kinds_.clear();
  alone->shares_ = {1};
  return alone;
}

std::vector<NetShare> Blend::shares() const {
  std::vector<NetShare> all;
  for (const Part& part : parts())
    all.push_back({part.arch.heads.front().loss, part.nets(), part.share});
  return all;
}

void Blend::predict(const TableRowsToAnswer& task, std::span<float> outputs) const {
  const BinnedRecords records(task.encoder, task.rows, task.scaling, encoding_, task.pool);
  std::vector<Index> places(task.rows.size());
  std::iota(places.begin(), places.end(), 0);
  const Index without_ramps = encoding_.bins(false).inputs();
  const std::span<const float> linear = outputs.first(places.size() * arch().outputs());
  for (const Part& part : parts()) {
    const std::span own = outputs.first(part.nets() * linear.size());
    const BinnedRows rows(records, encoding_.bins(part.arch.inputs() > without_ramps),
                          {places, arch().targets()});
    task.device.evaluate(part.arch, part.weights, rows, own);
    for (std::size_t i = 0; i < own.size() && part.adds_linear; ++i)
      own[i] += linear[i % linear.size()];
    outputs = outputs.subspan(own.size());
  }
}

std::unique_ptr<RowStepper> Blend::stepper(const Schema& schema, const Scaling& scaling) const {
  return make_blend_stepper(*this, schema, scaling);
}

PlainNets Blend::plain_nets() const {
  PlainNets nets{{}, &encoding_};
  for (const auto& [arch, own, share, adds_linear] : parts())
    nets.parts.push_back({arch, {own.begin(), own.end()}, share, adds_linear});
  return nets;
}

}  // namespace shoal
