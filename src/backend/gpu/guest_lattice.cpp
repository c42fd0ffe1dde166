#include "backend/gpu/guest_lattice.h"

#include "backend/gpu/guest_gpu.h"
#include "base/object_pool.h"

namespace shoal {
namespace {

/// The caller's workspace is held to this, unless one sequence needs more.
constexpr Index kGuestRoundBytes = Index{1} << 30;

struct GuestSession {
  explicit GuestSession(const HostContext& context)
      : context(context),
        gpu(std::make_shared<GuestGpu>(context)),
        lattice(gpu, kGuestRoundBytes) {}

  HostContext context;
  std::shared_ptr<GuestGpu> gpu;
  GpuLattice lattice;
};

constinit ObjectPool<GuestSession, 128> guest_sessions;

}  // namespace

double GuestLattice::most_bytes(const GpuLattice::Bounds& bounds) {
  return GpuLattice::most_bytes(bounds, kGuestRoundBytes);
}

template <class T>
void GuestLattice::run(const Place& place, const CtcBatch<T>& batch, std::span<double> losses) {
  const HostContext context = HostContext::of(place.stream, batch.scores);
  auto session =
      guest_sessions.take([&](const GuestSession& own) { return own.context == context; });
  if (!session) session = std::make_unique<GuestSession>(context);
  session->gpu->use(place.stream);
  session->lattice.borrow(place.workspace);
  session->lattice.zero_padding_to(place.steps);
  session->lattice.run(batch, losses);
  guest_sessions.put(std::move(session));
}

template void GuestLattice::run(const Place&, const CtcBatch<float>&, std::span<double>);
template void GuestLattice::run(const Place&, const CtcBatch<double>&, std::span<double>);

}  // namespace shoal
