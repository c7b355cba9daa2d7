# From a user's table to the distinct weighted rows that the solver sees.

# Checked, encoded input, without the rows of weight 0. `target` is a class's position in
# `classes`, a regression target, or 0. `cost` is the weight times the class's weight. `rows` are
# positions among the `given` rows.
check_sample <- function(type, params, x, y, sample_weight) {
  if (is.function(params$kernel) && !is.data.frame(x) && (is.character(x) || is.list(x))) {
    refuse(paste(
      "A function kernel takes rows of numbers. For text or other objects, pass their kernel",
      'matrix as `x`, with kernel = "precomputed".'
    ))
  }
  table <- check_table(x)
  weight <- check_weights(sample_weight, nrow(table))
  outcome <- check_outcome(MODEL_TYPES[[type]], params, y, weight)
  rows <- which(outcome$cost > 0)
  precomputed <- is_precomputed(params$kernel)
  if (precomputed && ncol(table) != nrow(table)) {
    refuse("A precomputed kernel must be a square matrix; got %d x %d.", nrow(table), ncol(table))
  }
  encoding <- learn_encoding(table, rows)
  whole <- length(rows) == nrow(table)
  x <- encode(encoding, if (whole) table else table[rows, , drop = FALSE])
  if (is_sparse(x) && (precomputed || ncol(x) <= WIDE_COLUMNS)) x <- bare_matrix(as.matrix(x))
  if (precomputed && !whole) x <- x[, rows, drop = FALSE]
  if (exceeds(x, LARGEST_VALUE)) {
    refuse("`x` must lie within %g of 0, or its squares overflow.", LARGEST_VALUE)
  }
  list(
    x = x, target = outcome$target[rows], weight = weight[rows], cost = outcome$cost[rows],
    rows = rows, given = dim(table), classes = outcome$classes, levels = outcome$levels,
    encoding = encoding, type = type
  )
}

check_outcome <- function(kind, params, y, weight) {
  count <- length(weight)
  if (kind$target != "classes") {
    target <- if (kind$target == "none") numeric(count) else check_numbers(y, "y", count)
    return(list(target = target, cost = weight))
  }
  labels <- check_labels(y, count)
  cost <- weight * class_factors(params$class_weight, labels, weight)[labels$codes]
  present <- tabulate(labels$codes[cost > 0], length(labels$classes)) > 0
  classes <- labels$classes[present]
  if (length(classes) < 2) {
    refuse(
      "`y` must have at least two classes with positive weight; got %d class: %s.",
      length(classes), quoted(classes)
    )
  }
  target <- cumsum(present)[labels$codes]
  list(target = target, cost = cost, classes = classes, levels = labels$levels)
}

# Scaled rows, with equal ones (in features and target) merged into one of their total cost.
# `position` is where each of the sample's rows went, and `first` is one that went to each.
merge_sample <- function(params, sample) {
  x <- sample$x
  # Unused levels count neither as features nor in the variance behind gamma.
  used <- used_columns(sample$encoding, x)
  learnt <- list(scaling = NULL, variance = 0)
  if (params$standardize) {
    if (is_sparse(x) && !is_kernel(params$kernel, MODEL_TYPES[[sample$type]]$shift_free)) {
      refuse(paste(
        "`standardize` would make this wide sparse input dense, as this model depends on",
        "centring. Scale the columns beforehand."
      ))
    }
    learnt <- learn_scaling(x, sample$weight)
    learnt$variance <- learnt$variance / mean(used)
  } else if ("gamma" %in% kernel_type(params$kernel)$settings && params$gamma == "scale") {
    learnt$variance <- cell_variance(if (all(used)) x else x[, used, drop = FALSE], sample$weight)
  }
  width <- sum(used)
  rules <- list(scale = if (learnt$variance) 1 / (width * learnt$variance) else 1, auto = 1 / width)
  gamma <- if (is.character(params$gamma)) rules[[params$gamma]] else as.double(params$gamma)
  kinds <- distinct_rows(x, sample$target)
  first <- kinds$first
  x <- x[first, if (is_precomputed(params$kernel)) first else TRUE, drop = FALSE]
  list(
    sample = sample, x = apply_scaling(learnt$scaling, x), target = sample$target[first],
    cost = sum_at(kinds$position, sample$cost, length(first)), position = kinds$position,
    first = first, scaling = learnt$scaling,
    kernel = new_kernel(params$kernel, gamma, as.double(params$degree), as.double(params$coef0))
  )
}

# The training rows under their kernel. A linear kernel is solved on rows less their `centre`,
# which gives the same alphas with less rounding.
kernel_space <- function(params, training) {
  kernel <- training$kernel
  x <- training$x
  centre <- NULL
  shift_free <- MODEL_TYPES[[training$sample$type]]$shift_free
  if (is_kernel(kernel$name, intersect("linear", shift_free)) && !is_sparse(x)) {
    # The point of their range that is nearest to 0 gives no row more rounding than it had.
    centre <- clip(0, apply(x, 2, min), apply(x, 2, max))
    x <- x - by_column(centre, nrow(x))
  } else if (is_sparse(x) && !is.function(kernel$name) && length(x@x)) {
    x <- x[, diff(x@p) > 0, drop = FALSE]
  }
  points <- kernel_points(kernel, x)
  if (!isTRUE(max(abs(points$diagonal())) < LARGEST_VALUE)) {
    refuse("The kernel's values overflow. Use `standardize`, or a smaller `degree`.")
  }
  convex <- if (kernel_is_convex(kernel)) {
    list(points = points, convexity = "by construction")
  } else {
    make_convex(points, training$cost, params$indefinite == "repair", params$cache_size)
  }
  if (convex$convexity == "repaired") {
    # The longest row of the kernel matrix, and of what the repair changed in it.
    given <- gram(points)
    change <- gram(convex$points) - given
    convex$repair <- sqrt(c(max(squared_norms(given)), max(squared_norms(change))))
  }
  c(list(training = training, centre = centre), convex)
}

# All the work that does not depend on C, nu or epsilon.
prepare <- function(params, sample) {
  kernel_space(params, merge_sample(params, sample))
}
