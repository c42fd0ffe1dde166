#include <algorithm>
#include <cmath>
#include <limits>

#include "nn/ctc/decode.h"
#include "nn/ctc/prefix_trie.h"
#include "nn/ctc/step.h"

namespace shoal {
namespace {

double add_logs(double a, double b) {
  if (a < b) std::swap(a, b);
  return a - b < 40 ? a + std::log1p(std::exp(b - a)) : a;
}

/// The best few of the entries that it is offered. Of equals, it prefers the earlier.
template <class Entry>
class Shortlist {
 public:
  explicit Shortlist(Index size) : size_(size) {}

  void clear() { heap_.clear(); }
  /// The total that an entry must beat.
  [[nodiscard]] double bar() const {
    return std::ssize(heap_) < size_ ? -HUGE_VAL : heap_.front().total;
  }
  void offer(Entry entry) {
    if (!(entry.total > bar())) return;
    if (std::ssize(heap_) == size_) {
      std::ranges::pop_heap(heap_, kIsBetter);
      heap_.pop_back();
    }
    entry.turn = offers_++;
    heap_.push_back(entry);
    std::ranges::push_heap(heap_, kIsBetter);
  }
  /// The best comes first. It must be cleared before the next offer.
  std::vector<Entry>& sorted() {
    std::ranges::sort(heap_, kIsBetter);
    return heap_;
  }

 private:
  static constexpr auto kIsBetter = [](const Entry& a, const Entry& b) {
    return a.total != b.total ? a.total > b.total : a.turn < b.turn;
  };

  Index size_;
  Index offers_ = 0;
  std::vector<Entry> heap_;
};

template <class T>
class BeamSearch {
 public:
  BeamSearch(const StepScores<T>& scores, const Beam& beam)
      : scores_(scores),
        skip_above_(beam.skip_above < 1 ? std::log(beam.skip_above) : HUGE_VAL),
        trie_(scores.classes),
        next_(beam.width),
        // Any other class loses to `width` of these, whichever prefix it extends: only one of
        // them can be that prefix's last label.
        classes_(std::min(beam.width, scores.classes) + 1) {
    trie_[PrefixTrie::kEmpty].rank = 0;
  }

  std::vector<Hypothesis> run(Index best) {
    for (Index index = 0; index < scores_.steps; ++index) {
      const ScoredStep<T> step(scores_, index);
      if (step.is_broken()) return {};
      const double blank = step.log_probability(scores_.blank);
      if (blank > skip_above_) {
        for (Prefix& own : beam_) own = {own.node, own.total + blank, -HUGE_VAL, own.total + blank};
        continue;
      }
      next_.clear();
      for (const Prefix& own : beam_) next_.offer(kept(own, step));
      offer_extensions(step);
      replace_beam();
      if (beam_.empty()) return {};
    }
    std::vector<Hypothesis> hypotheses;
    for (Index rank = 0; rank < std::min<Index>(best, std::ssize(beam_)); ++rank) {
      if (beam_[rank].total < -kMostLoss<T>) break;
      hypotheses.push_back({trie_.labels(beam_[rank].node), beam_[rank].total});
    }
    return hypotheses;
  }

 private:
  static constexpr Index kNone = PrefixTrie::kNone;

  /// With the logarithms of the sums over its paths: by how they end, and of all.
  struct Prefix {
    Index node = PrefixTrie::kEmpty;
    double in_blank = 0;
    double in_label = -HUGE_VAL;
    double total = 0;
    Label added = kNone;  ///< If there is one, `node` is still that of the prefix before it.
    Index turn = 0;
  };
  struct Choice {
    Label label = 0;
    double total = 0;
    Index turn = 0;
  };

  /// Its paths that `label` would make longer. A repeat needs a blank before it.
  double before(const Prefix& own, Label label) {
    return label == trie_[own.node].label ? own.in_blank : own.total;
  }

  /// A prefix of the beam one step on, with the paths that join it from its parent.
  Prefix kept(const Prefix& own, const ScoredStep<T>& step) {
    Prefix next{own.node, own.total + step.log_probability(scores_.blank)};
    if (own.node != PrefixTrie::kEmpty) {
      const Label label = trie_[own.node].label;
      const Index parent = trie_[trie_[own.node].parent].rank;
      const double joining = parent == kNone ? -HUGE_VAL : before(beam_[parent], label);
      next.in_label = add_logs(own.in_label, joining) + step.log_probability(label);
    }
    next.total = add_logs(next.in_blank, next.in_label);
    return next;
  }

  /// The classes that may bring a new prefix into the beam, the best first.
  const std::vector<Choice>& choices(const ScoredStep<T>& step) {
    classes_.clear();
    const T least = std::max(step.score_of(next_.bar() - beam_.front().total),
                             std::numeric_limits<T>::lowest());
    for (Index label = step.find(0, least); label < scores_.classes;
         label = step.find(label + 1, std::max(least, static_cast<T>(classes_.bar())))) {
      if (label != scores_.blank) classes_.offer({static_cast<Label>(label), step.score(label)});
    }
    return classes_.sorted();
  }

  void offer_extensions(const ScoredStep<T>& step) {
    const std::vector<Choice>& all = choices(step);
    for (const Prefix& own : beam_) {
      for (const Choice& choice : all) {
        const double gain = step.log_probability(choice.label);
        if (own.total + gain <= next_.bar()) break;
        const Index child = trie_.find(own.node, choice.label);
        if (child != kNone && trie_[child].rank != kNone) continue;
        const double total = before(own, choice.label) + gain;
        next_.offer({own.node, -HUGE_VAL, total, total, choice.label});
      }
    }
  }

  void replace_beam() {
    for (const Prefix& own : beam_) trie_[own.node].rank = kNone;
    std::vector<Prefix>& chosen = next_.sorted();
    for (Index rank = 0; Prefix & own : chosen) {
      if (own.added == kNone) {
        ++trie_[own.node].holds;
      } else {
        own.node = trie_.hold_child(own.node, own.added);
      }
      trie_[own.node].rank = rank++;
    }
    for (const Prefix& own : beam_) trie_.release(own.node);
    beam_.swap(chosen);
  }

  const StepScores<T>& scores_;
  double skip_above_;
  PrefixTrie trie_;
  std::vector<Prefix> beam_{Prefix{}};  ///< The most probable first.
  Shortlist<Prefix> next_;
  Shortlist<Choice> classes_;
};

}  // namespace

template <class T>
std::vector<Hypothesis> search_beam(const StepScores<T>& scores, const Beam& beam) {
  return BeamSearch<T>(scores, beam).run(beam.best);
}

template std::vector<Hypothesis> search_beam(const StepScores<float>&, const Beam&);
template std::vector<Hypothesis> search_beam(const StepScores<double>&, const Beam&);

}  // namespace shoal
