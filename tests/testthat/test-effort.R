# Hard cases take little work, as they do in Python (parity_tests/test_margins.py).

# How often `code` calls one of the solver's functions.
count_calls <- function(name, code) {
  solver <- environment(get("svm_fit"))
  original <- solver[[name]]
  unlockBinding(name, solver)
  withr::defer(assign(name, original, solver))
  calls <- 0
  solver[[name]] <- function(...) {
    calls <<- calls + 1
    original(...)
  }
  force(code)
  calls
}

test_that("a narrow Gaussian is refined in a few passes", {
  set.seed(1)
  x <- matrix(rnorm(500 * 60), 500)
  expect_in(count_calls("evaluate", svm_fit(x, x[, 1] > 0.5, gamma = 0.3, C = 100)), 1:4)
})

test_each("working sets leave refinement little when most alphas are bound",
  type = c("svc", "nu_svc", "one_class", "svr"),
  check = function(type) {
    set.seed(1)
    x <- matrix(rnorm(3000 * 4), 3000)
    y <- if (type != "one_class") ifelse(x[, 1] + 0.5 * rnorm(3000) > 0.6, 1, -1)
    fit <- function(...) svm_fit(x, y, type = type, gamma = 0.25, ...)
    by_cost <- type %in% c("svc", "svr")
    expect_lte(count_calls("newton_step", if (by_cost) fit(C = 0.01) else fit(nu = 0.4)), 40)
  }
)

test_that("a vanishing margin is refused before the costly canonical form", {
  x <- wave_x[rep(1:30, each = 2), ]
  refusal <- function() expect_error(svm_fit(x, rep(0:1, 30), type = "nu_svc"), "margin vanishes")
  expect_identical(count_calls("canonical", refusal()), 0)
})

test_that("small pairs of classes need neither rounds nor active-set steps", {
  set.seed(1)
  y <- rep(1:5, 40)
  x <- matrix(rnorm(5 * 20), 5)[y, ] + rnorm(200 * 20)
  expect_identical(count_calls("solve_block", svm_fit(x, y)), 0)
  expect_identical(count_calls("newton_step", svm_fit(x, y)), 0)
})

noisy_classes <- function() {
  set.seed(1)
  x <- matrix(rnorm(2000 * 6), 2000)
  list(x = x, y = x[, 1] + rnorm(2000) > 0)
}

test_that("a one-class fit starts from the rows in sparse regions", {
  expect_lte(count_calls("solve_block", svm_fit(noisy_classes()$x, type = "one_class")), 7)
})

test_that("folds and costs start from a nearby answer", {
  data <- noisy_classes()
  cold <- count_calls("solve_block", svm_fit(data$x, data$y))
  expect_lt(count_calls("solve_block", svm_calibrate(data$x, data$y)), 3 * cold)
  path <- count_calls("solve_block", svm_tune(data$x, data$y, list(C = c(0.5, 1, 2)), folds = 5))
  expect_lt(path, 10 * cold)
})

test_each("a start from another fit's answer does not change the answer",
  type = c("svc", "nu_svc", "svr", "nu_svr"),
  check = function(type) {
    solver <- environment(get("svm_fit"))
    data <- noisy_classes()
    params <- solver$check_parameters(type, list())
    sample <- solver$check_sample(type, params, data$x[1:600, ], data$y[1:600] + 0, NULL)
    space <- solver$prepare(params, sample)
    other <- replace(params, intersect(c("C", "nu"), names(params)), 0.4)
    warm <- solver$fit_machines(params, space, solver$fit_machines(other, space)$guess)$model
    cold <- solver$fit_machines(params, space)$model
    expect_identical(warm$support, cold$support)
    expect_within(c(warm$alpha, warm$bias), c(cold$alpha, cold$bias), 1e-8)
  }
)
