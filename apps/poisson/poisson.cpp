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

using Teuchos::arcp;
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

// A rank's own points, then those within `reach` of them.
RCP<const Matrix::map_type> with_neighbours(Index first, Index last, Index reach, Index total) {
  Teuchos::Array<Index> points;
  for (Index point = first; point <= last; ++point)
    points.push_back(point);
  for (Index point = std::max(Index(0), first - reach); point < std::min(total, last + 1 + reach); ++point)
    if (point < first || point > last)
      points.push_back(point);
  const auto unknown_size = Teuchos::OrdinalTraits<Tpetra::global_size_t>::invalid();
  return rcp(new Matrix::map_type(unknown_size, points(), 0, Tpetra::getDefaultComm()));
}

// The seven-point Laplacian on n by n by n points, with zero beyond them.
RCP<Matrix> laplacian(Index n) {
  const auto rows = rcp(new Matrix::map_type(n * n * n, 0, Tpetra::getDefaultComm()));
  const Index first = rows->getMinGlobalIndex(), last = rows->getMaxGlobalIndex();
  const auto known = with_neighbours(first, last, n * n, n * n * n);
  // As whole arrays: Debian's Trilinos 13.2 takes quadratic time to insert the rows one by one.
  const auto starts = rcp(new std::vector<size_t>{0});
  const auto columns = rcp(new std::vector<int>);
  const auto values = rcp(new std::vector<double>);
  for (Index row = first; row <= last; ++row) {
    std::map<int, double> entries{{known->getLocalElement(row), 6}};
    for (const Index stride : {Index(1), n, n * n}) {
      const Index along = row / stride % n;
      if (along > 0)
        entries[known->getLocalElement(row - stride)] = -1;
      if (along < n - 1)
        entries[known->getLocalElement(row + stride)] = -1;
    }
    for (const auto &[column, value] : entries) {
      columns->push_back(column);
      values->push_back(value);
    }
    starts->push_back(columns->size());
  }
  const auto matrix = rcp(new Matrix(rows, known, arcp(starts), arcp(columns), arcp(values)));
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
