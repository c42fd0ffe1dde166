#include "data/table/row_encoder.h"

#include <algorithm>
#include <cmath>

#include "data/time/date_column.h"

namespace shoal {

RowEncoder::RowEncoder(const Schema& schema, std::span<const Scale> scales, Reading reading,
                       char decimal)
    : schema_(schema),
      scalers_(scales.begin(), scales.end()),
      reading_(std::move(reading)),
      decimal_(decimal),
      warned_(schema.features.size()) {
  const auto is_category = [](const Feature& own) { return own.kind == FeatureKind::category; };
  if (std::ranges::none_of(schema.features, is_category)) return;
  for (const Feature& feature : schema.features) {
    Dictionary& keys = levels_.emplace_back();
    for (const std::string& level : feature.levels) keys.add(level_key(level));
  }
}

void RowEncoder::refuse(Index feature, std::string_view problem) const {
  fail("column {}: {}", quote(schema_.features[feature].name), problem);
}

double RowEncoder::read(Index feature, double number) {
  if (schema_.features[feature].kind == FeatureKind::number) return read_number(feature, number);
  if (std::abs(number) >= Packed::kExactBelow)
    refuse(feature, "a number this long cannot serve as a label; pass it as text");
  return read(feature, label_of(number));
}

double RowEncoder::read(Index feature, std::string_view text) {
  text = trim(text);
  const FeatureKind kind = schema_.features[feature].kind;
  if (kind == FeatureKind::category) return read_category(feature, text);
  if (reading_.missing.among_numbers(text)) return read_missing(feature);
  if (kind == FeatureKind::date) return read_date(feature, text);
  if (const auto truth = parse_truth(text)) return read_number(feature, *truth);
  const auto number = parse_number(text, decimal_);
  if (!number) {
    refuse(feature, fmt::format("{} is not a finite number with a decimal {}; mend it, or list it "
                                "in the option 'missing'",
                                quote(text), decimal_ == ',' ? "comma" : "point"));
  }
  return read_number(feature, *number);
}

double RowEncoder::read_number(Index feature, double number) {
  if (std::isnan(number) || reading_.missing.is_sentinel(number)) return read_missing(feature);
  if (std::abs(number) > Packed::kLargest)
    refuse(feature, fmt::format("{} is beyond the limit of 1e100; use NaN for no value", number));
  const PointTransform warp{schema_.features[feature].transform};
  if (!warp.takes(number))
    refuse(feature, fmt::format("the logarithm in its transform cannot take {}", number));
  return warp.apply(Packed(number).value());
}

double RowEncoder::read_missing(Index feature) {
  if (schema_.by_position)
    refuse(feature, "there is no value, and this model has none to put in its place");
  if (const Feature& own = schema_.features[feature]; own.missing == 0 && !warned_[feature]) {
    warned_[feature] = true;
    warnings_.push_back(
        fmt::format("column {} had no value, unlike in training; its training mean stands in",
                    quote(own.name)));
  }
  return std::nan("");
}

double RowEncoder::read_category(Index feature, std::string_view text) {
  std::string composed;
  if (!is_ascii(text)) text = composed = canonical(text);
  const auto level = levels_[feature].find(reading_.missing.in_text(text) ? "" : level_key(text));
  if (level) return *level;
  if (!warned_[feature]) {
    warned_[feature] = true;
    warnings_.push_back(fmt::format(
        "column {} had a value that was rare or absent in training ({}); it counts as none of the "
        "known ones",
        quote(schema_.features[feature].name), quote(text)));
  }
  return Encoder::kUnknownClass;
}

double RowEncoder::read_date(Index feature, std::string_view text) {
  const auto known =
      reading_.date_order ? reading_.date_order : schema_.features[feature].date_order;
  std::optional<Moment> moment;
  for (const DateOrder order : kEveryDateOrder) {
    if (known && known != order) continue;
    const auto stamp = parse_stamp(level_key(text), order, DateUse::feature);
    if (!stamp) continue;
    if (moment && moment != stamp->moment) {
      refuse(feature, fmt::format("{} could be more than one date; set the option 'date-format'",
                                  quote(text)));
    }
    moment = stamp->moment;
    if (!stamp->needs_order) break;
  }
  if (!moment)
    refuse(feature, fmt::format("{} is not a date; write it like 2020-01-31", quote(text)));
  return fractional_days(*moment);
}

void RowEncoder::encode(std::span<const double> values, std::span<const double> before,
                        std::span<float> inputs) const {
  std::size_t dense = 0;
  const auto add = [&](double value) {
    inputs[dense] = scalers_[dense](value, 0);
    ++dense;
  };
  std::span<float> one_hot = inputs.subspan(scalers_.size());
  std::ranges::fill(one_hot, 0.0F);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Feature& feature = schema_.features[i];
    const double value = values[i];
    if (feature.kind == FeatureKind::category) {
      if (value >= 0) one_hot[static_cast<std::size_t>(value)] = 1;
      one_hot = one_hot.subspan(feature.levels.size());
      continue;
    }
    add(takes_differences(feature.transform) ? value - before[i] : value);
    for (const double period : feature.periods) {
      for (const double quarter_turns : {0, 1}) add(date_wave(value, period, quarter_turns));
    }
    if (feature.missing > 0) add(std::isnan(value) ? 1 : 0);
  }
}

}  // namespace shoal
