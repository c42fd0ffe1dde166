// The limits of docs/reference/limits.md, but for the model file's own.

#include "base/limits.h"

#include "io/csv/csv_reader.h"
#include "io/encog/eg_file.h"
#include "io/encog/egb_file.h"
#include "io/npy/npy_file.h"
#include "nn/net_spec.h"
#include "support/arrays.h"
#include "support/jobs.h"

namespace shoal::test {
namespace {

std::string repeated(std::string_view text, Index count) {
  std::string all;
  for (; count > 0; --count) all += text;
  return all;
}

template <class Request>
std::string refusal_by(Frame (*reader)(const std::string&, const Request&, ThreadPool&, Meter&),
                       const std::string& bytes) {
  ThreadPool pool(1);
  Meter meter;
  return error_of([&] { reader(Folder().write("data", bytes), {}, pool, meter); });
}

TEST(LimitsAtFullSize, ASmallGzipOfOneEndlessLineIsRefused) {
  EXPECT_THAT(refusal_by(read_csv, repeated(gzip(std::string(1 << 20, 'a')), 300)),
              HasSubstr("line beyond the limit of 256 MiB"));
}

TEST(LimitsAtFullSize, AnEndlessQuoteIsRefused) {
  const std::string lines = repeated(std::string(1023, 'a') + '\n', 1024);
  EXPECT_THAT(
      refusal_by(read_csv,
                 gzip("a,b\n" + repeated("1,2\n", 100) + "3,\"") + repeated(gzip(lines), 40)),
      HasSubstr("line 102: a quote opens here and is not closed within the limit of 16 MiB"));
}

TEST(LimitsAtFullSize, AMillionColumnsAreReadAndOverTenMillionAreNot) {
  EXPECT_EQ(refusal_by(read_csv, repeated("1,", 999'999) + "1\n"), "no error");
  EXPECT_THAT(refusal_by(read_csv, "a" + std::string(kMostColumns, ',') + '\n'),
              HasSubstr("line 1: it is beyond the limit of 10000000 columns"));
}

TEST(Limits, ARowMayOmitOnlySoManyUnnamedColumns) {
  const auto table = [](Index unnamed) {
    return "a,b" + std::string(unnamed, ',') + "\n1,2\n3,4\n";
  };
  EXPECT_EQ(refusal_by(read_csv, table(256)), "no error");
  EXPECT_THAT(refusal_by(read_csv, table(257)),
              HasSubstr("it has 2 fields but the header has 259"));
}

TEST(Limits, ArraysAndRecordsHaveOnlySoManyColumns) {
  EXPECT_THAT(refusal_by(read_egb, egb_header(kMostColumns, 1)), HasSubstr("limit of 10000000"));
  std::string array = npy_header(std::array{Index{1}, kMostColumns + 1});
  array.replace(array.find("<f8"), 3, "|u1").append(kMostColumns + 1, '\0');
  EXPECT_THAT(refusal_by(read_npy, array), HasSubstr("limit of 10000000 columns"));
}

TEST(Limits, AnArrayHasOnlySoManyAxesAndSoLongAHeader) {
  EXPECT_EQ(refusal_by(read_npy, npy_bytes(std::vector<Index>(64, 1), {1})), "no error");
  EXPECT_THAT(refusal_by(read_npy, npy_bytes(std::vector<Index>(65, 1), {1})),
              HasSubstr("limit of 64 axes"));
  EXPECT_THAT(refusal_by(read_npy, std::string(kNpyMagic) + std::string{2, 0, 0, 0, 1, 0}),
              HasSubstr("limit of 65535"));
}

TEST(Limits, ANetHasOnlySoManyLayers) {
  EXPECT_EQ(parse_net(repeated("1,", 999) + "1").size(), 1000);
  EXPECT_THAT(error_of([] { parse_net(repeated("1,", 1000) + "1"); }), HasSubstr("limit of 1000"));

  EgNetwork network = parse_eg_architecture(repeated("1->", 1001) + "1", 0, 0);
  EXPECT_THAT(error_of([] { parse_eg_architecture(repeated("1->", 1002) + "1", 0, 0); }),
              HasSubstr("limit of 1000 hidden layers"));
  for (EgLayer& layer : std::span(network.layers).subspan(1)) layer.weights = {1};
  EXPECT_EQ(parse_eg(format_eg(network), "it").layers.size(), 1002);
  network.layers.push_back(network.layers.back());
  EXPECT_THAT(error_of([&] { parse_eg(format_eg(network), "it"); }), HasSubstr("limit of 1000"));
}

TEST(Limits, ANetHasOnlySoManyUnitsWeightsAndMembers) {
  const auto refusal = [](const char* net, Volume inputs) {
    return error_of([&] { Architecture::make(inputs, parse_net(net), {Head{}}); });
  };
  const Volume image{1, 28, 28, 2};
  EXPECT_THAT(refusal("2147483648", image), HasSubstr("limit of 2147483647"));
  EXPECT_THAT(refusal("conv:1:1:stride=16777217", image), HasSubstr("limit of 16777216"));
  EXPECT_THAT(refusal("conv:1:1:padding=30000", image), HasSubstr("limit of 2^31 units"));
  EXPECT_THAT(refusal("lstm:3000000", {1, 1, 100, 1}), HasSubstr("limit of 2^28 units"));
  EXPECT_THAT(refusal("20000000,20000000", image), HasSubstr("limit of 2^48"));
  EXPECT_THAT(error_of([] { Options().set("ensemble", 1'000'001); }), HasSubstr("to 1000000,"));
}

}  // namespace
}  // namespace shoal::test
