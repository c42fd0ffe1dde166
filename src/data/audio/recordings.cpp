#include "data/audio/recordings.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/hash.h"
#include "data/audio/recording_files.h"

namespace shoal {
namespace {

/// Takes the loudness away, and part of each band's own mean: that of a long recording tells of the
/// microphone, but that of a short one of what is said. All bands then share one scale, so that one
/// which holds only noise stays small. Pauses have no say in any of it.
void normalise_sound(Frames& frames) {
  constexpr double kLeastSpread = 1;
  constexpr double kHalfKnownAt = 100;  // Loud frames.
  std::vector<double> means(frames.features);
  const auto for_each_value = [&](bool with_pauses, const auto& body) {
    for (Index frame = 0; frame < frames.count; ++frame) {
      if (!with_pauses && !frames.is_loud[frame]) continue;
      for (float* value = &frames.values[frame * frames.features]; double& mean : means)
        body(*value++, mean);
    }
  };
  const auto loud =
      static_cast<double>(std::count(frames.is_loud.begin(), frames.is_loud.end(), true));
  for_each_value(false, [](float value, double& sum) { sum += value; });
  const double level =
      std::reduce(means.begin(), means.end()) / (loud * static_cast<double>(frames.features));
  for (double& mean : means) mean = (mean + kHalfKnownAt * level) / (loud + kHalfKnownAt);
  double squares = 0;
  for_each_value(false,
                 [&](float value, double mean) { squares += (value - mean) * (value - mean); });
  const double factor =
      1 /
      std::max(kLeastSpread, std::sqrt(squares / (loud * static_cast<double>(frames.features))));
  for_each_value(true, [&](float& value, double mean) {
    value = static_cast<float>((value - mean) * factor);
  });
}

std::string describe_kind(bool is_matrix, Index width) {
  return is_matrix ? fmt::format("frames of {}", count_of(width, "feature")) : "sound";
}

std::string misfit_of(const std::string& path, bool is_matrix, Index width,
                      const RecordingForm& form) {
  if (is_matrix ? !form.sound && width == form.width : form.sound.has_value()) return "";
  return fmt::format("{} holds {}, but the model takes {}", quote(path),
                     describe_kind(is_matrix, width), describe_kind(!form.sound, form.width));
}

/// Notes the files that do not suit the form, and returns the bytes that the others will take.
double admit_files(std::span<RecordingFile> files, const RecordingForm& form, double usable) {
  double total = 0;
  for (RecordingFile& file : files) {
    if (file.problem.empty())
      file.problem = misfit_of(file.path, file.info.is_matrix, file.info.features, form);
    if (!file.problem.empty()) continue;
    const double bytes =
        (file.least_frames(form) + 1) * static_cast<double>(form.width) * sizeof(float);
    if (bytes > usable) {
      file.problem = fmt::format("{} is too long to fit in memory", quote(file.path));
    } else {
      total += bytes;
    }
  }
  return total;
}

Frames read_frames(RecordingFile& file, const RecordingForm& form) {
  try {
    Frames frames =
        form.sound ? read_sound_frames(file.path, *form.sound) : read_matrix_frames(file.path);
    if (form.sound) normalise_sound(frames);
    // It may have been replaced since it was inspected.
    file.problem = misfit_of(file.path, !form.sound, frames.features, form);
    if (file.problem.empty()) return frames;
  } catch (const Error& error) {
    file.problem = error.what();
  }
  return {};
}

void warn_of_low_rates(const Frame& frame, std::span<const RecordingFile> files, Index rate,
                       std::vector<std::string>& warnings) {
  const auto is_low = [&](const RecordingFile& file) {
    return file.problem.empty() && file.info.rate < rate;
  };
  const auto first = std::ranges::find_if(files, is_low);
  if (first == files.end()) return;
  warnings.push_back(fmt::format(
      "{}: the sample rate is below the model's {} Hz in {} (such as {}, at {} Hz), so the higher "
      "frequencies are missing there; for such files, train a model on sound of their rate",
      frame.source, rate, count_of(std::ranges::count_if(files, is_low), "file"),
      quote(first->path), first->info.rate));
}

}  // namespace

std::unique_ptr<const Recordings> Recordings::read(const Schema& schema, const Frame& frame,
                                                   ThreadPool& pool, Meter& meter,
                                                   std::vector<std::string>& warnings) {
  if (!schema.recording) return nullptr;
  const RecordingForm& form = *schema.recording;
  Columns columns(frame, {});
  const Column& column = columns.text(schema.features.front().name);
  std::vector<RecordingFile> files = inspect_files(frame, column, pool, meter);
  const double usable = usable_memory();
  auto all = std::make_unique<Recordings>();
  all->form_ = form;
  all->codes_ = column.codes;
  all->bytes_ = admit_files(files, form, usable);
  if (all->bytes_ > usable) {
    fail(
        "{}: its recordings need about {:.3g} GB of memory, but only {:.3g} GB is available; use "
        "fewer recordings",
        frame.source, all->bytes_ / 1e9, usable / 1e9);
  }

  all->frames_.resize(files.size());
  meter.done = 0;
  meter.total = std::ssize(files);
  pool.for_each(std::ssize(files), [&](Index i) {
    if (meter.stop) fail("interrupted while reading the files of {}", frame.source);
    if (files[i].problem.empty()) all->frames_[i] = read_frames(files[i], form);
    ++meter.done;
  });
  all->row_errors_ = flawed_files(frame, column, files);
  if (form.sound) warn_of_low_rates(frame, files, form.sound->rate, warnings);
  return all;
}

double Recordings::time(Index row, Index step) const {
  if (!form_.sound) return static_cast<double>(std::min(step * form_.stack, frames(row).count));
  return std::min(static_cast<double>(step) * form_.step_seconds(), frames(row).seconds);
}

std::vector<Scale> Recordings::measure(std::span<const Index> rows) const {
  std::vector<Scale> scales(form_.inputs(), kAsIs);
  if (form_.sound) return scales;
  std::vector<Moments> moments(form_.width);
  for (const Index row : rows) {
    const std::vector<float>& values = frames(row).values;
    for (auto value = values.begin(); value != values.end();) {
      for (Moments& own : moments) {
        if (own.count++ == 0) own.origin = *value;
        const double step = *value++ - own.origin;
        own.sums[0] += step;
        own.squares[0] += step * step;
      }
    }
  }
  for (Index i = 0; i < form_.inputs(); ++i) scales[i] = moments[i % form_.width].scale();
  return scales;
}

void Recordings::write(Index row, std::span<const Scale> scales, float* steps) const {
  const std::vector<Scaler> scalers(scales.begin(), scales.end());
  const Frames& own = frames(row);
  for (Index frame = 0; frame < round_up(own.count, form_.stack); ++frame) {
    const float* values = &own.values[std::min(frame, own.count - 1) * form_.width];
    for (const Scaler& scaled :
         std::span(scalers).subspan(frame % form_.stack * form_.width, form_.width))
      *steps++ = scaled(*values++, 0);
  }
}

std::uint64_t Recordings::hash(std::span<const Index> rows, std::uint64_t seed) const {
  for (const Index row : rows) seed = hash_values(frames(row).values, seed);
  return seed;
}

}  // namespace shoal
