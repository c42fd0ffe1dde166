#include "fleet/candidates.h"

#include <map>

#include "plan/net_spec.h"

namespace shoal {

Candidates::Candidates(const Settings& given, const Settings& settings, Fleet& fleet) {
  const std::vector<Variant> earlier = fleet.variants;
  const auto key_of = [](const Variant& variant) {
    return std::tuple(variant.options, format_net(variant.plan), variant.plan.heads.front().loss);
  };
  std::map<decltype(key_of({})), Index> known;
  for (Index i = 0; i < std::ssize(earlier); ++i) known.emplace(key_of(earlier[i]), i);

  const auto make = [&](const OptionValues& point, const Variant* layers_from) {
    Method method = settings.at(point).method(fleet.schema.task);
    // The model's own layers hold, whatever the default has become since.
    if (layers_from != nullptr) method.hidden = parse_net(format_net(layers_from->plan));
    if (layers_from != nullptr &&
        has_log_link(method.head.loss) != has_log_link(layers_from->plan.heads.front().loss) &&
        !point.contains("loss"))
      fail_usage(
          "--loss {} gives the outputs another meaning than they have in --init; train without it",
          kLosses[method.head.loss]);
    Variant variant{point, plan_for(fleet.schema, method.hidden, method.head)};
    const auto [entry, fresh] = known.emplace(key_of(variant), std::ssize(fleet.variants));
    (fresh ? fleet.variants.emplace_back() : fleet.variants[entry->second]) = std::move(variant);
    return Candidate{entry->second, std::move(method)};
  };

  for (const OptionValues& point : settings.sweep_points()) {
    fresh_.push_back(
        make(point, earlier.empty() || point.contains("net") ? nullptr : earlier.data()));
  }
  for (const Variant& variant : earlier) {
    auto& candidates = continuing_.emplace_back();
    for (OptionValues point : given.sweep_points()) {
      if (point.contains("net"))
        fail_usage("--sweep net cannot be used with --init, which fixes the layers");
      if (point.contains("loss") && has_log_link(kLosses.parse(point["loss"].front())) !=
                                        has_log_link(variant.plan.heads.front().loss))
        fail_usage("--sweep loss={} gives the outputs another meaning than they have in --init",
                   point["loss"].front());
      for (const auto& option : variant.options) {
        if (!given.has(option.first)) point.insert(option);
      }
      candidates.push_back(make(point, &variant));
    }
  }
}

}  // namespace shoal
