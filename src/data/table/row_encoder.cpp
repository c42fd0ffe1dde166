#include "data/table/row_encoder.h"

#include <algorithm>
#include <cmath>

namespace shoal {

RowEncoder::RowEncoder(const Schema& schema, const Scaling& scaling, Reading reading, char decimal)
    : schema_(schema),
      preprocessing_(schema),
      scalers_(scaling.inputs.begin(), scaling.inputs.end()),
      bounds_(scaling.input_bounds),
      reading_(std::move(reading)),
      decimal_(decimal),
      warned_(schema.features.size()) {
  bounds_.resize(scalers_.size());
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
    refuse(feature, "a number this long cannot be used as a label; pass it as text");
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
    refuse(feature, fmt::format("{} is not a finite number with a decimal {}; fix it, or list it "
                                "in the option 'missing'",
                                quote(text), decimal_ == ',' ? "comma" : "point"));
  }
  return read_number(feature, *number);
}

double RowEncoder::read_number(Index feature, double number) {
  if (std::isnan(number) || reading_.missing.is_sentinel(number)) return read_missing(feature);
  if (std::abs(number) > Packed::kLargest)
    refuse(feature, fmt::format("{} is beyond the limit of 1e100; use NaN for no value", number));
  double value = Packed(number).value();
  for (const FeatureStep& step : preprocessing_.steps_of(feature)) {
    if (step.kind >= FeatureStep::Kind::difference) break;
    if (value <= step.lower_limit())
      refuse(feature, fmt::format("the logarithm in its transform cannot take {}", number));
    value = step.apply(value);
  }
  return noting_bounds(feature, value);
}

double RowEncoder::noting_bounds(Index feature, double value) {
  if (bounds_[preprocessing_.steps_of(feature).front().first_input].excludes(value) &&
      !warned_[feature]) {
    warned_[feature] = true;
    warnings_.push_back(fmt::format(
        "column {} had a value far beyond those of training; it is taken as less extreme",
        quote(schema_.features[feature].name)));
  }
  return value;
}

double RowEncoder::read_missing(Index feature) {
  if (schema_.by_position)
    refuse(feature, "there is no value, and this model has none to put in its place");
  if (const Feature& own = schema_.features[feature]; own.missing == 0 && !warned_[feature]) {
    warned_[feature] = true;
    warnings_.push_back(fmt::format(
        "column {} had no value, though it always had one in training; a typical value is used",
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
    warnings_.push_back(
        fmt::format("column {} had a value that was rare or absent in training ({}); it is treated "
                    "as none of the known values",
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
  return noting_bounds(feature, fractional_days(*moment));
}

void RowEncoder::encode(std::span<const double> values, std::span<const double> before,
                        std::span<float> inputs) const {
  using Kind = FeatureStep::Kind;
  std::ranges::fill(inputs.subspan(scalers_.size()), 0.0F);
  for (Index feature = 0; feature < std::ssize(values); ++feature) {
    double value = values[feature];
    for (const FeatureStep& step : preprocessing_.steps_of(feature)) {
      if (step.kind == Kind::one_hot) {
        if (value >= 0) inputs[step.first_input + static_cast<Index>(value)] = 1;
      } else if (!step.replaces_value()) {
        const double input = step.apply(value, std::isnan(values[feature]));
        inputs[step.first_input] =
            scalers_[step.first_input](bounds_[step.first_input].clamp(input), 0);
      } else if (step.kind == Kind::difference) {
        value = step.apply(value, false, before[feature]);
      }
    }
  }
}

}  // namespace shoal
