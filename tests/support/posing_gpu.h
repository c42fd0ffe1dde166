#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>

#include "backend/gpu/gpu.h"

namespace shoal::test {

/// Another device under a description of the test's choice. It counts what passes through.
class PosingGpu final : public Gpu {
 public:
  explicit PosingGpu(std::shared_ptr<Gpu> inner) : pose(inner->info()), inner_(std::move(inner)) {}

  [[nodiscard]] const GpuInfo& info() const override { return pose; }
  [[nodiscard]] std::shared_ptr<void> allocate(Index bytes) override {
    std::shared_ptr<void> block = inner_->allocate(bytes);
    most_bytes = std::max(most_bytes, *bytes_ += bytes);
    return {block.get(), [block, bytes, all = bytes_](void*) { *all -= bytes; }};
  }
  void upload(void* to, const void* from, Index bytes) override {
    uploaded_bytes += bytes;
    inner_->upload(to, from, bytes);
  }
  void download(void* to, const void* from, Index bytes) override {
    ++downloads;
    inner_->download(to, from, bytes);
  }
  void scatter(const void* from, std::span<const DownloadPiece> pieces) override {
    ++downloads;
    inner_->scatter(from, pieces);
  }
  void copy(void* to, const void* from, Index bytes) override { inner_->copy(to, from, bytes); }
  void zero(void* to, Index bytes) override { inner_->zero(to, bytes); }
  void wait() override { inner_->wait(); }
  void repeatable(const std::function<void()>& queue) override { inner_->repeatable(queue); }
  [[nodiscard]] const Program& program(const std::string& source) override {
    return inner_->program(source);
  }

  GpuInfo pose;
  Index most_bytes = 0;  ///< That were allocated at once.
  Index uploaded_bytes = 0;
  Index downloads = 0;

 private:
  std::shared_ptr<Gpu> inner_;
  std::shared_ptr<std::atomic<Index>> bytes_ = std::make_shared<std::atomic<Index>>(0);
};

}  // namespace shoal::test
