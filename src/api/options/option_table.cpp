#include "api/options/option_table.h"

#include <array>

#include "api/options/constants.h"
#include "api/options/settings.h"
#include "api/options/values.h"
#include "base/encoding.h"
#include "base/limits.h"
#include "data/table/image.h"
#include "data/table/schema.h"
#include "io/dates/dates.h"
#include "nn/net_spec.h"

namespace shoal {
namespace {

using Value = std::string_view;
using Words = std::vector<std::string>;
using enum OptionSpec::Trait;

template <class Part, class Type>
Type& field_of(Settings& settings, Type Part::*field) {
  auto parts =
      std::tie(settings, settings.columns, settings.columns.shape, settings.csv, settings.devices,
               settings.training, settings.net, settings.net.optim, settings.forecast);
  return std::get<Part&>(parts).*field;
}

/// `Field` is a member of Settings or of one of its parts. A list of such values takes one more.
template <auto Field, auto Parse>
void sets(Value value, Settings& settings) {
  auto& field = field_of(settings, Field);
  if constexpr (requires { field.push_back(Parse(value)); }) {
    field.push_back(Parse(value));
  } else {
    field = Parse(value);
  }
}

template <const auto& Choices>
Words spellings() {
  return {Choices.spellings.begin(), Choices.spellings.end()};
}

template <const auto& Choices>
auto parse_choice(Value value) {
  return Choices.parse(value);
}

template <auto Field, const auto& Choices>
constexpr OptionSpec::Rule kSetsOneOf{sets<Field, parse_choice<Choices>>, spellings<Choices>};

template <Index Least, Index Most = 1'000'000'000>
Index whole(Value value) {
  return parse_whole(value, Least, Most);
}

std::string anything(Value value) {
  return std::string(value);
}

std::string not_empty(Value value) {
  if (value.empty()) fail_usage("expected a name, not an empty value");
  return std::string(value);
}

std::string known_encoding(Value value) {
  std::string name = not_empty(value);
  static_cast<void>(TextDecoder(name));
  return name;
}

std::string constant(Value value) {
  TrainConfig config;
  set_constant(value, config);
  return std::string(value);
}

void set_lags(Value value, Settings& settings) {
  settings.columns.all_lags = value == "all";
  try {
    if (value != "all") settings.training.lags = parse_whole(value, 1, kMostSteps);
  } catch (const UsageError&) {
    fail_usage("expected all, or a whole number from 1 to {}, not {}", kMostSteps, quote(value));
  }
}

double interval(Value value) {
  const double seconds = value == "never" ? HUGE_VAL : parse_double(value).value_or(-1);
  if (seconds < 0)
    fail_usage("expected never, or a number of seconds from 0, not {}", quote(value));
  return seconds;
}

std::string sweep_point(Value value) {
  const auto [name, own_value] = parse_assignment(value);
  if (is_constant(name)) return constant(value);
  std::vector<std::string_view> names;
  for (const OptionSpec& spec : option_specs()) {
    if (!spec.has(kSweepable)) continue;
    names.push_back(spec.info.name);
    if (spec.info.name != name) continue;
    spec.check(own_value);
    return std::string(value);
  }
  fail_usage("cannot sweep {}; use one of {}, or a constant of --set", quote(name),
             fmt::join(names, ", "));
}

Words constant_starts() {
  Words starts;
  for (const Value name : constant_names()) starts.push_back(fmt::format("{}=", name));
  return starts;
}
Words sweep_starts() {
  Words starts = constant_starts();
  for (const OptionSpec& spec : option_specs()) {
    if (spec.has(kSweepable)) starts.push_back(fmt::format("{}=", spec.info.name));
  }
  return starts;
}

constexpr Value kColumns = "Columns";
constexpr Value kAnswers = "Classes and quantiles";
constexpr Value kImages = "Arrays and images";
constexpr Value kSpeech = "Speech and transcripts";
constexpr Value kSeries = "Time series";
constexpr Value kFolds = "Backtests";
constexpr Value kFile = "Reading the file";
constexpr Value kNet = "Net and training";
constexpr Value kStop = "Stopping";
constexpr Value kFleet = "Fleets";
constexpr Value kRun = "Running";

constexpr Value kTrain = "train backtest";
constexpr Value kPlacers = "train backtest predict explain eval convert";
constexpr Value kReaders = "train backtest predict forecast explain eval align report";
constexpr Value kCsvReaders = "train backtest predict forecast explain eval align report convert";
constexpr Value kEngines = "train backtest predict forecast explain eval align bench";
constexpr Value kReporters =
    "train backtest predict forecast explain eval align info convert merge devices bench";
constexpr Value kAll =
    "train backtest predict forecast explain eval align info report convert merge bench";

constexpr unsigned kRole = kInherited | kFixed | kCommaList;
constexpr std::string_view kForecasts = "train backtest predict forecast explain eval report";
constexpr unsigned kTunable = kInherited | kSweepable;
constexpr bool kRepeats = true;

constexpr auto kSpecs = std::to_array<OptionSpec>({
    {{"target", "COLUMNS", "the labels, or an EGB file's ideals",
      "What to predict; names are comma-separated, or repeat the flag", kColumns, kPlacers,
      kRepeats},
     sets<&Roles::targets, not_empty>,
     kRole},
    {{"features", "COLUMNS", "every other usable column", "What to predict it from", kColumns,
      kPlacers, kRepeats},
     sets<&Roles::features, not_empty>,
     kRole},
    {{"ignore", "COLUMNS", "", "Columns to leave out", kColumns, kPlacers, kRepeats},
     sets<&Roles::ignored, not_empty>,
     kRole},
    {{"categorical", "COLUMNS", "", "Columns to read as categories, whatever they hold", kColumns,
      kTrain, kRepeats},
     sets<&Roles::categorical, not_empty>,
     kRole},
    {{"weight", "COLUMN", "", "How much each row counts, in the loss and the scores", kColumns,
      "train backtest eval convert"},
     sets<&Roles::weight, not_empty>,
     kInherited | kFixed},
    {{"sequence", "COLUMN", "",
      "Rows with one value of it are a sequence, which has one label or transcript", kColumns,
      "train"},
     sets<&Roles::sequence, not_empty>,
     kInherited | kFixed},
    {{"task", "TASK", "classification for a target of text, of 0 and 1, or of whole labels",
      "regression, classification, or ctc for transcripts", kColumns, kTrain},
     kSetsOneOf<&Roles::task, kTasks>,
     kInherited | kFixed},
    {{"transform", "COLUMN=KIND", "none; log for a forecast's target where it fits",
      "Train on a column's log, log1p, diff, logdiff or none; undone on output", kColumns, kTrain,
      kRepeats},
     {sets<&Roles::transforms, parse_transform>, spellings<kTransforms>},
     kInherited | kFixed},

    {{"class-weight", "CLASS=WEIGHT", "none",
      "How much a class's rows count in training; balanced gives all classes the same total",
      kAnswers, kTrain, kRepeats},
     {sets<&Settings::class_weights, parse_class_weight>,
      [] {
        return Words{"balanced", "none"};
      }},
     kInherited},
    {{"threshold", "CLASS=P", "none: the most probable class",
      "Predict that class where its probability is at least P; P alone is for the later of two "
      "classes",
      kAnswers, "train backtest predict explain eval", kRepeats},
     sets<&Settings::thresholds, parse_threshold>,
     kInherited},
    {{"quantiles", "LEVELS", "",
      "Quantiles to predict or forecast, such as 0.1,0.9; scores give the coverage of the outer "
      "two",
      kAnswers, "train backtest predict forecast eval", kRepeats},
     sets<&Settings::quantiles, parse_quantile>,
     kInherited | kCommaList},

    {{"labels", "FILE", "", "The targets, one for each row of the data, as .npy or CSV", kImages,
      kPlacers},
     sets<&Settings::labels, not_empty>,
     kOfRun},
    {{"shape", "SIZES", "an array's own",
      "The features are an image, such as 28x28 or 3x32x32, or a sequence, such as 100", kImages,
      kPlacers},
     sets<&ShapeRequest::sizes, parse_shape>},
    {{"channels", "END", "of three sizes, or two for a recurrent net, the end that is at most 4",
      "Which axis of the shape has the channels: first or last", kImages,
      "train predict explain eval"},
     kSetsOneOf<&ShapeRequest::channels, kChannelOrders>},

    {{"tokens", "KIND", "words if they come from a small set, else chars",
      "What a transcript consists of: chars or words. Implies --task ctc", kSpeech, "train"},
     kSetsOneOf<&Roles::tokens, kTokenKinds>,
     kInherited | kFixed},
    {{"stack", "FRAMES", "for sound 3, or fewer if the transcripts need it; for matrices 1",
      "How many frames of a recording make one step of the net", kSpeech, "train"},
     sets<&Settings::stack, whole<1, kMostStacked>>,
     kInherited | kFixed},
    {{"beam", "WIDTH", "none: the best token of each step",
      "Decode by a beam search that keeps so many prefixes", kSpeech, "predict eval align"},
     sets<&Settings::beam, whole<1, 100'000>>},

    {{"time", "COLUMNS", "",
      "The rows' time: dates, timestamps or numbers, or parts such as year,month", kSeries, kTrain,
      kRepeats},
     sets<&Roles::time, not_empty>,
     kRole},
    {{"horizon", "STEPS", "1; for forecast, the model's",
      "How far ahead to forecast; 0 labels each row from its own and earlier rows' features. A "
      "model forecasts up to the horizon that it was trained with",
      kSeries, "train backtest forecast explain"},
     sets<&Settings::given_horizon, whole<0, kMostSteps>>,
     kInherited | kFixed},
    {{"lags", "STEPS", "found from the data",
      "How many past steps a net sees; all runs a recurrent net through the whole series", kSeries,
      kTrain},
     {set_lags, [] { return Words{"all"}; }},
     kInherited | kFixed},
    {{"bptt", "STEPS", "0 (the whole batch)",
      "With --lags all, cut the gradient after every so many steps; the state is still carried",
      kSeries, kTrain},
     sets<&OptimizerConfig::bptt, whole<0>>,
     kTunable | kOfOptimizer,
     is_update_rule},

    {{"season", "STEPS", "the calendar's, or found from the data",
      "The length of the series' cycle; 1 for none", kSeries, kTrain},
     sets<&TrainOptions::season, whole<1, kMostSteps>>,
     kInherited | kFixed},
    {{"known", "COLUMNS", "",
      "Features whose values are known ahead, such as prices and promotions", kSeries, kTrain,
      kRepeats},
     sets<&Roles::known, not_empty>,
     kRole},
    {{"future", "FILE", "rows after the history whose target is empty",
      "The ids, times and known columns of the steps to forecast", kSeries,
      "forecast explain report"},
     sets<&Settings::future, not_empty>},
    {{"events", "FILE", "none; for a model, its own",
      "Holidays and other events: a date, a name, and any of the --by columns. For a model, it "
      "adds dates",
      kSeries, kForecasts, kRepeats},
     sets<&Settings::events, not_empty>,
     kOfRun},
    {{"gaps", "MEANING", "missing; refused if many rows are absent and zero would be as likely",
      "What an absent row means: skip (no step), missing (a value not known) or zero", kSeries,
      "train backtest predict forecast explain eval report"},
     kSetsOneOf<&TrainOptions::gaps, kGaps>,
     kInherited | kOfData},
    {{"pooling", "KIND", "auto; none with --net, --lags, --loss, --optimizer or --sweep",
      "How series learn from each other: auto (wherever that helps), none (no series affects "
      "another), shared (one net on a window for all) or blend (six such nets, and each series' "
      "own)",
      kSeries, kTrain},
     kSetsOneOf<&Settings::given_pooling, kPoolings>,
     kInherited | kFixed},
    {{"point", "KIND", "median; mean with --totals, or --loss mse, poisson or tweedie",
      "What to forecast: the median, or the mean, which adds up to totals", kSeries, kForecasts},
     kSetsOneOf<&ForecastRequest::point, kPoints>,
     kInherited},
    {{"totals", "", "",
      "Also forecast the sum for each level of --by, written with *, and make the means add up",
      kSeries, "train backtest forecast explain eval"},
     sets<&Settings::totals, parse_flag>,
     kInherited | kFixed},
    {{"floor", "VALUE", "0 for a series that was never negative",
      "No forecast or quantile is lower", kSeries, kForecasts},
     sets<&ForecastRequest::floor, parse_signed>,
     kInherited},
    {{"ceiling", "VALUE", "100% for percentages that were never higher",
      "No forecast or quantile is higher", kSeries, kForecasts},
     sets<&ForecastRequest::ceiling, parse_signed>,
     kInherited},

    {{"folds", "N", "enough to train 3 times; with --start, all that fit",
      "How many cutoffs to forecast from", kFolds, "backtest"},
     sets<&Settings::folds, whole<1, kMostSteps>>},
    {{"step", "STEPS", "the horizon; for --horizon 0, --refit or a tenth of the steps",
      "From one cutoff to the next", kFolds, "backtest"},
     sets<&Settings::fold_step, whole<1, kMostSteps>>},
    {{"refit", "STEPS", "at every cutoff; for the next class, a tenth of the steps",
      "Train again only after so many steps; the cutoffs between use the last model", kFolds,
      "backtest"},
     sets<&Settings::refit, whole<1, kMostSteps>>},
    {{"start", "TIME", "by --folds; for eval, after the training rows",
      "The first time to forecast and score", kFolds, "backtest eval"},
     sets<&Settings::start, not_empty>},

    {{"sep", "CHAR", "detected", "The field separator: one character, tab or space", kFile,
      kCsvReaders},
     {sets<&CsvRequest::separator, parse_separator>, [] { return Words{"tab", "space"}; }},
     kOfFile},
    {{"decimal", "CHAR", "detected", "The decimal mark: a point or a comma", kFile, kCsvReaders},
     {sets<&CsvRequest::decimal, parse_decimal>, [] { return Words{"point", "comma"}; }},
     kOfFile | kForStream},
    {{"header", "LINE", "detected",
      "The line that holds the column names, or none for column1, column2, ...", kFile,
      kCsvReaders},
     {sets<&CsvRequest::header_line, parse_header_line>, [] { return Words{"none"}; }},
     kOfFile},
    {{"encoding", "NAME", "UTF-8, or what a byte-order mark says",
      "The text's encoding, by a name that iconv knows, such as cp1252, cp1251 or cp932", kFile,
      kCsvReaders},
     sets<&CsvRequest::encoding, known_encoding>,
     kOfFile | kOfRun},
    {{"sheet", "NAME", "the only sheet with data",
      "Which sheet of a workbook to read: its name, or its number from 1", kFile, kCsvReaders},
     sets<&Settings::sheet, not_empty>,
     kOfFile},
    {{"date-format", "ORDER", "detected",
      "How to read 01/02/2020: dmy, mdy, ymd, or a pattern such as %d/%m/%Y", kFile, kReaders},
     {sets<&Roles::date_order, parse_date_order>, spellings<kDateOrders>},
     kOfData | kForStream},
    {{"missing", "MARKS", "NA, ?, NaN, null and the like",
      "What means no value, in place of the usual marks; an empty cell always does", kFile,
      kCsvReaders, kRepeats},
     sets<&Settings::missing_marks, anything>,
     kInherited | kCommaList | kForStream | kOfData},

    {{"effort", "LEVEL", "normal",
      "How much time a table's blend of nets spends on accuracy: low, normal or high", kNet,
      "train"},
     kSetsOneOf<&TrainOptions::effort, kEfforts>,
     kInherited | kFixed},
    {{"keep-wild", "", "", "Train on a table's wild cells as they are, however far from the rest",
      kNet, "train"},
     sets<&TrainOptions::keeps_wild, parse_flag>,
     kInherited},
    {{"net", "LAYERS",
      "a blend for tables, or with --optimizer or --validate 0, 64,64; for images, convolutions; "
      "for lm and nelder-mead, 16:tanh; to forecast, 32, or "
      "shared 128,128; for --lags all and --sequence, lstm:32, or lstm:8 for a population; for "
      "recordings and transcripts, bigru:64",
      "Hidden layers as WIDTH[:ACTIVATION],... or none; also conv:FILTERS:SIZE[:ACTIVATION], "
      "maxpool:SIZE, avgpool:SIZE, layernorm, dropout:SHARE, and rnn, lstm, gru, mingru or "
      "latch:WIDTH, which with bi in front run both ways. Activations: relu (the default), "
      "leaky-relu, elu, gelu, silu, softplus, tanh, sigmoid, linear",
      kNet, kTrain},
     sets<&Settings::layers, parse_net>,
     kTunable | kFixed | kForSearch},
    {{"loss", "LOSS",
      "mse; cross-entropy for classes; ctc for transcripts; to forecast, mae or poisson",
      "mse, mae, huber, poisson, tweedie, cross-entropy, ctc, or with no gradient error-rate or "
      "sharpe",
      kNet, kTrain},
     kSetsOneOf<&TrainOptions::loss, kLosses>,
     kTunable},
    {{"optimizer", "NAME", "adam; pgpe for a loss with no gradient",
      "adam (AdamW) or sgd; on the full batch rprop, lbfgs or lm; with no gradient pso, ga, pgpe, "
      "snes, cmaes or nelder-mead",
      kNet, kTrain},
     kSetsOneOf<&Settings::given_optimizer, kOptimizers>,
     kTunable | kForSearch},
    {{"lr", "RATE", "0.007; sgd, or a series in one batch, 0.02; rprop 0.01",
      "The peak learning rate; for rprop, the first step size", kNet, kTrain},
     sets<&TrainConfig::rate, parse_positive>,
     kTunable | kOfOptimizer | kForSearch,
     [](Optimizer own) { return is_update_rule(own) || own == Optimizer::pgpe; }},

    {{"schedule", "NAME", "linear",
      "How the rate falls to zero after its warm-up: linear, cosine or constant (no warm-up, no "
      "fall)",
      kNet, kTrain},
     kSetsOneOf<&OptimizerConfig::schedule, kSchedules>,
     kTunable | kOfOptimizer,
     takes_batches},

    {{"epochs", "N", "by each net's rows", "Passes over the training rows, or generations, at most",
      kNet, kTrain},
     sets<&TrainConfig::epochs, whole<0>>,
     kTunable},
    {{"batch", "ROWS", "by each net's rows", "Rows for each step; 0 is all of them", kNet, kTrain},
     sets<&TrainConfig::batch, whole<0, Index{1} << 48>>,
     kTunable | kOfOptimizer,
     [](Optimizer own) {
       return takes_batches(own) || (is_population(own) && own != Optimizer::nelder_mead);
     }},

    {{"population", "N", "32 for pso and ga, else 33", "Candidates in each generation", kNet,
      kTrain},
     sets<&TrainConfig::population, whole<2, 10'000'000>>,
     kTunable | kOfOptimizer | kForSearch,
     is_population},

    {{"async", "", "",
      "No worker waits for another: for pso, and for one net with adam or sgd. Runs then differ",
      kNet, kTrain},
     sets<&OptimizerConfig::async, parse_flag>,
     kInherited | kOfOptimizer,
     [](Optimizer own) { return own == Optimizer::pso || takes_batches(own); }},

    {{"weight-decay", "X", "for adam up to 0.05, 0.3 for transcripts, or 0.5 to forecast; else 0",
      "Shrinks weights by X times the rate each step; on the full batch, an L2 penalty", kNet,
      kTrain},
     sets<&TrainConfig::weight_decay, parse_not_negative>,
     kTunable | kOfOptimizer,
     [](Optimizer own) { return !is_population(own); }},

    {{"dropout", "SHARE", "0", "Hidden units to drop in each training step", kNet, kTrain},
     sets<&OptimizerConfig::dropout, parse_share>,
     kTunable | kOfOptimizer,
     takes_batches},

    {{"clip", "NORM", "0; 1 for a recurrent net",
      "The largest norm of a net's gradient; 0 is no limit", kNet, kTrain},
     sets<&TrainConfig::clip, parse_not_negative>,
     kTunable | kOfOptimizer,
     takes_batches},

    {{"set", "NAME=VALUE", "",
      "A method's own constant: warmup, momentum, beta1, beta2, epsilon, grow, shrink, min-step, "
      "max-step, huber-delta, tweedie-power, memory, sigma, topology, inertia, c1, c2, "
      "max-velocity, max-position, elite, first-step, tolerance",
      kNet, kTrain, kRepeats},
     {sets<&Settings::constants, constant>, constant_starts},
     kInherited | kOfOptimizer | kForSearch},

    {{"validate", "SHARE", "0.15; 0.2 for a blend; 0 for an Encog network",
      "Rows held out to stop on and to score (the latest, with --time; for a blend, the share of "
      "each fold); 0 trains on every row for exactly --epochs",
      kStop, kTrain},
     sets<&TrainOptions::validate, parse_share>,
     kInherited},
    {{"patience", "EPOCHS", "a fifth of the epochs, at least 10; 0 to forecast",
      "Stop after this many epochs without a better validation loss; 0 never does", kStop, kTrain},
     sets<&TrainConfig::patience, whole<0>>,
     kTunable},
    {{"stop-at", "LOSS", "", "Stop a net once its loss, on standardised targets, is this low",
      kStop, kTrain},
     sets<&TrainConfig::target_loss, parse_signed>,
     kInherited},
    {{"max-time", "SECONDS", "", "Stop training after this long and keep the best so far", kStop,
      kTrain},
     sets<&Settings::max_seconds, parse_positive>,
     kOfRun},
    {{"checkpoint-every", "SECONDS", "60",
      "How often to save the job's state as OUTPUT.checkpoint, or never", kStop, kTrain},
     {sets<&Settings::checkpoint_seconds, interval>, [] { return Words{"never"}; }},
     kOfRun},
    {{"resume", "", "", "Go on from that checkpoint; the data and the options must be the same",
      kStop, kTrain},
     sets<&Settings::resume, parse_flag>,
     kOfRun},

    {{"by", "COLUMNS", "", "Train an independent net for each value of these columns", kFleet,
      kTrain, kRepeats},
     sets<&Roles::by, not_empty>,
     kRole},
    {{"ensemble", "K", "1", "Train each net K times with different seeds, and combine them", kFleet,
      kTrain},
     sets<&Settings::runs, whole<1, kMostMembers>>,
     kInherited | kFixed},
    {{"sweep", "NAME=VALUE", "",
      "Repeat it to try several values of an option; each id keeps its best on validation", kFleet,
      kTrain, kRepeats},
     {sets<&Settings::sweep, sweep_point>, sweep_starts},
     kInherited},
    {{"init", "MODEL", "",
      "Continue from a model, with its options and encodings; absent ids are kept and new ids "
      "added",
      kFleet, "train"},
     sets<&Settings::init, not_empty>,
     kOfRun | kForSearch},
    {{"id", "ID", "", "Use only this id's net: for every row, or in a forecaster for that series",
      kFleet, "predict forecast explain eval align info report convert"},
     sets<&Settings::id, anything>,
     kForStream},

    {{"output", "FILE", "", "Where the result goes; it replaces a file only once it is complete",
      kRun, "train backtest predict forecast explain eval align info report merge bench"},
     sets<&Settings::output, not_empty>,
     kOfRun},
    {{"report", "FILE", "", "Also write a report with plots, as one HTML page", kRun, kTrain},
     sets<&Settings::page, not_empty>,
     kOfRun},
    {{"seed", "N", "0", "The same seed gives the same model, on any number of threads", kRun,
      kTrain},
     sets<&TrainOptions::seed, parse_seed>,
     kInherited | kForSearch},
    {{"device", "DEVICE", "auto",
      "auto, cpu, a GPU such as cuda:0 or opencl:1, or to train on several a list such as "
      "cpu,cuda:0",
      kRun, kEngines},
     {sets<&DeviceOptions::names, parse_devices>,
      [] { return Words{"auto", "cpu", "cuda:0", "opencl:0"}; }},
     kOfRun | kForSearch},
    {{"precision", "NAME", "exact",
      "How the tensor cores of an NVIDIA card multiply: exact, which is as exact as float32, or "
      "fast, which rounds each factor to 11 bits",
      kRun, "train backtest bench"},
     kSetsOneOf<&DeviceOptions::precision, kPrecisions>,
     kOfRun},
    {{"threads", "N", "every core allowed", "Threads to use", kRun,
      "train backtest predict forecast explain eval align report convert bench"},
     sets<&DeviceOptions::threads, whole<1, 4096>>,
     kOfRun | kForSearch},
    {{"strict", "", "",
      "Fail if any net does, any row gets no prediction, or any recording or transcript cannot be "
      "used",
      kRun, kReaders},
     sets<&Settings::strict, parse_flag>,
     kOfRun},
    {{"json", "", "", "Give the result as JSON", kRun, kReporters},
     sets<&Settings::json, parse_flag>,
     kOfRun},
    {{"quiet", "", "", "Show no progress, and no summary of training; warnings still appear", kRun,
      kAll},
     sets<&Settings::quiet, parse_flag>,
     kOfRun},
});

}  // namespace

void OptionSpec::check(std::string_view value) const {
  Settings scratch;
  rule.set(value, scratch);
}

std::span<const OptionSpec> option_specs() {
  return kSpecs;
}

const OptionSpec& find_option(std::string_view name) {
  for (const OptionSpec& spec : kSpecs) {
    if (spec.info.name == name) return spec;
  }
  fail_usage("unknown option {}; docs/reference/options.md lists them all", quote(name));
}

std::span<const OptionInfo> option_reference() {
  struct Reference {
    std::array<OptionInfo, kSpecs.size()> infos;
    std::array<Words, kSpecs.size()> words;
    std::array<std::vector<Value>, kSpecs.size()> choices;

    Reference() {
      for (std::size_t i = 0; i < kSpecs.size(); ++i) {
        if (kSpecs[i].rule.choices != nullptr) words[i] = kSpecs[i].rule.choices();
        choices[i].assign(words[i].begin(), words[i].end());
        infos[i] = kSpecs[i].info;
        infos[i].choices = choices[i];
      }
    }
  };
  static const Reference kReference;
  return kReference.infos;
}

}  // namespace shoal
