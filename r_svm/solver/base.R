# What every solver file shares: errors, session options and an even sequence.

EPS <- .Machine$double.eps
# What is left of a sum below this share of its terms is rounding.
ROUNDING <- 1e-14
# Errors reach this many times the noise in a sum, since kernel values are rounded too.
ERROR_NOISE <- 4
# No iteration runs longer, whatever rounding does. The certificate judges where it ends.
MAX_STEPS <- 500
# Violators that are drawn into a step or a round.
ENTERING <- 200

refuse <- function(message, ...) {
  stop(sprintf(message, ...), call. = FALSE)
}

# The problem is valid, but its optimum could not be certified.
convergence_error <- function(message, ...) {
  stop(errorCondition(sprintf(message, ...), class = "svm_convergence_error"))
}

# Inputs are already checked, so matrix products skip their scan for NaN. The code is vectorised,
# so compiling it would only delay the first fits. Both settings are restored on any exit.
with_fast_settings <- function(code) {
  jit <- compiler::enableJIT(0)
  saved <- options(matprod = "blas")
  on.exit({
    options(saved)
    compiler::enableJIT(jit)
  })
  code
}

# Numbers spread evenly over [0, 1): multiples of the golden ratio.
scatter <- function(count) {
  values <- seq_len(count) * 0.6180339887498949
  values - floor(values)
}

# A vector with no pattern, so that no direction that data can produce is orthogonal to it.
probe <- function(count) {
  sqrt(scatter(count)) - 2 / 3
}

# The positions of the `count` smallest values, ascending by position.
smallest <- function(values, count) {
  if (count >= length(values)) {
    return(seq_along(values))
  }
  chosen <- logical(length(values))
  chosen[order(values, method = "radix")[seq_len(count)]] <- TRUE
  which(chosen)
}

# About `count` of the `violators`, drawn in proportion to their `violation`. The very worst are
# near-copies of each other, so a draw gains more than a ranking.
draw <- function(violators, violation, count, turn) {
  if (length(violators) <= count) {
    return(violators)
  }
  total <- cumsum(violation)
  marks <- (seq_len(count) - 1 + turn) * (total[length(total)] / count)
  violators[unique(findInterval(marks, total)) + 1L]
}

# 1:count in consecutive runs of at most `size`, as equal as they can be.
spans <- function(count, size) {
  if (count <= size) {
    return(if (count) list(seq_len(count)) else list())
  }
  size <- ceiling(count / ceiling(count / size))
  lapply(seq.int(1, count, size), function(first) first:min(first + size - 1, count))
}

# mean() costs a small problem more in dispatch than in arithmetic.
average <- function(values) {
  sum(values) / length(values)
}

clip <- function(values, lo, hi) {
  pmin.int(pmax.int(values, lo), hi)
}

# `yes` where `test` holds, else `no`, for vectors of one length. ifelse() is far slower.
either <- function(test, yes, no) {
  no[test] <- yes[test]
  no
}

# The sum of `values` at each position of 1:count.
sum_at <- function(index, values, count) {
  sums <- numeric(count)
  sums[index] <- values
  repeated <- which(tabulate(index, count)[index] > 1L)
  if (length(repeated)) {
    sums[unique(index[repeated])] <- rowsum(values[repeated], index[repeated], reorder = FALSE)
  }
  sums
}

diagonal_cells <- function(size) {
  seq.int(1, by = size + 1, length.out = size)
}

# Some columns of the identity matrix.
unit_columns <- function(size, positions) {
  units <- matrix(0, size, length(positions))
  units[positions + size * (seq_along(positions) - 1)] <- 1
  units
}

# Each column's value, once for each of `rows` rows.
by_column <- function(values, rows) {
  rep.int(values, rep.int(rows, length(values)))
}
