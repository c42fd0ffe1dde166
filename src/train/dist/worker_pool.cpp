#include "train/dist/worker_pool.h"

namespace shoal {

WorkerPool::WorkerPool(const WorkerSpec& spec) : pool_(spec.threads, ThreadPool::Life::many_calls) {
  WorkerSpec::Opened opened = spec.open(pool_);
  device_ = std::move(opened.device);
  info_ = {device_->name(), pool_.width(),  spec.is_gpu,
           opened.memory,   opened.is_fast, opened.warning};
  loop_.is_open = true;
  thread_ = std::thread([this] {
    const FloatMode mode;
    pool_.serve(loop_);
  });
}

WorkerPool::~WorkerPool() {
  pool_.amend([&] { loop_.is_open = false; });
  thread_.join();
}

void WorkerPool::post(std::function<void()> job, bool counts_as_work) {
  {
    const std::lock_guard lock(mutex_);
    jobs_.emplace_back(std::move(job), counts_as_work);
  }
  pool_.amend([&] { loop_.add_item(); });
}

void WorkerPool::run_next() {
  std::unique_lock lock(mutex_);
  auto [job, counts] = std::move(jobs_.front());
  jobs_.pop_front();
  if (counts) add_busy(1);
  lock.unlock();
  job();
  job = nullptr;
  lock.lock();
  if (counts) add_busy(-1);
}

void WorkerPool::add_busy(Index jobs) {
  if (working_ == 0) busy_since_ = {};
  working_ += jobs;
  if (working_ == 0) busy_before_ += busy_since_.seconds();
}

double WorkerPool::busy_seconds() const {
  const std::lock_guard lock(mutex_);
  return busy_before_ + (working_ > 0 ? busy_since_.seconds() : 0);
}

}  // namespace shoal
