# Fit all of a model's machines, and gather them in LIBSVM's layout: a column per training row,
# where a row of class c keeps its coefficient against class o in row o if o < c, else in row o - 1.

# From this many features a kernel value costs more to compute than to look up, so the pairs of
# classes share one stored matrix.
SHARED_FEATURES <- 128

# The `model`, and a `guess` to start a nearby problem from: each coefficient as a share of its
# bound, in the layout, with a column for each of the sample's rows.
fit_machines <- function(params, space, guess = NULL, cluster = NULL) {
  training <- space$training
  parts <- lapply(machine_parts(params, training), function(part) {
    c(part, if (length(guess)) list(guess = guess[cbind(part$slot, training$first[part$rows])]))
  })
  linear <- is_kernel(training$kernel$name, "linear")
  share <- length(parts) > 1 && ncol(training$x) >= SHARED_FEATURES
  points <- if (share) shared_points(params, space) else space$points
  settings <- c(params[c("solver", "cache_size")], progress = new_progress())
  on.exit(close_progress(settings$progress))
  machines <- run_all(fit_part, parts, cluster, training$sample$type, params, points, settings)
  if (linear) machines <- Map(uncentre, machines, parts, list(training), list(space$centre))
  gather(machines, parts, params, space)
}

# The points with their kernel matrix stored for several fits, if there is room for it.
shared_points <- function(params, space) {
  points <- space$points
  # A linear kernel, and one that is stored already, have a quicker product of their own.
  if (is.null(points$times) && points$n <= stored_rows(params$cache_size / 2)) {
    points <- stored_points(gram(points), like = points)
  }
  points
}

fit_part <- function(part, type, params, points, settings) {
  own <- if (length(part$rows) == points$n) points else points$take(part$rows)
  fit_machine(MODEL_TYPES[[type]], params, own, part$y, part$cost, settings, part$guess)
}

# Each machine's rows, their targets and costs, and the row of the layout that each writes to.
machine_parts <- function(params, training) {
  kind <- MODEL_TYPES[[training$sample$type]]
  target <- training$target
  if (kind$target != "classes") {
    return(list(list(rows = seq_along(target), y = target, cost = training$cost, slot = 1L)))
  }
  if (!is.null(kind$check_classes)) kind$check_classes(params, rowsum(training$cost, target))
  pairs <- class_pairs(max(target))
  Map(function(first, second) {
    rows <- which(target == first | target == second)
    later <- target[rows] == second
    slot <- c(second - 1L, first)[later + 1L]
    list(rows = rows, y = 2 * later - 1, cost = training$cost[rows], slot = slot)
  }, pairs[, 1], pairs[, 2])
}

# Adds a linear machine's w, and restates its bias and rounding floor for the rows as given.
uncentre <- function(machine, part, training, centre) {
  used <- which(machine$share != 0)
  coef <- machine$share[used] * part$cost[used]
  support <- training$x[part$rows[used], , drop = FALSE]
  if (is.null(centre)) {
    machine$w <- drop(weighted_rows(support, coef))
    return(machine)
  }
  machine$w <- drop(crossprod(support - by_column(centre, length(used)), coef))
  machine$bias <- machine$bias - sum(machine$w * centre)
  own <- linear_points(training$x[part$rows, , drop = FALSE])
  sizes <- product(own, linear_points(support), coef, abs(coef))[, 2]
  machine$certificate$rounding_floor <- EPS * max(sizes)
  machine
}

gather <- function(machines, parts, params, space) {
  training <- space$training
  sample <- training$sample
  guess <- share <- matrix(0, max(parts[[length(parts)]]$slot), length(training$target))
  at_bound <- share != 0
  for (k in seq_along(machines)) {
    check_promise(machines[[k]]$certificate)
    cells <- cbind(parts[[k]]$slot, parts[[k]]$rows)
    share[cells] <- machines[[k]]$share
    at_bound[cells] <- machines[[k]]$at_bound
    guess[cells] <- machines[[k]]$guess
  }
  field <- function(name) lapply(machines, `[[`, name)
  certificate <- c(combine_certificates(field("certificate")), convexity = space$convexity)
  certificate <- widen_errors(certificate, share, space)
  # Copies of a row that is not at a bound could split its coefficient any way.
  copied <- tabulate(training$position) > 1
  if (any((share != 0 & !at_bound)[, copied])) certificate$alpha_unique <- FALSE
  # Each merged row's coefficient is shared among its copies.
  used <- which((colSums(share != 0) > 0)[training$position])
  merged <- training$position[used]
  precomputed <- is_precomputed(params$kernel)
  list(guess = guess[, training$position, drop = FALSE], model = new_svm_model(
    type = sample$type, params = params, kernel = training$kernel, shape = sample$given,
    support = sample$rows[used],
    support_vectors = if (precomputed) matrix(0, 0, 0) else training$x[merged, , drop = FALSE],
    support_class = if (length(sample$classes)) sample$target[used] else rep.int(1L, length(used)),
    dual_coef = share[, merged, drop = FALSE] * by_column(sample$cost[used], nrow(share)),
    at_bound = at_bound[, merged, drop = FALSE], bias = unlist(field("bias")),
    w = do.call(rbind, field("w")),
    zero_band = if (target_of(sample) == "values") 0 else zero_band(certificate$rounding_floor),
    certificate = certificate, classes = sample$classes, levels = sample$levels,
    scaling = training$scaling, encoding = sample$encoding
  ))
}

# Adds the rounding that the solver's own problem does not show.
widen_errors <- function(certificate, share, space) {
  training <- space$training
  if (!is.null(space$repair) && certificate$rounding_floor > 0) {
    # An eigendecomposition rounds every entry by the size of whole rows.
    floor <- EPS * space$repair[1] * norm(t(share) * training$cost, "F")
    certificate$alpha_error <- certificate$alpha_error * (1 + floor / certificate$rounding_floor)
    certificate$rounding_floor <- certificate$rounding_floor + floor
    # Predictions use the kernel as given.
    certificate$decision_error <- certificate$decision_error +
      space$repair[2] * certificate$alpha_error
  }
  if (is_kernel(training$kernel$name, "linear") && !is.null(training$scaling)) {
    # The bias that users see is f at their own origin, however far that is from the rows.
    origin <- sum((training$scaling$center / training$scaling$scale)^2)
    error <- certificate$decision_error + ZERO_NOISE * certificate$rounding_floor
    largest <- max(space$points$diagonal())
    certificate$decision_error <- certificate$decision_error +
      error * sqrt(origin / (largest + (largest == 0)))
  }
  certificate
}

# The summed gap and objective, uniqueness in all, and the worst of the rest.
combine_certificates <- function(certificates) {
  rules <- list(duality_gap = sum, dual_objective = sum, alpha_unique = all, bias_unique = all)
  sapply(names(certificates[[1]]), simplify = FALSE, function(name) {
    c(rules[[name]], max)[[1]](unlist(lapply(certificates, `[[`, name)))
  })
}
