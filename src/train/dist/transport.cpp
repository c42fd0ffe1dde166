#include "train/dist/transport.h"

#include <atomic>

namespace shoal {
namespace {

std::atomic<Transport*> free_transport{nullptr};

}  // namespace

void TransportClaim::offer(Transport* transport) {
  free_transport = transport;
}

TransportClaim::TransportClaim() : transport_(free_transport.exchange(nullptr)) {}

TransportClaim::~TransportClaim() {
  if (transport_ != nullptr) free_transport = transport_;
}

}  // namespace shoal
