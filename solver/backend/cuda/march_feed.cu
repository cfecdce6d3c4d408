#include <cudaTypedefs.h>

#include <string>

#include "solver/backend/cuda/march_feed.cuh"
#include "solver/core/errors.hpp"

namespace poisson3d::gpu {
namespace {

/// Looked up at run time, so that the program starts where there is no driver to link to.
PFN_cuTensorMapEncodeTiled_v12000 find_encoder() {
  constexpr const char* name = "cuTensorMapEncodeTiled";
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  const cudaError_t status = cudaGetDriverEntryPointByVersion(name, &function, 12000, 0);
#else
  const cudaError_t status = cudaGetDriverEntryPoint(name, &function, 0);
#endif
  check(status == cudaSuccess && function == nullptr ? cudaErrorSymbolNotFound : status,
        "looking for the driver's tensor maps");
  return reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(function);
}

}  // namespace

CUtensorMap tensor_map(const void* data, std::size_t element_bytes, const Layout& layout, int width,
                       int height) {
  static const auto encode = find_encoder();
  const auto count = [&](int axis) { return static_cast<cuuint64_t>(layout.box.extent(axis)); };
  const cuuint64_t counts[] = {count(0), count(1), count(2)};
  const cuuint64_t strides[] = {layout.pitch * element_bytes, layout.plane * element_bytes};
  const cuuint32_t tile[] = {static_cast<cuuint32_t>(width), static_cast<cuuint32_t>(height), 1};
  const cuuint32_t every_node[] = {1, 1, 1};
  CUtensorMap map;
  const CUresult status = encode(
      &map, element_bytes == 4 ? CU_TENSOR_MAP_DATA_TYPE_FLOAT32 : CU_TENSOR_MAP_DATA_TYPE_FLOAT64,
      3, const_cast<void*>(data), counts, strides, tile, every_node, CU_TENSOR_MAP_INTERLEAVE_NONE,
      CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS)
    throw MachineError("the GPU's driver refused a tensor map, with " + std::to_string(status));
  return map;
}

}  // namespace poisson3d::gpu
