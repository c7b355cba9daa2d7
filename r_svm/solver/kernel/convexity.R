# Refuse or repair a kernel that is not positive semidefinite by construction.

# The whole matrix is checked, or repaired, up to this many distinct rows.
DENSE_LIMIT <- 4000
# An even sample of this many rows shows most indefinite kernels at once.
SAMPLE_ROWS <- 500
# The relative error of a kernel value that was computed in float64. An eigenvalue above minus
# this share of the trace is rounding.
FULL_PRECISION <- 1e-13
# The same for values that fit in some digits. Up to nine decimal digits can be float32, written.
SHORT_PRECISIONS <- list(
  base = c(2, 10, 10, 10), digits = c(25, 6, 9, 12), precision = c(5e-7, 5e-6, 5e-7, 5e-10)
)
# Mirrored entries may differ by this share of the largest, and by their precision each.
ROUNDING_ASYMMETRY <- 1e-10

# The points to solve on, and what the certificate says of their convexity.
make_convex <- function(points, weight, repair, cache_size) {
  affordable <- if (repair) Inf else max(factor_rows(cache_size), SAMPLE_ROWS)
  whole <- points$n <= min(DENSE_LIMIT, affordable)
  values <- gram(if (whole) points else points$take(even_sample(points$n)))
  precision <- value_precision(values)
  values <- symmetric_mean(values, precision)
  if (!whole && isTRUE(points$in_memory)) {
    points <- stored_points(symmetric_mean(gram(points), precision))
  }
  if (!is_convex(values, precision)) {
    return(repair_or_refuse(values, weight, repair))
  }
  # Beyond the sample, each factorised block is a check.
  status <- if (whole) "checked" else "checked on working sets only"
  if (whole) points <- stored_points(values)
  if (precision > FULL_PRECISION && isTRUE(points$in_memory)) {
    ridge <- rounding_ridge(points)
    if (any(ridge > 0)) points <- stored_points(add_to_diagonal(gram(points), ridge))
    added <- sprintf(", with up to %.1e added to the diagonal for rounding", max(ridge))
    status <- paste0(status, added[max(ridge) > 0])
  }
  list(points = points, convexity = status)
}

even_sample <- function(count) {
  size <- min(count, SAMPLE_ROWS)
  ((seq_len(size) - 1) * count) %/% size + 1
}

# The relative error that these values carry, judged by their digits.
value_precision <- function(values) {
  values <- abs(values[seq.int(1, nrow(values), nrow(values) %/% 8 + 1), ])
  values <- values[values > EPS^2 * max(values)]
  fits <- mapply(function(base, digits) {
    shifted <- values / base^floor(log(values, base)) * base^(digits - 1)
    all(abs(shifted - round(shifted)) <= 4 * EPS * shifted)
  }, SHORT_PRECISIONS$base, SHORT_PRECISIONS$digits)
  c(SHORT_PRECISIONS$precision[fits], FULL_PRECISION)[1]
}

symmetric_mean <- function(values, precision) {
  excess <- values - t(values)
  if (!exceeds(excess, 0)) {
    return(values)
  }
  if (exceeds(excess, (ROUNDING_ASYMMETRY + 2 * precision) * norm(values, "M"))) {
    refuse("The kernel matrix must be symmetric; k(x, z) and k(z, x) differ.")
  }
  (values + t(values)) / 2
}

add_to_diagonal <- function(values, extra) {
  cells <- diagonal_cells(nrow(values))
  values[cells] <- values[cells] + extra
  values
}

is_convex <- function(values, precision) {
  allowance <- precision * sum(abs(diag(values)))
  !is.null(try_cholesky(add_to_diagonal(values, allowance))) || all(values == 0)
}

# What each diagonal entry needs to outweigh the negative eigenvalues that rounding made.
#
# Those grow as the root of the number of rows. The sample is one that the rows' order does not
# affect, and the share is a power of two, so that both languages solve one problem.
rounding_ridge <- function(points) {
  diagonal <- abs(points$diagonal())
  typical <- c(stats::median(diagonal), max(diagonal), 1)
  scale <- pmax(diagonal, typical[typical > 0][1])
  rows <- order(product(points, points, rep.int(1, points$n)))[even_sample(points$n)]
  sample <- gram(points$take(rows)) / sqrt(tcrossprod(scale[rows]))
  least <- min(eigen((sample + t(sample)) / 2, symmetric = TRUE, only.values = TRUE)$values)
  if (least > -FULL_PRECISION * length(rows)) {
    return(0)
  }
  scale * 2^ceiling(log2(-2 * least * sqrt(points$n / length(rows))))
}

repair_or_refuse <- function(values, weight, repair) {
  count <- length(weight)
  if (!repair) refuse_indefinite(values)
  if (count > DENSE_LIMIT) {
    refuse('indefinite = "repair" takes at most %d distinct rows; got %d.', DENSE_LIMIT, count)
  }
  # Weighted, so that merging repeated rows does not change the repair.
  weights <- tcrossprod(sqrt(weight))
  list(points = stored_points(clip_spectrum(values * weights) / weights), convexity = "repaired")
}

clip_spectrum <- function(values) {
  # nearPD refuses a matrix with no positive eigenvalue, whose clipped form is 0.
  if (!is.null(try_cholesky(diag(EPS * sum(abs(diag(values))), nrow(values)) - values))) {
    return(0 * values)
  }
  # With nothing else to keep, its first projection is the answer.
  Matrix::nearPD(
    values,
    eig.tol = 0, conv.tol = Inf, do2eigen = FALSE, doSym = TRUE, base.matrix = TRUE
  )$mat
}
