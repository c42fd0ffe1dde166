#include "crew/wire.h"

#include <atomic>

namespace shoal {
namespace {

std::atomic<Wire*> free_wire{nullptr};

}  // namespace

void WireClaim::offer(Wire* wire) {
  free_wire = wire;
}

WireClaim::WireClaim() : wire_(free_wire.exchange(nullptr)) {}

WireClaim::~WireClaim() {
  if (wire_ != nullptr) free_wire = wire_;
}

}  // namespace shoal
