"""What the benchmark times. A library is named with its variant, as in "r_svm, cluster"."""

from dataclasses import dataclass

PYTHON = ("python_svm", "scikit-learn", "intelex")
R = ("r_svm", "e1071", "kernlab")
OURS = ("python_svm", "r_svm")
LIBSVM = ("python_svm", "scikit-learn", "r_svm", "e1071")

# Sets with this many features are wide.
WIDE = 100
# No setting of the solvers was chosen on these.
HELD_OUT = ("lending", "chicago")
TUNED_ON = (
    *("concrete", "svmguide3", "circle:2000", "svmguide1", "dna", "credit", "taxi@4000", "hpc"),
    *("spambase", "churn", "mnist", "satellite", "income", "ticdata", "letter", "shuttle"),
    *("wa_churn", "stackoverflow"),
)
ON_REFERENCE_BLAS = ("concrete", "svmguide3", "svmguide1", "credit", "spambase", "satellite")
WITH_MEMORY = ("svmguide1", "mnist", "ticdata", "letter", "shuttle")


@dataclass(frozen=True)
class Case:
    section: str
    data: str
    libraries: tuple = PYTHON + R
    task: str = "fit"  # Or "grid", "calibrate" or "startup".
    type: str = "svc"
    kernel: str = "rbf"
    costs: tuple = (1,)
    epsilon: float = 0.1
    sparse: bool = False
    predict_rows: int = 0
    memory: bool = False
    # Runs repeat up to `max_runs` times, until they have taken `budget` seconds.
    max_runs: int = 9
    budget: float = 0.3


def _twice(libraries=PYTHON + R):
    """Python's libraries also run with AVX-512."""
    return (*libraries, *(f"{name}, AVX-512" for name in libraries if name in PYTHON))


def _without(*names):
    return tuple(name for name in PYTHON + R if name not in names)


def _rbf(name):
    libraries = _twice() + ("r_svm, reference BLAS",) * (name in ON_REFERENCE_BLAS)
    memory = name in WITH_MEMORY
    return Case("rbf", name, libraries, costs=(1, 100), predict_rows=5000, memory=memory)


# Rows, then features and the percentage of positives.
RARE = ("2000:1-2", "5000:1-2", "3000:2-5", "20000:2-2")
GRIDS = (
    *("spambase@2000", "credit@2000", "hpc@2000"),
    *(f"{name}@1500" for name in ("stackoverflow", *HELD_OUT)),
)
PRECOMPUTED = _without("intelex", "e1071")
CASES = [
    *map(_rbf, TUNED_ON + HELD_OUT),
    *(Case("tuning", name, (*_twice(LIBSVM), "r_svm, cluster"), "grid") for name in GRIDS),
    *(Case("classes", f"{name}:classes", _twice()) for name in ("mnist", "letter")),
    *(Case("classes", f"blobs:{classes}", memory=True) for classes in (10, 30)),
    # kernlab is many times slower than e1071 here.
    Case("classes", "blobs:100", _twice(_without("kernlab")), memory=True),
    *(
        Case("precomputed", f"{name}@3000", _twice(PRECOMPUTED), kernel="precomputed")
        for name in ("spambase", "stackoverflow", *HELD_OUT)
    ),
    *(
        Case("small", f"{name}@200", _twice(), predict_rows=1, max_runs=50)
        for name in ("spambase", "concrete", *HELD_OUT)
    ),
    Case("family", "satellite", _twice(), kernel="poly"),
    Case("family", "spambase@2000", _twice(), kernel="sigmoid"),
    Case("family", "spambase", _twice(), type="nu_svc"),
    *(Case("family", "satellite:regression", _twice(), type=type) for type in ("svr", "nu_svr")),
    Case("family", "spambase", _twice(_without("intelex")), type="one_class"),
    Case("family", "spambase", _twice(LIBSVM), "calibrate"),
    Case("family", "a9a@10000", _twice(), sparse=True),
    *(
        Case("linear", name, (*LIBSVM, "LIBLINEAR"), kernel="linear")
        for name in ("letter", "shuttle")
    ),
    *(Case("flat", f"rare:{shape}", LIBSVM) for shape in RARE),
    *(Case("flat", name, LIBSVM) for name in ("attrition:first2", "credit:first1")),
    *(
        Case("flat", f"sine:3000:{noise}", LIBSVM, type=type, epsilon=0)
        for noise in ("clean", "noisy")
        for type in ("nu_svr", "svr")
    ),
    *(Case("startup", f"synthetic:{rows}", LIBSVM, "startup") for rows in (200, 2000)),
    Case("scale", "synthetic:2000", OURS, predict_rows=1_000_000, memory=True),
    *(Case("scale", f"synthetic:{rows}", OURS, memory=True) for rows in (10_000, 50_000)),
    *(
        Case("scale", f"synthetic:{rows}", ("python_svm",), memory=True)
        for rows in (100_000, 200_000, 500_000)
    ),
    *(
        Case("quick", name, LIBSVM, costs=(1, 100), predict_rows=5000, budget=0.2)
        for name in ("concrete", "svmguide1", "credit", "spambase")
    ),
    Case("quick", "hpc@600", LIBSVM, "grid"),
    Case("quick", "blobs:20", LIBSVM),
    Case("quick", "spambase@3000", (*OURS, "scikit-learn"), kernel="precomputed"),
    Case("quick", "spambase@200", LIBSVM, max_runs=50),
]
