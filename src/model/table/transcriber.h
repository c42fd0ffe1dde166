#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "model/table/metric_sums.h"
#include "model/table/table_member.h"
#include "nn/ctc/decode.h"

namespace shoal {

/// Runs an id's nets that label steps, and turns their outputs into tokens. Training's scores,
/// eval, predict and align all use it.
///
/// The members of an ensemble give a token at different steps, so their outputs are not averaged.
/// Each proposes a transcript, and the one with the least mean CTC loss over all members is taken.
class Transcriber {
 public:
  // Each is called from many threads, once for each row. It gets nothing where a net overflowed.
  using LabelSink = std::function<void(Index row, std::optional<std::vector<Label>>)>;
  using StretchSink = std::function<void(Index row, std::optional<std::vector<TokenSpan>>)>;

  /// With no `beam` it decodes greedily.
  Transcriber(const Encoder& encoder, Device& device, ThreadPool& pool,
              std::optional<Index> beam = {})
      : encoder_(encoder), device_(device), pool_(pool), beam_(beam) {}

  // All `rows` are Encoder::ends().

  void transcribe(const TableMember& member, const Scaling& scaling, std::span<const Index> rows,
                  const LabelSink& sink) const;

  /// Aligns the encoder's transcripts, which it must be able to spell, or with none what is
  /// recognised. Of an ensemble it takes the member with the most probable path.
  void align(const TableMember& member, const Scaling& scaling, std::span<const Index> rows,
             const StretchSink& sink) const;

  /// Where a net overflowed, every token counts as deleted.
  [[nodiscard]] Score score(const TableMember& member, const Scaling& scaling,
                            std::span<const Index> rows) const;

 private:
  /// One example's logits, from each member.
  using Members = std::span<const StepScores<float>>;

  /// Calls visit(place in `rows`, its logits) from many threads.
  void run(const TableMember& member, const Scaling& scaling, std::span<const Index> rows,
           const std::function<void(Index, Members)>& visit) const;
  [[nodiscard]] std::optional<std::vector<Label>> decode(const StepScores<float>& scores) const;
  [[nodiscard]] std::optional<std::vector<Label>> recognise(Members members) const;

  const Encoder& encoder_;
  Device& device_;
  ThreadPool& pool_;
  std::optional<Index> beam_;
};

}  // namespace shoal
