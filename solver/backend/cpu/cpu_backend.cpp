#include <cstring>
#include <span>
#include <string>
#include <utility>

#include "solver/backend/access.hpp"
#include "solver/backend/cpu/blas.hpp"
#include "solver/backend/cpu/operations.hpp"
#include "solver/backend/host.hpp"
#include "solver/backend/select.hpp"
#include "solver/core/errors.hpp"
#include "solver/core/host_array.hpp"
#include "solver/core/interruption.hpp"

namespace poisson3d {
namespace {

/// The tuned sweep reads one element past each end of a field.
constexpr std::size_t guard_bytes = 64;

class CpuBackend final : public Backend {
 public:
  ~CpuBackend() override { drop_spare_blocks(); }

  bool is_gpu() const override { return false; }
  std::string device_name() const override {
    const int threads = thread_count();
    return "CPU, " + std::to_string(threads) + (threads == 1 ? " thread" : " threads");
  }
  std::size_t available_bytes() const override { return available_host_bytes(sharers()); }

  Totals run(const Domain& domain, const Kernel& kernel) override {
    if (domain.box.empty()) return {};
    Interruption::poll();
    if (const auto* formula = std::get_if<EvaluateFormula>(std::get_if<SamplingKernel>(&kernel))) {
      cpu::evaluate(domain.box, *formula);
      return {};
    }
    return std::visit([&](const auto& family) { return cpu::run_family(domain, family); }, kernel);
  }

  std::optional<Extremes> extremes(const Box& box, const AnyPrecision<Values>& values) override {
    if (box.empty()) return std::nullopt;
    return cpu::extremes(box, values);
  }

  void prefix_sums(const View<int>& counts, int start) override {
    int* first = BackendAccess::data(counts);
    for (int& count : std::span(first, counts.box().size()))
      count = std::exchange(start, start + count);
  }

  void spread(const Spreading& spreading) override { cpu::spread(spreading); }

  SweepReport sweep(const Domain& domain, const AnyPrecision<Sweeps>& sweeps) override {
    return cpu::sweep(domain, sweeps);
  }
  int pass_depth(const Domain& domain, const AnyPrecision<Sweeps>& sweeps) override {
    return cpu::pass_depth(domain, sweeps);
  }
  double run_pass(const Domain& domain, const AnyPrecision<Pass>& pass, bool measure) override {
    Interruption::poll();
    return cpu::run_pass(domain, pass, measure);
  }

  std::string multiply_obstacle(std::size_t field_bytes) override {
    return cpu::Blas::obstacle(thread_count(), field_bytes);
  }
  void multiply(const AnyPrecision<LineProduct>& product) override { cpu::multiply(product); }

 private:
  // Large blocks start at staggered places in their pages. Fields that are walked in step would
  // otherwise compete for the same few cache sets.
  void* allocate(std::size_t bytes) override {
    const bool large = bytes >= 2 * huge_page;
    const std::size_t lead = guard_bytes + (large ? (allocations_++ % 16) * 4416 : 0);
    void* block = nullptr;
    if (posix_memalign(&block, large ? huge_page : guard_bytes, lead + bytes + guard_bytes) != 0) {
      throw MachineError("out of memory: could not allocate " + std::to_string(bytes) + " bytes");
    }
    if (large) ask_for_huge_pages(block, lead + bytes);
    char* memory = static_cast<char*>(block) + lead;
    std::memset(memory - guard_bytes, 0, guard_bytes);
    std::memset(memory + bytes, 0, guard_bytes);
    std::memcpy(memory - guard_bytes, &block, sizeof block);
    return memory;
  }

  void deallocate(void* memory, std::size_t /*bytes*/) noexcept override {
    void* block = nullptr;
    std::memcpy(&block, static_cast<char*>(memory) - guard_bytes, sizeof block);
    std::free(block);
  }

  void clear(void* memory, std::size_t bytes) override {
    // The first touch of a large block may take a second.
    constexpr std::size_t between_polls = std::size_t{1} << 26;
    for (std::size_t done = 0; done < bytes; done += between_polls) {
      if (done > 0) Interruption::poll();
      clear_on_all_threads(static_cast<char*>(memory) + done,
                           std::min(between_polls, bytes - done));
    }
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    copy_on_all_threads(to, from, bytes);
  }

  /// Calls `work(row, offset)` for each row of a region, with its offset in the dense copy.
  template <class Work>
  static void for_each_row(const Region& region, Work work) {
    const auto rows = static_cast<std::size_t>(region.rows);
    const std::size_t count = rows * static_cast<std::size_t>(region.planes);
#pragma omp parallel for schedule(static) if (count > 256)
    for (std::size_t row = 0; row < count; ++row) {
      work(static_cast<char*>(region.first) + row / rows * region.plane + row % rows * region.pitch,
           row * region.row_bytes);
    }
  }

  void upload(const Region& to, const void* from) override {
    if (to.rows * Index{to.planes} == 1) return copy(to.first, from, to.row_bytes);
    for_each_row(to, [&](char* row, std::size_t offset) {
      std::memcpy(row, static_cast<const char*>(from) + offset, to.row_bytes);
    });
  }

  void download(void* to, const Region& from) override {
    if (from.rows * Index{from.planes} == 1) return copy(to, from.first, from.row_bytes);
    for_each_row(from, [&](const char* row, std::size_t offset) {
      std::memcpy(static_cast<char*>(to) + offset, row, from.row_bytes);
    });
  }

  std::size_t allocations_ = 0;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace poisson3d
