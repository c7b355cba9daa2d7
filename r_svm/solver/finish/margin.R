# What the kernel matrix of the variables on the margin says about how well they are fixed.

# A singular value below this share of the largest is zero.
NULL_SHARE <- 1e-11
# An eigenvalue above this share of the largest diagonal entry is not zero.
REGULAR_SHARE <- 1e-11
# The vectors and steps of inverse iteration.
PROBES <- 12
ITERATIONS <- 5

# Of sqrt(weight) (K + the sums' matrix) sqrt(weight), on some variables:
#   curvature  the least eigenvalue that is not zero; NA if the block is too large to tell
#   span       a basis of the moves that change K beta or the sums; NULL if every move does
spectrum <- function(problem, variables) {
  if (!length(variables)) {
    return(list(curvature = Inf))
  }
  rows <- unique(problem$point[variables])
  point <- match(problem$point[variables], rows)
  points <- problem$points$take(rows)
  weight <- problem$weight[variables]
  scale <- sums_scale(problem$diagonal[variables])
  z <- points$features
  if (is.null(z)) {
    is_small <- points$n <= MAX_FACTOR_ROWS
    # Two variables on one point may trade places, but only their sum counts.
    own <- !duplicated(point)
    least <- if (is_small) least_eigenvalue(gram(points) + scale, sqrt(weight[own])) else NA
    if (isTRUE(least > REGULAR_SHARE * max((problem$diagonal[variables] + scale) * weight))) {
      return(list(curvature = least))
    }
    # Only near-copies make a definite kernel singular, and a ridge settles those far sooner.
    z <- low_rank(points, if (is_small && !isTRUE(points$definite)) points$n else LARGE_RANK)
    if (is.null(z) || ncol(z) == points$n) {
      return(list(curvature = least))
    }
  }
  sums <- indicators(problem$group[variables]) * sqrt(scale)
  features <- cbind(z[point, , drop = FALSE], sums) * sqrt(weight)
  lengths <- sqrt(colSums(features^2))
  parts <- svd(features / by_column(lengths + (lengths == 0), nrow(features)), nv = 0)
  rank <- sum(parts$d > NULL_SHARE * parts$d[1])
  list(
    curvature = svd(features, 0, 0)$d[rank]^2,
    span = if (rank < length(variables)) parts$u[, seq_len(rank), drop = FALSE]
  )
}

# Of root * values * root, by inverse iteration on several vectors; 0 if it has no factor.
least_eigenvalue <- function(values, root) {
  factor <- try_cholesky(values)
  if (is.null(factor)) {
    return(0)
  }
  images <- matrix(probe(length(root) * min(PROBES, length(root))), length(root), byrow = TRUE)
  for (iteration in seq_len(ITERATIONS)) {
    images <- solve_factored(factor, qr.Q(qr.default(images, LAPACK = TRUE)) / root) / root
  }
  1 / norm(images, "2")
}
