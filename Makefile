PYTHON ?= python3
ENV := $(CURDIR)/.conda
READY := .conda/.ready
# The environment needs no activation. The user's own R profile and libraries stay out of it.
RUN := PATH="$(ENV)/bin:$$PATH" R_HOME="$(ENV)/lib/R" R_LIBS= R_LIBS_USER=NULL \
	R_PROFILE_USER=/dev/null R_ENVIRON_USER=/dev/null PYTHONNOUSERSITE=1

.PHONY: setup parity soak test lint bench

setup: $(READY)

.conda/.built: environment.yml tools/build_env.py
	$(PYTHON) -m venv .bootstrap
	.bootstrap/bin/pip install --quiet py-rattler==0.30.0 pyyaml
	.bootstrap/bin/python tools/build_env.py .conda
	rm -rf .bootstrap
	touch $@

$(READY): .conda/.built pyproject.toml
	$(RUN) python -m pip install --quiet --editable ".[dev]"
	touch $@

# Fit every case in both languages, and print how far apart they are.
parity: $(READY)
	$(RUN) python -m parity_tests.table

# Try the verdict on 5,000 random problems. SOAK passes options, as in `make soak SOAK="--seed 7"`.
soak: $(READY)
	$(RUN) OPENBLAS_NUM_THREADS=1 python -m parity_tests.soak $(SOAK)

lint: $(READY)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) Rscript tools/lint.R

# The suite runs a process per core, so each keeps to one BLAS thread.
test: lint
	$(RUN) OPENBLAS_NUM_THREADS=1 Rscript tests/testthat.R
	$(RUN) OPENBLAS_NUM_THREADS=1 SCIPY_ARRAY_API=1 pytest --quiet --numprocesses=auto --maxprocesses=4

# The reference BLAS, which R uses unless it is given another.
build/netlib/.built:
	$(PYTHON) -m venv .bootstrap
	.bootstrap/bin/pip install --quiet py-rattler==0.30.0 pyyaml
	.bootstrap/bin/python tools/build_env.py $(@D) "libblas * *netlib" "liblapack * *netlib"
	rm -rf .bootstrap
	touch $@

# Time ours beside the peers. BENCH names sections, as in `make bench BENCH="rbf linear"`.
bench: $(READY) build/netlib/.built
	$(RUN) python -m pip install --quiet --editable ".[bench]"
	$(RUN) python -m benchmarks.run $(BENCH)

.PHONY: man test-packages test-page test-onnx

# Write man/ and NAMESPACE from the roxygen comments in r_svm/.
man: $(READY)
	$(RUN) Rscript tools/document.R

# Build both packages, install them outside the checkout and use them there.
test-packages: $(READY)
	$(RUN) python tools/test_packages.py

# Open the HTML report in a browser. Needs Chromium or Chrome on the PATH, or named by CHROMIUM.
test-page: $(READY)
	$(RUN) python -m pip install --quiet playwright
	$(RUN) python tools/test_report_page.py

# Take exports on to ONNX. skl2onnx 1.20 cannot be imported beside scikit-learn 1.10.
test-onnx: $(READY)
	$(RUN) python -m pip install --quiet --upgrade --no-deps --target build/onnx "scikit-learn==1.8.*"
	$(RUN) PYTHONPATH=build/onnx pytest --quiet tools/test_onnx.py

.PHONY: gallery

# Draw R's boundaries beside Python's, in build/gallery/, and the README's picture.
gallery: $(READY)
	$(RUN) python tools/gallery.py
