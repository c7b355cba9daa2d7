# Frames are matched by name, and bad input gets an error that names the cause.

frame <- data.frame(
  height = wave_x[, 1], width = wave_x[, 2],
  colour = factor(index %% 3, labels = c("red", "green", "blue")), ripe = index %% 4 == 0
)

test_each("columns are matched by name", solver = solvers, check = function(solver) {
  for (x in list(frame, as.matrix(frame[1:2]))) {
    model <- svm_fit(x, wave_y, solver = solver)
    expect_identical(decision(model, x[, rev(colnames(x))]), decision(model, x))
    expect_error(predict(model, x[, colnames(x) != "width", drop = FALSE]), "width")
  }
})

test_each("levels are matched by name", solver = solvers, check = function(solver) {
  model <- svm_fit(frame, wave_y, solver = solver)
  rows <- frame[frame$colour != "green", ]
  recodings <- list(
    factor(rows$colour, c("blue", "red", "green")), droplevels(rows$colour),
    factor(rows$colour, c("amber", levels(rows$colour))), as.character(rows$colour)
  )
  for (recoded in recodings) {
    expect_identical(decision(model, transform(rows, colour = recoded)), decision(model, rows))
  }
  unknown <- transform(frame, colour = ifelse(index > 16, "mauve", "red"))
  expect_error(predict(model, unknown), '"colour".*"mauve", first in row 17')
})

test_each("a declared level is known, and changes nothing else",
  gamma = c("scale", "auto"), standardize = c(FALSE, TRUE),
  check = function(gamma, standardize) {
    rows <- frame$colour != "green"
    fit <- function(x, gamma) svm_fit(x, wave_y[rows], gamma = gamma, standardize = standardize)
    without <- fit(droplevels(frame[rows, ]), gamma)
    indicators <- cbind(wave_x, diag(3)[frame$colour, ], frame$ripe)
    by_hand <- fit(indicators[rows, ], without$kernel$gamma)
    f <- decision(fit(frame[rows, ], gamma), frame)
    expect_within(f[rows], decision(without, frame[rows, ]), 1e-9)
    expect_within(f, decision(by_hand, indicators), 1e-9)
  }
)

test_that("a mended name is matched, but never guessed", {
  named <- function(names) stats::setNames(frame[1:2], names)
  model <- svm_fit(label ~ exp(`a/b`) + `c d`, cbind(named(c("a/b", "c d")), label = wave_y))
  expected <- decision(model, named(c("a/b", "c d")))
  expect_identical(decision(model, named(c("a.b", "c.d"))), expected)
  for (pair in list(
    list(c("a/b", "a-b"), c("a.b", "a.b.1")), list(c("a/b", "c"), c("a-b", "c")),
    list(c("a/b", "a.b"), c("a.b", "c"))
  )) {
    expect_error(predict(svm_fit(named(pair[[1]]), wave_y), named(pair[[2]])), "missing")
    expect_error(predict(svm_fit(named(pair[[2]]), wave_y), named(pair[[1]])), "missing")
  }
})

test_that("other text is not a logical", {
  given <- transform(frame, ripe = c("True", "maybe"))
  expect_error(predict(svm_fit(frame, wave_y), given), '"ripe" must be numeric')
})

test_that("a function kernel on objects points to precomputed", {
  for (items in list(c("ab", "cd"), list("ab", "cd"), list(1, 1:2))) {
    expect_error(svm_fit(items, 0:1, kernel = function(a, b) diag(2)), 'kernel = "precomputed"')
  }
})

test_each("every level gets its own indicator", solver = solvers, check = function(solver) {
  alphas <- function(...) svm_fit(..., gamma = 0.5, solver = solver)$alpha
  by_hand <- alphas(cbind(wave_x, diag(3)[frame$colour, ], frame$ripe), wave_y)
  expect_within(alphas(frame, wave_y), by_hand, 1e-8)
  expect_within(alphas(label ~ ., cbind(frame, label = wave_y)), by_hand, 1e-8)
})

test_that("a formula picks and transforms columns, at predict too", {
  data <- cbind(frame, label = wave_y)
  model <- svm_fit(label ~ exp(height) + width, data)
  x <- cbind(exp(frame$height), frame$width)
  expect_within(decision(model, frame[2:1]), decision(svm_fit(x, wave_y), x), 1e-8)
  expect_error(predict(model, frame["height"]), "width")
  without <- svm_fit(label ~ . - colour - ripe, data)
  expect_within(without$alpha, svm_fit(wave_x, wave_y)$alpha, 1e-8)
})

test_that("classes are sorted by value or code point, whatever the levels", {
  classes <- function(y) as.character(svm_fit(wave_x, rep_len(y, 60))$classes)
  expect_identical(classes(c(10, 9, -1)), c("-1", "9", "10"))
  expect_identical(classes(c("b", "a", "Z")), c("Z", "a", "b"))
  expect_identical(classes(factor(c("10", "9"))), c("9", "10"))
  expect_identical(classes(factor(c("b", "a"), c("unused", "b", "a"))), c("a", "b"))
})

test_each("a non-finite cell is named by row and column",
  value = c(NA, NaN, Inf, -Inf), solver = solvers,
  check = function(value, solver) {
    bad <- wave_x
    bad[17, 2] <- value
    for (container in list(identity, function(x) Matrix::Matrix(x, sparse = TRUE), as.data.frame)) {
      where <- "row 17\\b.*column .?V?2\\b"
      expect_error(svm_fit(container(bad), wave_y, solver = solver), where)
      model <- svm_fit(container(wave_x), wave_y, solver = solver)
      expect_error(predict(model, container(bad)), where)
    }
  }
)

test_each("a row with a missing cell never vanishes",
  column = names(frame),
  check = function(column) {
    bad <- frame
    bad[17, column] <- NA
    where <- paste0("row 17\\b.*", column)
    expect_error(svm_fit(bad, wave_y), where)
    expect_error(svm_fit(label ~ ., cbind(bad, label = wave_y)), where)
    expect_error(predict(svm_fit(label ~ ., cbind(frame, label = wave_y)), bad), where)
  }
)

test_each("bad data is refused", solver = solvers, check = function(solver) {
  fit <- function(x = wave_x, y = wave_y, ...) svm_fit(x, y, solver = solver, ...)
  expect_error(fit(wave_x[0, ], wave_y[0]), "no rows|empty|at least one row")
  expect_error(fit(wave_x[, 0]), "no columns|empty|at least one")
  expect_error(fit(y = wave_y[-1]), "60.*59|59.*60")
  expect_error(fit(y = NULL), "`y`")
  expect_error(fit(y = rep(1, 60)), "class")
  expect_error(fit(sample_weight = as.numeric(wave_y > 0)), "class")
  expect_error(fit(y = replace(wave_y, 5, NA)), "NA|missing")
  expect_error(fit(y = rep(c(NA, "a", "b"), 20)), "NA|missing")
  expect_error(fit(y = wave_x[, 1]), "continuous|svr")
  expect_error(fit(y = replace(wave_y, 5, Inf), type = "svr"), "finite")
  expect_error(fit(y = rep(c("a", "b"), 30), type = "svr"), "numer|number")
  for (weights in list(rep(1, 59), replace(index, 5, -1), replace(index, 5, NA), 0 * index)) {
    expect_error(fit(sample_weight = weights), "weight")
  }
})

test_that("a bad parameter is named", {
  refuses <- function(name, values, type = "svc") {
    for (value in values) {
      arguments <- list(wave_x, wave_y, type = type, kernel = "poly")
      arguments[[name]] <- value
      expect_error(do.call(svm_fit, arguments), sprintf("`%s`", name), info = deparse(value))
    }
  }
  refuses("C", list(0, -1, NA, NaN, "1", c(1, 2)))
  refuses("gamma", list(-1, Inf, NA, "wide"))
  refuses("degree", list(-1, 2.5))
  refuses("coef0", list(NaN))
  refuses("kernel", list("radial", 3))
  refuses("type", list("C-classification"))
  refuses("solver", list("smo"))
  refuses("standardize", list("yes", NA))
  refuses("cache_size", list(0))
  refuses("indefinite", list("ignore"))
  refuses("class_weight", list("inverse", c("1" = -2), c(1, 2)))
  refuses("nu", list(0, 1.5), "nu_svc")
  refuses("nu", list(-0.5), "nu_svr")
  refuses("epsilon", list(-0.1), "svr")
})

test_each("another library's argument points to ours", solver = solvers, check = function(solver) {
  expect_error(svm_fit(wave_x, wave_y, cost = 100, solver = solver), "`C`")
  expect_error(svm_fit(wave_x, wave_y, sigma = 5, solver = solver), "`gamma")
  expect_error(svm_fit(wave_x, wave_y, kernal = "linear", solver = solver), "kernal")
})

test_each("an infeasible nu gives the limit", solver = solvers, check = function(solver) {
  y <- index <= 12
  fit <- function(nu) svm_fit(wave_x, y, type = "nu_svc", nu = nu, gamma = 20, solver = solver)
  expect_error(fit(0.5), "infeasible.*0\\.4\\b")
  expect_true(all(fit(0.4)$alpha[y] > 0))
})

test_each("a bad kernel matrix is refused", solver = solvers, check = function(solver) {
  fit <- function(x, kernel) svm_fit(x, wave_y, kernel = kernel, solver = solver)
  expect_error(fit(wave_x, "precomputed"), "square")
  expect_error(fit(replace(diag(60), 2, 0.25), "precomputed"), "symmetric")
  expect_error(fit(wave_x, function(a, b) a), "kernel")
  expect_error(fit(wave_x, function(a, b) tcrossprod(a, b) * NaN), "finite")
})

test_each("a wrong column count at predict is refused", type = types, check = function(type) {
  model <- svm_fit(wave_x, if (type != "one_class") wave_y, type = type)
  expect_error(predict(model, matrix(1, 4, 3)), "3.*2|2.*3")
})

test_that("a problem too large for the dense solver names the other", {
  rows <- 1:300000
  expect_error(svm_fit(cbind(sin(rows), cos(rows)), rows %% 2, solver = "qp"), "working_set")
})

test_that("only a linear model has weights", {
  expect_error(coef(svm_fit(wave_x, wave_y)), "linear")
})

test_that("a formula's predictors come from the data, and exclude the response", {
  data <- cbind(frame, label = wave_y)
  outside <- frame$height
  power <- 2
  expect_error(svm_fit(label ~ outside, data), '"outside" is not a column')
  expect_error(svm_fit(label ~ frame$height, data), '"frame" is not a column')
  expect_length(predict(svm_fit(label ~ I(height^power), data), frame[1:2, ]), 2)
  expect_identical(svm_fit(reformulate(names(data), "label"), data)$encoding$names, names(frame))
})

test_that("e1071's arguments are named before they are evaluated", {
  for (fit in list(svm_fit, svm_calibrate, svm_tune)) {
    expect_error(fit(ripe ~ ., frame, subset = height > 0), "`subset` is not an argument")
  }
})

test_that("a matrix column is split, also under I()", {
  nested <- data.frame(both = I(wave_x), ripe = frame$ripe)
  expected <- decision(svm_fit(frame[-3], wave_y), frame)
  expect_within(decision(svm_fit(nested, wave_y), nested), expected, 1e-8)
})

test_that("weights that would overflow are refused", {
  expect_error(svm_fit(wave_x, wave_y, sample_weight = rep(1e308, 60)), "must be at most")
})

test_that("a numeric level matches in either spelling", {
  short <- transform(frame, colour = factor(c(1e5, 2e5, 250000)[colour]))
  full <- transform(frame, colour = factor(c(100000L, 200000L, 250000L)[colour]))
  for (training in list(short, full)) {
    model <- svm_fit(training, wave_y)
    expect_identical(decision(model, short), decision(model, full))
  }
})

test_that("an unused NA level does not spoil the model file", {
  path <- svm_save(svm_fit(wave_x, addNA(factor(wave_y))), withr::local_tempfile())
  expect_identical(svm_load(path)$levels, c("-1", "1"))
})

test_that("unmarked UTF-8 text survives the C locale", {
  withr::local_locale(c(LC_CTYPE = "C"))
  words <- c("caf\u00e9", "th\u00e9")
  unmarked <- `Encoding<-`(words, "unknown")
  y <- unmarked[1 + (wave_y > 0)]
  x <- stats::setNames(data.frame(wave_x[, 1], unmarked[1 + index %% 2]), unmarked)
  expected <- predict(svm_fit(x, wave_y, class_weight = c("1" = 2)), x)
  for (target in list(y, factor(y))) {
    model <- svm_fit(x, target, class_weight = stats::setNames(2, unmarked[2]))
    expect_identical(predict(model, x) == target, expected == wave_y)
    loaded <- svm_load(svm_save(model, withr::local_tempfile()))
    expect_identical(loaded$encoding, list(names = words, levels = list(NULL, words)))
    expect_identical(as.character(predict(loaded, x)), words[1 + (expected > 0)])
    expect_true(svm_audit(model, x, target)$optimal && svm_audit(loaded, x, target)$optimal)
  }
})

test_that("rows that differ only in a late column, or in their target, are kept apart", {
  set.seed(1)
  x <- cbind(matrix(0, 300, 14), matrix(rbinom(300 * 4, 1, 0.5), 300))
  target <- rbinom(300, 1, 0.5)
  keys <- apply(cbind(x, target), 1, paste, collapse = "")
  kinds <- sort(unique(keys), method = "radix")
  found <- environment(get("svm_fit"))$distinct_rows(x, target)
  expect_identical(found, list(first = match(kinds, keys), position = match(keys, kinds)))
})

test_that("values whose row sums overflow are too large, not incomplete", {
  expect_error(svm_fit(matrix(1e308, 2, 2), 0:1), "must lie within")
})
