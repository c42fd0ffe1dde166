#pragma once

#include <functional>
#include <span>
#include <vector>

#include "nn/ops/recurrence.h"

namespace shoal {

/// Part of a span: `count` steps, which are taken from `from` on, up or down.
struct Chunk {
  Index span;
  Index from;
  Index count;
};

/// Runs long sequences as chunks side by side, by multiple shooting.
///
/// Each chunk starts from a guess, zero at first. That is corrected to the end of the chunk before,
/// plus what that one would keep of its own correction. Chunks whose start has moved run again,
/// until none has. A sequence whose mismatch stops falling is finished one chunk at a time. Every
/// choice is made for each sequence alone, so none depends on another.
///
/// A GPU takes only the chunks from here, and corrects them itself, in kernels/shooting.cl.
class Shooting {
 public:
  /// A chunk whose start has moved by more, in the same measure as the next, runs again.
  static constexpr double kSettled = 2e-6;
  /// A chunk that runs again may stop once its state is within this of its last run's, relative to
  /// scale() plus the state's size.
  static constexpr float kRejoined = 1e-6F;

  struct Rules {
    std::function<Index(Index steps)> chunks;  ///< Into how many a sequence is cut.
    Index limit;
  };

  /// States have `width` floats, of which the last `kept` are those that a forget gate keeps.
  Shooting(const CellConfig& cell, Index width, Index kept, Rules rules);

  /// Cuts the spans up, and zeroes all states. With `deltas` it is for the way back: the states are
  /// gradients, and the sequences end where Span::bptt cuts them.
  void begin(std::span<const Span> spans, bool descends, bool deltas);

  [[nodiscard]] std::span<const Chunk> chunks() const { return chunks_; }
  [[nodiscard]] bool is_first(Index i) const { return chains_[chain_of_[i]].begin == i; }
  [[nodiscard]] bool is_last(Index i) const { return chains_[chain_of_[i]].end == i + 1; }
  /// Whether the chunk is not its sequence's only one.
  [[nodiscard]] bool is_split(Index chunk) const { return !is_first(chunk) || !is_last(chunk); }
  /// What the chunk's states are compared to: 1, or the largest at any start. That is for deltas,
  /// and for the small states of a cell with no gate to tell how far an error would be carried.
  [[nodiscard]] float scale(Index chunk) const { return chains_[chain_of_[chunk]].scale; }

  /// All chunks' lie end to end. The caller may set a first chunk's start. A run reads the start,
  /// and sets the end and, for each kept float, the product of the chunk's forget gates.
  [[nodiscard]] float* start(Index chunk) { return &starts_[chunk * width_]; }
  [[nodiscard]] float* end(Index chunk) { return &ends_[chunk * width_]; }
  [[nodiscard]] float* gains(Index chunk) { return &gains_[chunk * kept_]; }

  /// The chunks to run now: at first all of them.
  [[nodiscard]] std::span<const Index> due() const { return due_; }
  /// Follows their run, which took them `steps` each. Returns whether any are due again.
  bool correct(std::span<const Index> steps);

  /// Adds to `stats`, unless that is empty, and marks the spans that fell back as serial.
  void report(std::span<Span> spans, std::span<ChunkStats> stats) const;

 private:
  struct Chain {
    Index begin;
    Index end;
    float scale = 1;
    Index exact = 0;  ///< After a fallback, the chunks that are known to be right.
    bool is_done = false;
    double last_mismatch = 0;
    double mismatch_before = 0;
    ChunkStats stats{};
  };

  void add_chain(Index span, Index first, Index count, bool descends, bool serial);
  [[nodiscard]] double mismatch(const Chain& chain, Index chunk, const float* state);
  void correct_all(Chain& chain);
  void correct_next(Chain& chain);

  bool is_scan_;
  bool has_gates_;
  Index width_;
  Index kept_;
  Rules rules_;
  bool deltas_ = false;
  std::vector<Chain> chains_;
  std::vector<Chunk> chunks_;
  std::vector<Index> chain_of_;
  std::vector<Index> due_;
  std::vector<float> starts_;
  std::vector<float> ends_;
  std::vector<float> gains_;
  std::vector<float> guesses_;
};

}  // namespace shoal
