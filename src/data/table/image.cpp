#include "data/table/image.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "nn/net_spec.h"

namespace shoal {
namespace {

std::string format_sizes(const std::vector<Index>& sizes) {
  return fmt::format("{}", fmt::join(sizes, "x"));
}

/// Whether one is the other flattened, or differs only by axes of 1.
bool is_same_layout(std::vector<Index> a, std::vector<Index> b) {
  const auto units = [](std::vector<Index>& sizes) {
    std::erase(sizes, 1);
    Index count = 1;
    for (const Index size : sizes) count *= size;
    return count;
  };
  return units(a) == units(b) && (a == b || a.size() == 1 || b.size() == 1);
}

ChannelOrder guess_channels(const std::vector<Index>& sizes, const Frame& frame) {
  constexpr Index kMostColours = 4;
  const bool first = sizes.front() <= kMostColours;
  if (first == (sizes.back() <= kMostColours)) {
    fail_usage(
        "{}: either end of the shape {} could be the channels; say which with --channels first or "
        "--channels last",
        frame.source, format_sizes(sizes));
  }
  return first ? ChannelOrder::first : ChannelOrder::last;
}

/// Whether the model was trained on an array, with these columns and no fewer.
bool knows_array_columns(const Frame& frame, const Schema& schema) {
  const auto names = frame.names();
  std::set<std::string_view> unknown(names.begin(), names.begin() + frame.array_columns());
  const ColumnFinder finder(names);
  for (const Feature& feature : schema.features) {
    if (!finder.find(feature.name)) return false;
    unknown.erase(feature.name);
  }
  for (const Target& target : schema.targets) unknown.erase(target.name);
  for (const LeftOut& column : schema.left_out) unknown.erase(column.name);
  for (const std::string& name : schema.by) unknown.erase(name);
  if (schema.weight) unknown.erase(*schema.weight);
  if (schema.sequence) unknown.erase(*schema.sequence);
  if (schema.clock) {
    for (const std::string& name : schema.clock->columns) unknown.erase(name);
  }
  return unknown.empty();
}

}  // namespace

void ShapeRequest::check_against(const Schema& schema) const {
  if (sizes.empty() && !channels) return;
  if (!schema.image) fail_usage("the model was trained with no --shape, and takes a plain table");
  const Volume& image = *schema.image;
  const bool turned =
      channels && image.channels > 1 && image.channels_last != (channels == ChannelOrder::last);
  if (turned || (!sizes.empty() && !is_same_layout(sizes, sizes_of(image)))) {
    fail_usage("--{} differs from the model, which takes {}", turned ? "channels" : "shape",
               describe_volume(image));
  }
}

std::vector<Index> ShapeRequest::sizes_in(const Frame& frame) const {
  if (!frame.array || frame.array->size() < 2) return sizes;
  if (!sizes.empty() && !is_same_layout(sizes, *frame.array)) {
    fail_usage("--shape {} differs from the rows of {}, which are {}; leave it out",
               format_sizes(sizes), frame.source, format_sizes(*frame.array));
  }
  return sizes.empty() ? *frame.array : sizes;
}

std::optional<Volume> ShapeRequest::resolve(const Frame& frame) const {
  std::vector<Index> axes = sizes_in(frame);
  if (axes.size() < 2 && channels)
    fail_usage("--channels needs rows with two or three axes; give them with --shape");
  if (axes.empty()) return std::nullopt;
  if (axes.size() > 3) {
    fail("{} has rows of {}, but an image has at most three axes; reshape the array", frame.source,
         format_sizes(axes));
  }
  Volume volume{.channels = 1};
  if (channels || axes.size() == 3 || (has_steps && axes.size() == 2)) {
    const bool last = (channels ? *channels : guess_channels(axes, frame)) == ChannelOrder::last;
    volume.channels = last ? axes.back() : axes.front();
    volume.channels_last = last && volume.channels > 1;
    axes.erase(last ? axes.end() - 1 : axes.begin());
  }
  volume.axes = static_cast<int>(axes.size());
  volume.height = volume.axes == 2 ? axes.front() : 1;
  volume.width = axes.back();
  return volume;
}

std::vector<Index> parse_shape(std::string_view text) {
  std::vector<Index> sizes;
  double units = 1;
  for (const std::string& part : split(text, 'x')) {
    Index& size = sizes.emplace_back();
    const auto read = std::from_chars(part.data(), part.data() + part.size(), size);
    units *= static_cast<double>(size);
    if (read.ptr != part.data() + part.size() || size < 1 || sizes.size() > 3 || units >= 0x1p31)
      fail_usage("expected up to three sizes, as in 28x28 or 3x32x32, not {}", quote(text));
  }
  return sizes;
}

std::string describe_volume(const Volume& volume) {
  return fmt::format("{}, {}{}",
                     volume.axes == 2 ? fmt::format("images of {}x{}", volume.height, volume.width)
                                      : fmt::format("sequences of {}", volume.width),
                     count_of(volume.channels, "channel"),
                     volume.channels == 1   ? ""
                     : volume.channels_last ? " last"
                                            : " first");
}

void suit_array(Frame& frame, const Schema& schema) {
  if (schema.by_position && !schema.image) return;
  const std::vector<Index>& sizes = *frame.array;
  const bool by_name = knows_array_columns(frame, schema);
  const auto axes = [](const std::vector<Index>& all) {
    return std::ssize(all) - std::ranges::count(all, 1);
  };
  if (schema.image && !(sizes.size() < 2 && by_name) &&
      (!is_same_layout(sizes, sizes_of(*schema.image)) ||
       axes(sizes) > axes(sizes_of(*schema.image)))) {
    fail("{} has rows of {}, but the model takes {} ({}){}", frame.source,
         sizes.empty() ? "1" : format_sizes(sizes), format_volume(*schema.image),
         describe_volume(*schema.image),
         std::ranges::is_permutation(sizes, sizes_of(*schema.image))
             ? "; put its axes in that order with numpy.transpose"
             : "");
  }
  const auto is_in_place = [](const Feature& feature, const Column& column) {
    return feature.name == column.name;
  };
  if (by_name && frame.array_columns() == std::ssize(schema.features) &&
      !std::equal(schema.features.begin(), schema.features.end(), frame.columns.begin(),
                  is_in_place)) {
    frame.warnings.push_back(
        fmt::format("the columns of {} are taken as x0, x1, ..., which is not the order that the "
                    "model was trained with",
                    frame.source));
  }
  if (by_name) return;
  if (frame.array_columns() != std::ssize(schema.features)) {
    fail("{} has {} in each row, but the model takes {}", frame.source,
         count_of(frame.array_columns(), "value"),
         count_of(std::ssize(schema.features), "feature"));
  }
  const std::vector<std::string> names = names_of(schema.features);
  for (std::size_t i = 0; i < names.size(); ++i) frame.columns[i].name = names[i];
  if (!schema.image)
    frame.warnings.push_back(fmt::format("{} has no column names, so its columns are taken as {}",
                                         frame.source, quote_some(names)));
}

}  // namespace shoal
