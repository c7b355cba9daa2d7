"""Time one Python library. Reads a line of JSON for each job, and prints its times as JSON."""

import json
import statistics
import sys
import time
from contextlib import nullcontext
from functools import partial
from importlib import import_module

import numpy as np
from scipy import sparse

MODULES = {"python_svm": "python_svm", "scikit-learn": "sklearn.svm", "intelex": "sklearnex.svm"}
CLASSES = {
    "svc": "SVC",
    "nu_svc": "NuSVC",
    "svr": "SVR",
    "nu_svr": "NuSVR",
    "one_class": "OneClassSVM",
}


def compilations():
    """Records each time that Numba compiles code or loads it from disk."""
    event = sys.modules.get("numba.core.event")
    return event.install_recorder("numba:compiler_lock") if event else nullcontext()


def timed(call, job):
    """The median time of the runs that fit in the job's budget, and the last result.

    A first run that needs more compiled code than the warm-up loaded does not count.
    """
    times, cold = [], True
    with compilations() as recorder:
        while len(times) < job["max_runs"] and sum(times) < job["budget"]:
            start = time.perf_counter()
            result = call()
            times.append(time.perf_counter() - start)
            if cold and recorder and recorder.buffer:
                times, cold = [], False
    return statistics.median(times), result


def make_model(job, cost):
    if job["library"] == "LIBLINEAR":
        return import_module("sklearn.svm").LinearSVC(C=cost, loss="hinge")
    model = getattr(import_module(MODULES[job["library"]]), CLASSES[job["type"]])
    options = {name: job[name] for name in ("kernel", "gamma", "coef0")}
    if job["type"] in ("svc", "svr", "nu_svr"):
        options["C"] = cost
    if job["type"] == "svr":
        options["epsilon"] = job["epsilon"]
    if job["library"] == "python_svm" and job["kernel"] == "sigmoid":
        options["indefinite"] = "repair"
    return model(cache_size=1000, **options)


def fit(job, X, y, cost):
    model, ours = make_model(job, cost), job["library"] == "python_svm"
    if job["task"] == "grid":
        if ours:
            return import_module("python_svm").tune(model, X, y, job["grid"], folds=5)
        search = import_module("sklearn.model_selection").GridSearchCV
        model = search(model, job["grid"], cv=5, n_jobs=-1)
    elif job["task"] == "calibrate" and ours:
        model = import_module("python_svm").CalibratedSVC(model)
    elif job["task"] == "calibrate":
        calibrate = import_module("sklearn.calibration").CalibratedClassifierCV
        model = calibrate(model, ensemble=False, n_jobs=-1)
    return model.fit(X, y)


def as_input(job, X):
    if job["kernel"] == "precomputed":
        return import_module("sklearn.metrics.pairwise").rbf_kernel(X, gamma=job["gamma"])
    return sparse.csr_matrix(X) if job["sparse"] else X


def warm_up(job, X, y):
    """Start the library's threads and workers, on some rows of at most three classes."""
    rows = np.flatnonzero((y < y.min() + 3) | job["type"].endswith("svr"))
    some = rows[:: np.clip(len(rows) // 500, 1, 25)]
    small = job | {"grid": {name: values[1:3] for name, values in job["grid"].items()}}
    model = fit(small, as_input(job, X[some]), y[some], 1)
    if job["predict_rows"]:
        model.predict(X[some])


def load_compiled_code():
    """Small fits do without it in a new process, but use it in a warm one."""
    X = np.random.default_rng(0).normal(size=(2000, 5))
    import_module("python_svm").SVC().fit(X, X[:, 0] * X[:, 1] > 0).predict(X)


def measure(job):
    values = np.fromfile(job["file"])
    rows, columns = values[:2].astype(int)
    X, y = values[2:-rows].reshape(columns, rows).T.copy(), values[-rows:].copy()
    del values
    if job["library"] == "python_svm":
        load_compiled_code()
    warm_up(job, X, y)
    X = as_input(job, X)
    fits = {f"C {cost}": timed(partial(fit, job, X, y, cost), job) for cost in job["costs"]}
    if job["predict_rows"]:
        new = X[np.arange(job["predict_rows"]) % rows]
        fits["predict"] = timed(partial(fits["C 1"][1].predict, new), job)
    return {name: seconds for name, (seconds, _) in fits.items()}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(measure(json.loads(line))), flush=True)
