#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <mutex>
#include <set>
#include <vector>

#pragma GCC visibility push(default)
#include "ctc.h"
#pragma GCC visibility pop

#include "backend/cpu/cpu_ops.h"
#include "backend/gpu/guest_lattice.h"
#include "base/object_pool.h"
#include "base/system.h"
#include "base/thread_pool.h"

namespace shoal {
namespace {

/// The CPU needs none, but some clients would turn a size of 0 into a null pointer.
constexpr std::size_t kWorkspaceUnit = 256;

/// The lengths of a batch, as the caller gave them.
struct Lengths {
  [[nodiscard]] bool are_given() const {
    return labels != nullptr && steps != nullptr && classes > 0 && items > 0;
  }
  [[nodiscard]] Index most(const int* lengths) const {
    return std::max(0, *std::max_element(lengths, lengths + items));
  }
  [[nodiscard]] bool has_negative(const int* lengths) const {
    return *std::min_element(lengths, lengths + items) < 0;
  }

  const int* labels;
  const int* steps;
  Index classes;
  Index items;
};

/// What a call needs on either device. The CPU's is kept for the next.
struct Session {
  std::vector<CtcItem> items;
  std::vector<bool> is_bad;
  std::vector<double> losses;
};

struct CpuSession : Session {
  explicit CpuSession(int threads)
      : pool(threads, ThreadPool::Life::many_calls), lattice(CpuOps::best().lattice(&pool)) {}

  ThreadPool pool;
  std::unique_ptr<CtcLattice> lattice;
};

constinit ObjectPool<CpuSession, 128> cpu_sessions;
constinit thread_local const char* last_failure = nullptr;

void list_items(Session& session, const Lengths& lengths, const int* labels, Label blank) {
  session.items.clear();
  session.is_bad.clear();
  bool is_lost = false;  // After a negative count, nobody knows where the labels are.
  for (Index i = 0; i < lengths.items; ++i) {
    CtcItem item{i * lengths.classes, std::max(0, lengths.steps[i]), {}};
    is_lost = is_lost || lengths.labels[i] < 0;
    if (!is_lost) item.labels = {labels, static_cast<std::size_t>(lengths.labels[i])};
    labels += item.labels.size();
    session.is_bad.push_back(is_lost || lengths.steps[i] < 0 ||
                             std::ranges::any_of(item.labels, [&](Label label) {
                               return !is_label(label, lengths.classes, blank);
                             }));
    // So that the gradient of its steps is set to 0.
    if (session.is_bad.back()) item = {item.first, item.steps, {}, 0};
    session.items.push_back(item);
  }
}

/// One call of compute_ctc_loss() or its form for doubles.
template <class T>
struct Call {
  [[nodiscard]] bool is_given() const {
    return lengths.are_given() && scores != nullptr && costs != nullptr && workspace != nullptr &&
           (labels != nullptr || lengths.most(lengths.labels) == 0) && options.blank_label >= 0 &&
           options.blank_label < lengths.classes &&
           (options.loc == CTC_CPU || options.loc == CTC_GPU);
  }

  /// find(batch, losses) is as CtcLattice::run().
  template <class Find>
  ctcStatus_t run(Session& session, const Find& find) const {
    list_items(session, lengths, labels, options.blank_label);
    session.losses.resize(lengths.items);
    find(CtcBatch<T>{scores, lengths.classes, lengths.items * lengths.classes, options.blank_label,
                     true, session.items, gradient},
         session.losses);
    for (Index i = 0; i < lengths.items; ++i)
      costs[i] = static_cast<T>(session.is_bad[i] ? NAN : session.losses[i]);
    return std::ranges::count(session.is_bad, true) > 0 ? CTC_STATUS_INVALID_VALUE
                                                        : CTC_STATUS_SUCCESS;
  }

  Lengths lengths;
  const T* scores;
  T* gradient;
  const int* labels;
  T* costs;
  void* workspace;
  ctcOptions options;
};

/// For 0 it is as many as OpenMP would take, which warp-ctc's users are used to setting.
int threads_for(unsigned wanted) {
  static const unsigned kCores = usable_cores();
  static const unsigned kUsual = std::strtoul(environment("OMP_NUM_THREADS").c_str(), nullptr, 10);
  if (wanted == 0) wanted = kUsual;
  return static_cast<int>(wanted == 0 ? kCores : std::min(wanted, kCores));
}

/// The array has as many steps as the longest sequence.
template <class T>
void zero_padding(T* gradient, const Lengths& lengths) {
  const Index steps = lengths.most(lengths.steps);
  for (Index step = 0; step < steps; ++step) {
    for (Index i = 0; i < lengths.items; ++i) {
      if (step >= lengths.steps[i])
        std::fill_n(gradient + (step * lengths.items + i) * lengths.classes, lengths.classes, T{0});
    }
  }
}

template <class T>
ctcStatus_t run_on_cpu(Call<T> call) {
  const FloatMode mode;
  const int threads = threads_for(call.options.num_threads);
  auto session =
      cpu_sessions.take([&](const CpuSession& own) { return own.pool.size() == threads; });
  if (!session) session = std::make_unique<CpuSession>(threads);
  std::vector<T> copy;
  if (const Lengths& lengths = call.lengths; call.gradient == call.scores) {
    copy.assign(call.scores,
                call.scores + lengths.most(lengths.steps) * lengths.items * lengths.classes);
    call.scores = copy.data();
  }
  const ctcStatus_t status = call.run(
      *session, [&](const auto& batch, auto& losses) { session->lattice->run(batch, losses); });
  if (call.gradient != nullptr) zero_padding(call.gradient, call.lengths);
  cpu_sessions.put(std::move(session));
  return status;
}

template <class T>
ctcStatus_t run_on_cuda(const Call<T>& call) {
  const FloatMode mode(FloatMode::Subnormals::kKeep);
  const GuestLattice::Place place{call.options.stream, call.workspace,
                                  call.lengths.most(call.lengths.steps)};
  Session session;
  return call.run(
      session, [&](const auto& batch, auto& losses) { GuestLattice::run(place, batch, losses); });
}

/// Clients take a status's text for a constant, so each is kept for good, up to a limit.
const char* lasting_text(const char* cause) noexcept try {
  static std::mutex mutex;
  static auto* const kTexts = new std::set<std::string>;
  const std::string text = std::string("execution failed: ") + cause;
  const std::lock_guard lock(mutex);
  if (kTexts->size() >= 256 && !kTexts->contains(text)) return nullptr;
  return kTexts->insert(text).first->c_str();
} catch (const std::exception&) {
  return nullptr;
}

template <class T>
ctcStatus_t compute(const Call<T>& call) noexcept {
  last_failure = nullptr;
  ctcStatus_t status = CTC_STATUS_INVALID_VALUE;
  try {
    if (call.is_given()) return call.options.loc == CTC_CPU ? run_on_cpu(call) : run_on_cuda(call);
  } catch (const std::bad_alloc&) {
    last_failure = "execution failed: out of memory";
    status = CTC_STATUS_EXECUTION_FAILED;
  } catch (const std::exception& error) {
    last_failure = lasting_text(error.what());
    status = CTC_STATUS_EXECUTION_FAILED;
  }
  // Some clients never look at the status.
  if (call.costs != nullptr && call.lengths.items > 0)
    std::fill_n(call.costs, call.lengths.items, NAN);
  return status;
}

ctcStatus_t size_workspace(const Lengths& lengths, Index score_bytes, ctcComputeLocation where,
                           std::size_t* bytes) noexcept {
  if (bytes == nullptr) return CTC_STATUS_INVALID_VALUE;
  *bytes = kWorkspaceUnit;
  if (!lengths.are_given() || (where != CTC_CPU && where != CTC_GPU))
    return CTC_STATUS_INVALID_VALUE;
  if (where == CTC_GPU) {
    const double most =
        GuestLattice::most_bytes({lengths.items, lengths.most(lengths.steps),
                                  lengths.most(lengths.labels), lengths.classes, score_bytes});
    if (most > 1e18) return CTC_STATUS_INVALID_VALUE;
    *bytes = round_up(static_cast<Index>(most), kWorkspaceUnit);
  }
  return lengths.has_negative(lengths.labels) || lengths.has_negative(lengths.steps)
             ? CTC_STATUS_INVALID_VALUE
             : CTC_STATUS_SUCCESS;
}

}  // namespace
}  // namespace shoal

int get_warpctc_version() {
  return 2;
}

const char* ctcGetStatusString(ctcStatus_t status) {
  switch (status) {
    case CTC_STATUS_SUCCESS:
      return "no error";
    case CTC_STATUS_MEMOPS_FAILED:
      return "cuda memcpy or memset failed";
    case CTC_STATUS_INVALID_VALUE:
      return "invalid value";
    case CTC_STATUS_EXECUTION_FAILED:
      return shoal::last_failure != nullptr ? shoal::last_failure : "execution failed";
    default:
      return "unknown error";
  }
}

ctcStatus_t get_workspace_size(const int* label_lengths, const int* input_lengths,
                               int alphabet_size, int minibatch, ctcOptions options,
                               size_t* size_bytes) {
  return shoal::size_workspace({label_lengths, input_lengths, alphabet_size, minibatch},
                               sizeof(float), options.loc, size_bytes);
}

ctcStatus_t get_workspace_size_double(const int* label_lengths, const int* input_lengths,
                                      int alphabet_size, int minibatch, ctcOptions options,
                                      size_t* size_bytes) {
  return shoal::size_workspace({label_lengths, input_lengths, alphabet_size, minibatch},
                               sizeof(double), options.loc, size_bytes);
}

ctcStatus_t compute_ctc_loss(const float* activations, float* gradients, const int* flat_labels,
                             const int* label_lengths, const int* input_lengths, int alphabet_size,
                             int minibatch, float* costs, void* workspace, ctcOptions options) {
  const shoal::Lengths lengths{label_lengths, input_lengths, alphabet_size, minibatch};
  return shoal::compute<float>(
      {lengths, activations, gradients, flat_labels, costs, workspace, options});
}

ctcStatus_t compute_ctc_loss_double(const double* activations, double* gradients,
                                    const int* flat_labels, const int* label_lengths,
                                    const int* input_lengths, int alphabet_size, int minibatch,
                                    double* costs, void* workspace, ctcOptions options) {
  const shoal::Lengths lengths{label_lengths, input_lengths, alphabet_size, minibatch};
  return shoal::compute<double>(
      {lengths, activations, gradients, flat_labels, costs, workspace, options});
}
