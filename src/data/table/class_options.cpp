#include "data/table/class_options.h"

#include "base/fail.h"
#include "base/text.h"
#include "data/table/columns.h"

namespace shoal {
namespace {

void require_classes(std::span<const ClassOption> options, std::string_view name,
                     const Schema& schema) {
  if (options.empty() || schema.task == Task::classification) return;
  fail_usage("--{} is for classes, and {} is not read as classes{}", name,
             quote(schema.targets.front().name),
             schema.task == Task::regression && !schema.by_position
                 ? "; if it holds classes, train a new model with --task classification"
                 : "; leave it out");
}

/// Calls visit(target, the class's number) for each target that has the class.
template <class Visit>
void for_each_target_with(const std::string& label, std::string_view name, Schema& schema,
                          const Visit& visit) {
  bool is_known = false;
  for (Target& target : schema.targets) {
    auto found = std::ranges::find(target.classes, label);
    if (found == target.classes.end())
      found = std::ranges::find(target.classes, level_key(label), level_key);
    if (found == target.classes.end()) continue;
    visit(target, found - target.classes.begin());
    is_known = true;
  }
  if (is_known) return;
  const Target& first = schema.targets.front();
  fail_usage("--{} names the class {}, but the classes of {} are {}", name, quote(label),
             quote(first.name), quote_some(first.classes, 20));
}

}  // namespace

void set_class_weights(std::span<const ClassOption> options, Schema& schema) {
  require_classes(options, "class-weight", schema);
  for (Target& target : schema.targets) {
    target.class_weights.clear();
    target.is_balanced = false;
  }
  for (const ClassOption& option : options) {
    if (option.label) {
      for_each_target_with(*option.label, "class-weight", schema, [&](Target& target, Index label) {
        target.class_weights.resize(target.classes.size(), 1);
        target.class_weights[label] = option.number;
      });
    } else if (option.kind == ClassOption::Kind::balanced) {
      for (Target& target : schema.targets) {
        target.class_weights.resize(target.classes.size(), 1);
        target.is_balanced = true;
      }
    }
  }
}

void set_class_thresholds(std::span<const ClassOption> options, Schema& schema) {
  require_classes(options, "threshold", schema);
  for (Target& target : schema.targets) target.class_threshold.reset();
  for (const ClassOption& option : options) {
    const auto set = [&](Target& target, Index label) {
      if (target.class_threshold)
        fail_usage("--threshold is given twice for {}, which takes one", quote(target.name));
      target.class_threshold = {label, option.number};
    };
    if (option.label) {
      for_each_target_with(*option.label, "threshold", schema, set);
    } else if (option.kind == ClassOption::Kind::number) {
      for (Target& target : schema.targets) {
        if (target.classes.size() > 2) {
          fail_usage("{} has {} classes, so --threshold must name one, as in {}",
                     quote(target.name), target.classes.size(),
                     quote(fmt::format("{}={}", target.classes.back(), option.number)));
        }
        set(target, 1);
      }
    }
  }
}

}  // namespace shoal
