#include "backend/gpu/gpu_lattice.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>

#include "backend/gpu/gpu_ops.h"
#include "base/text.h"
#include "kernels/lattice.h"

namespace shoal {
namespace {

constexpr long double kLogBase = 64 * std::numbers::ln2_v<long double>;
constexpr Index kFewLanes = 16;
constexpr Index kLatticeAlignment = 256;
/// Of an item's steps or labels, or a batch's classes or items. The kernels count past them.
constexpr Index kMostCounted = std::numeric_limits<std::int32_t>::max() - 1024;

/// The bytes of an item's four arrays. They are doubles, so that no product overflows.
std::array<double, 4> lattice_bytes(Index steps, Index pairs, Index kinds, Index score_bytes,
                                    bool has_gradient) {
  const auto bytes = [&](Index per_step) {
    const double all = static_cast<double>(steps) * static_cast<double>(per_step * score_bytes);
    return pairs > 0 ? std::ceil(all / kLatticeAlignment) * kLatticeAlignment : 0;
  };
  return {bytes(1), bytes(2 * kinds), bytes(4), bytes(has_gradient ? 8 * pairs : 0)};
}

double sum_of(const std::array<double, 4>& bytes) {
  return bytes[0] + bytes[1] + bytes[2] + bytes[3];
}

std::int32_t counted(Index count, std::string_view what) {
  if (count > kMostCounted)
    fail_device("{} {} are too many for the CTC loss on a GPU; use the CPU", count, what);
  return static_cast<std::int32_t>(count);
}

/// Rounding may take the sum over the paths above 1, which only logits rule out.
template <class T>
T least_loss(const CtcBatch<T>& batch) {
  return batch.from_logits ? 0 : -std::numeric_limits<T>::infinity();
}

template <class T>
std::string real_source(std::string_view type, std::string_view suffix) {
  const auto high = static_cast<T>(kLogBase);
  return fmt::format(
      "typedef {0} Real;\n#define LOG_BASE ({2:.17e}{1})\n#define LOG_BASE_REST ({3:.17e}{1})\n"
      "#define MOST_LOSS ({4:e}{1})\n",
      type, suffix, high, static_cast<T>(kLogBase - high), kMostLoss<T>);
}

}  // namespace

std::unique_ptr<CtcLattice> GpuOps::lattice(ThreadPool* /*pool*/) const {
  return std::make_unique<GpuLattice>(gpu_, GpuLattice::usual_round_bytes(gpu_->info()));
}

Index GpuLattice::usual_round_bytes(const GpuInfo& info) {
  return std::min(info.memory / 25, info.largest_block / 2);
}

std::string GpuLattice::Build::source() const {
  return fmt::format(
      "{}#define ROW_THREADS THREADS_OF({})\n#define PATH_THREADS THREADS_OF({})\n#define AHEAD "
      "{}\n{}",
      is_double ? real_source<double>("double", "") : real_source<float>("float", "f"),
      row_threads(), path_threads, is_card && !is_double ? 4 : 2, kernels::lattice);
}

double GpuLattice::most_bytes(const Bounds& bounds, Index round_bytes) {
  const Index pairs = bounds.labels + 1;
  const Index kinds = std::min(pairs, bounds.classes);
  const double each = sum_of(lattice_bytes(bounds.steps, pairs, kinds, bounds.score_bytes, true));
  const auto told = static_cast<double>(sizeof(Item) + sizeof(PathSum<double>) +
                                        2 * (pairs + kinds) * sizeof(std::int32_t));
  const auto items = static_cast<double>(bounds.items);
  return 3 * kLatticeAlignment + items * told +
         std::min(items * each, std::max(each, static_cast<double>(round_bytes)));
}

GpuLattice::Item GpuLattice::describe(const CtcItem& item, Label blank) {
  Item own{};
  own.first = item.first;
  own.net = item.net;
  own.table = std::ssize(table_);
  own.steps = counted(item.steps, "steps");
  own.scale = item.scale;
  own.weight = item.weight;
  if (item.steps < least_steps(item.labels)) return own;

  const Index labels = std::ssize(item.labels);
  const Index kinds_at = own.table + 2 * labels;
  own.pairs = static_cast<std::int32_t>(labels + 1);
  table_.resize(kinds_at + 2 * (labels + 1), -1);
  table_[kinds_at] = blank;
  own.kinds = 1;
  for (Index i = 0; i < labels; ++i) {
    std::int32_t& known = kind_of_class_[item.labels[i]];
    if (known == 0) known = own.kinds++;
    const Index kind_at = kinds_at + 2 * Index{known};
    table_[kind_at] = item.labels[i];
    table_[own.table + 2 * i] = known;
    table_[own.table + 2 * i + 1] = std::exchange(table_[kind_at + 1], static_cast<int>(i));
  }
  for (const Label label : item.labels) kind_of_class_[label] = 0;
  table_.resize(kinds_at + 2 * Index{own.kinds});
  return own;
}

template <class T>
void GpuLattice::lay_out(const CtcBatch<T>& batch) {
  kind_of_class_.resize(counted(batch.classes, "classes"));
  items_.resize(counted(std::ssize(batch.items), "sequences"));
  table_.clear();
  rounds_.assign(1, {});
  for (Index i = 0; i < std::ssize(items_); ++i) {
    Item& own = items_[i] = describe(batch.items[i], batch.blank);
    const auto bytes =
        lattice_bytes(own.steps, own.pairs, own.kinds, sizeof(T), batch.gradient != nullptr);
    const double all = sum_of(bytes);
    if (const GpuInfo& info = gpu_->info(); all > static_cast<double>(info.largest_block)) {
      fail_device(
          "{} ({}): out of memory: the CTC lattice of a sequence with {} steps and {} labels needs "
          "{}, but the device allows at most {}. Split the sequence, or use the CPU",
          info.id, info.name, own.steps, own.pairs - 1,
          size_in_words(static_cast<Index>(std::min(all, 1e18))),
          size_in_words(info.largest_block));
    }
    if (rounds_.back().bytes > 0 && rounds_.back().bytes + static_cast<Index>(all) > round_bytes_) {
      rounds_.push_back({i});
    }
    Round& round = rounds_.back();
    const auto take = [&](int array) {
      return std::exchange(round.bytes, round.bytes + static_cast<Index>(bytes[array]));
    };
    own.shifts = take(0);
    own.probs = take(1);
    own.edges = take(2);
    own.lattice = take(3);
    const Index rows = std::max<Index>(own.steps, batch.gradient != nullptr ? padded_steps_ : 0);
    own.row = std::exchange(round.rows, round.rows + rows);
    ++round.items;
  }
}

const Program& GpuLattice::program(const Build& build) {
  if (const GpuInfo& info = gpu_->info(); build.is_double && !info.has_double) {
    fail_device("{} ({}) has no double precision. Give the CTC loss floats, or use the CPU",
                info.id, info.name);
  }
  const Program*& known = programs_[build];
  if (known == nullptr) known = &gpu_->program(build.source());
  return *known;
}

template <class T>
GpuLattice::Queued<T> GpuLattice::queue(const CtcBatch<T>& batch) {
  lay_out(batch);
  // Few sizes, since each is a program to build. None shows in any result.
  const GpuInfo& info = gpu_->info();
  const Index pairs = std::ranges::max(items_, {}, &Item::pairs).pairs;
  const Index threads = !info.is_card ? 32 : pairs <= 64 ? 64 : pairs <= 256 ? 256 : 512;
  const Build build{std::is_same_v<T, double>, info.is_card, std::min(threads, info.largest_group)};
  const Program& kernels = program(build);

  const Index table_at = std::ssize(items_) * Index{sizeof(Item)};
  bytes_.resize(table_at + table_.size() * sizeof(table_[0]));
  std::ranges::copy(std::as_bytes(std::span(items_)), bytes_.begin());
  std::ranges::copy(std::as_bytes(std::span(table_)), bytes_.begin() + table_at);
  const Index totals_at = round_up(std::ssize(bytes_), kLatticeAlignment);
  const Index work_at =
      totals_at + round_up(std::ssize(items_) * Index{sizeof(PathSum<T>)}, kLatticeAlignment);
  char* const memory =
      borrowed_ != nullptr
          ? std::bit_cast<char*>(round_up(std::bit_cast<Index>(borrowed_), kLatticeAlignment))
          : memory_.reserve(work_at + std::ranges::max(rounds_, {}, &Round::bytes).bytes);
  gpu_->upload(memory, bytes_.data(), std::ssize(bytes_));

  const Queued<T> all{kernels, reinterpret_cast<const Item*>(memory),
                      reinterpret_cast<const PathSum<T>*>(memory + totals_at)};
  const Index row_threads = std::min(build.row_threads(), kernels.most_threads());
  const Index lanes =
      std::clamp<Index>(std::bit_floor<std::size_t>(batch.classes / 8), kFewLanes, row_threads);
  for (const Round& round : rounds_) {
    const Item* const items = all.items + round.first;
    const PathSum<T>* const totals = all.totals + round.first;
    const auto on_steps = [&](std::string_view kernel, Index own_lanes, auto... rest) {
      kernels.run(kernel, {ceil_div(round.rows, row_threads / own_lanes)}, items,
                  static_cast<std::int32_t>(round.items), round.rows, memory + table_at,
                  memory + work_at, static_cast<std::int32_t>(batch.classes), batch.stride,
                  batch.gradient, rest...);
    };
    on_steps("emit", lanes, batch.scores, std::int32_t{batch.from_logits},
             static_cast<std::int32_t>(lanes));
    kernels.run("sum_paths", {round.items, batch.gradient != nullptr ? 3 : 2}, items,
                memory + table_at, memory + work_at, totals);
    if (batch.gradient != nullptr) on_steps("add_gradient", kFewLanes, totals);
  }
  return all;
}

template <class T>
void GpuLattice::fetch(const CtcBatch<T>& batch, std::span<double> losses) {
  if (batch.items.empty()) return;
  const PathSum<T>* const totals = queue(batch).totals;
  bytes_.resize(items_.size() * sizeof(PathSum<T>));
  gpu_->download(bytes_.data(), totals, std::ssize(bytes_));
  for (std::size_t i = 0; i < items_.size(); ++i) {
    PathSum<T> own{};
    std::memcpy(&own, &bytes_[i * sizeof(own)], sizeof(own));
    const double paths = own.power * static_cast<double>(kLogBase) + std::log(double{own.digits});
    const double loss = (double{own.excess} - own.shift) - paths;
    losses[i] = std::max<double>(loss, least_loss(batch));
  }
}

void GpuLattice::run(const CtcBatch<float>& batch, std::span<double> losses) {
  fetch(batch, losses);
}

void GpuLattice::run(const CtcBatch<double>& batch, std::span<double> losses) {
  fetch(batch, losses);
}

void GpuLattice::add(const CtcBatch<float>& batch, std::span<double> sums) {
  if (batch.items.empty()) return;
  const auto [kernels, items, totals] = queue(batch);
  kernels.run("add_losses", {ceil_div(std::ssize(items_), 64)}, items,
              static_cast<std::int32_t>(items_.size()), totals, least_loss(batch), sums.data());
}

}  // namespace shoal
