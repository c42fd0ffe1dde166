#include "shoal/net.h"

#include <algorithm>
#include <deque>
#include <optional>

#include "backend/cpu/cpu_ops.h"
#include "backend/cpu/tiling.h"
#include "backend/gpu/gpu_ops.h"
#include "backend/matrix/backend.h"
#include "backend/matrix/expression.h"
#include "base/random.h"
#include "base/system.h"
#include "nn/initial_weights.h"
#include "nn/layers/network.h"
#include "nn/net_spec.h"
#include "shoal/matrix.h"

namespace shoal {
namespace detail {

/// A Network for some of a batch's samples, with the way between matrices and its tiles. A tile
/// keeps its samples adjacent, so it is a transposed matrix.
class NetTile {
 public:
  /// With room for `samples`. `ops` and `backend` are of one device.
  NetTile(const Ops& ops, const Backend& backend, const Architecture& arch, Index samples,
          bool to_inputs)
      : backend_(backend), network_(ops, arch, 1, samples, Network::Rows::own, {to_inputs}) {}

  /// The result lies in this tile, until the next call.
  MatExpr<float> forward(const Pass& pass, const MatExpr<float>& inputs) {
    load(network_.batch(), inputs);
    return view(network_.forward(pass), network_.arch().outputs(), pass.rows);
  }

  /// Follows forward().
  void backward(const Pass& pass, const MatExpr<float>& output_gradient) {
    load(network_.output_delta(), output_gradient);
    network_.backward(pass);
  }

  /// Follows backward(), and needs `to_inputs`. The result lies in this tile too.
  [[nodiscard]] MatExpr<float> input_gradient(const Pass& pass) const {
    return view(network_.input_delta(pass), network_.arch().inputs(), pass.rows);
  }

 private:
  [[nodiscard]] MatView<float> view(const Tile& tile, Index units, Index samples) const {
    const Strided place{tile.data, tile.stride, 1};
    return Access::wrap<MatView<float>>(leaf(backend_, {units, samples}, place));
  }

  void load(const Tile& tile, const MatExpr<float>& values) const {
    view(tile, values.n_rows, values.n_cols) = values;
    // A larger batch may have left samples in the padding.
    const Index padding = round_up(values.n_cols, kVectorPad) - values.n_cols;
    if (padding > 0) view({tile.data + values.n_cols, tile.stride}, values.n_rows, padding).zeros();
  }

  const Backend& backend_;
  Network network_;
};

}  // namespace detail

namespace {

Architecture plan_of_net(const std::vector<Index>& shape, std::string_view hidden, Index outputs) {
  constexpr double kMostUnits = 0x1p31;
  double units = 1;
  for (const Index side : shape) units *= static_cast<double>(std::max<Index>(side, 0));
  if (shape.empty() || shape.size() > 3 || units < 1 || units > kMostUnits) {
    fail_usage(
        "a net takes a count of inputs, {{channels, length}} or {{channels, height, width}}, from "
        "1 to {} in all; not {{{}}}",
        kMostUnits, fmt::join(shape, ", "));
  }
  if (outputs < 1 || static_cast<double>(outputs) > kMostUnits)
    fail_usage("a net has from 1 to {} outputs, not {}", kMostUnits, outputs);
  const int axes = static_cast<int>(shape.size()) - 1;
  const Volume volume{shape[0], axes == 2 ? shape[1] : 1, axes > 0 ? shape.back() : 1, axes};
  return Architecture::make(volume, parse_net(hidden), {Head{.outputs = outputs}});
}

}  // namespace

struct Net::State {
  State(Architecture made, const NetOptions& asked)
      : arch(std::move(made)),
        options(asked),
        backend(detail::find_backend(options.device, detail::Element::float32)),
        weights(padded_column()),
        gradient(padded_column()),
        input_gradient(arch.inputs(), 0, fill::none, options.device) {
    if (backend.gpu()) gpu_ops.emplace(backend.gpu(), Formulas(arch));
    const std::vector<float> start = initial_weights(arch, options.seed, all_live(arch));
    weights = fmat(start.data(), arch.weights(), 1).to(options.device);
  }

  [[nodiscard]] MatView<float> padded_column() const {
    return fmat(arch.padded_weights(), 1, fill::zeros, options.device).rows(0, arch.weights() - 1);
  }

  void require(const char* call, const MatExpr<float>& x, Index rows, Index cols) const {
    if (x.n_rows != rows || x.n_cols != cols) {
      fail_usage("{} needs {}x{}, a column for each sample, not {}x{}", call, rows, cols, x.n_rows,
                 x.n_cols);
    }
    detail::require_one_device(call, detail::Access::array(weights), detail::Access::array(x));
  }

  /// Calls visit(tile, pass, first, last) for each tile's samples. Without `training`, one tile
  /// takes them all in turn.
  template <class Visit>
  void for_each_tile(Index samples, bool training, const Visit& visit) {
    if (samples == 0) return;
    // On the CPU a tile stays in cache from the first layer to the last.
    // On a GPU it has at most about a gigabyte, which long windows reach with few samples.
    const Index most_on_gpu = std::clamp<Index>((1 << 27) / arch.units(), kVectorPad, 1 << 14);
    const Index wanted = gpu_ops ? std::min(samples, most_on_gpu) : Tiling(arch, samples).tile_rows;
    if (wanted > tile_samples) {
      tiles.clear();
      tile_samples = wanted;
    }
    const auto address = [](const MatView<float>& x) {
      return static_cast<float*>(detail::Access::array(x).place().data);
    };
    const DropoutMask mask{random_bits(options.seed, Draw::dropout, steps)[0]};
    Pass pass{.weights = address(weights), .gradient = address(gradient)};
    if (training) pass.masks = {&mask, 1};

    const FloatMode mode;
    for (Index first = 0; first < samples; first += tile_samples) {
      const Index index = training ? first / tile_samples : 0;
      if (index == std::ssize(tiles)) {
        const Ops& ops = gpu_ops ? static_cast<const Ops&>(*gpu_ops) : CpuOps::best();
        tiles.emplace_back(ops, backend, arch, tile_samples, options.input_gradient);
      }
      pass.rows = std::min(tile_samples, samples - first);
      pass.first_row = first;
      pass.add_gradient = first > 0;
      visit(tiles[index], pass, first, first + pass.rows - 1);
    }
  }

  fmat run(const MatExpr<float>& inputs, bool training) {
    require(training ? "forward" : "predict", inputs, arch.inputs(), inputs.n_cols);
    pending.reset();
    if (training) ++steps;
    fmat outputs(arch.outputs(), inputs.n_cols, fill::none, options.device);
    for_each_tile(inputs.n_cols, training,
                  [&](auto& tile, const Pass& pass, Index first, Index last) {
                    outputs.cols(first, last) = tile.forward(pass, inputs.cols(first, last));
                  });
    if (training) pending = inputs.n_cols;
    return outputs;
  }

  Architecture arch;
  NetOptions options;
  const detail::Backend& backend;
  std::optional<GpuOps> gpu_ops;
  MatView<float> weights;
  MatView<float> gradient;
  fmat input_gradient;
  std::deque<detail::NetTile> tiles;
  Index tile_samples = 0;
  std::uint64_t steps = 0;
  std::optional<Index> pending;  ///< The samples that await backward().
};

Net::Net(Index inputs, std::string_view hidden, Index outputs, const NetOptions& options)
    : Net(std::vector{inputs}, hidden, outputs, options) {}

Net::Net(const std::vector<Index>& shape, std::string_view hidden, Index outputs,
         const NetOptions& options)
    : state_(std::make_unique<State>(plan_of_net(shape, hidden, outputs), options)) {}

Net::Net(Net&& other) noexcept = default;
Net& Net::operator=(Net&& other) noexcept = default;
Net::~Net() = default;

Net::State& Net::state() const {
  if (!state_) fail_usage("this net was moved from");
  return *state_;
}

MatView<float> Net::weights() {
  return state().weights;
}

MatExpr<float> Net::weights() const {
  return state().weights;
}

fmat Net::predict(const MatExpr<float>& inputs) {
  return state().run(inputs, false);
}

fmat Net::forward(const MatExpr<float>& inputs) {
  return state().run(inputs, true);
}

void Net::backward(const MatExpr<float>& output_gradient) {
  State& net = state();
  if (!net.pending) fail_usage("each backward needs a forward just before it");
  const Index samples = *net.pending;
  net.require("backward", output_gradient, net.arch.outputs(), samples);
  net.pending.reset();
  if (samples == 0) net.gradient.zeros();
  // Apart from the last one, which the argument may read.
  fmat by_inputs(net.arch.inputs(), net.options.input_gradient ? samples : 0, fill::none,
                 net.options.device);
  net.for_each_tile(samples, true, [&](auto& tile, const Pass& pass, Index first, Index last) {
    tile.backward(pass, output_gradient.cols(first, last));
    if (net.options.input_gradient) by_inputs.cols(first, last) = tile.input_gradient(pass);
  });
  net.input_gradient.swap(by_inputs);
}

MatExpr<float> Net::gradient() const {
  return state().gradient;
}

MatExpr<float> Net::input_gradient() const {
  if (!state().options.input_gradient)
    fail_usage("input_gradient needs a net that was made with {{.input_gradient = true}}");
  return state().input_gradient;
}

}  // namespace shoal
