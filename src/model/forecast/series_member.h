#pragma once

#include "data/series/windows.h"
#include "model/core/member.h"
#include "train/train_config.h"

namespace shoal {
namespace onnx {
struct SeriesEnd;
struct Tensor;
}  // namespace onnx

/// Whether an ensemble is one series' own, or all series'. Checkpoints hold these numbers.
enum class Role { own, shared };

/// Series to train on. Only the positions before a series' end may be learned from.
struct TrainSet {
  std::vector<ScaledSeries> series;
  std::vector<Index> ends;
};

struct SeriesFit {
  const TrainConfig& config;
  const Schema& schema;
  const SeriesTransform& transform;
  const TrainSet& set;
  Role role;
  Index runs;
  std::uint64_t seed;
  // What tells its nets from all others of the job:
  Index place;  ///< In its ensemble.
  Index fold;
  Index target;
  const OptionValues& point;
};

/// A member that forecasts one target of a series.
class SeriesMember : public Member {
 public:
  /// The steps that it needs before an origin.
  [[nodiscard]] virtual Index least_steps(Index season) const = 0;
  /// Whether each call runs from the start of the series.
  [[nodiscard]] virtual bool runs_through() const = 0;
  /// Whether it was fitted to squared errors.
  [[nodiscard]] virtual bool aims_at_mean() const = 0;
  [[nodiscard]] virtual MemberSummary summary(const Schema& schema,
                                              const SeriesTransform& transform) const = 0;

  /// After visit() has loaded it: throws unless it suits these.
  virtual void check(const Schema& schema, const SeriesTransform& transform) const = 0;

  /// One that has runs already goes on training, most of all on the latest steps.
  virtual void fit(TaskContext& context, const SeriesFit& task) = 0;
  /// The horizon's values for each origin in turn, in the units of `series`. It adds only the share
  /// `trust` of what it has learned to its plain forecast.
  [[nodiscard]] virtual std::vector<double> forecast(Device& device, const Schema& schema,
                                                     const SeriesTransform& transform,
                                                     const ScaledSeries& series, Origins origins,
                                                     double trust) const = 0;

  /// The steps that its exported forecast reads.
  [[nodiscard]] virtual Index exported_steps(Index season) const = 0;
  /// forecast() from the end of a series, as 1 x horizon.
  [[nodiscard]] virtual onnx::Tensor exported(const Schema& schema,
                                              const SeriesTransform& transform,
                                              const SeriesScale& scale,
                                              const onnx::SeriesEnd& series,
                                              double trust) const = 0;
};

}  // namespace shoal
