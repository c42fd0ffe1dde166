#include "backend/matrix/gpu_backend.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "backend/gpu/gpu.h"
#include "backend/matrix/element_pass.h"
#include "base/fail.h"
#include "base/random.h"
#include "kernels/mat_fold.h"
#include "kernels/mat_map.h"
#include "kernels/mat_product.h"
#include "kernels/mat_uniform.h"
#include "kernels/philox.h"

namespace shoal::detail {
namespace {

/// Each Op as an expression in `a` and `b`.
// clang-format off
constexpr std::array kOpTexts{
    "a", "a + b", "a - b", "a * b", "a / b", "b < a ? b : a", "a < b ? b : a", "pow(a, b)",
    "a < b", "a <= b", "a > b", "a >= b", "a == b", "a != b",
    "-a", "fabs(a)", "a > 0 ? 1 : a < 0 ? -1 : a", "a * a", "sqrt(a)", "floor(a)", "ceil(a)",
    "round(a)", "trunc(a)", "exp(a)", "exp2(a)", "expm1(a)", "log(a)", "log2(a)", "log10(a)",
    "log1p(a)", "sin(a)", "cos(a)", "tan(a)", "asin(a)", "acos(a)", "atan(a)", "sinh(a)", "cosh(a)",
    "tanh(a)", "erf(a)"};

// clang-format on
static_assert(kOpTexts.size() == static_cast<std::size_t>(Op::erf) + 1);

std::string type_source(Element element) {
  if (element == Element::float32) return "typedef float real;\n";
  return "typedef double real;\n#define IS_DOUBLE\n";
}

std::string product_source(Element element, int tile) {
  const int bytes = 2 * 8 * (tile + 4) * (element == Element::float32 ? 4 : 8);
  return fmt::format("#define TILE {}\n#define LOCAL_BYTES_mat_product {}\n{}", tile, bytes,
                     kernels::mat_product);
}

/// mat_map as an interpreter of any steps, mat_fold, mat_uniform, and mat_product in tiles of 64.
std::string common_source(Element element) {
  std::string cases;
  for (std::size_t op = 1; op < kOpTexts.size(); ++op) {
    const bool takes_two = is_binary(static_cast<Op>(op));
    cases += fmt::format(" case {}: {}a = {}; break;", op,
                         takes_two ? "b = a; a = stack[--depth]; " : "", kOpTexts[op]);
  }
  return fmt::format("{}#define CASES{}\n{}{}{}{}", type_source(element), cases, kernels::mat_map,
                     kernels::mat_fold, fmt::format("{}{}", kernels::philox, kernels::mat_uniform),
                     product_source(element, 64));
}

/// mat_product in tiles of 128. Only those of float fit in 16 KB of local memory.
std::string wide_product_source() {
  return type_source(Element::float32) + product_source(Element::float32, 128);
}

/// The statements that compute a pass. They hold no size, stride or constant.
std::string print_steps(const ElementPass& pass) {
  // As in the interpreter, the top of the stack is `a`.
  std::string text;
  int depth = 0;
  int loaded = 0;
  for (const Op op : pass.steps) {
    if (op == Op::load) {
      const Strided& x = pass.operands[loaded];
      const char* kind = x.data != nullptr ? "STORED" : x.is_constant() ? "CONSTANT" : "RAMP";
      text += fmt::format(" stack[{}] = a; a = {}({});", depth++, kind, loaded++);
    } else {
      if (is_binary(op)) text += fmt::format(" b = a; a = stack[{}];", --depth);
      text += fmt::format(" a = {};", kOpTexts[static_cast<int>(op)]);
    }
  }
  return text;
}

/// mat_map for those statements alone.
std::string printed_source(Element element, const std::string& statements) {
  return fmt::format("{}#define STEPS{}\n{}", type_source(element), statements, kernels::mat_map);
}

constexpr Index kGroup = 256;

/// The least power of two that reaches `count`, but at most `limit`, as an exponent.
int shift_for(Index count, Index limit) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(std::min(count, limit) - 1)));
}

const void* address(const Strided& x) {
  return x.data;
}

struct GpuMemory : Memory {
  std::shared_ptr<void> buffer;
};

class GpuBackend final : public Backend {
 public:
  GpuBackend(const std::shared_ptr<Gpu>& gpu, Element element, const GpuThresholds& thresholds)
      : Backend(gpu->info().id, element, gpu), thresholds_(thresholds) {}

  [[nodiscard]] Allocation allocate(Index count) const override {
    const auto destroy = [](Memory* self) noexcept { delete static_cast<GpuMemory*>(self); };
    auto* memory = new GpuMemory{{1, destroy}, buffer(count)};
    return {memory->buffer.get(), memory};
  }

  void map(const Array& value, const Strided& to) const override {
    ElementPass pass(value);
    pass.out = to;
    pass.straighten();
    const Strided& out = pass.out;
    const Index count = pass.rows * pass.cols;
    if (pass.steps.size() == 1 && out.is_packed(pass.rows, pass.cols)) {
      const Strided& from = pass.operands[0];
      if (from.data != nullptr && from.is_packed(pass.rows, pass.cols))
        return gpu()->copy(out.data, from.data, count * width());
      if (from.is_constant() && std::bit_cast<std::uint64_t>(from.value) == 0)
        return gpu()->zero(out.data, count * width());
    }

    // A transpose is read in tiles, so that both sides use whole sectors of memory.
    constexpr Index kTile = 4 * kGroup;
    const Index tallest = pass.is_crosswise() ? std::max<Index>(16, kTile / pass.cols) : kTile;
    const int shift = shift_for(pass.rows, tallest);
    const Index row_tiles = ceil_div(pass.rows, Index{1} << shift);
    std::array<std::uint64_t, kMostSteps / 8> code{};
    for (std::size_t i = 0; i < pass.steps.size(); ++i)
      code[i / 8] |= static_cast<std::uint64_t>(pass.steps[i]) << (i % 8 * 8);

    std::vector<Argument> arguments{address(out), out.row_step, out.col_step, pass.rows, pass.cols};
    arguments.insert(arguments.end(),
                     {shift, static_cast<int>(row_tiles), static_cast<int>(pass.steps.size())});
    arguments.insert(arguments.end(), code.begin(), code.end());
    for (const Strided& x : pass.operands)
      arguments.insert(arguments.end(), {address(x), x.row_step, x.col_step, real(x.value)});

    const Program& chosen = count < thresholds_.printed_elements ? common() : printed(pass);
    chosen.launch("mat_map", {row_tiles * ceil_div(pass.cols, kTile >> shift)}, arguments);
  }

  void fold(Fold fold, const Array& x, ReduceTo to, double divisor, void* totals) const override {
    const Index rows = x.rows();
    const Index cols = x.cols();
    const std::shared_ptr<void> memory = x.is_stored() ? nullptr : evaluated(x);
    const Strided place = memory ? Strided{memory.get(), 1, rows} : x.place();
    if (to == ReduceTo::rows) return fold_rows(fold, place, rows, cols, divisor, totals);
    fold_rows(fold, place.transposed(), cols, rows, divisor, totals);
  }

  [[nodiscard]] double fold_all(Fold fold, const Array& x, double divisor) const override {
    ElementPass pass(x);
    pass.straighten();
    const std::shared_ptr<void> memory = x.is_stored() && pass.cols == 1 ? nullptr : evaluated(x);
    const Strided place = memory ? Strided{memory.get(), 1, x.count()} : pass.operands[0];
    const std::shared_ptr<void> total = buffer(1);
    fold_rows(fold, place.transposed(), 1, x.count(), divisor, total.get());
    const auto fetch = [&](auto value) -> double {
      gpu()->download(&value, total.get(), width());
      return value;
    };
    return element() == Element::float32 ? fetch(0.0F) : fetch(0.0);
  }

  void multiply(const Multiplication& args) const override {
    const auto tiles_of = [&](Index side) {
      return ceil_div(args.rows, side) * ceil_div(args.cols, side);
    };
    const Index units = gpu()->info().units;
    const bool is_wide = element() == Element::float32 && std::min(args.rows, args.cols) > 64 &&
                         tiles_of(128) >= units * thresholds_.wide_tiles_per_unit;
    const Index side = is_wide ? 128 : 64;
    // With too few tiles to fill the device, the depth is shared out and its parts added later.
    const Index wanted = std::max<Index>(2 * units / tiles_of(side), 1);
    const Index span = std::max<Index>(ceil_div(args.depth, wanted), 128);
    const Index parts = ceil_div(args.depth, span);
    const Index count = args.rows * args.cols;
    const std::shared_ptr<void> sums = parts > 1 ? buffer(count * parts) : nullptr;
    const Strided out = parts > 1 ? Strided{sums.get(), 1, count} : args.out;

    const Program& chosen = is_wide ? program("wide", wide_product_source) : common();
    // In bands of columns, since a display that shares the card resets it after some seconds.
    const Index band = parts > 1 ? args.cols
                                 : round_up(ceil_div(thresholds_.launch_work,
                                                     std::max<Index>(1, args.rows * args.depth)),
                                            side);
    for (Index first = 0; first < args.cols; first += band) {
      const Index cols = std::min(band, args.cols - first);
      const auto from = [&](const Strided& x, Index step) -> const void* {
        return static_cast<const char*>(x.data) + first * step * width();
      };
      chosen.run("mat_product", {ceil_div(args.rows, side) * ceil_div(cols, side), parts},
                 from(out, args.rows), args.rows, cols, args.depth, span, address(args.a),
                 args.a.row_step, args.a.col_step, from(args.b, args.b.col_step), args.b.col_step,
                 args.b.row_step);
    }
    if (parts > 1) fold_rows(Fold::sum, out, count, parts, 1, args.out.data);
  }

  void uniform(std::uint64_t key, Index count, void* out) const override {
    common().run("mat_uniform", {ceil_div(count, kGroup * 16 / width())}, address({out}), count,
                 key, static_cast<std::uint32_t>(Draw::matrix));
  }

 private:
  [[nodiscard]] std::shared_ptr<void> buffer(Index count) const {
    return gpu()->allocate(count * width());
  }

  /// The elements of `x`, packed.
  [[nodiscard]] std::shared_ptr<void> evaluated(const Array& x) const {
    std::shared_ptr<void> memory = buffer(x.count());
    map(x, {memory.get(), 1, x.rows()});
    return memory;
  }

  [[nodiscard]] Argument real(double value) const {
    if (element() == Element::float32) return static_cast<float>(value);
    return value;
  }

  /// A thread takes a short run and its group adds those as a tree, so a long sum does not stall.
  void fold_rows(Fold fold, const Strided& x, Index rows, Index length, double divisor,
                 void* totals) const {
    constexpr Index kRun = 32;
    const bool is_crosswise = rows == 1 || x.is_crosswise();
    // The group's threads are so many along each row, by so many rows.
    const int shift = is_crosswise
                          ? shift_for(ceil_div(length, 4), kGroup)
                          : std::max(8 - shift_for(rows, kGroup), shift_for(length / kRun + 1, 8));
    const Index row_tiles = ceil_div(rows, kGroup >> shift);
    const Index parts = ceil_div(length, kRun << shift);
    const std::shared_ptr<void> memory = parts > 1 ? buffer(rows * parts) : nullptr;
    const Strided out{parts > 1 ? memory.get() : totals, 1, rows};
    common().run("mat_fold", {row_tiles * parts}, address(out), static_cast<int>(fold),
                 real(start_of(fold)), real(parts > 1 ? 1 : divisor), address(x), x.row_step,
                 x.col_step, rows, length, kRun << shift, shift, static_cast<int>(row_tiles),
                 static_cast<int>(is_crosswise));
    if (parts > 1) fold_rows(fold, out, rows, parts, divisor, totals);
  }

  [[nodiscard]] const Program& common() const {
    return program("common", [&] { return common_source(element()); });
  }

  [[nodiscard]] const Program& printed(const ElementPass& pass) const {
    const std::string statements = print_steps(pass);
    return program(statements, [&] { return printed_source(element(), statements); });
  }

  /// Saves writing and hashing the whole source for each launch.
  template <class Source>
  const Program& program(const std::string& key, const Source& source) const {
    const std::lock_guard lock(mutex_);
    const Program*& known = programs_[key];
    if (known == nullptr) known = &gpu()->program(source());
    return *known;
  }

  GpuThresholds thresholds_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, const Program*> programs_;
};

}  // namespace

std::unique_ptr<Backend> make_gpu_backend(const std::shared_ptr<Gpu>& gpu, Element element,
                                          const GpuThresholds& thresholds) {
  const GpuInfo& info = gpu->info();
  if (element == Element::float64 && !info.has_double) {
    fail_device("{} ({}) has no double precision; use Mat<float> there, or another device", info.id,
                info.name);
  }
  return std::make_unique<GpuBackend>(gpu, element, thresholds);
}

}  // namespace shoal::detail
