#include "crew/dealer.h"

#include "crew/work.h"

namespace shoal {

std::optional<Partners::Partner> Dealer::take_room() {
  const std::vector<Partners::Partner> partners = partners_.present();
  if (partners.empty()) return std::nullopt;
  const std::lock_guard lock(mutex_);
  // A GPU could take all of a small swarm, so the cores come first.
  const auto chosen = std::ranges::min_element(partners, {}, [&](const Partners::Partner& own) {
    const double fullness =
        static_cast<double>(dealt_[own.lane]) / static_cast<double>(room_of(own.slots, own.is_gpu));
    return !own.is_gpu && fullness < 1 ? -1 : fullness;
  });
  ++dealt_[chosen->lane];
  return *chosen;
}

std::vector<double> Dealer::evaluate(const Plan& plan, std::span<const float> weights,
                                     RowRange rows, std::span<float> outputs) {
  std::vector<double> losses;
  if (const auto partner = &rows.source == &task_.training ? take_room() : std::nullopt) {
    FiberPool::Bell bell(pool_);
    const auto then = [&](const Letter* letter) {
      if (letter != nullptr) unpack(letter->body, losses);
      bell.ring();
    };
    if (partners_.ask(*partner, Letter::Kind::score, pack(weights), step_work_of(task_), then))
      bell.wait();
    const std::lock_guard lock(mutex_);
    --dealt_[partner->lane];
  }
  return losses.empty() ? ForwardingDevice::evaluate(plan, weights, rows, outputs) : losses;
}

}  // namespace shoal
