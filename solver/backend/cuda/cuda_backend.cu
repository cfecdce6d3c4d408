#include <bit>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "solver/backend/cuda/blas.cuh"
#include "solver/backend/cuda/context.cuh"
#include "solver/backend/cuda/gpu_memory.cuh"
#include "solver/backend/cuda/sweep.cuh"
#include "solver/backend/cuda/uploads.cuh"
#include "solver/backend/select.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d {
namespace gpu {
namespace {

/// While one thread records launches, no other may wait for the whole GPU.
std::mutex recording;

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int device) : device_(device), context_(device) {}
  ~CudaBackend() override { drop_spare_blocks(); }

  bool is_gpu() const override { return true; }
  std::optional<int> gpu_number() const override { return device_; }
  std::string device_name() const override { return context_.properties().name; }
  DeviceId device_id() const override {
    return std::bit_cast<DeviceId>(context_.properties().uuid);
  }
  void synchronize() override {
    context_.synchronize();
    if (!std::exchange(has_grown_stacks_, false)) return;
    const std::scoped_lock lock(recording);
    context_.shrink_stacks();
  }
  void use_on_this_thread() override { switch_to(device_); }

  std::size_t available_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "reading its free memory");
    return free / static_cast<std::size_t>(sharers());
  }

  Totals run(const Domain& domain, const Kernel& kernel) override {
    if (domain.box.empty()) return {};
    const Totals totals = std::visit(
        [&](const auto& family) { return run_family(context_, domain, family); }, kernel);
    has_grown_stacks_ = has_grown_stacks_ || std::holds_alternative<WeighingKernel>(kernel);
    return totals;
  }

  std::optional<Extremes> extremes(const Box& box, const AnyPrecision<Values>& values) override {
    if (box.empty()) return std::nullopt;
    return gpu::extremes(context_, box, values);
  }

  void prefix_sums(const View<int>& counts, int start) override {
    if (counts) gpu::prefix_sums(context_, counts, start);
  }

  void spread(const Spreading& spreading) override { gpu::spread(context_, spreading); }

  void convert(const SharedArray& array, const Box& box, const View<double>& field) override {
    gpu::convert(context_.stream(), array, box, field);
  }

  SweepReport sweep(const Domain& domain, const AnyPrecision<Sweeps>& sweeps) override {
    const std::optional<SweepReport> report =
        std::visit([&](const auto& batch) { return sweep_tuned(context_, domain, batch); }, sweeps);
    return report ? *report : sweep_generic(domain, sweeps);
  }

  int pass_depth(const Domain& domain, const AnyPrecision<Sweeps>& sweeps) override {
    return std::visit([&](const auto& batch) { return gpu::pass_depth(context_, domain, batch); },
                      sweeps);
  }

  double run_pass(const Domain& domain, const AnyPrecision<Pass>& pass, bool measure) override {
    const std::optional<double> change = std::visit(
        [&](const auto& typed) { return run_tuned_pass(context_, domain, typed, measure); }, pass);
    return change ? *change : Backend::run_pass(domain, pass, measure);
  }

  std::string multiply_obstacle(std::size_t /*field_bytes*/) override { return blas().obstacle(); }
  void multiply(const AnyPrecision<LineProduct>& product) override { blas().multiply(product); }

  std::function<void()> record(std::function<void()> work) override {
    const std::scoped_lock lock(recording);
    const cudaStream_t stream = context_.stream();
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "recording launches");
    cudaGraph_t graph = nullptr;
    try {
      work();
    } catch (...) {
      cudaStreamEndCapture(stream, &graph);  // A stream that is recording cannot be cleaned up.
      cudaGraphDestroy(graph);
      throw;
    }
    check(cudaStreamEndCapture(stream, &graph), "recording launches");
    const std::shared_ptr<CUgraph_st> recorded(graph, cudaGraphDestroy);
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiateWithFlags(&executable, graph, 0), "preparing recorded launches");
    return [stream, kept = std::shared_ptr<CUgraphExec_st>(executable, cudaGraphExecDestroy)] {
      check(cudaGraphLaunch(kept.get(), stream), "replaying launches");
    };
  }

 private:
  Blas& blas() {
    if (!blas_) blas_.emplace(context_);
    return *blas_;
  }

  void* allocate(std::size_t bytes) override { return gpu::allocate(bytes); }
  void deallocate(void* memory, std::size_t /*bytes*/) noexcept override {
    gpu::deallocate(memory);
  }

  void* staging(std::size_t bytes) override {
    if (bytes > staging_bytes_) {
      context_.synchronize();
      staging_ = allocate_pinned(bytes);
      staging_bytes_ = bytes;
    }
    return staging_.get();
  }

  void clear(void* memory, std::size_t bytes) override {
    check(cudaMemsetAsync(memory, 0, bytes, context_.stream()), "clearing memory");
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, context_.stream()), "copying");
  }

  void upload(const Region& to, const void* from) override {
    void* dense = dense_side(to);
    uploads_.queue(context_.stream(), dense, from, dense_bytes(to));
    if (dense != to.first) copy_rows(to, pitched(to), packed(dense, to));
  }

  void download(void* to, const Region& from) override {
    void* dense = dense_side(from);
    if (dense != from.first) copy_rows(from, packed(dense, from), pitched(from));
    copy(to, dense, dense_bytes(from));
    synchronize();
  }

  static std::size_t dense_bytes(const Region& region) {
    return region.row_bytes * region.rows * region.planes;
  }

  /// Rows with gaps between them are packed on the device, since the bus is slow with small pieces.
  void* dense_side(const Region& region) {
    const bool whole_rows = region.rows == 1 || region.row_bytes == region.pitch;
    const bool whole_planes = region.planes == 1 || region.row_bytes * region.rows == region.plane;
    return whole_rows && whole_planes ? region.first : context_.scratch(dense_bytes(region));
  }

  static cudaPitchedPtr pitched(const Region& region) {
    return {region.first, region.pitch, region.row_bytes, region.plane / region.pitch};
  }
  static cudaPitchedPtr packed(void* memory, const Region& region) {
    return {memory, region.row_bytes, region.row_bytes, static_cast<std::size_t>(region.rows)};
  }

  void copy_rows(const Region& shape, cudaPitchedPtr to, cudaPitchedPtr from) {
    cudaMemcpy3DParms copy{};
    copy.dstPtr = to;
    copy.srcPtr = from;
    copy.extent = {shape.row_bytes, static_cast<std::size_t>(shape.rows),
                   static_cast<std::size_t>(shape.planes)};
    copy.kind = cudaMemcpyDeviceToDevice;
    check(cudaMemcpy3DAsync(&copy, context_.stream()), "copying a box");
  }

  int device_;
  Context context_;
  Uploads uploads_;
  /// Shrinking them waits for the GPU, so it is put off until the host has to wait anyway.
  bool has_grown_stacks_ = false;
  std::optional<Blas> blas_;
  std::shared_ptr<void> staging_;
  std::size_t staging_bytes_ = 0;
};

/// Does nothing; whether it loads shows whether this program holds code for a GPU.
__global__ void probe() {}

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

void require_device(int device) {
  const std::string use_cpu = "use --backend cpu";
  // With no driver the runtime reports one that is too old, so ask for its version first.
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    throw InputError({}, "no NVIDIA driver is installed", "install one, or " + use_cpu);
  }
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw InputError({},
                     "the NVIDIA driver supports CUDA " + version_text(driver) +
                         ", and this program needs " + version_text(CUDART_VERSION),
                     "update the driver, or " + use_cpu);
  }
  if (status != cudaSuccess) {
    throw InputError({}, std::string("no GPU can be used: ") + cudaGetErrorString(status),
                     "check nvidia-smi and CUDA_VISIBLE_DEVICES, or " + use_cpu);
  }
  if (device < 0 || device >= count) {
    throw InputError({}, "there is no GPU number " + std::to_string(device),
                     "this machine has " + std::to_string(count) + ", numbered from 0");
  }
  cudaFuncAttributes attributes{};
  cudaError_t usable = try_to_switch_to(device);
  if (usable == cudaSuccess) usable = cudaFuncGetAttributes(&attributes, probe);
  if (usable != cudaSuccess) {
    throw InputError({}, std::string("the GPU cannot be used: ") + cudaGetErrorString(usable),
                     "see with nvidia-smi whether it is busy, build for it with "
                     "-DCMAKE_CUDA_ARCHITECTURES=native, or " +
                         use_cpu);
  }
}

}  // namespace
}  // namespace gpu

bool built_with_cuda() { return true; }

int cuda_device_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

std::unique_ptr<Backend> make_cuda_backend(int device) {
  gpu::require_device(device);
  return std::make_unique<gpu::CudaBackend>(device);
}

}  // namespace poisson3d
