# How far two models' decision values can differ, on inputs that nobody has tried.
#
# With d the difference of the coefficients, over the support vectors of both, Cauchy and Schwarz
# give
#
#     |f_A(x) - f_B(x)| <= sqrt(d'K d) sqrt(k(x, x)) + |b_A - b_B|.
#
# To that are added the cost of restating B in A's kernel and scaling, which may differ in their
# last digits, and the worst rounding of both predictions (Higham, Accuracy and Stability, chapter
# 3).
#
# A bound is list(value, radius, limits_kernel_values): no decision value differs by more than
# `value` on an input within `radius`. The radius limits the input's length once A has encoded and
# scaled it, and is infinite for RBF. For a precomputed or function kernel it limits the input's
# kernel values instead.

# Settings this near, relatively, are one kernel: some of LIBSVM's files keep six digits of them.
SAME_KERNEL <- 1e-5
# The roundings in a kernel value besides one per column: scaling, centring, gamma and `exp`.
OTHER_ROUNDINGS <- 8

bound_sentence <- function(bound) {
  inputs <- if (bound$limits_kernel_values) {
    sprintf(" whose kernel values lie within %.3g of 0", bound$radius)
  } else if (is.finite(bound$radius)) {
    sprintf(" of length up to %.3g, as the kernel sees it", bound$radius)
  }
  sprintf(
    "On any input%s, tested or not, the decision values differ by at most %.3g.",
    c(inputs, "")[1], bound$value
  )
}

# The bound for the worst pair of classes; NULL unless the models share a convex kernel. The
# radius covers the support vectors and the rows `x`, which a precomputed kernel needs.
decision_bound <- function(a, b, x = NULL) {
  names <- lapply(list(a, b), function(model) label_names(model$classes))
  columns <- lapply(list(a$encoding, b$encoding), feature_names)
  widths <- vapply(list(a, b), function(model) {
    if (ncol(model$expansion$vectors)) ncol(model$expansion$vectors) else model$shape[2]
  }, 0)
  same_columns <- length(unique(columns[lengths(columns) > 0])) < 2 && widths[1] == widths[2] &&
    identical(unlist(a$encoding$contrasts), unlist(b$encoding$contrasts)) &&
    identical(a$encoding$steps, b$encoding$steps)
  if (same_columns && setequal(names[[1]], names[[2]])) {
    expansion_bound(a, b, if (!is.null(x)) encode_newdata(a, x), match(names[[1]], names[[2]]))
  }
}

# As decision_bound(), for models of the same columns, and encoded rows. `order` gives B's position
# of each of A's classes.
expansion_bound <- function(a, b, x = NULL, order = NULL) {
  opaque <- is.function(a$kernel$name) || is_precomputed(a$kernel$name)
  convex <- kernel_is_convex(a$kernel) && kernel_is_convex(b$kernel)
  if (!identical(a$kernel$name, b$kernel$name) || !(opaque || convex)) {
    return(NULL)
  }
  if (length(order) < 2) order <- seq_len(nrow(a$expansion$coef) + 1)
  pairs <- pair_order(order)
  radius <- bound_radius(a, x)
  bias <- pairs$sign * b$expansion$bias[pairs$number]
  if (!is.null(a$expansion$w)) {
    change <- change_of_scale(a, b)
    w <- pairs$sign * b$expansion$w[pairs$number, , drop = FALSE]
    restated <- w * by_column(change$ratio, nrow(w))
    sizes <- radius * (row_lengths(a$expansion$w) + row_lengths(restated)) +
      abs(w) %*% abs(change$shift)
    apart <- radius * row_lengths(a$expansion$w - restated) + dot_rounding(w) * sizes
    bias <- bias + w %*% change$shift
  } else if (!length(c(a$support, b$support))) {
    apart <- 0
  } else {
    terms <- (if (opaque) opaque_terms else convex_terms)(a, b, radius)
    apart <- if (is.null(terms)) NA else machine_distances(a$expansion, b$expansion, order, terms)
  }
  apart <- apart + abs(a$expansion$bias - bias) + EPS * (abs(a$expansion$bias) + abs(bias))
  value <- max(apart) + max(a$expansion$zero_band, b$expansion$zero_band)
  if (is.finite(value)) list(value = value, radius = radius, limits_kernel_values = opaque)
}

row_lengths <- function(rows) {
  sqrt(squared_norms(rows))
}

# The relative error of an inner product with one of these rows.
dot_rounding <- function(rows) {
  EPS * (ncol(rows) + OTHER_ROUNDINGS)
}

bound_radius <- function(a, x) {
  if (is_kernel(a$kernel$name, "rbf")) {
    return(Inf)
  }
  if (is_precomputed(a$kernel$name)) {
    return(if (is.null(x)) NaN else max(max(x), -min(x)))
  }
  measure <- row_lengths
  if (is.function(a$kernel$name)) measure <- function(rows) kernel_points(a$kernel, rows)$diagonal()
  sizes <- c(measure(a$expansion$vectors), if (!is.null(x)) measure(kernel_input(a, x)))
  if (length(sizes)) max(abs(sizes)) else 1
}

# B's kernel sees ratio * t + shift where A's sees t.
change_of_scale <- function(a, b) {
  width <- ncol(a$expansion$vectors)
  none <- list(center = numeric(width), scale = rep.int(1, width))
  own <- if (is.null(a$scaling)) none else a$scaling
  other <- if (is.null(b$scaling)) none else b$scaling
  list(ratio = own$scale / other$scale, shift = (own$center - other$center) / other$scale)
}

# For each machine of two expansions, the largest computed value of f_A - f_B without the biases.
machine_distances <- function(a, b, order, terms) {
  pairs <- pair_order(order)
  theirs <- order(pairs$number)[machine_numbers(b$support_class, length(order))]
  machine <- factor(c(machine_numbers(a$support_class, length(order)), theirs), seq_along(a$bias))
  coef <- cbind(a$coef, -pairs$sign[theirs] * b$coef)
  mapply(terms_distance, list(terms), split(col(coef), machine), split(coef, machine))
}

# Terms are the functions k(u, .) of A's support vectors and then B's, on the inputs within the
# radius. Each is at most `size`, and is computed within `error` of that of row `position` of
# `points`, which is NULL where nothing is known of the kernel. `reach` is the largest
# sqrt(k(x, x)), and `rounding` the relative error of a kernel value among the points.
#
# This is the largest computed sum of some of them.
terms_distance <- function(terms, columns, coef) {
  rows <- unique(terms$position[columns])
  place <- match(terms$position[columns], rows)
  change <- sum_at(place, coef, length(rows))
  summing <- EPS / 2 * (length(coef) + max(tabulate(place)))
  norm <- sum(abs(change))
  if (!is.null(terms$points) && length(rows)) {
    shared <- terms$points$take(rows)
    ceiling <- sum(abs(change) * sqrt(shared$diagonal()))
    square <- max(sum(change * product(shared, shared, change)), 0)
    norm <- sqrt(square + (terms$rounding + 2 * summing) * ceiling^2)
  }
  terms$reach * norm + sum(abs(coef) * (terms$error[columns] + summing * terms$size[columns]))
}

# Only equal rows can be merged, and f is a sum of values that lie within the radius.
opaque_terms <- function(a, b, radius) {
  change <- change_of_scale(a, b)
  position <- c(a$expansion$support, b$expansion$support)
  none <- numeric(length(position))
  if (is.function(a$kernel$name)) {
    position <- distinct_rows(rbind(a$expansion$vectors, b$expansion$vectors), none)$position
  }
  if (all(change$ratio == 1 & change$shift == 0)) {
    list(position = position, size = none + radius, error = none, reach = radius)
  }
}

# B's support vectors are restated for A's kernel, and moved onto the rows of A's that they match.
convex_terms <- function(a, b, radius) {
  own <- a$kernel
  other <- b$kernel
  change <- change_of_scale(a, b)
  stretch <- max(abs(change$ratio^2 * other$gamma / own$gamma - 1))
  radial <- own$name == "rbf"
  offset <- abs(own$coef0 - other$coef0)
  same_power <- own$degree == other$degree && offset <= SAME_KERNEL * own$coef0
  if (stretch > SAME_KERNEL || !(radial || same_power)) {
    return(NULL)
  }
  move <- list(center = change$shift, scale = change$ratio)
  if (!radial) move <- list(center = 0 * move$center, scale = own$gamma / other$gamma / move$scale)
  vectors <- rbind(a$expansion$vectors, apply_scaling(move, b$expansion$vectors))
  of_b <- seq_len(nrow(vectors)) > length(a$expansion$support)
  terms <- list(position = merge_vectors(vectors, of_b), points = kernel_points(own, vectors))
  drift <- row_lengths(vectors - vectors[terms$position, , drop = FALSE])
  if (any(move$scale != 1 | move$center != 0)) {
    restating <- row_lengths(vectors) + sqrt(sum((move$center / move$scale)^2))
    drift <- drift + of_b * OTHER_ROUNDINGS * EPS * restating
  }
  if (radial) {
    # exp(-gamma t^2) has a slope below sqrt(gamma) in t, and below 1 / 2 in log(gamma).
    computing <- function(side) radial_rounding(side$kernel, side$expansion$vectors, side$scaling)
    error <- c(computing(a), computing(b)) + sqrt(own$gamma) * drift + of_b * stretch / 2
    rounding <- max(radial_rounding(own, vectors))
    return(c(terms, list(size = 1 + 0 * error, error = error, reach = 1, rounding = rounding)))
  }
  shifted <- other$gamma * sqrt(sum(change$shift^2)) * row_lengths(b$expansion$vectors) + offset
  moved <- own$gamma * radius * drift + c(numeric(sum(!of_b)), shifted)
  base <- own$gamma * radius * row_lengths(vectors) + own$coef0 + moved
  c(terms, list(
    size = base^own$degree,
    error = own$degree * base^max(own$degree - 1, 0) * (moved + dot_rounding(vectors) * base),
    reach = (own$gamma * radius^2 + own$coef0)^(own$degree / 2),
    rounding = own$degree * dot_rounding(vectors)
  ))
}

# For each vector, one of A's that it all but equals, or else itself.
merge_vectors <- function(vectors, of_b) {
  own <- distinct_rows(vectors[!of_b, , drop = FALSE], numeric(sum(!of_b)))$first
  near <- nearest_rows(vectors, vectors[own, , drop = FALSE])
  replace(seq_along(near), near > 0, own[near])
}

# The worst error of each row's RBF value with any input.
#
# A row with gamma |u - centre|^2 = h, against an input at gamma |x - u|^2 = t^2, sums terms of size
# (2 sqrt(h) + t)^2 in its exponent. That times exp(-t^2) is at most 4 h + 1.
radial_rounding <- function(kernel, rows, scaling = NULL) {
  centred <- if (is_sparse(rows)) rows else rows - by_column(centre_of(rows), nrow(rows))
  error <- dot_rounding(rows) * (1 + 4 * pmin(kernel$gamma * squared_norms(centred), FAR_EXPONENT))
  if (is.null(scaling)) error else error + EPS * sqrt(kernel$gamma) * row_lengths(rows)
}
