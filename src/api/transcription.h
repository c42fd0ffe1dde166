#pragma once

#include "api/apply.h"
#include "model/transcriber.h"

namespace shoal {

/// A model that labels steps, applied to new rows.
class Transcription {
 public:
  explicit Transcription(ModelInput& input)
      : input_(input),
        application_(input),
        transcriber_(input.data->encoder, input.engine.device, input.engine.pool,
                     input.settings.whole("beam")) {}

  Frame predict();
  /// A row for each token.
  Frame align();
  Evaluation evaluate();

  [[nodiscard]] Index rows_without_net() const { return application_.rows_without_net(); }
  /// The rows for which predict() gave an answer, or the examples that align() did.
  [[nodiscard]] Index answered() const { return answered_; }

 private:
  void note_overflows(Index count);

  ModelInput& input_;
  Application application_;
  Transcriber transcriber_;
  Index answered_ = 0;
};

}  // namespace shoal
