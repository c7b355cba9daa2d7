"""A fit needs no disk, finds its threads whatever is loaded, and keeps to its memory."""

import os
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from joblib import cpu_count
from sklearn.metrics.pairwise import rbf_kernel
from threadpoolctl import threadpool_limits

import python_svm
from python_svm import SVC
from python_svm.solver import threads

FIT = """
import numpy as np, python_svm, python_svm.solver.compiled.stored
X = np.random.default_rng(0).normal(size=(400, 3))
model = python_svm.SVC().fit(X, X[:, 0] > 0)
print(python_svm.__file__, model.certificate_.kkt_violation < 1e-9)
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"


def printed(code, folder=None, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA_", "XDG_"))}
    command = [sys.executable, "-B", "-c", code]
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=folder, env=inherited | variables
    )
    assert not done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("full", [False, True], ids=["read-only", "full disk"])
def test_it_fits_where_nothing_can_be_written(full, tmp_path):
    package = tmp_path / "python_svm"
    source = Path(python_svm.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    if not full:  # A file in a folder's place stops even the superuser.
        for module in package.rglob("__init__.py"):
            module.with_name("__pycache__").touch()
    found = printed(FULL_DISK * full + FIT, tmp_path, HOME=os.devnull)
    assert found == [str(package / "__init__.py"), "True"]
    assert not [*package.rglob("*.nbc")]


def test_cvxopts_serial_blas_sets_no_limit():
    code = (
        "import cvxopt, threadpoolctl; from python_svm.solver import threads\n"
        "with threadpoolctl.threadpool_limits(2), threads.own_threads():\n"
        "    print(threads.allowed_threads())"
    )
    assert printed(code) == ["2"]


@pytest.mark.parametrize("limit", [1, 2])
def test_without_a_blas_the_limit_is_openmps(monkeypatch, limit):
    monkeypatch.setattr(threads, "_libraries", list)
    with threadpool_limits(limit), threads.own_threads():
        assert threads.allowed_threads() == min(limit, cpu_count())


def test_a_function_kernel_keeps_to_the_budget():
    X = np.random.default_rng(0).normal(size=(3900, 10))
    y = X[:, 0] + X[:, 1] * X[:, 2] > 0
    expected = SVC(gamma=0.1).fit(X, y)
    tracemalloc.start()
    try:
        model = SVC(kernel=rbf_kernel, cache_size=10).fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2 * 10 * 2**20
    assert np.abs(model.alpha_ - expected.alpha_).max() < 1e-8
