// The CPU's peer: hypre's PCG with PFMG, on the benchmark's cases. Prints the seconds of the second
// set-up and solve, and the iterations. Usage: mpirun -n N hypre_peer charge|plate|ball NODES

#include <HYPRE_struct_ls.h>
#include <mpi.h>

#include <array>
#include <cstdio>
#include <string>
#include <vector>

#include "solver/core/box.hpp"

namespace poisson3d::bench {
namespace {

struct Case {
  std::string name;
  int cells;

  bool on_plate(Int3 at) const {
    const auto within = [&](int axis) {
      return 4 * at[axis] >= cells && 4 * at[axis] <= 3 * cells;
    };
    return name == "plate" && 2 * at[2] == cells && within(0) && within(1);
  }
  double permittivity(Int3 at) const {
    const double middle = cells / 2.0;
    return name == "ball" &&
                   std::hypot(at[0] - middle, at[1] - middle, at[2] - middle) <= middle / 2
               ? 1e4
               : 1;
  }

  /// The diagonal and the three lower links, and then the right-hand side.
  std::array<double, 5> row(Int3 at) const {
    if (on_plate(at)) return {6, 0, 0, 0, 0};
    std::array<double, 5> entries{};
    for (int side = 0; side < side_count; ++side) {
      Int3 next = at;
      next[axis_of(side)] += is_upper(side) ? 1 : -1;
      const double link = 2 / (1 / permittivity(at) + 1 / permittivity(next));
      entries[0] += link;
      if (on_plate(next)) entries[4] += link;
      if (!is_upper(side) && !on_plate(next) && (next[axis_of(side)] > 0 || name == "charge"))
        entries.at(1 + axis_of(side)) = -link;
    }
    if (name != "plate" &&
        at == Int3{name == "ball" ? 7 * cells / 8 : cells / 2, cells / 2, cells / 2})
      entries[4] = 1;
    return entries;
  }
};

struct LinearSystem {
  HYPRE_StructMatrix matrix = nullptr;
  HYPRE_StructVector load = nullptr, answer = nullptr;
};

HYPRE_StructStencil lower_stencil() {
  HYPRE_StructStencil stencil = nullptr;
  HYPRE_StructStencilCreate(3, 4, &stencil);
  for (int entry = 0; entry < 4; ++entry) {
    Int3 offset{};
    if (entry > 0) offset.at(entry - 1) = -1;
    HYPRE_StructStencilSetElement(stencil, entry, offset.data());
  }
  return stencil;
}

LinearSystem assemble(const Case& problem, const Box& box) {
  Int3 lo = box.lo;
  Int3 last{box.hi[0] - 1, box.hi[1] - 1, box.hi[2] - 1};
  HYPRE_StructGrid grid = nullptr;
  HYPRE_StructGridCreate(MPI_COMM_WORLD, 3, &grid);
  HYPRE_StructGridSetExtents(grid, lo.data(), last.data());
  HYPRE_StructGridAssemble(grid);
  std::vector<double> entries;
  std::vector<double> load;
  for_each_node(box, [&](Int3 at) {
    const std::array<double, 5> row = problem.row(at);
    entries.insert(entries.end(), row.begin(), row.begin() + 4);
    load.push_back(row[4]);
  });
  LinearSystem system;
  std::array<int, 4> all{0, 1, 2, 3};
  HYPRE_StructMatrixCreate(MPI_COMM_WORLD, grid, lower_stencil(), &system.matrix);
  HYPRE_StructMatrixSetSymmetric(system.matrix, 1);
  if (problem.name == "charge") HYPRE_StructMatrixSetConstantEntries(system.matrix, 4, all.data());
  HYPRE_StructMatrixInitialize(system.matrix);
  if (problem.name == "charge") {
    HYPRE_StructMatrixSetConstantValues(system.matrix, 4, all.data(), entries.data());
  } else {
    HYPRE_StructMatrixSetBoxValues(system.matrix, lo.data(), last.data(), 4, all.data(),
                                   entries.data());
  }
  HYPRE_StructMatrixAssemble(system.matrix);
  for (HYPRE_StructVector* vector : {&system.load, &system.answer}) {
    HYPRE_StructVectorCreate(MPI_COMM_WORLD, grid, vector);
    HYPRE_StructVectorInitialize(*vector);
    HYPRE_StructVectorSetBoxValues(*vector, lo.data(), last.data(), load.data());
    HYPRE_StructVectorAssemble(*vector);
  }
  return system;
}

/// Returns the iterations.
int solve(const LinearSystem& system, bool galerkin) {
  HYPRE_StructSolver pcg = nullptr;
  HYPRE_StructSolver pfmg = nullptr;
  HYPRE_StructPCGCreate(MPI_COMM_WORLD, &pcg);
  HYPRE_StructPCGSetTol(pcg, 1e-8);
  HYPRE_StructPCGSetTwoNorm(pcg, 1);
  HYPRE_StructPCGSetMaxIter(pcg, 200);
  HYPRE_StructPFMGCreate(MPI_COMM_WORLD, &pfmg);
  HYPRE_StructPFMGSetMaxIter(pfmg, 1);
  HYPRE_StructPFMGSetTol(pfmg, 0);
  HYPRE_StructPFMGSetZeroGuess(pfmg);
  HYPRE_StructPFMGSetRAPType(pfmg, galerkin ? 0 : 1);
  HYPRE_StructPFMGSetRelaxType(pfmg, galerkin ? 1 : 2);
  HYPRE_StructPFMGSetNumPreRelax(pfmg, 1);
  HYPRE_StructPFMGSetNumPostRelax(pfmg, 1);
  HYPRE_StructPFMGSetSkipRelax(pfmg, 1);
  HYPRE_StructPCGSetPrecond(pcg, HYPRE_StructPFMGSolve, HYPRE_StructPFMGSetup, pfmg);
  HYPRE_StructPCGSetup(pcg, system.matrix, system.load, system.answer);
  HYPRE_StructPCGSolve(pcg, system.matrix, system.load, system.answer);
  int iterations = 0;
  HYPRE_StructPCGGetNumIterations(pcg, &iterations);
  HYPRE_StructPFMGDestroy(pfmg);
  HYPRE_StructPCGDestroy(pcg);
  return iterations;
}

void run(const Case& problem) {
  int rank = 0;
  int ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int n = problem.cells;
  const LinearSystem system = assemble(
      problem, {{1, 1, 1 + (n - 1) * rank / ranks}, {n, n, 1 + (n - 1) * (rank + 1) / ranks}});
  for (int repeat = 0; repeat < 2; ++repeat) {
    HYPRE_StructVectorSetConstantValues(system.answer, 0);
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    const int iterations = solve(system, problem.name == "ball");
    if (rank == 0 && repeat == 1) std::printf("%g %d\n", MPI_Wtime() - start, iterations);
  }
}

}  // namespace
}  // namespace poisson3d::bench

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  MPI_Init(&argc, &argv);
  HYPRE_Init();
  poisson3d::bench::run({argv[1], std::stoi(argv[2]) - 1});
  HYPRE_Finalize();
  return MPI_Finalize();
}
