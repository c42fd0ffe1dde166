#include "model/training/candidates.h"

#include "model/members/blend/blend.h"
#include "model/members/net.h"

namespace shoal {
namespace {

/// Whether the outputs of `member` would mean what they did. Raw outputs may serve as positions.
bool keeps_meaning(const TableMember& member, Loss loss) {
  const Loss earlier = member.summary().loss;
  return has_log_link(loss) == has_log_link(earlier) &&
         (member.traits().has_raw_outputs || (loss == Loss::sharpe) == (earlier == Loss::sharpe));
}

/// The kind of member that a new model gets.
std::shared_ptr<TableMember> new_member(const TrainOptions& options) {
  if (options.blends) return std::make_shared<Blend>(options.effort);
  return std::make_shared<NetMember>();
}

}  // namespace

Candidates::Candidates(const TrainOptions& options, TrainedModel& model) {
  const std::vector<Variant> earlier = model.variants;
  const auto key_of = [](const Variant& variant) {
    const MemberSummary summary = variant.member().summary();
    return std::tuple(variant.point, summary.layers, summary.loss);
  };
  std::map<decltype(key_of({})), Index> known;
  for (Index i = 0; i < std::ssize(earlier); ++i) known.emplace(key_of(earlier[i]), i);

  const auto make = [&](const OptionValues& point, const Variant* from) {
    Candidate candidate = options.at(point);
    const Loss loss = candidate.config.head.loss;
    if (from != nullptr && !point.contains("loss") && !keeps_meaning(from->member(), loss)) {
      fail_usage(
          "--loss {} gives the outputs another meaning than they have in --init; train without it",
          kLosses[loss]);
    }
    const std::shared_ptr<TableMember> member =
        from != nullptr ? copy_of(from->member()) : new_member(options);
    member->configure(model.schema, candidate.config, from != nullptr);
    Variant variant{point, member};
    const auto [entry, fresh] = known.emplace(key_of(variant), std::ssize(model.variants));
    (fresh ? model.variants.emplace_back() : model.variants[entry->second]) = std::move(variant);
    candidate.variant = entry->second;
    return candidate;
  };

  for (const OptionValues& point : options.points)
    fresh_.push_back(
        make(point, earlier.empty() || point.contains("net") ? nullptr : earlier.data()));
  for (const Variant& variant : earlier) {
    auto& candidates = continuing_.emplace_back();
    for (OptionValues point : options.given_points) {
      if (point.contains("net"))
        fail_usage("--sweep net cannot be used with --init, which fixes the layers");
      if (point.contains("loss") &&
          !keeps_meaning(variant.member(), kLosses.parse(point["loss"].front())))
        fail_usage("--sweep loss={} gives the outputs another meaning than they have in --init",
                   point["loss"].front());
      for (const auto& option : variant.point) {
        if (!options.given.contains(option.first)) point.insert(option);
      }
      candidates.push_back(make(point, &variant));
    }
  }
}

}  // namespace shoal
