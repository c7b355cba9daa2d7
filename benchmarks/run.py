"""Run the benchmark, one library at a time. A case's result replaces its earlier one.

Usage: python -m benchmarks.run [SECTION ...] [--only TEXT] [--ours]
The section `quick` runs only when it is named. Neither it nor `--ours` saves anything.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import asdict

from . import datasets, machine, report
from .cases import CASES, OURS, R

SOURCE = datasets.HERE.parent / "r_svm" / "svm.R"
RESULTS = datasets.FOLDER / "results.json"

_FIRST_PYTHON = (
    "import numpy as np; X = np.random.default_rng(0).normal(size=({}, {})); "
    "SVC().fit(X, X[:, 0] * X[:, 1] > 0)"
)
_FIRST_R = "x <- matrix(rnorm({0} * {1}), {0}); y <- factor(x[, 1] * x[, 2] > 0); m <- "
# What loads each library, and its first fit.
STARTUP = {
    "python_svm": ("from python_svm import SVC", _FIRST_PYTHON),
    "scikit-learn": ("from sklearn.svm import SVC", _FIRST_PYTHON),
    "r_svm": (f"source({json.dumps(str(SOURCE))})", _FIRST_R + "svm_fit(x, y)"),
    "e1071": ("library(e1071)", _FIRST_R + "svm(x, y)"),
}


def _startup(library, shape):
    """The time of a whole new process."""
    program = ["Rscript", "-e"] if library in R else [sys.executable, "-c"]
    load, fit = STARTUP[library]
    command, times = [*program, f"{load}; {fit.format(*shape)}"], []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run(command, check=True, env=machine.environment())
        times.append(time.perf_counter() - start)
    return {"C 1": statistics.median(times)}


def _start(name, variant):
    return subprocess.Popen(
        ["Rscript", "worker.R"] if name in R else [sys.executable, "worker.py"],
        cwd=datasets.HERE,
        env=machine.environment(variant),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def _stop(worker):
    """Returns the process's peak megabytes."""
    worker.stdin.close()
    _, status, usage = os.wait4(worker.pid, 0)
    worker.returncode = os.waitstatus_to_exitcode(status)
    worker.stdout.close()
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _run_job(job, library, idle):
    """Python's workers are slow to start, so they wait in `idle` for their next job.

    R's are always new, as a heap that has grown would spare the next job its garbage collections.
    """
    name, _, variant = library.partition(", ")
    memory = job["memory"] and not variant
    reuse = name not in R and not memory
    worker = idle.pop(library) if reuse and library in idle else _start(name, variant)
    print(json.dumps(job | {"library": name, "variant": variant}), file=worker.stdin, flush=True)
    answer = next((line for line in worker.stdout if line.startswith("{")), None)
    if answer and reuse:
        idle[library] = worker
        return json.loads(answer)
    megabytes = _stop(worker)
    if not answer:
        raise subprocess.CalledProcessError(worker.returncode, library)
    return json.loads(answer) | ({"megabytes": megabytes} if memory else {})


def _run_case(case, ours_only, idle):
    rows, columns = shape = datasets.shape(case.data)
    gammas = [factor / columns for factor in (1 / 16, 1 / 4, 1, 4, 16)]
    job = asdict(case) | {
        "file": str(datasets.path(case.data)),
        "source": str(SOURCE),
        "gamma": 1 / columns,
        "coef0": int(case.kernel == "poly"),
        "grid": {"C": [0.1, 1, 10, 100, 1000], "gamma": gammas},
    }
    results = {}
    for library in filter(machine.can_run, case.libraries):
        if library.startswith(OURS) or not ours_only:
            new = case.task == "startup"
            results[library] = _startup(library, shape) if new else _run_job(job, library, idle)
            print(case.section, case.data, library, results[library], file=sys.stderr, flush=True)
    return asdict(case) | {"key": repr(case), "rows": rows, "columns": columns, "results": results}


def _save(case, record):
    """Replace or, with None, remove the case's record. Returns every current case's record."""
    saved = json.loads(RESULTS.read_text()) if RESULTS.exists() else []
    by_key = {old.get("key"): old for old in saved} | {repr(case): record}
    records = [by_key[key] for key in map(repr, CASES) if by_key.get(key)]
    RESULTS.write_text(json.dumps(records))
    return records


def _options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help="by default, all but quick")
    parser.add_argument("--only", default="", help="only the data sets whose name holds this")
    parser.add_argument("--ours", action="store_true", help="leave out the peers")
    options = parser.parse_args()
    if not set(options.sections) <= set(report.SECTIONS):
        parser.error(f"the sections are {', '.join(report.SECTIONS)}")
    options.sections = options.sections or set(report.SECTIONS) - {"quick"}
    return options


def main():
    options = _options()
    cases = [
        case
        for case in CASES
        if case.section in options.sections
        and options.only in case.data
        and datasets.available(case.data)
    ]
    # In a process of its own: a child's peak memory starts from its parent's.
    names = {case.data for case in cases}
    subprocess.run([sys.executable, "-m", "benchmarks.datasets", *names], check=True)
    idle, saved, unsaved, failures = {}, [], [], []
    for case in cases:
        try:
            record = _run_case(case, options.ours, idle)
        except subprocess.CalledProcessError as error:
            record = None
            failures.append(f"{case.section}, {case.data}: {error}")
        if not options.ours and case.section != "quick":
            saved = _save(case, record)
        elif record:
            unsaved.append(record)
    for worker in idle.values():
        _stop(worker)
    if saved:
        report.write(saved, datasets.FOLDER)
    if unsaved:
        report.show(unsaved)
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
