// This file compiles as it stands. Each MISUSE adds one line that must not.

#include <vector>

#include "solver/backend/field.hpp"

using namespace poisson3d;

double misuse(Backend& backend, Field<double>& field, std::vector<double>& host) {
  View<double> view = field.view();
  const View<const double> reader = view;
  backend.run(Domain::over(field.layout()), Add<double>{reader, 1, host.front(), view});
#if MISUSE == 1  // A host pointer as a kernel's argument.
  backend.run(Domain::over(field.layout()), Add<double>{host.data(), 1, 0, view});
#elif MISUSE == 2   // A view of host memory.
  view = View<double>(host.data(), field.layout());
#elif MISUSE == 3   // Indexing a view on the host.
  host[0] = view[0];
#elif MISUSE == 4   // Making a node, to index with.
  host[0] = view[Node({}, 0, {}, 0, false)];
#elif MISUSE == 5   // A field's pointer.
  host[0] = *field.data_;
#elif MISUSE == 6   // A view's pointer.
  host[0] = *view.data_;
#elif MISUSE == 7   // Writing through a view that reads.
  backend.run(Domain::over(field.layout()), Add<double>{reader, 1, 0, reader});
#elif MISUSE == 8   // A view that outlives its field.
  view = Field<double>(backend, field.layout()).view();
#elif MISUSE == 9   // Two owners of one block.
  const Field<double> copy = field;
#elif MISUSE == 10  // Raw memory from a back end.
  backend.allocate(8);
#elif MISUSE == 11  // The wrong precision.
  backend.run(Domain::over(field.layout()), Add<float>{{}, 1, 0, view});
#endif
  return reader ? field.read().front() : 0;
}
