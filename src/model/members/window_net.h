#pragma once

#include "model/forecast/series_member.h"

namespace shoal {

/// A net needs this many windows.
constexpr Index kLeastWindows = 8;

/// Nets that read a window of a series, and correct a plain forecast from it: their anchor.
class WindowNet final : public MemberKind<WindowNet, SeriesMember> {
 public:
  static constexpr std::string_view kName = "window-net";

  WindowNet() = default;
  /// Throws if the layers do not suit the window.
  WindowNet(const Schema& schema, const SeriesTransform& transform, const WindowSpec& window,
            std::vector<LayerSpec> hidden, Loss loss);

  /// A head for each step, with the constants of `head`, and a linear skip past any hidden layers.
  [[nodiscard]] Architecture arch(const Schema& schema, const SeriesTransform& transform,
                                  Head head = {}) const;

  /// For those that a file gave: throws unless they suit one another.
  static void check_window(const Schema& schema, const SeriesTransform& transform,
                           const WindowSpec& window, std::span<const LayerSpec> hidden);

  void visit(Fields& fields) override;
  [[nodiscard]] Index least_steps(Index season) const override {
    return window_.least_steps(season);
  }
  [[nodiscard]] bool runs_through() const override { return window_.reach == Reach::series; }
  [[nodiscard]] bool aims_at_mean() const override { return loss_ == Loss::mse; }
  [[nodiscard]] MemberSummary summary(const Schema& schema,
                                      const SeriesTransform& transform) const override;
  void check(const Schema& schema, const SeriesTransform& transform) const override;
  void fit(TaskContext& context, const SeriesFit& task) override;
  [[nodiscard]] std::vector<double> forecast(Device& device, const Schema& schema,
                                             const SeriesTransform& transform,
                                             const ScaledSeries& series, Origins origins,
                                             double trust) const override;
  [[nodiscard]] Index exported_steps(Index season) const override;
  [[nodiscard]] onnx::Tensor exported(const Schema& schema, const SeriesTransform& transform,
                                      const SeriesScale& scale, const onnx::SeriesEnd& series,
                                      double trust) const override;

 private:
  /// Some windows from after each series' end, whole ones if there are any.
  [[nodiscard]] Windows later_windows(const SeriesFit& task, const Head& head, Index most) const;

  WindowSpec window_;
  std::string layers_;
  std::vector<LayerSpec> hidden_;
  Loss loss_ = Loss::mae;
};

}  // namespace shoal
