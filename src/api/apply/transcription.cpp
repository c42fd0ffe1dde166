#include "api/apply/transcription.h"

#include <atomic>

namespace shoal {

void Transcription::note_overflows(Index count) {
  if (count == 0) return;
  input_.warn_or_fail(fmt::format("{}: there is no answer for {}, since the net overflowed",
                                  input_.data->frame->source,
                                  count_of(count, input_.model.schema.example())));
}

Answers Transcription::predict() {
  const Schema& schema = input_.model.schema;
  const Encoder& encoder = input_.data->encoder;
  Frame result = input_.leading_columns();
  std::vector<std::optional<std::string>> texts(result.rows);
  std::atomic<Index> overflows{0};
  for_each_group([&](Index group, const GroupModel& trained) {
    transcriber_.transcribe(trained.member(), trained.table->scaling,
                            encoder.ends(input_.data->groups.rows(group)),
                            [&](Index row, const std::optional<std::vector<Label>>& labels) {
                              if (labels) {
                                texts[row] = schema.targets.front().alphabet->spell(*labels);
                              } else {
                                ++overflows;
                              }
                            });
  });
  note_overflows(overflows);

  Column& column =
      result.columns.emplace_back(Column{.name = "prediction", .kind = Column::Kind::text});
  column.codes.assign(result.rows, column.texts.add(""));
  Index answered = 0;
  for (Index last = 0; last < result.rows; ++last) {
    if (!texts[last]) continue;
    const Dictionary::Code code = column.texts.add(*texts[last]);
    encoder.for_each_row_of(last, [&](Index row) {
      column.codes[row] = code;
      ++answered;
    });
  }
  std::string summary = fmt::format("Predicted {} of {}\n", answered, count_of(result.rows, "row"));
  return {std::move(result), rows_without_net_, {}, std::move(summary)};
}

Answers Transcription::align() {
  const Encoder& encoder = input_.data->encoder;
  const Frame leading = input_.leading_columns(false);
  std::vector<std::vector<TokenSpan>> spans(leading.rows);
  std::atomic<Index> overflows{0};
  std::atomic<Index> aligned{0};
  for_each_group([&](Index group, const GroupModel& trained) {
    std::vector<Index> rows = encoder.ends(input_.data->groups.rows(group));
    std::erase_if(rows, [&](Index row) { return !encoder.can_spell(row); });
    transcriber_.align(trained.member(), trained.table->scaling, rows,
                       [&](Index row, std::optional<std::vector<TokenSpan>> found) {
                         ++(found ? aligned : overflows);
                         if (found) spans[row] = std::move(*found);
                       });
  });
  note_overflows(overflows);
  if (aligned == 0) fail("nothing could be aligned: {}", fmt::join(input_.warnings, "\n"));

  const Alphabet& alphabet = *input_.model.schema.targets.front().alphabet;
  const auto time = [recordings = encoder.recordings()](Index row, Index step) {
    return recordings != nullptr ? recordings->time(row, step) : static_cast<double>(step);
  };
  std::vector<Index> rows;
  Column tokens{.name = "token", .kind = Column::Kind::text};
  Column starts{.name = "start"};
  Column ends{.name = "end"};
  Column probabilities{.name = "probability"};
  for (Index row = 0; row < leading.rows; ++row) {
    for (const TokenSpan& span : spans[row]) {
      rows.push_back(row);
      tokens.codes.push_back(tokens.texts.add(alphabet.token(span.label)));
      starts.numbers.emplace_back(time(row, span.begin));
      ends.numbers.emplace_back(time(row, span.end));
      probabilities.numbers.emplace_back(span.probability);
    }
  }
  if (encoder.has_transcripts() && (rows.empty() || input_.settings.beam)) {
    input_.warnings.push_back(
        fmt::format("{}; leave out the column {} to align what is recognised",
                    rows.empty() ? "the given transcripts are empty"
                                 : "--beam has no effect, since the transcripts are given",
                    quote(input_.model.schema.targets.front().name)));
  }
  Frame result = leading.select(rows);
  for (Column* column : {&tokens, &starts, &ends, &probabilities})
    result.columns.push_back(std::move(*column));
  std::string summary = fmt::format(
      "Aligned {} in {}\n",
      count_of(result.rows, encoder.has_transcripts() ? "given token" : "recognised token"),
      count_of(aligned, input_.model.schema.example()));
  return {std::move(result), rows_without_net_, {}, std::move(summary)};
}

}  // namespace shoal
