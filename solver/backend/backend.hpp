#pragma once

#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "solver/backend/passes.hpp"
#include "solver/backend/team.hpp"
#include "solver/kernels/kernel.hpp"

namespace poisson3d {

struct SharedArray;

/// The memory and the loops that kernels run in. Work is done in the order asked; a call that
/// returns nothing may return before its work is done.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// Shares all later solves with a team, which must outlive this back end.
  void join(Team& team, int sharers = 1) {
    team_ = &team;
    sharers_ = sharers;
  }
  Team& team() const { return *team_; }
  /// The ranks that share this back end's memory.
  int sharers() const { return sharers_; }
  /// Tells GPUs apart. Their numbers do not, since each rank may see its own as number 0.
  using DeviceId = std::array<char, 16>;
  virtual DeviceId device_id() const { return {}; }

  virtual bool is_gpu() const = 0;
  virtual std::optional<int> gpu_number() const { return std::nullopt; }
  std::string name() const { return is_gpu() ? "cuda" : "cpu"; }
  virtual std::string device_name() const = 0;
  /// The memory that is free for fields now, and the most that they have taken so far.
  virtual std::size_t available_bytes() const = 0;
  std::size_t peak_bytes() const { return peak_bytes_; }
  /// What is kept for later fields, and so does not count as free.
  std::size_t spare_bytes() const { return spare_bytes_; }
  /// Frees the memory that is kept for later fields. Each back end's destructor calls this.
  void drop_spare_blocks() noexcept;
  virtual void synchronize() {}
  /// One thread at a time may use a back end, and any but the one that made it calls this first.
  /// A field may be dropped on any thread at any time.
  virtual void use_on_this_thread() {}

  /// Runs a kernel on every node of a domain. Its sums are the same on every run.
  virtual Totals run(const Domain& domain, const Kernel& kernel) = 0;

  /// Nothing, for an empty box.
  virtual std::optional<Extremes> extremes(const Box& box, const AnyPrecision<Values>& values) = 0;

  /// Replaces each count of a field with no padding by `start` plus the sum of those before it.
  virtual void prefix_sums(const View<int>& counts, int start) = 0;

  /// Its sums are the same on every run.
  virtual void spread(const Spreading& spreading) = 0;

  /// For `copy_in`, and for an array on this back end's own GPU.
  virtual void convert(const SharedArray& /*array*/, const Box& /*box*/,
                       const View<double>& /*field*/) {}

  /// The back end that samples and checks the inputs, chunk by chunk: this one, unless it is dry.
  virtual Backend& for_sampling() { return *this; }

  /// The tuned Jacobi loop. It gives the bits of `sweep_generic`.
  virtual SweepReport sweep(const Domain& domain, const AnyPrecision<Sweeps>& sweeps) = 0;
  SweepReport sweep_generic(const Domain& domain, const AnyPrecision<Sweeps>& sweeps);

  /// For a caller that works between the passes: the most sweeps in one, and one of them. That
  /// returns the max change of its last sweep, if asked to measure it.
  virtual int pass_depth(const Domain& /*domain*/, const AnyPrecision<Sweeps>& /*sweeps*/) {
    return 1;
  }
  virtual double run_pass(const Domain& domain, const AnyPrecision<Pass>& pass, bool measure);

  /// Why `multiply` cannot be used here, beside fields of that many bytes; empty if it can.
  virtual std::string multiply_obstacle(std::size_t field_bytes) = 0;
  virtual void multiply(const AnyPrecision<LineProduct>& product) = 0;

  /// Returns a function that does what `work` does, with less cost for each launch. `work` may
  /// only run kernels that yield nothing, and always the same ones.
  virtual std::function<void()> record(std::function<void()> work) { return work; }

 protected:
  /// A box of elements in memory, with the bytes from one row, and from one plane, to the next.
  struct Region {
    void* first = nullptr;
    std::size_t row_bytes = 0;
    std::size_t pitch = 0;
    std::size_t plane = 0;
    int rows = 0;
    int planes = 0;
  };

  virtual void* allocate(std::size_t bytes) = 0;
  virtual void deallocate(void* memory, std::size_t bytes) noexcept = 0;
  virtual void clear(void* memory, std::size_t bytes) = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  /// The host's side is dense.
  virtual void upload(const Region& to, const void* from) = 0;
  virtual void download(void* to, const Region& from) = 0;

  /// Host memory that `copy` reaches quickly. It is the caller's until the next call.
  virtual void* staging(std::size_t /*bytes*/) { return nullptr; }

 private:
  template <class T>
  friend class Field;
  friend class Slabs;

  struct Block {
    void* memory;
    std::size_t bytes;
  };

  void* acquire(std::size_t bytes);
  void release(void* memory, std::size_t bytes) noexcept;

  Team* team_ = &Team::alone();
  int sharers_ = 1;
  std::mutex blocks_mutex_;
  std::vector<Block> spare_blocks_;
  std::size_t live_bytes_ = 0;
  std::size_t spare_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
};

}  // namespace poisson3d
