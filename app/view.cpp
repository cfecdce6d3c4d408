#include "app/view.hpp"

#include <sstream>

#include "io/encoding.hpp"
#include "io/text.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d::app {

namespace {

/// Numbers with commas between them. One that is none is NaN.
std::vector<double> parse_numbers(const std::string& text) {
  std::string plain = io::replace_all(io::plain_spaces(io::to_utf8(text)), "−", "-");
  std::erase_if(plain,
                [](char c) { return c == ' ' || c == '[' || c == ']' || c == '(' || c == ')'; });
  std::istringstream parts(plain + ",");
  std::vector<double> numbers;
  for (std::string part; std::getline(parts, part, ',');)
    numbers.push_back(io::parse_number(part).value_or(not_a_number));
  return numbers;
}

/// From `least` to `most` of them. A comma may stand for the colon in each.
std::vector<Interval> parse_ranges(const std::string& option, const std::string& text,
                                   std::size_t least, std::size_t most, const std::string& form) {
  const std::vector<double> ends = parse_numbers(io::replace_all(text, ":", ","));
  std::vector<Interval> ranges;
  for (std::size_t i = 1;
       i < ends.size() && ends[i - 1] < ends[i] && ends[i] - ends[i - 1] < infinity; i += 2)
    ranges.push_back({ends[i - 1], ends[i]});
  if (2 * ranges.size() == ends.size() && ranges.size() >= least && ranges.size() <= most)
    return ranges;
  throw InputError(option, io::quote(text) + " is not of the form " + form,
                   "give each range's lower end, and then its higher one");
}

}  // namespace

io::Framing framing_of(const ViewOptions& options) {
  io::Framing framing;
  if (options.window)
    framing.window = parse_ranges("--window", *options.window, 2, 3, "0:1,0.2:0.5");
  if (options.range) framing.range = parse_ranges("--range", *options.range, 1, 1, "-1:1").front();
  const std::string aspect = io::lower_case(options.aspect.value_or("equal"));
  if (aspect == "auto") framing.aspect.reset();
  if (aspect == "auto" || aspect == "equal") return framing;
  framing.aspect = io::parse_number(aspect);
  if (framing.aspect > 0 && framing.aspect < infinity) return framing;
  throw InputError("--aspect", io::quote(aspect) + " is not an aspect",
                   "give equal, auto, or a number above 0");
}

Vec3 parse_point(const std::string& option, const std::string& text) {
  const std::vector<double> numbers = parse_numbers(text);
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
