#include "nn/layers/network.h"

#include <algorithm>

#include "nn/layers/skip.h"
#include "nn/layers/stack.h"

namespace shoal {

Network::Network(const Ops& ops, const Architecture& arch, Index nets, Index rows, Rows whose,
                 StackOptions options)
    : ops_(ops),
      arch_(arch),
      tiles_(ops, nets, rows),
      batch_(whose == Rows::own ? tiles_.make(arch.fields()) : tiles_.make_shared(arch.fields())) {
  output_delta_.tile = tiles_.make(arch.outputs());
  if (arch.mixes()) answers_ = tiles_.make(arch.answers());
  stack_ = make_stack(arch, tiles_, options);
  if (arch.skip) stack_.layers.push_back(std::make_unique<Skip>(arch, batch_));
}

bool Network::stays_compact(const Architecture& arch, const RowSource& source) {
  return arch.is_binned() && source.bins() != nullptr &&
         BinnedOps::repay(arch.layers.front().outputs, arch.inputs(), arch.binned_work);
}

void Network::load(const RowSource& source, std::span<const Index> rows,
                   std::span<const Index> next_rows, const BinnedOps* binned_ops) {
  binned_ops_ = stays_compact(arch_, source) ? binned_ops : nullptr;
  if (binned_ops_ != nullptr) {
    source.fill_binned(ops_, rows, batch_, batch_.from_unit(arch_.inputs()));
  } else {
    source.fill(ops_, rows, batch_);
  }
  source_ = &source;
  next_rows_ = next_rows;
}

Pass Network::with_bins(Pass pass) const {
  pass.binned_ops = binned_ops_;
  pass.bins = binned_ops_ != nullptr ? source_->bins() : nullptr;
  return pass;
}

void Network::fetch_some() {
  const auto some = next_rows_.first(std::min(portion_, next_rows_.size()));
  if (!some.empty()) source_->prefetch(some);
  next_rows_ = next_rows_.subspan(some.size());
}

Truth Network::truth(Index target, float scale) const {
  return {batch_.from_unit(arch_.inputs() + target),
          batch_.from_unit(arch_.inputs() + arch_.targets()), scale};
}

const Tile& Network::forward(const Pass& given) {
  const Pass pass = with_bins(given);
  portion_ = next_rows_.size() / (stack_.layers.size() * (pass.gradient != nullptr ? 2 : 1)) + 1;
  const Tile* outputs = &batch_;
  for (const auto& layer : stack_.layers) {
    fetch_some();
    outputs = &layer->forward(ops_, pass, *outputs);
  }
  return *outputs;
}

void Network::backward(const Pass& given) {
  const Pass pass = with_bins(given);
  const Delta* delta = &output_delta_;
  for (Index i = std::ssize(stack_.layers) - 1; i >= stack_.first_trained; --i) {
    fetch_some();
    delta = &stack_.layers[i]->backward(ops_, pass, *delta);
  }
  input_delta_ = delta;
}

Tile Network::input_delta(const Pass& pass) const {
  return written_out(ops_, {pass.nets, arch_.layers.front().inputs, pass.rows}, *input_delta_,
                     batch_);
}

const Tile& Network::run(const Pass& pass, float scale, std::span<double> sums) {
  const Tile& outputs = forward(pass);
  std::span<double> own_sums = sums.subspan(pass.nets);
  Index unit = 0;
  for (Index target = 0; target < arch_.targets();) {
    const Head& head = arch_.heads[target];
    const Index count = arch_.equal_heads(target);
    ops_.loss({pass.nets, count * head.outputs, pass.rows}, head, outputs.from_unit(unit),
              truth(target, scale), output_delta_.tile.from_unit(unit),
              head.own_sums() > 0 ? own_sums : sums);
    own_sums = own_sums.subspan(head.own_sums() * pass.nets);
    unit += count * head.outputs;
    target += count;
  }
  if (pass.gradient != nullptr) backward(pass);
  if (pass.gradient != nullptr || answers_.data == nullptr) return outputs;
  ops_.mixture_answers({pass.nets, arch_.outputs(), pass.rows}, outputs, truth(0, 1), answers_);
  return answers_;
}

void Network::differentiate(const Pass& pass, Index output) {
  forward(pass);
  ops_.root_weights({pass.nets, arch_.outputs(), pass.rows}, output, truth(output, 1),
                    output_delta_.tile);
  backward(pass);
}

}  // namespace shoal
