"""The processor and BLAS that each variant of a library runs on."""

import json
import os
import platform
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

_INFO = Path("/proc/cpuinfo")
CPU = _INFO.read_text() if _INFO.exists() else ""
HAS_AVX512 = "avx512f" in CPU
# oneDAL has no such variable for its own kernels. On an AMD EPYC it picks AVX2 by itself.
WITHOUT_AVX512 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
    # Left to size its blocks for a newer processor's larger cache, that kernel can crash.
    "OPENBLAS_L2_SIZE": "512",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}
NOT_INHERITED = (*WITHOUT_AVX512, "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS")
# `make bench` installs it.
REFERENCE_BLAS = Path(__file__).parents[1] / "build" / "netlib" / "lib"


def can_run(library):
    variant = library.partition(", ")[2]
    return {"AVX-512": HAS_AVX512, "reference BLAS": sys.platform == "linux"}.get(variant, True)


def environment(variant=""):
    result = {name: value for name, value in os.environ.items() if name not in NOT_INHERITED}
    if HAS_AVX512 and variant != "AVX-512":
        result |= WITHOUT_AVX512
    if variant == "reference BLAS":
        # R's run path outranks LD_LIBRARY_PATH.
        result["LD_PRELOAD"] = f"{REFERENCE_BLAS}/libblas.so.3:{REFERENCE_BLAS}/liblapack.so.3"
    return result


def _blas(variant):
    command = [sys.executable, "-m", "threadpoolctl", "-i", "numpy"]
    pools = json.loads(subprocess.check_output(command, env=environment(variant)))
    return next(pool for pool in pools if pool["user_api"] == "blas")


def describe():
    found, blas = re.search(r"model name\s*: (.*)", CPU), _blas("")
    native = f" ({_blas('AVX-512').get('architecture')} for AVX-512)" if HAS_AVX512 else ""
    in_r = (
        'cat(sep = "", "R ", format(getRversion()), " on ", basename(La_library()), ", e1071 ", '
        'format(packageVersion("e1071")), ", kernlab ", format(packageVersion("kernlab")))'
    )
    packages = ("numpy", "numba", "scikit-learn", "scikit-learn-intelex")
    return (
        f"{found[1] if found else platform.processor()}, {os.cpu_count()} cores; "
        f"{blas['internal_api']} {blas['version']} "
        f"with its {blas.get('architecture')} kernel{native}; "
        + "".join(f"{name} {version(name)}, " for name in packages)
        + subprocess.check_output(["Rscript", "-e", in_r], text=True)
        + "."
    )
