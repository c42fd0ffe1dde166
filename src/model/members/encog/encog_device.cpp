#include "model/members/encog/encog_device.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "backend/cpu/cpu_ops.h"
#include "backend/cpu/host_session.h"
#include "base/fail.h"
#include "model/members/encog/encog_cell.h"
#include "nn/ops/row_source.h"

namespace shoal {
namespace {

/// A tile of consecutive rows for an Encog network's architecture. Once the serial pass has found
/// what the context units held, they are inputs like any other, and the rows no longer depend on
/// each other.
class EncogTiles {
 public:
  static constexpr Index kRows = 128;

  /// `inputs` is without context units. The architecture must outlive it.
  EncogTiles(const Architecture& arch, Index inputs) : arch_(arch) {
    const auto make = [&](Index units) { return ops_.allocate(units * kStride); };
    layers_.push_back({inputs, make(arch.fields()), {}});
    Index widest = 0;
    for (std::size_t l = 0; l < arch.layers.size(); ++l) {
      const LayerConfig& layer = arch.layers[l];
      const Buffer values =
          make(l + 1 < arch.layers.size() ? arch.layers[l + 1].inputs : layer.outputs);
      layers_.push_back({layer.outputs, values,
                         layer.activation.derivative_needs_input() ? make(layer.outputs) : values});
      widest = std::max(widest, layer.outputs);
    }
    truth_ = make(arch.targets() + 1);
    delta_ = make(widest);
  }

  /// Takes in rows `first` and on, up to kRows of them, for the calls that follow.
  void load(const RowSource& source, Index first, Index count) {
    rows_.resize(count);
    std::iota(rows_.begin(), rows_.end(), first);
    source.fill(ops_, rows_, inputs());
    // The context units take their place.
    std::copy_n(inputs().from_unit(layers_.front().count).data, (arch_.targets() + 1) * kStride,
                truth_.get());
  }

  [[nodiscard]] Tile inputs() const { return tile(layers_.front().values); }
  [[nodiscard]] Tile outputs() const { return tile(layers_.back().values); }

  /// Of the rows that have a target.
  [[nodiscard]] double weight() const {
    const Tile truth = tile(truth_);
    double sum = 0;
    for (Index row = 0; row < std::ssize(rows_); ++row) {
      Index target = 0;
      while (target < arch_.targets() && std::isnan(truth.from_unit(target).data[row])) ++target;
      if (target < arch_.targets()) sum += truth.from_unit(arch_.targets()).data[row];
    }
    return sum;
  }

  /// Adds the losses of outputs() to Architecture::loss_sums() sums.
  void add_losses(std::span<double> sums, float scale = 1) {
    const Tile truth = tile(truth_);
    std::span<double> own_sums = sums.subspan(1);
    for (Index t = 0; t < arch_.targets(); ++t) {
      const Head& head = arch_.heads[t];
      ops_.loss({1, 1, std::ssize(rows_)}, head, outputs().from_unit(t),
                {truth.from_unit(t), truth.from_unit(arch_.targets()), scale},
                tile(delta_).from_unit(t), head.own_sums() > 0 ? own_sums : sums);
      own_sums = own_sums.subspan(head.own_sums());
    }
  }

  /// The same for the outputs of `weights`, where `contexts` has a record for each row. It also
  /// sets `gradient`, or adds to it.
  void backprop(const float* weights, Records contexts, std::span<double> sums, float scale,
                float* gradient, bool add) {
    const Index rows = std::ssize(rows_);
    std::iota(rows_.begin(), rows_.end(), 0);
    for (std::size_t l = 0; l < arch_.layers.size(); ++l) {
      const LayerConfig& layer = arch_.layers[l];
      const Units& from = layers_[l];
      const Units& to = layers_[l + 1];
      contexts.fields = layer.inputs - from.count;
      if (contexts.fields > 0)
        ops_.gather(contexts, rows_, tile(from.values).from_unit(from.count));
      contexts.data += contexts.fields;
      const Extent extent{1, to.count, rows};
      const Matrix matrix{weights + layer.offset, layer.inputs, 1, 0,
                          weights + layer.bias_offset()};
      ops_.product(extent, layer.inputs, matrix, tile(from.values), tile(to.sums));
      if (layer.activation.kind != Activation::linear)
        ops_.activate(extent, layer.activation, tile(to.sums), tile(to.values));
    }
    add_losses(sums, scale);
    for (Index l = std::ssize(arch_.layers) - 1; l >= 0; --l) {
      const LayerConfig& layer = arch_.layers[l];
      const Units& from = layers_[l];
      const Units& to = layers_[l + 1];
      const Extent extent{1, to.count, rows};
      ops_.activate_gradient(extent, layer.activation, tile(to.sums), tile(to.values),
                             {tile(delta_)});
      ops_.product_gradient(extent, layer.inputs, tile(to.values), tile(from.values),
                            {gradient + layer.offset, gradient + layer.bias_offset(), 0, add});
      if (l == 0) break;
      ops_.product(extent.with_units(from.count), to.count,
                   {weights + layer.offset, 1, layer.inputs}, tile(to.values), tile(delta_));
    }
  }

 private:
  static constexpr Index kStride = tile_stride(kRows);

  struct Units {
    Index count = 0;  ///< Ordinary ones. In `values` the context units follow them.
    Buffer values;
    Buffer sums;
  };

  [[nodiscard]] static Tile tile(const Buffer& buffer) { return {buffer.get(), kStride}; }

  const CpuOps& ops_ = CpuOps::best();
  const Architecture& arch_;
  std::vector<Units> layers_;
  Buffer truth_;  ///< The targets, then the row weights.
  Buffer delta_;
  std::vector<Index> rows_;
};

/// Calls visit(first row, count) with `tiles` holding each tile of rows begin .. end-1.
template <class Visit>
void for_each_encog_tile(EncogTiles& tiles, const RowSource& source, Index begin, Index end,
                         const Visit& visit) {
  for (Index first = begin; first < end; first += EncogTiles::kRows) {
    const Index count = std::min(EncogTiles::kRows, end - first);
    tiles.load(source, first, count);
    visit(first, count);
  }
}

/// What makes a mean over all the rows one over those that count.
double masking_gain(const EgNetwork& network, const Architecture& arch, RowRange rows) {
  EncogTiles tiles(arch, network.layers.front().units);
  double weight = 0;
  for_each_encog_tile(tiles, rows.source, rows.begin, rows.end,
                      [&](Index, Index) { weight += tiles.weight(); });
  return weight > 0 ? static_cast<double>(rows.size()) / weight : 1;
}

/// Finds gradients over runs of a sequence. One thread finds the contexts of a round of parts
/// while the others take the gradients of the round before. The cuts follow from the shape alone.
class ContextGradient {
 public:
  ContextGradient(const EgNetwork& network, const Architecture& arch, const RowSource& source,
                  ThreadPool& pool)
      : arch_(arch),
        source_(source),
        pool_(pool),
        inputs_(network.layers.front().units),
        gain_(masking_gain(network, arch, source)),
        part_rows_(round_up(
            std::min(kPartWork / (arch.weights() + Architecture::kRowWork) + 1, source.size()),
            EncogTiles::kRows)),
        cell_(network, arch),
        tiles_(arch, inputs_) {
    for (std::vector<float>& round : contexts_)
      round.resize(std::min(kParts * part_rows_, source.size()) * cell_.state_size() +
                   Records::kSlack);
  }

  /// Returns the mean loss of rows begin .. end-1, which continue the last call's or start at 0.
  double run(std::span<const float> weights, Index begin, Index end, std::span<float> gradient) {
    if (begin == 0) cell_.reset();
    cell_.load(weights);
    const double scale = gain_ / static_cast<double>((end - begin) * arch_.targets());
    const Index used = std::min(kParts, ceil_div(end - begin, part_rows_));
    while (std::ssize(parts_) < used)
      parts_.push_back({{arch_, inputs_}, Floats(arch_.padded_weights())});
    for (Part& part : std::span(parts_).first(used)) part.total.assign(arch_.weights() + 1, 0);

    const Index round_rows = kParts * part_rows_;
    find_contexts(begin, std::min(end, begin + round_rows));
    for (Index first = begin; first < end; first += round_rows) {
      contexts_[0].swap(contexts_[1]);
      const Index last = std::min(end, first + round_rows);
      const Index ahead = last < end ? 1 : 0;
      pool_.for_each(ahead + ceil_div(last - first, part_rows_), [&](Index item) {
        if (item < ahead) return find_contexts(last, std::min(end, last + round_rows));
        add_part(item - ahead, weights, first, last, static_cast<float>(scale));
      });
    }

    std::vector<double>& total = parts_.front().total;
    for (const Part& part : std::span(parts_).subspan(1, used - 1))
      std::ranges::transform(total, part.total, total.begin(), std::plus());
    for (Index i = 0; i < arch_.weights(); ++i) gradient[i] = static_cast<float>(total[i]);
    for (const Index weight : arch_.held) gradient[weight] = 0;
    return total.back() * scale;
  }

 private:
  static constexpr Index kParts = 4;
  static constexpr Index kPartWork = Index{1} << 20;

  struct Part {
    EncogTiles tiles;
    Floats gradient;
    std::vector<double> total{};  ///< Over all rounds: the gradient, then the loss.
  };

  void find_contexts(Index begin, Index end) {
    for_each_encog_tile(tiles_, source_, begin, end, [&](Index first, Index count) {
      cell_.run({.rows = count,
                 .inputs = tiles_.inputs(),
                 .contexts = &contexts_[1][(first - begin) * cell_.state_size()]});
    });
  }

  /// Part `number` of the round that has rows round_begin .. round_end-1.
  void add_part(Index number, std::span<const float> weights, Index round_begin, Index round_end,
                float scale) {
    Part& part = parts_[number];
    const Index begin = round_begin + number * part_rows_;
    const Index width = cell_.state_size();
    for_each_encog_tile(part.tiles, source_, begin, std::min(round_end, begin + part_rows_),
                        [&](Index first, Index) {
                          part.tiles.backprop(weights.data(),
                                              {&contexts_[0][(first - round_begin) * width], width},
                                              std::span(part.total).last(1), scale,
                                              part.gradient.data(), first > begin);
                        });
    for (Index i = 0; i < arch_.weights(); ++i) part.total[i] += part.gradient[i];
  }

  const Architecture& arch_;
  const RowSource& source_;
  ThreadPool& pool_;
  Index inputs_;
  double gain_;
  Index part_rows_;
  EncogCell cell_;
  EncogTiles tiles_;
  std::array<std::vector<float>, 2> contexts_;  ///< Of this round, and of the next.
  std::vector<Part> parts_;
};

class ContextSession final : public HostSession {
 public:
  ContextSession(Device& device, ContextGradient finder, const Architecture& arch,
                 const OptimizerConfig& optim, const RowSource& rows, TrainState state)
      : HostSession(device, arch, optim, rows, std::move(state)), finder_(std::move(finder)) {}

 private:
  double differentiate(const Batch& batch, Floats& gradient) override {
    return finder_.run(state_.weights, batch.begin, batch.begin + batch.rows, gradient);
  }

  ContextGradient finder_;
};

}  // namespace

std::string EncogDevice::name() const {
  return fmt::format("cpu ({})", CpuOps::best().instruction_set());
}

std::vector<double> EncogDevice::evaluate(const Architecture& arch, std::span<const float> weights,
                                          RowRange rows, std::span<float> outputs) {
  std::vector<double> losses(std::ssize(weights) / arch.weights());
  pool_.for_each(std::ssize(losses), [&](Index net) {
    EncogCell cell(network_, arch);
    cell.load(weights.subspan(net * arch.weights()));
    EncogTiles tiles(arch, network_.layers.front().units);
    std::vector<double> sums(arch.loss_sums());
    double weight = 0;
    const Index begin = rows.begin + net * rows.net_stride;
    for_each_encog_tile(
        tiles, rows.source, begin, begin + rows.size(), [&](Index first, Index count) {
          cell.run({.rows = count, .inputs = tiles.inputs(), .outputs = tiles.outputs()});
          for (Index unit = 0; unit < arch.outputs() && !outputs.empty(); ++unit) {
            std::copy_n(tiles.outputs().from_unit(unit).data, count,
                        &outputs[(net * arch.outputs() + unit) * rows.size() + first - begin]);
          }
          tiles.add_losses(sums);
          weight += tiles.weight();
        });
    if (weight > 0) sums.front() /= weight;
    losses[net] = arch.mean_loss(sums, 1);
  });
  return losses;
}

double EncogDevice::gradient(const Architecture& arch, std::span<const float> weights,
                             const RowSource& rows, std::span<float> gradient) {
  return ContextGradient(network_, arch, rows, pool_).run(weights, 0, rows.size(), gradient);
}

void EncogDevice::curvature(const Architecture& /*arch*/, std::span<const float> /*weights*/,
                            const RowSource& /*rows*/, std::span<double> /*matrix*/) {
  fail("a network with context units has no second derivatives; use another --optimizer");
}

std::unique_ptr<TrainSession> EncogDevice::session(const Architecture& arch,
                                                   const OptimizerConfig& optim,
                                                   const RowSource& rows, TrainStart start) {
  return std::make_unique<ContextSession>(*this, ContextGradient(network_, arch, rows, pool_), arch,
                                          optim, rows, std::move(start).state());
}

}  // namespace shoal
