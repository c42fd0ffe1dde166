#pragma once

#include "api/apply/table_application.h"
#include "model/table/transcriber.h"

namespace shoal {

/// A model that labels steps, applied to new rows.
class Transcription final : public TableApplication {
 public:
  explicit Transcription(ModelInput& input)
      : TableApplication(input),
        transcriber_(input.data->encoder, input.engine.device, input.engine.pool,
                     input.settings.beam) {}

  Answers predict() override;
  /// A row for each token.
  Answers align();

 private:
  [[nodiscard]] Score score(const TableMember& member, const Scaling& scaling,
                            std::span<const Index> rows) const override {
    return transcriber_.score(member, scaling, rows);
  }
  void note_overflows(Index count);

  Transcriber transcriber_;
};

}  // namespace shoal
