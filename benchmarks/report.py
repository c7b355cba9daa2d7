"""The benchmark's Markdown tables and chart. A timing is a record and one measure in it."""

from statistics import geometric_mean

from . import machine
from .cases import HELD_OUT, WIDE

SECTIONS = {
    "rbf": "Two classes, RBF kernel",
    "tuning": "Grid search",
    "classes": "Many classes",
    "precomputed": "Precomputed kernel",
    "small": "Small inputs",
    "family": "Other kernels and models",
    "linear": "Linear kernel",
    "flat": "Flat problems",
    "startup": "A new process, to the end of its first fit",
    "scale": "Growth",
    "quick": "Quick",
}
R_PEERS = ("e1071", "kernlab")
# Ours, and the peers whose fastest it is set against.
RATIOS = {
    "scikit-learn": ("python_svm", ["scikit-learn"]),
    "intelex": ("python_svm", ["intelex"]),
    "R's faster peer": ("r_svm", R_PEERS),
    "scikit-learn, AVX-512": ("python_svm, AVX-512", ["scikit-learn, AVX-512"]),
    "intelex, AVX-512": ("python_svm, AVX-512", ["intelex, AVX-512"]),
    "R, reference BLAS": ("r_svm, reference BLAS", R_PEERS),
    "R, cluster": ("r_svm, cluster", R_PEERS),
    "LIBLINEAR": ("python_svm", ["LIBLINEAR"]),
}
SUMMARISED = list(RATIOS)[:5]
# The peers' times with AVX-512 are in results.json only.
COLUMNS = (
    *("python_svm", "python_svm, AVX-512", "scikit-learn", "intelex", "LIBLINEAR"),
    *("r_svm", "r_svm, reference BLAS", "r_svm, cluster", *R_PEERS),
)


def _figure(value):
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _table(header, rows):
    """Rows and columns with no figure are left out."""
    rows = [row for row in rows if any(row[1:])]
    kept = [k for k in range(len(header)) if any(row[k] for row in rows)]
    lines = [header, ["---"] + ["---:"] * (len(header) - 1), *rows] if rows else []
    return "\n".join("| " + " | ".join(line[k] for k in kept) + " |" for line in lines)


def _value(timing, library, unit=1):
    record, measure = timing
    value = record["results"].get(library, {}).get(measure)
    return value and unit * value


def _ratio(timing, name):
    ours, peers = RATIOS[name]
    seconds, others = _value(timing, ours), [t for peer in peers if (t := _value(timing, peer))]
    return min(others) / seconds if seconds and others else None


def _held_out(record):
    return record["data"].partition("@")[0] in HELD_OUT


def _name(timing):
    record, measure = timing
    shape = f"{record['rows']:,} × {record['columns']}" + ", held out" * _held_out(record)
    details = [record[key] for key in ("type", "kernel", "task")]
    details = [detail for detail in details if detail not in ("svc", "rbf", "fit")]
    if measure.startswith("C") and len(record["costs"]) > 1:
        details.append(measure)
    return ", ".join([f"{record['data'].partition('@')[0]} ({shape})", *details])


def _fits(records):
    return [(record, f"C {cost}") for record in records for cost in record["costs"]]


def _predictions(records):
    return [(record, "predict") for record in records if record["predict_rows"]]


def _summary_lines(records):
    """Each line's label and timings, its targets against scikit-learn, intelex and R's peers, and
    the ratio that stands for R if it is not the usual one."""
    of = {name: [r for r in records if r["section"] == name] for name in SECTIONS}
    rbf, grids, classes = _fits(of["rbf"]), _fits(of["tuning"]), _fits(of["classes"])
    narrow = [fit for fit in rbf if fit[0]["columns"] < WIDE]
    wide = [fit for fit in rbf if fit[0]["columns"] >= WIDE]
    real = [fit for fit in classes if fit[0]["data"].endswith(":classes")]
    hundred = [fit for fit in classes if fit[0]["data"] == "blobs:100"]
    same = [fit for fit in rbf if _ratio(fit, "R, reference BLAS")]
    none = (None, None, None)
    yield "RBF fit", rbf, (10, 8, 2), None
    yield f"Worst RBF fit, under {WIDE} features", narrow, (3, 3, 0.8), None
    yield "Worst RBF fit, wide data", wide, (3, 1.5, 0.8), None
    yield "Predict", _predictions(of["rbf"]), (40, 3, 2), None
    yield "Grid search", grids, (10, None, 2), None
    yield "Grid search, on a cluster of two", grids, (None, None, 3.5), "R, cluster"
    yield "10 to 26 classes (MNIST and letter)", real, (3, 3, 1), None
    yield "100 classes of 50 rows", hundred, (1, 1, 0.25), None
    yield "Precomputed kernel, 3,000 rows", _fits(of["precomputed"]), (1, None, None), None
    yield "200 rows, in a warm process", _fits(of["small"]), (0.5, 0.5, 0.5), None
    yield "RBF fit, smaller sets, reference BLAS", same, none, "R, reference BLAS"
    yield "The same fits, OpenBLAS", same, none, "R's faster peer"
    yield "Linear fit", _fits(of["linear"]), none, None
    for fit in _fits(of["family"]):
        yield _name(fit), [fit], none, None


def _against_target(timings, name, combine, target):
    ratios = [ratio for timing in timings if name and (ratio := _ratio(timing, name))]
    if not ratios:
        return ""
    ratio = combine(ratios)
    if target is None:
        return _figure(ratio)
    return f"{_figure(ratio)} ({target})" if ratio >= target else f"**{_figure(ratio)}** ({target})"


def _summary(title, records):
    rows = []
    for label, timings, targets, r_only in _summary_lines(records):
        names = [None, None, r_only, None, None] if r_only else SUMMARISED
        combine = min if label.startswith("Worst") else geometric_mean
        cells = zip(names, targets + targets[:2], strict=True)
        rows.append([label, *(_against_target(timings, n, combine, t) for n, t in cells)])
    return _table([title, *SUMMARISED], rows)


def _ratios(records, below):
    rows = []
    for timing in _fits(records) + _predictions(records):
        ratios = [_ratio(timing, name) for name in RATIOS]
        label = _name(timing) + ", predict" * (timing[1] == "predict")
        rows.append([label, *(_figure(r) if r and r < below else "" for r in ratios)])
    return _table(["Peer's time ÷ ours", *RATIOS], rows)


def _measures(title, timings, unit):
    rows = [[_name(t), *(_figure(_value(t, name, unit)) for name in COLUMNS)] for t in timings]
    return _table([title, *COLUMNS], rows)


def _sections(records):
    for name, title in SECTIONS.items():
        if not (own := [record for record in records if record["section"] == name]):
            continue
        unit, symbol = (1, "s") if name in ("tuning", "scale") else (1000, "ms")
        rows = max(record["predict_rows"] for record in own)
        predict = "one row" if rows == 1 else f"{rows:,} rows"
        yield f"### {title}"
        fit = "25 cells × 5 folds" if name == "tuning" else "Fit"
        yield _measures(f"{fit}, {symbol}", _fits(own), unit)
        yield _measures(f"Predict {predict}, {symbol}", _predictions(own), unit)
        yield _measures("Peak MB of the process", [(record, "megabytes") for record in own], 1)


def _chart(fits, file):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1.2 + 0.22 * len(fits)), layout="constrained")
    axes = figure.subplots()
    for name, label, marker in (
        ("scikit-learn", "Python: scikit-learn", "o"),
        ("intelex", "Python: intelex", "s"),
        ("R's faster peer", "R: faster of e1071 and kernlab", "^"),
    ):
        axes.plot([_ratio(fit, name) for fit in fits], list(map(_name, fits)), marker, label=label)
    axes.axvline(1, color="black", linewidth=1)
    axes.set(
        xscale="log", xlabel="Peer's fit time ÷ ours, without AVX-512 (above 1, ours is faster)"
    )
    ticks = [0.5, 1, 2, 3, 6, 10, 20, 40]
    axes.set_xticks(ticks, map(str, ticks))
    axes.minorticks_off()
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(file, dpi=90)


def show(records):
    """Print the times and every ratio."""
    print(*filter(None, [*_sections(records), _ratios(records, float("inf"))]), sep="\n\n")


def write(records, folder):
    """Print the tables, and save them and the chart in `folder`."""
    parts = [
        machine.describe(),
        "### Summary",
        "Each figure is the peer's time ÷ ours. Its target is in brackets, and a miss is bold.",
        _summary("All sets", records),
        _summary("Held-out sets", list(filter(_held_out, records))),
        "### Where a peer is faster",
        _ratios(records, below=1) or "Nowhere.",
        *_sections(records),
    ]
    text = "\n\n".join(filter(None, parts)) + "\n"
    (folder / "results.md").write_text(text, encoding="utf-8")
    if fits := _fits(record for record in records if record["section"] == "rbf"):
        _chart(fits, folder / "speed.png")
    print(text)
