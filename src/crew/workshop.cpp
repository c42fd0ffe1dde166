#include "crew/workshop.h"

namespace shoal {

Workshop::Workshop(const LaneSpec& spec) : pool_(spec.threads, ThreadPool::Life::many_calls) {
  LaneSpec::Opened opened = spec.open(pool_);
  device_ = std::move(opened.device);
  info_ = {device_->name(), pool_.width(), spec.is_gpu, opened.memory};
  loop_.is_open = true;
  thread_ = std::thread([this] {
    const FloatMode mode;
    pool_.serve(loop_);
  });
}

Workshop::~Workshop() {
  pool_.amend([&] { loop_.is_open = false; });
  thread_.join();
}

void Workshop::post(std::function<void()> errand, bool counts_as_work) {
  {
    const std::lock_guard lock(mutex_);
    errands_.emplace_back(std::move(errand), counts_as_work);
  }
  pool_.amend([&] { loop_.add_item(); });
}

void Workshop::run_next() {
  std::unique_lock lock(mutex_);
  auto [errand, counts] = std::move(errands_.front());
  errands_.pop_front();
  if (counts) add_busy(1);
  lock.unlock();
  errand();
  errand = nullptr;
  lock.lock();
  if (counts) add_busy(-1);
}

void Workshop::add_busy(Index errands) {
  if (working_ == 0) busy_since_ = {};
  working_ += errands;
  if (working_ == 0) busy_before_ += busy_since_.seconds();
}

double Workshop::busy_seconds() const {
  const std::lock_guard lock(mutex_);
  return busy_before_ + (working_ > 0 ? busy_since_.seconds() : 0);
}

}  // namespace shoal
