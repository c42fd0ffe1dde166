// Saves and loads a Search. docs/reference/search-file.md describes the file.

#include <algorithm>
#include <cmath>

#include "api/search_state.h"
#include "base/paths.h"
#include "model/core/file_checks.h"
#include "model/file/model_file.h"
#include "model/file/seal.h"

namespace shoal {

/// All that a Search needs to go on, as plain data.
struct SavedSearch {
  Index inputs = 0;
  Index outputs = 0;
  bool drifting = false;
  OptionValues options{};  ///< SearchStart::options.
  std::string init{};      ///< The bytes of the model that it started from, if any.
  std::vector<float> start{};
  std::vector<float> scales{};
  std::string method{};  ///< What Population::serialize() writes.

  Index generations = 0;
  bool asked = false;
  bool told = false;
  std::vector<float> best_weights{};  ///< Empty if no loss has been finite.
  double best_loss = 0;

  Index episodes = 0;           ///< Of each candidate; 0 if none is under way.
  std::vector<float> states{};  ///< Episodes::states().
};

namespace {

constexpr int kSearchFormat = 1;

void visit_search(Fields& fields, SavedSearch& search) {
  fields("inputs", search.inputs);
  fields("outputs", search.outputs);
  fields("drifting", search.drifting);
  fields("options", search.options);
  fields("init", search.init);
  fields("start", search.start);
  fields("scales", search.scales);
  fields("method", search.method);
  fields("generations", search.generations);
  fields("asked", search.asked);
  fields("told", search.told);
  fields("best_weights", search.best_weights);
  fields("best_loss", search.best_loss);
  fields("episodes", search.episodes);
  fields("states", search.states);
}

/// Whether its parts suit each other is for the caller to check.
SavedSearch read_search(TensorFile file) {
  check_seal(file, kSearchFile, kSearchFormat);
  SavedSearch search;
  Fields fields(file, Fields::Mode::read);
  visit_search(fields, search);
  fields.check_all_read();
  check_counts({search.generations, search.episodes});
  return search;
}

}  // namespace

std::unique_ptr<Search::State> Search::State::load(const std::function<TensorFile()>& read,
                                                   std::string_view source,
                                                   const Options& options) {
  const FloatMode mode;
  for (const auto& option : options.values()) {
    if (option.first != "threads" && option.first != "device")
      fail_usage("a saved search goes on as it began, so it takes no --{}; leave it out",
                 option.first);
  }
  Settings place(options.values());
  std::optional<SavedSearch> saved;
  std::optional<SearchStart> start;
  const auto reading = [&](const auto& body) {
    try {
      body();
    } catch (const Error& error) {
      fail("cannot load {} as a search: {}", source, error.what());
    }
  };
  reading([&] {
    saved = read_search(read());
    Settings settings(saved->options);
    settings.devices = place.devices;
    place.training.seed = settings.training.seed;
    start.emplace(saved->inputs, saved->outputs, settings,
                  saved->init.empty() ? std::nullopt
                                      : std::optional(parse_model(saved->init, "its first model")));
  });
  auto state = std::make_unique<State>(std::move(*start), place);
  reading([&] { state->restore(*saved); });
  return state;
}

TensorFile Search::State::tensors() const {
  const FloatMode mode;
  SavedSearch saved{.inputs = start.arch.step_inputs(),
                    .outputs = start.arch.outputs(),
                    .drifting = start.space.losses_drift,
                    .options = start.options,
                    .init = start.init ? model_bytes(*start.init) : "",
                    .start = start.space.start,
                    .scales = start.space.scales,
                    .method = pack(*population),
                    .generations = generations,
                    .asked = !asked.empty(),
                    .told = told,
                    .best_weights = best.weights ? best.weights->read() : std::vector<float>(),
                    .best_loss = best.loss,
                    .episodes = episodes ? episodes->count() : 0,
                    .states = episodes ? episodes->states() : std::vector<float>()};
  TensorFile file;
  Fields fields(file, Fields::Mode::write);
  visit_search(fields, saved);
  seal(file, kSearchFile, kSearchFormat);
  return file;
}

void Search::State::restore(const SavedSearch& saved) {
  const auto expect = [](bool holds, std::string_view part) {
    if (!holds) fail("its {} not suit its net", part);
  };
  const Architecture& arch = start.arch;
  const auto fills_net = [&](const std::vector<float>& values) {
    return std::ssize(values) == arch.weights() &&
           std::ranges::all_of(values, [](float x) { return std::isfinite(x); });
  };
  expect(fills_net(saved.start) && fills_net(saved.scales), "start does");
  start.space.start = saved.start;
  start.space.scales = saved.scales;
  begin(saved.drifting);
  Archive method(saved.method);
  try {
    method(*population);
  } catch (const Error&) {
    expect(false, "method does");
  }
  expect(method.is_read(), "method does");
  if (saved.asked) asked = population->ask();
  generations = saved.generations;
  told = saved.told;
  if (!saved.best_weights.empty()) {
    expect(std::ssize(saved.best_weights) == arch.weights() && std::isfinite(saved.best_loss),
           "best weights do");
    best = {host_weights(engine.device, arch, saved.best_weights), saved.best_loss};
  }
  if (saved.episodes == 0) return;
  expect(saved.asked && arch.reads_steps(), "episodes do");
  const Index each = candidates("load") * arch.carried();
  expect(std::ssize(saved.states) % each == 0 && std::ssize(saved.states) / each == saved.episodes,
         "episodes do");
  episodes.emplace(arch, candidates("load"), saved.episodes, engine.pool).set_states(saved.states);
}

Search Search::load(const std::filesystem::path& path, const Options& options) {
  InputFile in(path_text(path));
  return Search(State::load([&] { return TensorFile::read(in); }, in.name(), options));
}

Search Search::from_bytes(std::string_view bytes, const Options& options) {
  return Search(State::load([&] { return TensorFile::parse(bytes); }, "the given bytes", options));
}

void Search::save(const std::filesystem::path& path) const {
  const TensorFile file = state().tensors();
  OutputFile out(path_text(path));
  file.write(out);
  out.commit();
}

std::string Search::bytes() const {
  return state().tensors().bytes();
}

}  // namespace shoal
