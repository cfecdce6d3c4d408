#include "solver/backend/backend.hpp"

#include <algorithm>
#include <ranges>

#include "solver/backend/passes.hpp"

namespace poisson3d {
namespace {

constexpr std::size_t most_spare_blocks = 256;

}  // namespace

// Fresh memory costs as much as several passes over it, so freed blocks are kept for the next
// field of their size, as long as that does not raise the peak.
void* Backend::acquire(std::size_t bytes) {
  const std::scoped_lock lock(blocks_mutex_);
  const auto match = std::ranges::find(spare_blocks_, bytes, &Block::bytes);
  void* memory = nullptr;
  if (match != spare_blocks_.end()) {
    memory = match->memory;
    spare_bytes_ -= bytes;
    spare_blocks_.erase(match);
  } else {
    while (!spare_blocks_.empty() && live_bytes_ + spare_bytes_ + bytes > peak_bytes_) {
      const auto largest = std::ranges::max_element(spare_blocks_, {}, &Block::bytes);
      deallocate(largest->memory, largest->bytes);
      spare_bytes_ -= largest->bytes;
      spare_blocks_.erase(largest);
    }
    spare_blocks_.reserve(most_spare_blocks);  // So that `release` never allocates.
    memory = allocate(bytes);
  }
  live_bytes_ += bytes;
  peak_bytes_ = std::max(peak_bytes_, live_bytes_);
  return memory;
}

void Backend::release(void* memory, std::size_t bytes) noexcept {
  const std::scoped_lock lock(blocks_mutex_);
  live_bytes_ -= bytes;
  if (spare_blocks_.size() == most_spare_blocks) {
    deallocate(memory, bytes);
    return;
  }
  spare_blocks_.push_back({memory, bytes});
  spare_bytes_ += bytes;
}

void Backend::drop_spare_blocks() noexcept {
  const std::scoped_lock lock(blocks_mutex_);
  for (const Block& block : spare_blocks_) deallocate(block.memory, block.bytes);
  spare_blocks_.clear();
  spare_bytes_ = 0;
}

double Backend::run_pass(const Domain& domain, const AnyPrecision<Pass>& pass, bool measure) {
  const auto sweep_once = [&]<class Real>(const Pass<Real>& once) {
    const Box box = once.written(domain);
    const UniformSweep<Real> kernel{once.steps[0], once.load, once.walls, once.u, once.next};
    return run(domain.planes(box.lo[2], box.hi[2]), tallied_if(measure, kernel)).largest();
  };
  return std::visit(sweep_once, pass);
}

SweepReport Backend::sweep_generic(const Domain& domain, const AnyPrecision<Sweeps>& sweeps) {
  const auto sweep_all = [&]<class Real>(const Sweeps<Real>& batch) {
    return run_passes(batch, 1, [&](const Pass<Real>& pass, bool measure) {
      return Backend::run_pass(domain, pass, measure);
    });
  };
  return std::visit(sweep_all, sweeps);
}

}  // namespace poisson3d
