#include "model/export/portable.h"

namespace shoal {
namespace {

void check_portable(const TrainedModel& model, const Architecture& arch, Index members) {
  if (model.schema.recording && model.schema.recording->sound) {
    fail(
        "an exported model cannot hold the audio front end that turns sound into frames; train on "
        ".npy matrices of frames that your application can compute, or keep the .shoal file");
  }
  if (arch.labels_steps() && members > 1) {
    fail(
        "an ensemble with --task ctc chooses among its members' transcripts, which an exported "
        "model cannot; train without --ensemble");
  }
}

}  // namespace

Portable::Portable(const TrainedModel& model, const GroupModel& group)
    : PlainNets(group.member().plain_nets()),
      schema(model.schema),
      input_columns(model.schema, model.options),
      scales(group.table->scaling.inputs),
      members(group.member().trained_runs()) {
  check_portable(model, arch, members);
  Index answer = 0;
  for (Index t = 0; t < arch.targets(); answer += schema.targets[t++].answers())
    decoders.emplace_back(schema, arch, group.table->scaling, t, answer);
}

}  // namespace shoal
