#include "api/report/blend_report.h"

#include "base/text.h"
#include "model/members/blend/blend.h"

namespace shoal {
namespace {

const Blend* trained_blend(const GroupModel& group) {
  return group.is_trained() ? dynamic_cast<const Blend*>(&group.member()) : nullptr;
}

std::string_view learns(const NetKind& kind) {
  return kind.has_log_link  ? "the logarithm of the mean"
         : kind.adds_linear ? "what the linear model leaves"
                            : "the target";
}

}  // namespace

std::string blend_text(const GroupModel& group) {
  const Blend* blend = trained_blend(group);
  if (blend == nullptr) return "";
  const auto kinds = blend->kinds();
  const std::string nets = count_of(std::ssize(blend->runs) / std::ssize(kinds), "net");
  std::string text;
  for (Index i = 0; i < std::ssize(kinds); ++i) {
    text += fmt::format("  {:5.0f}%  {} of {}", 100 * blend->share_of(i), nets, kinds[i].layers);
    if (kinds[i].has_log_link || kinds[i].adds_linear)
      text += fmt::format(", for {}", learns(kinds[i]));
    text += kinds[i].has_ramps ? "\n" : ", without ramps\n";
  }
  return text + fmt::format("  {:5.0f}%  a linear model\n", 100 * blend->linear_share());
}

void add_blend_json(const GroupModel& group, Json& object) {
  const Blend* blend = trained_blend(group);
  if (blend == nullptr) return;
  object["folds"] = group.table->folds;
  Json& parts = object["blend"] = Json::array();
  for (Index i = 0; i < std::ssize(blend->kinds()); ++i) {
    const NetKind& kind = blend->kinds()[i];
    parts.push_back(
        {{"net", kind.layers}, {"learns", learns(kind)}, {"share", blend->share_of(i)}});
  }
  parts.push_back({{"net", "none"}, {"learns", learns({})}, {"share", blend->linear_share()}});
}

}  // namespace shoal
