// `ga`, `pgpe` and `snes` with their vectors on a GPU. The host sees only losses, and decides as it
// does for the CPU. The random numbers are the same too, so the candidates differ only by rounding.

#include <algorithm>
#include <optional>

#include "backend/gpu/nets/gpu_weights.h"
#include "optim/breeding.h"
#include "optim/restarts.h"
#include "optim/separable.h"
#include "optim/strategy_core.h"

namespace shoal {
namespace {

/// What the methods share: candidates, and the random numbers that they are made of.
class GpuCandidates : public DevicePopulation {
 public:
  std::vector<double> score(Index first, Index count, const RowSource& rows) final {
    return client_.batcher.evaluate(client_.kernels, {of_candidate(first), count, rows, {}});
  }
  Snapshot candidate(Index number) final {
    return std::make_shared<GpuWeights>(client_, starts_sound_, of_candidate(number));
  }

 protected:
  GpuCandidates(const Client& client, const SearchSpace& space, Index count, Index noise_vectors)
      : client_(client),
        coordinates_(space, 0),
        starts_sound_(are_sound(space.start)),
        candidates_(store().reserve(count * client.arch.weights())),
        noise_(store().reserve(noise_vectors * dimensions())) {
    std::vector<float> values(3 * dimensions());
    coordinates_.for_each_free([&](Index i, Index weight) {
      values[i] = space.start[weight];
      values[dimensions() + i] = space.scales[weight];
      values[2 * dimensions() + i] = static_cast<float>(weight - i);
    });
    space_ = store().upload(values);
    if (dimensions() == client.arch.weights()) return;
    const WeightRef start = store().upload(space.start);  // For the weights that are held.
    for (Index i = 0; i < count; ++i) store().move(of_candidate(i), start, client.arch.weights());
  }

  [[nodiscard]] WeightStore& store() const { return client_.store; }
  [[nodiscard]] Index dimensions() const { return coordinates_.dimensions(); }
  [[nodiscard]] std::vector<float> point_of(std::span<const float> weights) const {
    return coordinates_.point_of(weights);
  }
  void read(const WeightRef& from, std::span<float> to) const {
    client_.batcher.read(client_.kernels, from, to);
  }

  /// An order for each dimension of a candidate and a point, with the noise from its start.
  [[nodiscard]] order::SearchStep order_for(int task, Index candidate,
                                            const WeightRef& point) const {
    order::SearchStep step{};
    step.task = task;
    step.items = step.dimensions = dimensions();
    step.space = space_.offset();
    step.candidate = of_candidate(candidate).offset();
    step.weights = client_.arch.weights();
    step.point = point.offset();
    step.noise = noise_.offset();
    return step;
  }
  /// `refs` are the method's own arrays that they use.
  void queue(std::span<const order::SearchStep> steps, std::vector<WeightRef> refs) const {
    refs.insert(refs.end(), {candidates_, noise_, space_});
    store().search(steps, refs);
  }
  /// Draws so many vectors from each Noise(seed, generation, stream), after so many dice.
  void draw(std::uint64_t seed, Index generation, Index streams, int vectors, int dice) const {
    order::SearchStep step = order_for(order::kDraw, 0, noise_);
    step.items = streams * Noise::kLanes;
    step.seed = seed;
    step.generation = generation;
    step.vectors = vectors;
    step.dice = dice;
    queue({&step, 1}, {});
  }

 private:
  [[nodiscard]] WeightRef of_candidate(Index number) const {
    return candidates_ + number * client_.arch.weights();
  }

  Client client_;
  CandidateWeights coordinates_;
  bool starts_sound_;
  WeightRef candidates_;
  WeightRef noise_;
  WeightRef space_;
};

class GpuGenetic final : public GpuCandidates {
 public:
  GpuGenetic(const Client& client, const SearchSetup& setup)
      : GpuCandidates(client, setup.space, setup.optim.population, 2 * setup.optim.population),
        breeding_(setup),
        genes_(store().reserve(members() * dimensions())) {
    const WeightRef zeros = store().upload(std::vector<float>(dimensions()));
    for (Index i = breeding_.children(); i < members(); ++i)
      store().move(genes_of(i), zeros, dimensions());
    breed();
    replace_first(zeros);
  }

  Index ask() override { return breeding_.size(); }

  bool tell(std::span<const double> losses) override {
    breeding_.select(losses);
    breed();
    return true;
  }

  void adopt(std::span<const float> weights, double /*loss*/) override {
    replace_first(store().upload(point_of(weights)));
  }

  void serialize(Archive& archive) override {
    Vectors genes(members(), dimensions());
    if (!archive.reads()) read(genes_, genes.all());
    breeding_.exchange(archive, genes);
    if (!archive.reads()) return;
    genes_ = store().upload(genes.all());
    place(breeding_.size());
  }

 private:
  [[nodiscard]] Index members() const { return std::ssize(breeding_.members()); }
  [[nodiscard]] WeightRef in_row(Index row) const { return genes_ + row * dimensions(); }
  [[nodiscard]] WeightRef genes_of(Index member) const {
    return in_row(breeding_.members()[member].row);
  }

  /// Makes the first candidates of their genes.
  void place(Index count) {
    std::vector<order::SearchStep> steps(count);
    for (Index i = 0; i < count; ++i) steps[i] = order_for(order::kPlace, i, genes_of(i));
    queue(steps, {genes_});
  }

  void replace_first(const WeightRef& genes) {
    store().move(genes_of(0), genes, dimensions());
    place(1);
  }

  void breed() {
    const Index generation = breeding_.next_generation();
    draw(breeding_.seed(), generation, breeding_.children(), 2, Breeding::kDice);
    std::vector<order::SearchStep> steps(breeding_.size());
    for (Index i = 0; i < breeding_.size(); ++i) {
      const bool is_child = i < breeding_.children();
      order::SearchStep& step = steps[i];
      step = order_for(is_child ? order::kBreed : order::kPlace, i, genes_of(i));
      if (!is_child) continue;
      Noise noise(breeding_.seed(), generation, i);
      const Breeding::Parents parents = breeding_.mate(i, noise);
      step.mother = in_row(parents.mother).offset();
      step.father = in_row(parents.father).offset();
      step.sigma = breeding_.members()[i].sigma;
      step.noise += 2 * i * dimensions();
    }
    queue(steps, {genes_});
  }

  Breeding breeding_;
  WeightRef genes_;
};

/// `kTask` is the order that adapts as `Method` does.
template <class Method, int kTask>
class GpuStrategy final : private StrategyCore, public GpuCandidates {
 public:
  GpuStrategy(const Client& client, const SearchSetup& setup)
      : StrategyCore(setup, Method::kUsualSigma),
        GpuCandidates(client, setup.space, 2 * pairs() + 1, pairs()),
        method_(setup.optim, sigma, dimensions()),
        centre_(store().upload(std::vector<float>(dimensions()))),
        kept_centre_(store().reserve(dimensions())) {
    by_rank = Method::values_by_rank(pairs());
    std::vector<float> values((1 + Method::kSlots) * dimensions());
    std::fill_n(values.begin(), dimensions(), 1.0F);
    spread_ = store().upload(values);
  }

  Index ask() override { return sample_once(); }

  bool tell(std::span<const double> losses) override {
    learn(losses);
    return true;
  }

  void adopt(std::span<const float> weights, double /*loss*/) override {
    centre_ = store().upload(point_of(weights));
  }

  void serialize(Archive& archive) override {
    std::vector<float> centre(dimensions());
    std::vector<float> kept(has_kept_centre() ? dimensions() : 0);
    Vectors rest(1 + Method::kSlots, dimensions());
    if (!archive.reads()) {
      read(centre_, centre);
      read(spread_, rest.all());
      if (!kept.empty()) read(kept_centre_, kept);
    }
    std::vector<float> spread(rest[0].begin(), rest[0].end());
    exchange(archive, centre, spread, kept);
    archive(method_);
    for (int slot = 0; slot < Method::kSlots; ++slot) archive(rest[1 + slot]);
    if (!archive.reads()) return;
    std::ranges::copy(spread, rest[0].begin());
    centre_ = store().upload(centre);
    spread_ = store().upload(rest.all());
    widest_.reset();
    if (!kept.empty()) kept_centre_ = store().upload(kept);
  }

 private:
  [[nodiscard]] order::SearchStep order_for_centre(int task) const {
    order::SearchStep step = order_for(task, 0, centre_);
    step.spread = spread_.offset();
    step.sigma = sigma;
    step.pairs = static_cast<int>(pairs());
    return step;
  }

  void sample(Index generation) override {
    draw(seed(), generation, pairs(), 1, 0);
    order::SearchStep step = order_for_centre(order::kSample);
    step.items *= 2 * pairs() + 1;
    queue({&step, 1}, {centre_, spread_});
  }

  void adapt(std::span<const PairValue> values) override {
    std::vector<float> floats;
    for (const PairValue& value : values)
      floats.insert(floats.end(), {value.difference, value.sum});
    const WeightRef sent = store().upload(floats);
    order::SearchStep step = order_for_centre(kTask);
    step.values = sent.offset();
    step.step = method_.next_step(sigma);
    queue({&step, 1}, {centre_, spread_, sent});
    widest_.reset();
  }

  void keep_centre() override { store().move(kept_centre_, centre_, dimensions()); }
  void restore_centre() override { store().move(centre_, kept_centre_, dimensions()); }

  float widest_spread() override {
    if (!widest_) {
      std::vector<float> spread(dimensions());
      read(spread_, spread);
      widest_ = std::ranges::max(spread);
    }
    return *widest_;
  }

  Method method_;
  WeightRef centre_;
  WeightRef kept_centre_;
  WeightRef spread_;             ///< Then the method's slots.
  std::optional<float> widest_;  ///< So that a plateau costs one reading.
};

std::unique_ptr<DevicePopulation> make_gpu_method(const Client& client, const SearchSetup& setup) {
  if (setup.optim.optimizer == Optimizer::ga) return std::make_unique<GpuGenetic>(client, setup);
  if (setup.optim.optimizer == Optimizer::pgpe)
    return std::make_unique<GpuStrategy<Pgpe, order::kAdaptPgpe>>(client, setup);
  return std::make_unique<GpuStrategy<Snes, order::kAdaptSnes>>(client, setup);
}

class GpuRestarting final : public Restarting<DevicePopulation> {
 public:
  GpuRestarting(const Client& client, const SearchSetup& setup)
      : Restarting(setup, std::bind_front(make_gpu_method, client)) {}

  std::vector<double> score(Index first, Index count, const RowSource& rows) override {
    return method().score(first, count, rows);
  }
  Snapshot candidate(Index number) override { return method().candidate(number); }
};

}  // namespace

std::unique_ptr<DevicePopulation> gpu_evolution(const Client& client, const SearchSetup& setup) {
  const Optimizer optimizer = setup.optim.optimizer;
  if (optimizer != Optimizer::ga && optimizer != Optimizer::pgpe && optimizer != Optimizer::snes)
    return nullptr;
  const Index weights = client.arch.weights();
  const Index held = std::ranges::count(setup.space.scales, 0.0F);
  const Index floats = (setup.optim.population + 1) * weights;
  // The kernel counts the held weights in a float, and the candidates' in 32 bits. A candidate
  // takes up to five vectors, and other nets need room too.
  const bool fits = held < Index{1} << 24 && floats < Index{1} << 31 &&
                    5 * floats <= client.batcher.stores().limits.states / 4;
  if (held == weights || !fits) return nullptr;
  if (setup.space.losses_drift) return make_gpu_method(client, setup);
  return std::make_unique<GpuRestarting>(client, setup);
}

}  // namespace shoal
