#pragma once

#include <map>
#include <string_view>

#include "api/report/influence.h"
#include "base/index.h"

namespace shoal {

/// Gathers one input's parts of many answers. A part that is NaN is left out.
class InfluenceTally {
 public:
  /// With no value, which is NaN, the part counts only toward the size.
  void add(double value, double part);
  void add(std::string_view label, double part);
  void add(const InfluenceTally& other);

  /// With the labels that add most, or with ranges of values that have about as many parts each.
  [[nodiscard]] Influence summary(std::string name) &&;

 private:
  struct Sum {
    double sum = 0;
    double count = 0;

    void add(const Sum& other) { *this = {sum + other.sum, count + other.count}; }
  };

  Sum sizes_;
  std::map<double, Sum> by_value_;
  std::map<std::string, Sum, std::less<>> by_label_;
};

}  // namespace shoal
