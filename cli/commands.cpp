#include "commands.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "completion.h"
#include "encog_command.h"
#include "shoal/bench.h"

namespace shoal::cli {

std::span<const Command> commands() {
  static const std::vector<Command> all{
      {"train",
       {"DATA..."},
       "Train a net, or one for each id, and save the model",
       "DATA is CSV or TSV, plain or gzipped, Parquet, an Excel workbook, a zip archive, NumPy's "
       ".npy, Encog's EGB, or - for standard input. Several files, or a folder, are one table. "
       "-o MODEL is required, and so is --target unless DATA is EGB or --labels or --init is "
       "given. A model whose name "
       "ends in .eg is an Encog network. The summary says how each column was read and gives the "
       "validation score beside a trivial baseline's. Ctrl-C keeps the best so far in a file "
       "beside MODEL.",
       {"shoal train penguins.csv --target species -o penguins.shoal",
        "shoal train sales.csv --by store --target units --ensemble 5 -o sales.shoal",
        "shoal train sales.csv --by store --time week --target units --horizon 8 -o sales.shoal",
        "shoal train images.npy --labels labels.npy -o digits.shoal",
        "shoal train train.csv --task ctc --features path --target text -o speech.shoal",
        "shoal train data.csv --target y --sweep net=16 --sweep net=32,32 -o best.shoal"}},
      {"forecast",
       {"MODEL", "HISTORY..."},
       "Forecast the next steps of each series",
       "MODEL was trained with --time. The result has the --by columns, the time, prediction, then "
       "any quantiles as q0.1 and so on. It is CSV, unless -o names a .parquet, .tsv or .csv.gz "
       "file.",
       {"shoal forecast sales.shoal sales.csv --quantiles 0.1,0.9 -o next.csv",
        "shoal forecast sales.shoal sales.csv --future prices.csv"}},
      {"backtest",
       {"DATA..."},
       "Train up to earlier cutoffs, and score the forecasts made there",
       "It takes train's options, and needs --time. It prints the scores beside the baselines'. "
       "--step 1 --refit 63 forecasts from every step, and trains again every 63. -o FILE saves "
       "the forecasts, with their cutoff and the true values.",
       {"shoal backtest sales.csv --by store --time week --target units --horizon 8 --report "
        "sales.html"}},
      {"predict",
       {"MODEL", "DATA..."},
       "Write a prediction for each row",
       "Columns are matched by name, or for an Encog network by position. The result has a row for "
       "each row of DATA, in order: the --by "
       "and --time columns, then prediction (prediction_NAME for several targets), then p_CLASS "
       "for classes or any quantiles as q0.1 and so on. A forecaster predicts each row one step "
       "ahead, from the rows before it. A "
       "model of "
       "--task ctc gives each recording's path and its transcript. The result is CSV, unless -o "
       "names a .parquet, .tsv or .csv.gz file.",
       {"shoal predict penguins.shoal new.csv -o species.csv"}},
      {"explain",
       {"MODEL", "DATA..."},
       "Split each forecast or prediction into parts that add up to it",
       "The result has the rows of forecast or predict. A forecast's parts are level, season, "
       "events and one for each known column. A table's are base and one for each feature. They "
       "are in the target's units, or for classes in log odds.",
       {"shoal explain sales.shoal sales.csv --future prices.csv",
        "shoal explain penguins.shoal new.csv -o why.csv"}},
      {"eval",
       {"MODEL", "DATA..."},
       "Score a model, overall and for each id, beside the baseline",
       "DATA must hold the targets. The baseline answers with each id's training mean or most "
       "common class, or repeats its commonest token. A forecaster needs each series' history too; "
       "it is scored on the steps that "
       "it did not train on, beside the naive forecasts.",
       {"shoal eval sales.shoal test.csv --json"}},
      {"align",
       {"MODEL", "DATA..."},
       "Write the start and end time of each token of a transcript, as CSV",
       "MODEL was trained with --task ctc. The result has a row for each token: the --by columns, "
       "the recording or sequence, then token, start, end and probability. Times are seconds of "
       "sound, frames of a matrix or rows of a sequence. If DATA has the target column, its "
       "transcripts are aligned, and otherwise the recognised ones.",
       {"shoal align speech.shoal test.csv -o times.csv"}},
      {"info",
       {"MODEL"},
       "Show what a model is and how each net's training ended",
       "With --json it also gives the learning curves.",
       {"shoal info sales.shoal --id 007"}},
      {"report",
       {"MODEL", "[DATA]..."},
       "Write the same with charts, as one HTML page",
       "A model holds none of your rows, so give a forecaster its DATA to plot each series. The "
       "page needs no network. -o FILE is required.",
       {"shoal report sales.shoal sales.csv -o sales.html"}},
      {"convert",
       {"IN", "OUT"},
       "Write data or a model in the format that OUT's extension names",
       "IN may be any DATA that train takes. OUT is .csv, .tsv, .csv.gz, .parquet, .npy or Encog's "
       ".egb. A model is .shoal or Encog's .eg. For other "
       "programs to run, a model can also become .onnx or a C header, .h. In EGB, --target names "
       "the ideals, --features the inputs and --weight the significance; columns named x0, x1, "
       "..., y0, ... and significance need no options.",
       {"shoal convert data.csv data.egb --target price --ignore id",
        "shoal convert data.egb data.csv", "shoal convert model.shoal model.eg",
        "shoal convert model.shoal model.onnx"}},
      {"merge",
       {"MODELS..."},
       "Join models that have different ids",
       "The models were trained with the same --by and --target. Each id is answered exactly as "
       "its own model answered it, even if their files had other categories or classes. -o MODEL "
       "is required.",
       {"shoal merge north.shoal south.shoal -o all.shoal"}},
      {"encog",
       {"COMMAND", "..."},
       "Run a command of encog-c",
       "The commands are train NET.eg DATA.egb, error NET.eg DATA.egb, create NET.eg METHOD "
       "ARCHITECTURE, randomize NET.eg, csv2egb IN OUT, egb2csv IN OUT, xor and benchmark. Options "
       "are written /NAME:VALUE: /train (pso, rprop or nm), /iterations, /threads, /seed; /input, "
       "/ideal and /records for sizes; /particles, /inertia, /c1, /c2, /maxpos and /maxvel for "
       "pso; /step and /reqmin for nm. Training ends at an error of 1% or on Enter, and replaces "
       "NET.eg. Ctrl-C keeps the best so far beside it.",
       {"shoal encog csv2egb xor.csv xor.egb /input:2 /ideal:1",
        "shoal encog create net.eg basic \"2:B->SIGMOID->4:B->SIGMOID->1\"",
        "shoal encog train net.eg xor.egb /train:rprop /iterations:1000"},
       encog_commands()},
      {"devices",
       {},
       "List the CPU and the GPUs, and say why any cannot be used",
       "The first column is what --device takes. A card that both CUDA and OpenCL offer is listed "
       "once.",
       {"shoal devices --json"}},
      {"bench",
       {"WORKLOAD"},
       "Time training on random data",
       "WORKLOAD is fleet (500 nets 24-32-32-1), fleet-odd (23-37-19-3), fleet-tiny (4-4-1), "
       "single (one net 10-50-1 on 100,000 rows), swarm (the loss of 256 such nets on 10,000 "
       "rows), swarm-async (pso with one slow worker), single-async (one net with no barrier), "
       "fleet-uneven (three devices of unequal speed), conv (an epoch of two convolutions on "
       "8,192 images), series (the gradient of an LSTM over 50,000 steps), series-fleet (500 LSTMs "
       "on windows), series-swarm (the loss of 1,024 on 10,000 steps), or the CTC loss and "
       "gradient: ctc-letters (28 classes), ctc-words (5,000) or ctc-long (1,500 steps). The time "
       "is the median of several runs.",
       {"shoal bench fleet --threads 2 --json"},
       {bench_workloads().begin(), bench_workloads().end()}},
      {"completion",
       {"SHELL"},
       "Print a script that completes command lines",
       "SHELL is bash, zsh or fish. An installation puts the scripts where the shells find them; "
       "otherwise source one from the shell's start-up file.",
       {"source <(shoal completion bash)"},
       shell_names()},
      {"manual",
       {},
       "Print the manual page",
       "It is in roff, and has every command and option. An installation puts it where man finds "
       "it.",
       {"shoal manual | man -l -"}},
  };
  return all;
}

const Command& find_command(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Command& command : commands()) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  throw UsageError(
      fmt::format("unknown command '{}'; use one of {}", name, fmt::join(names, ", ")));
}

bool Command::takes(const OptionInfo& option) const {
  return fmt::format(" {} ", option.commands).find(fmt::format(" {} ", name)) != std::string::npos;
}

std::vector<OptionInfo> Command::options() const {
  std::vector<OptionInfo> own;
  for (const OptionInfo& option : option_reference()) {
    if (takes(option)) own.push_back(option);
  }
  return own;
}

std::string Command::usage() const {
  std::string text(name);
  for (const std::string_view operand : operands) text += fmt::format(" {}", operand);
  return options().empty() ? text : text + " [OPTIONS]";
}

std::vector<std::string> flags_of(const OptionInfo& option) {
  if (option.name == "output") return {"-o", "--output"};
  return {fmt::format("--{}", option.name)};
}

}  // namespace shoal::cli
