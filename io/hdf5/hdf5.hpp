#pragma once

// HDF5's C API behind small owning types. Every failure is a `Failure`, never a printed stack.
// Several threads may use them at once.

#include <cstdint>
#include <filesystem>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "solver/core/box.hpp"

namespace poisson3d::io::hdf5 {

class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Makes the settings that last for the whole process. Only a program's `main` may call this.
void set_up_for_own_process();
/// After a failed write, HDF5 would crash when the process ends. This must come before its first
/// use.
void skip_clean_up_at_exit();

using Shape = std::vector<std::uint64_t>;
using Texts = std::vector<std::string>;

/// The most elements that are read at once without the caller naming their number.
inline constexpr std::uint64_t largest_table = 1 << 25;

/// What HDF5 may keep of one compressed array.
inline constexpr std::size_t cache_bytes = std::size_t{256} << 20;

/// A box of nodes in a dataset's (z, y, x) order.
Shape start_of(const Box& box);
Shape count_of(const Box& box);

enum class Type { float64, float32, int32, int64, int8, uint8, int16, uint16, text };

class Handle {
 public:
  Handle() = default;
  /// Throws if `id` reports a failure.
  explicit Handle(std::int64_t id);
  Handle(Handle&& other) noexcept;
  Handle& operator=(Handle&& other) noexcept;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle();

  std::int64_t id() const { return id_; }

 private:
  std::int64_t id_ = -1;
};

/// What has attributes.
class Object {
 public:
  Object() = default;
  explicit Object(Handle handle) : handle_(std::move(handle)) {}

  void set(const std::string& name, const std::string& text) const;
  void set(const std::string& name, const Texts& texts) const;
  void set(const std::string& name, double number) const;
  void set(const std::string& name, std::int64_t number) const;
  void set(const std::string& name, const std::vector<double>& numbers) const;
  void set(const std::string& name, const std::vector<std::int64_t>& numbers) const;
  /// As ASCII of exactly its own length.
  void set_fixed(const std::string& name, const std::string& text) const;

  bool has_attribute(const std::string& name) const;
  std::string text(const std::string& name) const;
  Texts texts(const std::string& name) const;
  double number(const std::string& name) const { return numbers(name, 1).front(); }
  std::vector<double> numbers(const std::string& name, std::size_t count) const;
  /// However many there are; none, if the attribute is absent or holds text.
  std::vector<double> numbers_if_any(const std::string& name) const;

 protected:
  std::int64_t id() const { return handle_.id(); }
  void close() { handle_ = {}; }

 private:
  Handle handle_;
};

class Array : public Object {
 public:
  using Object::Object;

  Shape shape() const;
  bool is_integer() const;
  bool is_numeric() const;
  std::size_t element_bytes() const;
  /// All files that hold its elements: its own, and those that it draws on if it is virtual. HDF5
  /// reads a source that is gone as the fill value, so this throws for one.
  std::vector<std::filesystem::path> files(int nesting = 0) const;

  /// The narrowest type that holds its elements as they are, or else float64.
  Type narrowest_type() const;

  void read(const Shape& start, const Shape& count, Type type, void* values) const;
  void read(const Shape& start, const Shape& count, std::span<double> values) const;
  /// The whole array, which must be small enough for a table.
  std::vector<double> read() const;
  Texts read_texts() const;

  /// `values` holds the elements of `count`, of `type`.
  void write(const Shape& start, const Shape& count, Type type, const void* values) const;
  void write(const Texts& texts) const;

  void attach_scale(unsigned axis, const Array& scale) const;
  /// Likewise for an array of one axis, but the scale gets no list of its arrays. HDF5 writes that
  /// anew for each, in a time and a space that grow with the square of their count.
  void refer_to_scale(const Array& scale) const;

 private:
  friend class Group;

  void make_scale(const std::string& name) const;
};

class Group : public Object {
 public:
  using Object::Object;

  bool has(const std::string& path) const;
  /// In the order of their creation, where the file keeps that.
  Texts children() const;
  Group group(const std::string& path) const;
  Array array(const std::string& path) const;

  Group create_group(const std::string& name) const;
  /// With a `compression` above 0, it is stored in chunks of `chunk`.
  Array create_array(const std::string& name, Type type, const Shape& shape, int compression = 0,
                     const Shape& chunk = {}) const;
  Array create_array(const std::string& name, const std::vector<double>& values,
                     const Shape& shape) const;
  Array create_scale(const std::string& name, const std::vector<double>& values,
                     Type type = Type::float64) const;
  Array create_scale(const std::string& name, const Texts& texts) const;
  void create_soft_link(const std::string& name, const std::string& target) const;

  /// For a file's root, once all else in it is closed. Throws if any write was lost.
  void close_file();
};

Group open_file(const std::filesystem::path& path);
/// Also true if the file cannot be read, so that opening it says why.
bool is_hdf5(const std::filesystem::path& path);
/// With an empty path, the file lives in memory and is lost when it closes.
Group create_file(const std::filesystem::path& path);

}  // namespace poisson3d::io::hdf5
