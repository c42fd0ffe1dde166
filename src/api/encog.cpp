#include "shoal/encog.h"

#include <cmath>

#include "api/convert_data.h"
#include "api/internals.h"
#include "api/output.h"
#include "base/paths.h"
#include "base/random.h"
#include "io/encog/eg_file.h"
#include "io/encog/egb_file.h"
#include "model/members/encog/encog_export.h"
#include "model/members/encog/encog_member.h"

namespace shoal::encog {
namespace {

const EgNetwork& network_of(const Model& handle) {
  const EgNetwork* network = encog_network_of(Internals::trained(handle));
  if (network == nullptr)
    fail_usage(
        "this model is no Encog network; save it under a name that ends in .eg, and load that");
  return *network;
}

Model as_model(EgNetwork network, const std::string& file = {}) {
  const FloatMode mode;
  return Internals::model(
      std::make_shared<const TrainedModel>(model_from_encog(std::move(network))), file);
}

Model with_random_weights(EgNetwork network, const Options& options) {
  RandomStream random(Settings(options.values()).training.seed, Draw::weights);
  for (std::size_t l = 1; l < network.layers.size(); ++l) {
    EgLayer& layer = network.layers[l];
    const Index count = layer.units * network.layers[l - 1].feeds();
    // With its copies and its text.
    constexpr double kBytesPerWeight = 64;
    if (static_cast<double>(count) * kBytesPerWeight > usable_memory())
      fail("a layer of {} weights does not fit in memory; use fewer units", count);
    layer.weights.resize(count);
    for (double& weight : layer.weights) {
      const auto drawn = static_cast<float>(2 * random.uniform() - 1);
      weight = std::abs(weight) < network.connection_limit ? 0 : drawn;
    }
  }
  return as_model(std::move(network));
}

}  // namespace

Model create(std::string_view architecture, std::int64_t inputs, std::int64_t ideals,
             const Options& options) {
  return with_random_weights(parse_eg_architecture(architecture, inputs, ideals), options);
}

Model randomize(const Model& network, const Options& options) {
  return with_random_weights(network_of(network), options);
}

Model load(const std::filesystem::path& path) {
  return as_model(read_eg(path_text(path)), absolute_path(path_text(path)));
}

void save(const Model& network, const std::filesystem::path& path) {
  check_kind(path_text(path), FileKind::eg);
  write_text(format_eg(network_of(network)), path_text(path));
}

std::string text(const Model& handle) {
  const FloatMode mode;
  const TrainedModel& model = Internals::trained(handle);
  if (!model.is_merged()) check_fits_encog(model);
  if (model.groups.size() != 1)
    fail_usage(
        "an EG file holds one net; save a fleet under a name that ends in .eg, for a file for each "
        "id");
  return format_eg(to_encog(model, model.groups.front()));
}

DataInfo inspect(const std::filesystem::path& egb, const Options& options) {
  ThreadPool pool(Settings(options.values()).threads());
  Meter meter;
  const Frame frame = read_egb(path_text(egb), {}, pool, meter);
  return {frame.layout->inputs, frame.layout->ideals, frame.rows, frame.layout->weighted};
}

Report csv_to_egb(const std::filesystem::path& csv, const std::filesystem::path& egb,
                  std::int64_t inputs, std::int64_t ideals, const Options& options) {
  if (inputs < 1 || ideals < 0) fail_usage("a record has at least 1 input, and 0 ideals or more");
  const Settings settings =
      Settings(options.values()).at({{"header", {"none"}}, {"sep", {","}}, {"decimal", {"."}}});
  return convert_data(path_text(csv), path_text(egb), DataFormat::egb, settings,
                      RecordLayout{inputs, ideals});
}

Report egb_to_csv(const std::filesystem::path& egb, const std::filesystem::path& csv,
                  const Options& options) {
  const Settings settings =
      Settings(options.values())
          .at({{"header", {"none"}}, {"ignore", {std::string(RecordLayout::kSignificance)}}});
  return convert_data(path_text(egb), path_text(csv), DataFormat::csv, settings);
}

}  // namespace shoal::encog
