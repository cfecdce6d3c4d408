#include <cmath>
#include <iostream>
#include <poisson3d.hpp>

int main() {
  try {
    const poisson3d::Answer answer = poisson3d::solve(R"(
      grid: {nodes: 50}
      sources: [{charge: 0.3, at: [25, 25, 25]}]
    )");
    std::cout << answer.status << ": " << answer.at(25, 25, 25) << " at the charge, and "
              << answer.charges.at("z_min") << " on the floor\n";
    return std::fabs(answer.at(25, 25, 25) - 0.074966756109) < 1e-9 ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 2;
  }
}
