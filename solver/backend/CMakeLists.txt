add_library(poisson3d_backend STATIC ../core/host_array.cpp
            backend.cpp dry_backend.cpp host.cpp shared_array.cpp slabs.cpp
            cpu/blas.cpp cpu/cpu_backend.cpp cpu/extremes.cpp cpu/formula.cpp cpu/multiply.cpp cpu/spread.cpp
            cpu/sweep.cpp cpu/tiling.cpp
            mpi/launch.cpp)
poisson3d_set_options(poisson3d_backend)
target_link_libraries(poisson3d_backend PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
set(POISSON3D_OPENBLAS libopenblas.so.0 CACHE STRING "The name by which OpenBLAS is loaded")
set_source_files_properties(cpu/blas.cpp PROPERTIES
  COMPILE_DEFINITIONS POISSON3D_OPENBLAS="${POISSON3D_OPENBLAS}")
# Under the sanitizers clang cannot vectorise the loops that ask for it.
set_source_files_properties(cpu/sweep.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)

# Each family of kernels is compiled in a file of its own, for each back end.
function(add_kernel_family header family)
  string(MAKE_C_IDENTIFIER "${family}" name)
  configure_file(cpu/family.cpp.in cpu/${name}.cpp @ONLY)
  target_sources(poisson3d_backend PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/cpu/${name}.cpp)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/cpu/${name}.cpp PROPERTIES UNITY_GROUP ${header})
  # Multigrid is bound by its count of instructions, and no other path has to match its bits.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND family MATCHES "Cycle|Step")
    set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/cpu/${name}.cpp PROPERTIES
                                COMPILE_OPTIONS "-ffp-contract=fast;-fno-thread-jumps")
  endif()
  if(POISSON3D_HAS_CUDA)
    configure_file(cuda/family.cu.in cuda/${name}.cu @ONLY)
    set(cuda_families ${cuda_families} ${CMAKE_CURRENT_BINARY_DIR}/cuda/${name}.cu PARENT_SCOPE)
  endif()
endfunction()

add_kernel_family(vectors VectorKernel)
add_kernel_family(jacobi JacobiKernel)
add_kernel_family(coarsening CoarseningKernel)
add_kernel_family(krylov StepKernel<double,float>)
add_kernel_family(graph GraphKernel)
add_kernel_family(merging MergingKernel)
add_kernel_family(transfers TransferKernel)
add_kernel_family(cut_cells CutCellKernel)
add_kernel_family(weighing WeighingKernel)
add_kernel_family(sampling SamplingKernel)
add_kernel_family(media MediaKernel)
add_kernel_family(charges ChargeKernel)
add_kernel_family(points PointKernel)
add_kernel_family(pieces PieceKernel)
add_kernel_family(voxels VoxelKernel)
add_kernel_family(voxel_blocks VoxelBlockKernel<CellScheme>)
add_kernel_family(voxel_blocks VoxelBlockKernel<NodeScheme>)
add_kernel_family(split_nodes GroupKernel)
add_kernel_family(blocks BlockKernel<GradedOperator>)
foreach(real float double)
  add_kernel_family(network NetworkKernel<${real}>)
  add_kernel_family(krylov KrylovKernel<${real}>)
  add_kernel_family(krylov StepKernel<${real},${real}>)
  add_kernel_family(cycle CycleKernel<${real}>)
  add_kernel_family(cycle GradedCycleKernel<${real}>)
  add_kernel_family(jacobi RelaxKernel<${real}>)
  add_kernel_family(blocks BlockKernel<NetworkOperator<${real}>>)
  add_kernel_family(separable SeparableKernel<${real}>)
  add_kernel_family(analysis AnalysisKernel<${real}>)
  add_kernel_family(split_family SplitKernel<${real}>)
endforeach()

if(POISSON3D_HAS_CUDA)
  if(POISSON3D_CUDA_UNITY)  # Most of a family's time goes to its headers.
    list(TRANSFORM cuda_families REPLACE "(.+)" "#include \"\\1\"\n")
    list(JOIN cuda_families "" includes)
    set(cuda_families ${CMAKE_CURRENT_BINARY_DIR}/cuda/families.cu)
    file(CONFIGURE OUTPUT ${cuda_families} CONTENT "${includes}")
  endif()
  target_sources(poisson3d_backend PRIVATE ${cuda_families} cuda/blas.cu cuda/context.cu cuda/cuda_backend.cu
                 cuda/extremes.cu cuda/gpu_memory.cu cuda/march_feed.cu cuda/packed_walk.cu cuda/prefix_sums.cu
                 cuda/resident_sweep.cu cuda/shell_sweep.cu cuda/single_sweep.cu cuda/spread.cu cuda/sweep.cu
                 cuda/step_walk.cu cuda/tap_flows.cu cuda/uploads.cu)
  target_compile_definitions(poisson3d_backend PRIVATE
    $<$<COMPILE_LANGUAGE:CUDA>:POISSON3D_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}">)
  target_link_libraries(poisson3d_backend PRIVATE CUDA::cudart_static)
  foreach(real float double)
    foreach(dense false true)
      configure_file(cuda/marching.cu.in cuda/marching_${real}_${dense}.cu @ONLY)
      target_sources(poisson3d_backend PRIVATE
                     ${CMAKE_CURRENT_BINARY_DIR}/cuda/marching_${real}_${dense}.cu)
    endforeach()
  endforeach()
else()
  target_sources(poisson3d_backend PRIVATE no_cuda.cpp)
endif()

if(POISSON3D_MPI)
  find_package(MPI COMPONENTS C)
endif()
if(POISSON3D_MPI AND MPI_C_FOUND)
  # A target of its own, so that the kernels are compiled alike with MPI and without.
  add_library(poisson3d_mpi OBJECT mpi/mpi_team.cpp)
  poisson3d_set_options(poisson3d_mpi)
  target_compile_definitions(poisson3d_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(poisson3d_mpi PRIVATE MPI::MPI_C OpenMP::OpenMP_CXX)
  target_sources(poisson3d_backend PRIVATE $<TARGET_OBJECTS:poisson3d_mpi>)
  target_link_libraries(poisson3d_backend PRIVATE $<LINK_ONLY:MPI::MPI_C>)
else()
  target_sources(poisson3d_backend PRIVATE mpi/no_mpi.cpp)
endif()
