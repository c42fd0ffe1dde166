#include "backend/gpu/recurrence_kernel.h"

#include <algorithm>
#include <array>

#include "backend/gpu/formula_source.h"
#include "kernels/recurrence.h"
#include "kernels/runs.h"
#include "kernels/shooting.h"
#include "nn/ops/shooting.h"

namespace shoal {

RecurrenceKernel::RecurrenceKernel(const GpuInfo& info, const CellConfig& cell, bool back) {
  const Index most_threads = std::min<Index>(256, usable_threads(info.largest_group));
  constexpr Index kMostRegisters = 128;  // For weights, of a thread's 255.
  constexpr std::array kAll{Cell::rnn,    Cell::lstm,  Cell::gru,
                            Cell::mingru, Cell::latch, Cell::relu_rnn};
  const auto define = [&](std::string_view name, Index value) {
    source += fmt::format("#define {} {}\n", name, value);
  };
  const Index most_floats = info.local_memory / Index{sizeof(float)};
  const bool is_fitted = info.is_card && cell.units <= most_threads;
  const Index wanted = is_fitted      ? std::max<Index>(64, round_up(cell.units, 32))
                       : info.is_card ? most_threads
                                      : 32;
  threads = std::min(wanted, most_threads);
  slots = std::max<Index>(1, threads / cell.units);
  Index floats = threads;
  bool in_registers = false;
  bool on_chip = false;
  if (is_fitted) {
    // Whole vectors, and neighbouring chunks on different banks.
    const Index pitch = round_up(back ? cell.sums() : cell.units, 8) + 4;
    floats += 2 * slots * pitch;
    in_registers = cell.has_feedback() && cell.sums() <= kMostRegisters;
    // A cell that is too large for those has a group to itself.
    on_chip =
        cell.has_feedback() && !in_registers && floats + cell.sums() * cell.units <= most_floats;
    if (on_chip) floats += cell.sums() * cell.units;
    define("PITCH", pitch);
    define("BACK", back ? 1 : 0);
    define("KIND", static_cast<Index>(cell.kind));
    define("UNITS", cell.units);
    define("GATES", cell.gates());
    define("STATES", cell.states());
    define("SAVED", cell.saved());
    define("FEEDBACK", cell.has_feedback() ? 1 : 0);
  } else {
    work_floats = 4 * cell.units + 2 * cell.sums();
  }
  define("FITTED", is_fitted ? 1 : 0);
  define("REGISTERS", in_registers ? 1 : 0);
  define("ON_CHIP", on_chip ? 1 : 0);
  define("THREADS", threads);
  define("CHIP_FLOATS", floats);
  define("MOST_ITERATIONS", kMostIterations);
  source +=
      fmt::format("#define SETTLED {:e}f\n#define REJOINED {:e}f\n#define LARGEST_DELTA {:e}f\n",
                  Shooting::kSettled, Shooting::kRejoined, Recurrence::kLargestDelta) +
      cell_source(is_fitted ? std::span(&cell.kind, 1) : std::span<const Cell>(kAll)) +
      kernels::runs + kernels::shooting + kernels::recurrence;
}

}  // namespace shoal
