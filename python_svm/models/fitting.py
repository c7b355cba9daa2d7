"""Fit all of a model's machines, and gather them in LIBSVM's layout: a column per training row,
where a row of class c keeps its coefficient against class o in row o if o < c, else in o - 1."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import Bunch

from ..solver.base import EPS, Array, ConvergenceError, Settings
from ..solver.budget import dense_megabytes, stored_rows
from ..solver.certificate import ZERO_NOISE, Certificate, check_promise
from ..solver.kernel.kernels import LinearPoints
from ..solver.progress import Progress
from ..solver.solve import AUTO_QP_VARIABLES
from ..solver.threads import allowed_threads
from .expansion import Expansion, zero_band
from .kernel_types import kernel_type
from .machines import AUTO_QP_MACHINES, Fitter, Part, Solved, machine_parts
from .parallel import run_all
from .training import Space

# From this many multiply-adds a kernel value, the pairs of classes share one stored matrix.
SHARED_TERMS = 128


class Fit(NamedTuple):
    expansion: Expansion
    certificate: Bunch
    # The solver's steps in each machine.
    steps: Array


def fit_machines(params: dict[str, Any], space: Space) -> Fit:
    training, points, cache_size = space.training, space.points, params["cache_size"]
    parts = machine_parts(params, training)
    count, largest = sum(len(part.number) for part in parts), parts[0].rows.shape[1]
    many = params["solver"] == "auto" and count > AUTO_QP_MACHINES
    if many or largest > AUTO_QP_VARIABLES:
        points = points.compiled()
    if count > 1 and training.kernel.name != "linear":
        costly = points.terms >= SHARED_TERMS
        if costly and len(points) <= stored_rows(cache_size / 2):
            points = points.stored()
    # Machines share the cores where the budget holds several at once; else each one's tiles do.
    threads = points.thread_safe and allowed_threads() * dense_megabytes(largest) <= cache_size
    with Progress() as progress:
        settings = Settings("working_set" if many else params["solver"], cache_size, progress)
        is_convex = "working sets only" not in space.convexity
        fitter = Fitter(training.sample.kind, params, points, training.cost, settings, is_convex)
        n_jobs = params.get("n_jobs")
        threads &= n_jobs is None and not params["verbose"]
        results = run_all(fitter, [(part,) for part in parts], n_jobs, threads)
    fit = _gather([solved for result in results for solved in result], count, space)
    if (violation := fit.certificate.kkt_violation) > (params["tol"] or np.inf):
        raise ConvergenceError(
            f"`tol` = {params['tol']:g} cannot be met: rounding leaves a KKT violation of "
            f"{violation:.2g}. Raise `tol`, or pass None."
        )
    return fit


def _gather(results: list[Solved], count: int, space: Space) -> Fit:
    training = space.training
    share = np.zeros((max(part.slot.max() for part, _, _ in results) + 1, len(training.cost)))
    at_bound, bias = np.zeros(share.shape, dtype=bool), np.empty(count)
    steps = np.empty(count, dtype=int)
    for part, machine, taken in results:
        check_promise(machine.certificate)
        cells = part.slot, part.rows
        share[cells], at_bound[cells] = machine.share, machine.at_bound
        bias[part.number], steps[part.number] = machine.bias, taken
    certificate = combine_certificates([solved.machine.certificate for solved in results])
    w = None
    if training.kernel.name == "linear":
        w = _uncentre([solved.part for solved in results], share, bias, certificate, space)
    certificate.convexity = space.convexity
    _widen_errors(certificate, share, space)
    # Copies of a row that is not at a bound could split its coefficient any way.
    if ((share != 0) & ~at_bound & (np.bincount(training.position) > 1)).any():
        certificate.alpha_unique = False
    # Each merged row's coefficient is shared among its copies.
    sample, used = training.sample, np.flatnonzero(share.any(axis=0)[training.position])
    merged = training.position[used]
    expansion = Expansion(
        training.kernel,
        training.scaling,
        sample.rows[used],
        kernel_type(training.kernel.name).vectors(training.X, merged),
        np.zeros_like(used) if sample.classes is None else sample.target[used],
        share[:, merged] * sample.cost[used],
        bias,
        w,
        0.0 if sample.kind.target == "values" else zero_band(certificate.rounding_floor),
        at_bound[:, merged],
    )
    return Fit(expansion, certificate, steps)


def _widen_errors(certificate: Bunch, share: Array, space: Space) -> None:
    """Adds the rounding that the solver's own problem does not show."""
    training = space.training
    if space.repair and certificate.rounding_floor:
        # An eigendecomposition rounds every entry by the size of whole rows.
        floor = EPS * space.repair[0] * float(np.linalg.norm(share * training.cost))
        certificate.alpha_error *= 1 + floor / certificate.rounding_floor
        certificate.rounding_floor += floor
        # Predictions use the kernel as given.
        certificate.decision_error += space.repair[1] * certificate.alpha_error
    if training.kernel.name == "linear" and training.scaling is not None:
        # The bias that users see is f at their own origin, however far that is from the rows.
        origin = np.linalg.norm(training.scaling.center / training.scaling.scale)
        error = certificate.decision_error + ZERO_NOISE * certificate.rounding_floor
        certificate.decision_error += error * origin / np.sqrt(space.points.diagonal().max() or 1)


def _uncentre(
    parts: list[Part], share: Array, bias: Array, certificate: Bunch, space: Space
) -> Array:
    """The linear machines' w. Restates their bias and rounding floor for the rows as given."""
    training, floor = space.training, 0.0
    w = np.empty((len(bias), training.X.shape[1]))
    for part in parts:
        lines = np.atleast_1d(part.number), np.atleast_2d(part.rows), np.atleast_2d(part.slot)
        for number, rows, slot in zip(*lines, strict=True):
            used = share[slot, rows].nonzero()[0]
            coef = share[slot[used], rows[used]] * training.cost[rows[used]]
            support = training.X[rows[used]]
            if space.centre is None:
                w[number] = support.T @ coef
                continue
            w[number] = (support - space.centre).T @ coef
            bias[number] -= w[number] @ space.centre
            own, vectors = LinearPoints(training.X[rows]), LinearPoints(support)
            floor = max(floor, own.product_and_size(vectors, coef, abs(coef))[:, 1].max())
            certificate.rounding_floor = float(EPS * floor)
    return w


def combine_certificates(certificates: list[Certificate]) -> Bunch:
    """The summed gap and objective, uniqueness in all, and the worst of the rest."""
    rules = {"duality_gap": np.add, "dual_objective": np.add, "bias_unique": np.logical_and}
    combined = Bunch()
    for name in vars(certificates[0]):
        values = [getattr(certificate, name) for certificate in certificates]
        if name == "alpha_unique":
            combined[name] = False not in values and (None not in values or None)
        else:
            joined = np.concatenate(values, axis=None)
            combined[name] = rules.get(name, np.maximum).reduce(joined).item()
    return combined
