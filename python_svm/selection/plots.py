"""Pictures: a model's boundary over two features, and a grid search's heat map."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..models.base import BaseSVM
from ..models.estimators import Classifier, Regressor
from ..models.inputs import Table, check_column, check_numbers
from ..models.multiclass import pair_numbers
from ..solver.base import Array
from .calibration import CalibratedSVC
from .metrics import score_merit
from .tuning import Tuning, describe_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#999999")
REGION_OPACITY = 0.18
MESH_SIDE = 200
# The space around the rows, as a share of their range.
PADDING = 0.08


def plot_boundary(
    model: BaseSVM | CalibratedSVC, X: Table, y: ArrayLike | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the rows over a model of two numeric features, and return the matplotlib axes.

    The boundary is solid, the margins of a two-class model are dashed, and support vectors are
    ringed. Regression is shaded by its prediction. `y` colours the rows; they need not be the
    training rows.

    >>> from python_svm import SVC
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> plot_boundary(SVC().fit(X, y), X, y).get_xlabel()
    'x1'
    """
    machine = model.estimator_ if isinstance(model, CalibratedSVC) else model
    if not isinstance(machine, BaseSVM):
        raise TypeError(f"`model` must be one of python_svm's models; got {model!r}.")
    rows, rings = _plane(machine, X)
    seen = np.vstack([rows, rings])
    pad = PADDING * np.where(np.ptp(seen, axis=0) > 0, np.ptp(seen, axis=0), 1.0)
    mesh = np.meshgrid(*np.linspace(seen.min(axis=0) - pad, seen.max(axis=0) + pad, MESH_SIDE).T)
    cells = np.column_stack([side.ravel() for side in mesh])
    ax = _axes(ax)
    if isinstance(machine, Regressor):
        _draw_regression(ax, mesh, machine.predict(cells), rows, y)
    else:
        _draw_regions(ax, mesh, model, machine, cells)
        _draw_rows(ax, rows, y, getattr(machine, "classes_", None))
    across, up = rings.T
    ax.scatter(across, up, s=48, c="none", edgecolors="black", linewidths=0.6, gid="support")
    names = getattr(machine, "feature_names_in_", ("x1", "x2"))
    ax.set(xlabel=_literal(names[0]), ylabel=_literal(names[1]))
    return ax


def plot_tuning(tuning: Tuning, ax: Axes | None = None) -> Axes:
    """Draw the scores as a heat map, with the winner framed, and return the matplotlib axes.

    The axes are the first two parameters that vary. Any others are held at their best values.

    >>> from python_svm import SVC, tune
    >>> X, y = [[x] for x in range(20)], [x < 10 for x in range(20)]
    >>> plot_tuning(tune(SVC(), X, y, {"C": [1, 10], "gamma": [0.1, 1]})).get_ylabel()
    'gamma'
    """
    grid = tuning.grid
    shown = [name for name in grid if len(grid[name]) > 1][:2] or list(grid)[:1]
    shape = [len(values) for values in grid.values()]
    best = dict(zip(grid, np.unravel_index(tuning.best_index, shape), strict=True))
    scores = tuning.table[tuning.metric].to_numpy().reshape(shape)
    scores = scores[tuple(slice(None) if name in shown else best[name] for name in grid)]
    scores = scores.reshape(len(scores), -1)
    ax = _axes(ax)
    merit = score_merit(tuning.metric, scores)
    merit = (merit - merit.min()) / (np.ptp(merit) or 1.0)
    ax.imshow(merit.T, origin="lower", aspect="auto", cmap="viridis", vmin=0, vmax=1)
    for (i, j), score in np.ndenumerate(scores):
        ink = "black" if merit[i, j] > 0.5 else "white"
        ax.text(i, j, f"{score:#.3g}", ha="center", va="center", color=ink)
    i, j = [*(best[name] for name in shown), 0][:2]
    frame = 0.47 * np.array([[-1, 1, 1, -1], [-1, -1, 1, 1]])
    ax.fill(i + frame[0], j + frame[1], fill=False, edgecolor="black", linewidth=2)
    ax.set(title=f"Cross-validated {tuning.metric}", yticks=[])
    for axis, name in zip((ax.xaxis, ax.yaxis), shown, strict=False):
        axis.set_ticks(range(len(grid[name])), [_literal(describe_value(v)) for v in grid[name]])
        axis.set_label_text(name)
    return ax


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("Pictures need matplotlib: pip install matplotlib") from error
    return pyplot.subplots(layout="constrained")[1]


def _literal(label: Any) -> str:
    """Text that matplotlib will not read as mathematics."""
    return str(label).replace("$", r"\$")


def _plane(machine: BaseSVM, X: Table) -> tuple[Array, Array]:
    """The rows and the support vectors, in the features' own units."""
    width, encoding = machine.n_features_in_, machine.encoding_
    if width != 2 or machine.expansion_.precomputed or (encoding and encoding.all_steps):
        raise ValueError("A boundary can be drawn only for a model of two numeric features.")
    rows, rings = (
        part if isinstance(part, np.ndarray) else part.toarray()
        for part in (machine.encode(X), machine.support_vectors_)
    )
    scaling = machine.expansion_.scaling
    return rows, rings if scaling is None else rings * scaling.scale + scaling.center


def _draw_level(ax: Any, mesh: Any, values: Array, level: float, style: str, width: float) -> None:
    if values.min() < level < values.max():
        values = values.reshape(mesh[0].shape)
        ax.contour(*mesh, values, [level], colors="black", linestyles=style, linewidths=width)


def _leads(model: Any, machine: Any, f: Array) -> Array:
    """Regions by cells: positive within the region, and 0 on its border."""
    if model is machine and f.shape[1] == 1:
        return f.T * [[-1], [1]] if isinstance(machine, Classifier) else f.T
    if model is machine:
        # Votes jump at a border. The class's nearest pairwise boundary gives a smooth line.
        winner, pairs = machine._labels(f), enumerate(pair_numbers(len(machine.classes_)))
        nearest = np.array([np.abs(f[:, np.delete(own, c)]).min(axis=1) for c, own in pairs])
        return np.where(winner == np.arange(len(nearest))[:, None], nearest, -nearest)
    shares = model._merits(f).T
    second, first = np.sort(shares, axis=0)[-2:]
    return shares - np.where(shares == first, second, first)


def _draw_regions(ax: Any, mesh: Any, model: Any, machine: Any, cells: Array) -> None:
    f = machine._evaluate(cells, np.asarray)
    leads = _leads(model, machine, f)
    for k, lead in enumerate(leads):
        if lead.max() > 0:
            fill = {"colors": [COLOURS[k % len(COLOURS)]], "alpha": REGION_OPACITY}
            ax.contourf(*mesh, lead.reshape(mesh[0].shape), [0, lead.max()], **fill)
    for lead in leads[: max(len(leads) - 1, 1)]:
        _draw_level(ax, mesh, lead, 0, "solid", 1.2)
    if f.shape[1] == 1 and isinstance(machine, Classifier):
        for margin in (-1, 1):
            _draw_level(ax, mesh, f, margin, "dashed", 0.7)


def _draw_rows(ax: Any, rows: Array, y: Any, classes: Array | None) -> None:
    if y is None or classes is None:
        ax.scatter(*rows.T, s=12, c="dimgrey", linewidths=0)
        return
    y = check_column(y, "y", len(rows))
    unknown = ~np.isin(y, classes)
    if unknown.any():
        raise ValueError(f"`y` must hold the model's classes; got {y[unknown].tolist()[0]!r}.")
    dots = [
        ax.scatter(*rows[y == label].T, s=12, c=COLOURS[k % len(COLOURS)], linewidths=0)
        for k, label in enumerate(classes)
    ]
    ax.legend(dots, map(_literal, classes), loc="upper right", fontsize="small")


def _draw_regression(ax: Any, mesh: Any, values: Array, rows: Array, y: Any) -> None:
    targets = values[:0] if y is None else check_numbers(y, "y", len(rows))
    both = np.concatenate([values, targets])
    shades = {"cmap": "viridis", "vmin": both.min(), "vmax": both.max()}
    image = ax.pcolormesh(*mesh, values.reshape(mesh[0].shape), rasterized=True, **shades)
    colour = {"c": "dimgrey"} if y is None else {"c": targets, **shades}
    ax.scatter(*rows.T, s=16, edgecolors="white", linewidths=0.4, **colour)
    ax.figure.colorbar(image, ax=ax)
