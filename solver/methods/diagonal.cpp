#include "solver/methods/preconditioner.hpp"

namespace poisson3d {
namespace {

template <class Real>
class Diagonal final : public Preconditioner<Real> {
 public:
  explicit Diagonal(const System<Real>& system)
      : system_(&system), z_(*system.backend, system.layout(), Contents::unset) {}

  Totals apply(Vector<Real>& r, std::vector<double>& /*electrode_z*/) override {
    return system_->with_operator([&]<class Operator>(const Operator& op) {
      return system_->backend->run(
          system_->domain, DivideByDiagonal<Operator, Real>{op, 1, r.nodes.view(), z_.view()});
    });
  }

  void extend(double beta, const AnyPrecision<View>& p) override {
    system_->backend->run(system_->domain, Direction<Real>{z_.view(), static_cast<Real>(beta),
                                                           std::get<View<Real>>(p)});
  }

 private:
  const System<Real>* system_;
  Field<Real> z_;
};

}  // namespace

template <class Real>
std::unique_ptr<Preconditioner<Real>> make_diagonal(const System<Real>& system) {
  return std::make_unique<Diagonal<Real>>(system);
}

template std::unique_ptr<Preconditioner<float>> make_diagonal(const System<float>&);
template std::unique_ptr<Preconditioner<double>> make_diagonal(const System<double>&);

}  // namespace poisson3d
