// Solves Poisson's equation on a cube with Trilinos: a Tpetra matrix, Belos's conjugate gradients, and
// MueLu's multigrid or no preconditioner. Like MueLu's own driver, it exits 0 when the solve falls short.
#include <BelosPseudoBlockCGSolMgr.hpp>
#include <BelosTpetraAdapter.hpp>
#include <MueLu_CreateTpetraPreconditioner.hpp>
#include <Teuchos_CommandLineProcessor.hpp>
#include <Teuchos_StackedTimer.hpp>
#include <Tpetra_Core.hpp>
#include <Tpetra_CrsMatrix.hpp>

namespace {

using Teuchos::RCP;
using Teuchos::rcp;
using Matrix = Tpetra::CrsMatrix<double>;
using Operator = Tpetra::Operator<double>;
using Vector = Tpetra::MultiVector<double>;
using Index = Matrix::global_ordinal_type;
using Problem = Belos::LinearProblem<double, Vector, Operator>;

enum class Preconditioner { multigrid, none };

struct Settings {
  int points = 64, max_iterations = 1000;
  Preconditioner preconditioner = Preconditioner::multigrid;
  double tolerance = 1e-10;
};

template <class Work> auto timed(const char *name, Work work) {
  Teuchos::TimeMonitor monitor(*Teuchos::TimeMonitor::getNewTimer(name));
  return work();
}

// The seven-point Laplacian on n by n by n points, with zero beyond them.
RCP<Matrix> laplacian(Index n) {
  const auto rows = rcp(new Matrix::map_type(n * n * n, 0, Tpetra::getDefaultComm()));
  const auto matrix = rcp(new Matrix(rows, 7));
  for (Index row = rows->getMinGlobalIndex(); row <= rows->getMaxGlobalIndex(); ++row) {
    Teuchos::Array<Index> columns{row};
    for (const Index stride : {Index(1), n, n * n}) {
      const Index along = row / stride % n;
      if (along > 0)
        columns.push_back(row - stride);
      if (along < n - 1)
        columns.push_back(row + stride);
    }
    Teuchos::Array<double> values(columns.size(), -1.0);
    values[0] = 6;
    matrix->insertGlobalValues(row, columns(), values());
  }
  matrix->fillComplete();
  return matrix;
}

RCP<Operator> multigrid(const RCP<Operator> &matrix) {
  Teuchos::ParameterList options;
  options.set("verbosity", "none").set("smoother: type", "CHEBYSHEV").set("coarse: max size", 500);
  return MueLu::CreateTpetraPreconditioner(matrix, options);
}

double norm(const Vector &vector) { return vector.getVector(0)->norm2(); }

void solve(const Settings &settings, std::ostream &out) {
  const auto matrix = timed("Assembly", [&] { return laplacian(settings.points); });

  // The right-hand side comes from a known answer, so that the result can be checked against it.
  Vector answer(matrix->getDomainMap(), 1);
  answer.putScalar(1);
  const auto x = rcp(new Vector(matrix->getDomainMap(), 1)), b = rcp(new Vector(matrix->getRangeMap(), 1));
  matrix->apply(answer, *b);

  const auto problem = rcp(new Problem(matrix, x, b));
  const auto options = Teuchos::parameterList();
  options->set("Maximum Iterations", settings.max_iterations).set("Convergence Tolerance", settings.tolerance);
  Belos::PseudoBlockCGSolMgr<double, Vector, Operator> solver(problem, options);

  const double start = Teuchos::Time::wallTime();
  if (settings.preconditioner == Preconditioner::multigrid)
    problem->setLeftPrec(timed("Multigrid setup", [&] { return multigrid(matrix); }));
  problem->setProblem();
  const bool converged = timed("Solve", [&] { return solver.solve(); }) == Belos::Converged;
  const double seconds = Teuchos::Time::wallTime() - start;

  x->update(-1, answer, 1);
  out << (converged ? "Converged" : "Did not converge") << " in " << solver.getNumIters() << " iterations\n"
      << "Relative error: " << norm(*x) / norm(answer) << "\n"
      << "Setup and solve took " << seconds << " s\n";
}

} // namespace

int main(int argc, char **argv) {
  Tpetra::ScopeGuard mpi_and_kokkos(&argc, &argv);
  const auto ranks = Tpetra::getDefaultComm();
  Teuchos::oblackholestream silence;
  std::ostream &out = ranks->getRank() == 0 ? std::cout : silence;

  Settings settings;
  const Preconditioner choices[] = {Preconditioner::multigrid, Preconditioner::none};
  const char *names[] = {"multigrid", "none"};
  Teuchos::CommandLineProcessor command(false);
  command.setOption("points", &settings.points, "along each edge of the cube");
  command.setOption("max-iterations", &settings.max_iterations, "after which the solver gives up");
  command.setOption("preconditioner", &settings.preconditioner, 2, choices, names);
  if (command.parse(argc, argv) != Teuchos::CommandLineProcessor::PARSE_SUCCESSFUL)
    return 2;

  const auto timers = rcp(new Teuchos::StackedTimer("Poisson"));
  Teuchos::TimeMonitor::setStackedTimer(timers);
  out << settings.points << "^3 unknowns on " << ranks->getSize() << " ranks\n";
  solve(settings, out);
  timers->stopBaseTimer();

  Teuchos::StackedTimer::OutputOptions layout;
  layout.output_fraction = layout.output_minmax = true;
  timers->report(out, ranks, layout);
}
