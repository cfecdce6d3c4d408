#include "app/view.hpp"

#include <sstream>

#include "io/encoding.hpp"
#include "io/text.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d::app {

Vec3 parse_point(const std::string& option, const std::string& text) {
  std::string plain = io::replace_all(io::plain_spaces(io::to_utf8(text)), "−", "-");
  std::erase_if(plain,
                [](char c) { return c == ' ' || c == '[' || c == ']' || c == '(' || c == ')'; });
  std::istringstream parts(plain + ",");
  std::vector<double> numbers;
  for (std::string part; std::getline(parts, part, ',');)
    numbers.push_back(io::parse_number(part).value_or(not_a_number));
  if (numbers.size() != 3 || std::isnan(numbers[0] + numbers[1] + numbers[2])) {
    throw InputError(option, io::quote(text) + " is not a point",
                     "write three numbers with commas between them, as in 0,0.5,1");
  }
  return {numbers[0], numbers[1], numbers[2]};
}

io::Line line_of(const ViewOptions& options, const Grid& grid) {
  return io::Line::between(grid, parse_point("--from", options.from.value_or("")),
                           parse_point("--to", options.to.value_or("")), options.points);
}

io::Channel channel_of(const ViewOptions& options, const io::StoredFields& fields,
                       const std::string& slice) {
  return options.quantity.empty() ? io::Channel{fields.first_quantity(slice)}
                                  : io::Channel::named(options.quantity);
}

void refuse_axis(const ViewOptions& options) {
  if (!options.axis.empty())
    throw InputError("--axis", "this is for a file of 'effective' alone", "drop it");
}

void refuse_results_options(const ViewOptions& options) {
  if (options.table || options.history || !options.unit_potential.empty())
    throw InputError(options.file,
                     "a file of 'effective' holds no tables, history or unit potentials");
}

void refuse_unheeded(const ViewOptions& options, const std::string& view, Heeded heeded) {
  const auto refuse = [&](const char* option, const std::string& uses) {
    throw InputError(option, "this has no effect on " + view, "drop it; it goes with " + uses);
  };
  if (!heeded.quantity && !options.quantity.empty())
    refuse("--quantity", "--slice, --at, --from and --to, or the plot of a study");
  if (!heeded.unit_potential && !options.unit_potential.empty())
    refuse("--unit-potential", "--slice, --at, --from and --to, or --table probes");
  if (!heeded.format && !options.format.empty())
    refuse("--format", "--slice, --from and --to, or --table, without --json");
}

}  // namespace poisson3d::app
