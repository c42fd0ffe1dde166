// The decoders of src/nn/ctc, for a batch in a cube.

#include <cmath>

#include "backend/matrix/ctc_check.h"
#include "backend/matrix/ctc_engine.h"
#include "backend/matrix/storage.h"
#include "base/fail.h"
#include "nn/ctc/decode.h"
#include "shoal/ctc.h"

namespace shoal {
namespace detail {
namespace {

template <class T>
class BatchDecoder {
 public:
  BatchDecoder(const CubeExpr<T>& scores, const std::vector<Index>& steps,
               const CtcOptions& options)
      : BatchDecoder(scores, options, steps.empty() ? scores.n_cols : std::ssize(steps),
                     "lengths") {
    if (!steps.empty()) steps_ = steps;
    for (Index item = 0; item < scores.n_cols; ++item) check_.admits(item, steps_[item]);
  }

  BatchDecoder(const CubeExpr<T>& scores, const std::vector<CtcTarget>& targets,
               const CtcOptions& options)
      : BatchDecoder(scores, options, std::ssize(targets), "targets") {
    for (Index item = 0; item < scores.n_cols; ++item) {
      if (check_.admits(item, targets[item])) steps_[item] = check_.steps_of(targets[item]);
    }
  }

  /// find(item, its scores) gives a BestPath.
  template <class Find>
  CtcResult<CtcPath> paths(const Find& find) {
    std::vector<CtcPath> all(steps_.size());
    for_each_admitted([&](Index item, const StepScores<T>& scores) {
      const BestPath path = find(item, scores);
      for (const TokenSpan& own : path.spans) {
        all[item].labels.push_back(own.label);
        all[item].spans.push_back({own.begin, own.end, own.probability});
      }
      return all[item].log_probability = path.log_probability;
    });
    for (Index item = 0; item < std::ssize(all); ++item) {
      if (check_.has_problem(item)) all[item] = {{}, {}, check_.log_probability(item)};
    }
    return {std::move(all), check_.problems()};
  }

  CtcResult<std::vector<CtcHypothesis>> hypotheses(const Beam& beam) {
    std::vector<std::vector<CtcHypothesis>> all(steps_.size());
    for_each_admitted([&](Index item, const StepScores<T>& scores) {
      for (Hypothesis& own : search_beam(scores, beam))
        all[item].push_back({std::move(own.labels), own.log_probability});
      // Where there is none, the greedy path tells why.
      if (all[item].empty()) return decode_greedily(scores).log_probability;
      const double best = all[item].front().log_probability;
      if (!std::isfinite(best)) all[item].clear();
      return best;
    });
    return {std::move(all), check_.problems()};
  }

 private:
  BatchDecoder(const CubeExpr<T>& scores, const CtcOptions& options, Index count,
               std::string_view what)
      : scores_(Access::array(scores)),
        options_(options),
        check_(scores_.size, options, count, what),
        steps_(count, scores.n_slices) {
    if (scores_.backend->gpu() || !scores_.is_packed()) scores_ = copy_to(scores_, "cpu");
  }

  /// `body` returns the log-probability of the item's answer.
  template <class Body>
  void for_each_admitted(const Body& body) {
    const Size& size = scores_.size;
    const auto* data = static_cast<const T*>(scores_.place().data);
    auto engine = CtcEngine::take(nullptr, options_.threads);
    engine->pool().for_each(size.cols, [&](Index item) {
      if (check_.has_problem(item)) return;
      check_.check_result(item, body(item, {size.slices > 0 ? data + item * size.rows : nullptr,
                                            steps_[item], size.rows, size.rows * size.cols,
                                            options_.blank, options_.scores == CtcScores::logits}));
    });
    CtcEngine::keep(std::move(engine));
  }

  FloatMode mode_;
  Array scores_;
  CtcOptions options_;
  CtcCheck check_;
  std::vector<Index> steps_;
};

}  // namespace
}  // namespace detail

template <class T>
CtcResult<CtcPath> ctc_greedy(const CubeExpr<T>& scores, const std::vector<Index>& steps,
                              const CtcOptions& options) {
  return detail::BatchDecoder(scores, steps, options).paths([](Index, const StepScores<T>& own) {
    return decode_greedily(own);
  });
}

template <class T>
CtcResult<CtcPath> ctc_align(const CubeExpr<T>& scores, const std::vector<CtcTarget>& targets,
                             const CtcOptions& options) {
  return detail::BatchDecoder(scores, targets, options)
      .paths([&](Index item, const StepScores<T>& own) {
        return align_labels(own, targets[item].labels);
      });
}

template <class T>
CtcResult<std::vector<CtcHypothesis>> ctc_beam_search(const CubeExpr<T>& scores,
                                                      const std::vector<Index>& steps,
                                                      const CtcBeam& beam,
                                                      const CtcOptions& options) {
  if (beam.n_best < 1 || beam.n_best > beam.width)
    fail_usage("a beam needs 1 <= n_best <= width, not an n_best of {} and a width of {}",
               beam.n_best, beam.width);
  if (!(beam.blank_threshold >= 0 && beam.blank_threshold <= 1))
    fail_usage("blank_threshold must be a probability from 0 to 1, not {}", beam.blank_threshold);
  return detail::BatchDecoder(scores, steps, options)
      .hypotheses({beam.width, beam.n_best, beam.blank_threshold});
}

#define SHOAL_DECODE(T)                                                                    \
  template CtcResult<CtcPath> ctc_greedy(const CubeExpr<T>&, const std::vector<Index>&,    \
                                         const CtcOptions&);                               \
  template CtcResult<CtcPath> ctc_align(const CubeExpr<T>&, const std::vector<CtcTarget>&, \
                                        const CtcOptions&);                                \
  template CtcResult<std::vector<CtcHypothesis>> ctc_beam_search(                          \
      const CubeExpr<T>&, const std::vector<Index>&, const CtcBeam&, const CtcOptions&);
SHOAL_DECODE(float)
SHOAL_DECODE(double)
#undef SHOAL_DECODE

}  // namespace shoal
