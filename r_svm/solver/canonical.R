# Among equal optima, the one with the least sum of beta^2 / weight.
#
# All optima share K beta and the sums, and differ only on the margin. With z = beta / sqrt(weight)
# there and B an orthonormal basis of what they share, the answer is the point of the box with
# B'z fixed that is nearest to 0.

# Slack within this many units of rounding noise is zero.
MARGIN_NOISE <- 64
# Singular values of the features below this share of the largest are zero.
FEATURE_RANK <- 1e-11
# Kernel pivots below this, times the square root of the block's size, are rounding.
PIVOT_RANK <- 16 * .Machine$double.eps
# Curvature below this, in the orthonormal basis, is none.
FLAT <- 1e-11
MAX_PROJECTION_STEPS <- 500

# The canonical optimum, and whether it is the only one (NA if too large to tell).
canonical <- function(problem, state) {
  beta <- state$beta
  reach <- max(MARGIN_NOISE * state$noise, 2 * state$violation)
  on_margin <- is_free(problem, beta) | abs(state$slack) <= reach
  margin <- which(on_margin)
  if (sum(on_margin[state$regular]) == length(margin)) {
    return(list(beta = beta, unique = TRUE))
  }
  face <- restrict(problem, margin, beta)
  features <- problem$points$features
  if (!is.null(features) && ncol(features) < max(length(margin), 64)) {
    shared <- feature_span(cbind(features[face$point, , drop = FALSE], indicators(face$group)))
  } else if (length(margin) <= MAX_FACTOR_ROWS) {
    if (only_twins_can_move(face)) {
      return(list(beta = beta, unique = TRUE))
    }
    shared <- kernel_span(gram_with_sums(problem, margin))
  } else {
    definite <- isTRUE(problem$points$definite) && !anyDuplicated(face$point)
    return(list(beta = beta, unique = definite || NA))
  }
  if (ncol(shared) == length(margin)) {
    return(list(beta = beta, unique = TRUE))
  }
  least <- least_norm(face, shared, beta[margin])
  list(beta = replace(beta, margin, least$beta), unique = least$unique)
}

# Whether the only freedom is between two variables on one point, whose sum alone counts.
only_twins_can_move <- function(face) {
  distinct <- unique(face$point)
  length(distinct) < length(face$point) && all(face$diagonal > 0) &&
    ncol(kernel_span(gram(face$points$take(distinct)))) == length(distinct)
}

feature_span <- function(features) {
  lengths <- sqrt(colSums(features^2))
  parts <- svd(features / by_column(lengths + (lengths == 0), nrow(features)), nv = 0)
  parts$u[, parts$d > FEATURE_RANK * parts$d[1], drop = FALSE]
}

kernel_span <- function(values) {
  root <- sqrt(diag(values))
  # chol() warns of a deficient rank, which is the very thing asked for here.
  factor <- suppressWarnings(
    chol(values / tcrossprod(root), pivot = TRUE, tol = PIVOT_RANK * sqrt(length(root)))
  )
  t(factor[seq_len(attr(factor, "rank")), order(attr(factor, "pivot")), drop = FALSE]) * root
}

least_norm <- function(face, shared, beta) {
  root <- sqrt(face$weight)
  basis <- qr.Q(qr(shared * root, LAPACK = TRUE))
  start <- beta / root
  lo <- face$lo / root
  hi <- face$hi / root
  size <- max(abs(start), least_scale(face) / max(root))
  if (size == 0) size <- max(hi - lo)
  best <- snap(nearest(basis, start, lo, hi, 0 * start), lo, hi, size)
  repeat {
    # Snapping and the last step leave a trace in B'z, which the free variables take back. That may
    # bring another of them onto its bound.
    free <- which(best > lo & best < hi)
    independent <- TRUE
    if (!length(free)) break
    parts <- svd(basis[free, , drop = FALSE])
    kept <- parts$d > sqrt(FLAT) * parts$d[1]
    trace <- crossprod(parts$v[, kept, drop = FALSE], crossprod(basis, start - best))
    best[free] <- best[free] + parts$u[, kept, drop = FALSE] %*% (trace / parts$d[kept])
    best <- snap(best, lo, hi, size)
    independent <- sum(kept) == length(free)
    if (sum(best > lo & best < hi) == length(free)) break
  }
  # If any move is open, a nudge with no pattern finds it, one way or the other.
  nudge <- probe(length(best)) * size
  stays <- function(push) {
    max(abs(nearest(basis, best, lo, hi, best + push) - best)) <= 100 * SNAP * size
  }
  inside <- clip(best * root, face$lo, face$hi)
  list(
    beta = either(best <= lo, face$lo, either(best >= hi, face$hi, inside)),
    unique = independent && stays(nudge) && stays(-nudge)
  )
}

# The z in the box with B'z = B'start nearest to `target`. It is clip(target + B y) for the right
# y, found by Newton steps with an exact line search.
nearest <- function(basis, start, lo, hi, target) {
  unclipped <- target + drop(basis %*% crossprod(basis, start - target))
  tolerance <- 8 * EPS * (sqrt(sum(start^2)) + sqrt(sum(target^2)))
  for (iteration in seq_len(MAX_PROJECTION_STEPS)) {
    missing <- crossprod(basis, start - clip(unclipped, lo, hi))
    if (sqrt(sum(missing^2)) <= tolerance) break
    inside <- basis * (unclipped >= lo & unclipped <= hi)
    axes <- eigen(crossprod(inside), symmetric = TRUE)
    along <- drop(crossprod(axes$vectors, missing))
    # Rounding in a flat direction would be blown up into a long step.
    along[axes$values < FLAT & abs(along) <= tolerance] <- 0
    step <- along / pmax.int(axes$values, FLAT)
    direction <- drop(basis %*% (axes$vectors %*% step))
    stride <- line_search(unclipped, direction, lo, hi, sum(along * step))
    if (stride == 0) break
    unclipped <- unclipped + stride * direction
  }
  clip(unclipped, lo, hi)
}

# The least t <= 1 at which direction . (clip(origin + t direction) - clip(origin)) is `wanted`,
# or all but rounding of it. That sum rises with t, in straight pieces.
line_search <- function(origin, direction, lo, hi, wanted) {
  base <- clip(origin, lo, hi)
  reached <- function(stride) sum(direction * (clip(origin + stride * direction, lo, hi) - base))
  goal <- min(reached(1), wanted) * (1 - 1e-9)
  if (goal <= 0) {
    return(0)
  }
  ends <- c(0, 1)
  while (ends[2] - ends[1] > 1e-10 * ends[2]) {
    middle <- sum(ends) / 2
    ends[1 + (reached(middle) >= goal)] <- middle
  }
  ends[2]
}
