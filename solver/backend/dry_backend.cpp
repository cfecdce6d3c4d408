#include <limits>

#include "solver/backend/select.hpp"

namespace poisson3d {
namespace {

class DryBackend final : public Backend {
 public:
  bool is_gpu() const override { return false; }
  std::string device_name() const override { return "none"; }
  std::size_t available_bytes() const override { return std::numeric_limits<std::size_t>::max(); }
  Totals run(const Domain& /*domain*/, const Kernel& /*kernel*/) override { return {}; }
  std::optional<Extremes> extremes(const Box& /*box*/,
                                   const AnyPrecision<Values>& /*values*/) override {
    return std::nullopt;
  }
  void prefix_sums(const View<int>& /*counts*/, int /*start*/) override {}
  void spread(const Spreading& /*spreading*/) override {}
  Backend& for_sampling() override { return *sampler_; }
  SweepReport sweep(const Domain& /*domain*/, const AnyPrecision<Sweeps>& /*sweeps*/) override {
    return {};
  }
  std::string multiply_obstacle(std::size_t /*field_bytes*/) override { return {}; }
  void multiply(const AnyPrecision<LineProduct>& /*product*/) override {}

 private:
  void* allocate(std::size_t /*bytes*/) override { return this; }
  void deallocate(void* /*memory*/, std::size_t /*bytes*/) noexcept override {}
  void clear(void* /*memory*/, std::size_t /*bytes*/) override {}
  void copy(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) override {}
  void upload(const Region& /*to*/, const void* /*from*/) override {}
  void download(void* /*to*/, const Region& /*from*/) override {}

  std::unique_ptr<Backend> sampler_ = make_cpu_backend();
};

}  // namespace

std::unique_ptr<Backend> make_dry_backend() { return std::make_unique<DryBackend>(); }

}  // namespace poisson3d
