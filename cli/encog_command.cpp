#include "encog_command.h"

#include <array>
#include <cstdlib>
#include <iostream>
#include <random>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/console.h"
#include "base/paths.h"
#include "encog_training.h"
#include "shoal/encog.h"
#include "signals.h"
#include "warnings.h"

namespace shoal::cli {
namespace {

/// A network in a file that lasts as long as this, for train() to start from.
class ScratchNetwork {
 public:
  explicit ScratchNetwork(const Model& network) {
    defer_signals();
    path_ = console::make_temporary_file();
    if (path_.empty()) {
      throw Error(
          fmt::format("cannot write a temporary file; set {} to a folder that can be written",
                      kOnWindows ? "TMP" : "TMPDIR"));
    }
    encog::save(network, to_path(path_));
  }
  ~ScratchNetwork() { remove_file(path_); }
  ScratchNetwork(const ScratchNetwork&) = delete;
  ScratchNetwork& operator=(const ScratchNetwork&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// A name that no file has: net.interrupted.eg, net.interrupted-2.eg, ...
std::string interrupted_network(const std::string& network) {
  std::string name = without_extension(network) + ".interrupted.eg";
  for (int attempt = 2; path_exists(name); ++attempt)
    name = fmt::format("{}.interrupted-{}.eg", without_extension(network), attempt);
  return name;
}

class EncogCommand {
 public:
  explicit EncogCommand(std::span<const std::string> words) : arguments_(words) {
    if (const auto threads = arguments_.whole("threads"); threads > 0)
      options_.set("threads", *threads);
    arguments_.whole("gpu");
  }

  using Action = std::pair<std::string_view, void (EncogCommand::*)()>;
  static std::span<const Action> actions() {
    static constexpr auto kActions =
        std::to_array<Action>({{"train", &EncogCommand::train_file},
                               {"error", &EncogCommand::error},
                               {"create", &EncogCommand::create},
                               {"randomize", &EncogCommand::randomize},
                               {"csv2egb", &EncogCommand::csv_to_egb},
                               {"egb2csv", &EncogCommand::egb_to_csv},
                               {"xor", &EncogCommand::learn_xor},
                               {"benchmark", &EncogCommand::benchmark}});
    return kActions;
  }

  void run() {
    const std::string& command = arguments_.command();
    for (const auto& [name, action] : actions()) {
      if (name == command) return (this->*action)();
    }
    if (command == "cuda") throw Error("there is no CUDA test; shoal devices lists the GPUs");
    if (command == "node")
      throw Error("shoal encog has no network node; run shoal train under mpirun");
    throw UsageError(fmt::format("{}; use one of {}",
                                 command.empty()
                                     ? "name a command after encog"
                                     : fmt::format("unknown encog command '{}'", command),
                                 fmt::join(encog_commands(), ", ")));
  }

 private:
  /// Once a command has asked for all of its options.
  void begin(std::string_view title) const {
    for (const std::string& name : arguments_.unused())
      warn(fmt::format("/{} has no effect here", name));
    std::cout << title;
  }

  void take_seed(std::uint64_t fallback) {
    options_.set("seed", arguments_.text("seed").value_or(std::to_string(fallback)));
  }

  void add_trainer(std::int64_t iterations) {
    take_seed(0);
    add_encog_trainer(arguments_, iterations, options_);
  }

  /// Prints its sizes, and leaves its significance aside, as encog-c does.
  void describe(const std::string& egb) {
    const encog::DataInfo data = encog::inspect(to_path(egb), options_);
    std::cout << fmt::format("Input Count: {}\nIdeal Count: {}\nRecord Count: {}\n", data.inputs,
                             data.ideals, data.records);
    options_.set("ignore", "significance");
    if (!data.weighted) return;
    warn(
        fmt::format("{} has significances other than 1, which are discarded as in encog-c; shoal "
                    "train, eval and convert keep them",
                    egb));
  }

  void train_file() {
    const auto& files = arguments_.operands({"NET.eg", "DATA.egb"});
    add_trainer(0);
    begin("Training\n");
    static_cast<void>(encog::load(to_path(files[0])));
    if (!console::may_replace(files[0]))
      throw Error(fmt::format("cannot replace {} with the result; copy it to a folder of your own",
                              files[0]));
    describe(files[1]);
    const Training training = train_as_encog(to_path(files[1]), options_.set("init", files[0]));
    const bool aside = pending_signal() != 0;
    const std::string file = aside ? interrupted_network(files[0]) : files[0];
    encog::save(training.model, to_path(file));
    warn(training.report);
    if (aside) warn(fmt::format("interrupted: the best weights so far are in {}", file));
  }

  void error() {
    const auto& files = arguments_.operands({"NET.eg", "DATA.egb"});
    begin("Evaluate Error\n");
    const Model network = encog::load(to_path(files[0]));
    describe(files[1]);
    const Report report = network.evaluate(to_path(files[1]), options_);
    std::cout << fmt::format("SSE Error: {}%\n", cut_off(100 * mean_squared_error(report), 2));
    warn(report);
  }

  void create() {
    const auto& words = arguments_.operands({"NET.eg", "METHOD", "\"ARCHITECTURE\""});
    take_seed(std::random_device()());
    const Model network = encog::create(words[2], arguments_.whole("input").value_or(0),
                                        arguments_.whole("ideal").value_or(0), options_);
    begin(
        fmt::format("Creating neural network\nMethod: {}\nArchitecture: {}\n", words[1], words[2]));
    encog::save(network, to_path(words[0]));
    const auto schema = nlohmann::json::parse(network.info().json()).at("schema");
    std::cout << fmt::format("Input Count: {}\nOutput Count: {}\nNetwork Saved\n",
                             schema.at("features").size(), schema.at("targets").size());
  }

  void randomize() {
    const std::string& file = arguments_.operands({"NET.eg"})[0];
    take_seed(std::random_device()());
    begin("");
    encog::save(encog::randomize(encog::load(to_path(file)), options_), to_path(file));
    std::cout << "Network randomized and saved.\n";
  }

  static void end_conversion(const std::vector<std::string>& files) {
    std::cout << fmt::format("Source File: {}\nTarget File: {}\nConversion done.\n", files[0],
                             files[1]);
  }

  void csv_to_egb() {
    const auto& files = arguments_.operands({"IN.csv", "OUT.egb"});
    const auto inputs = arguments_.whole("input", 1);
    const auto ideals = arguments_.whole("ideal");
    if (!inputs || !ideals)
      throw UsageError("encog csv2egb needs both /input:COUNT and /ideal:COUNT");
    begin("Converting CSV to EGB\n");
    warn(encog::csv_to_egb(to_path(files[0]), to_path(files[1]), *inputs, *ideals, options_));
    if (std::error_code error; is_regular_file(to_path(files[1]), error)) describe(files[1]);
    end_conversion(files);
  }

  void egb_to_csv() {
    const auto& files = arguments_.operands({"IN.egb", "OUT.csv"});
    begin("Converting EGB to CSV\n");
    describe(files[0]);
    warn(encog::egb_to_csv(to_path(files[0]), to_path(files[1]), options_));
    end_conversion(files);
  }

  void learn_xor() {
    arguments_.operands({});
    add_trainer(0);
    begin("");
    constexpr std::array kFirst{0.0, 1.0, 0.0, 1.0};
    constexpr std::array kSecond{0.0, 0.0, 1.0, 1.0};
    constexpr std::array kIdeal{0.0, 1.0, 1.0, 0.0};
    const Table table = Table().add("x0", kFirst).add("x1", kSecond).add("y0", kIdeal);
    const ScratchNetwork start(encog::create("2:B->SIGMOID->2:B->SIGMOID->1", 0, 0, options_));
    const Training training = train_as_encog(table, options_.set("init", start.path()));
    const std::vector<double> outputs = training.model.predict(table).table.numbers("prediction");
    std::cout << "\nResults:\n";
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      std::cout << fmt::format("[{} {}] = {} (ideal={} )\n", cut_off(kFirst[i], 8),
                               cut_off(kSecond[i], 8), cut_off(outputs[i], 8),
                               cut_off(kIdeal[i], 8));
    }
    std::cout << fmt::format("Error: {}\n", cut_off(mean_squared_error(training.report), 4));
  }

  void benchmark() {
    arguments_.operands({});
    const std::int64_t inputs = arguments_.whole("input", 1).value_or(10);
    const std::int64_t ideals = arguments_.whole("ideal", 1).value_or(1);
    const std::int64_t records = arguments_.whole("records", 1).value_or(10'000);
    add_trainer(100);
    begin(
        fmt::format("Input Count: {}\nIdeal Count: {}\nRecords: {}\nIterations: {}\n\nPerforming "
                    "benchmark...please wait\n",
                    inputs, ideals, records, options_.values().at("epochs").front()));
    std::cout.flush();

    const Model network = encog::create("TANH->?:B->50:B->?", inputs, ideals, options_);
    std::mt19937_64 bits;
    Table table;
    std::vector<double> values(records);
    for (std::int64_t i = 0; i < inputs + ideals; ++i) {
      for (double& value : values) value = static_cast<double>(bits() >> 11) * 0x1p-52 - 1;
      table.add(fmt::format("column{}", i), values);
    }
    const ScratchNetwork start(network);
    const Training training = train(table, options_.set("init", start.path()),
                                    [](const Progress&) { return pending_signal() == 0; });
    if (training.interrupted) return;
    std::cout << fmt::format(
        "Benchmark time(seconds): {:.4f}\nBenchmark time includes only training time.\n",
        nlohmann::json::parse(training.report.json()).at("seconds").get<double>());
  }

  EncogArguments arguments_;
  Options options_;
};

}  // namespace

std::vector<std::string_view> encog_commands() {
  std::vector<std::string_view> names;
  for (const auto& [name, action] : EncogCommand::actions()) names.push_back(name);
  return names;
}

int run_encog(std::span<const std::string> words) {
  EncogCommand(words).run();
  return pending_signal() != 0 ? 128 + pending_signal() : 0;
}

}  // namespace shoal::cli
