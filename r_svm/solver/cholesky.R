# Cholesky factors of kernel blocks that may be singular.

# Shares of the diagonal added in turn until the factorisation succeeds. The first is just above
# rounding. A matrix that the last cannot mend is indefinite.
RIDGES <- c(2e-15, 1e-13, 1e-11, 1e-9, 1e-7)
# The least pivot, as a share of its diagonal entry, that QR is trusted with.
FEATURE_PIVOT <- 1e-19

refuse_indefinite <- function(values) {
  refuse(
    paste(
      "The kernel matrix must be positive semidefinite; it has the negative eigenvalue %.3g, so",
      'the problem has no single answer. Choose another kernel, or pass indefinite = "repair" to',
      "clip its spectrum."
    ),
    min(eigen(values, symmetric = TRUE, only.values = TRUE)$values)
  )
}

# The upper factor, or NULL if there is none.
try_cholesky <- function(values) {
  force(values)
  tryCatch(chol.default(values), error = function(failure) NULL)
}

try_solve <- function(values, vector) {
  tryCatch(solve.default(values, vector, tol = 0), error = function(failure) NaN)
}

# The upper factor of values + ridge * its diagonal, and that ridge.
ridged_cholesky <- function(values) {
  cells <- diagonal_cells(nrow(values))
  diagonal <- values[cells]
  for (ridge in RIDGES) {
    values[cells] <- diagonal * (1 + ridge)
    factor <- try_cholesky(values)
    if (!is.null(factor)) {
      return(list(factor = factor, ridge = ridge))
    }
  }
  refuse_indefinite(values)
}

# The factor of a matrix that has gained these last `columns`, or NULL if there is none.
extended_cholesky <- function(factor, columns, ridge) {
  old <- seq_len(nrow(factor))
  above <- backsolve(factor, columns, k = nrow(factor), transpose = TRUE)
  shifted <- columns[-old, , drop = FALSE]
  cells <- diagonal_cells(nrow(shifted))
  shifted[cells] <- shifted[cells] * (1 + ridge)
  corner <- try_cholesky(shifted - crossprod(above))
  if (!is.null(corner)) {
    extended <- matrix(0, nrow(columns), nrow(columns))
    extended[old, old] <- factor
    extended[, -old] <- rbind(above, corner)
    extended
  }
}

# As ridged_cholesky() of Z Z', but by QR, which keeps twice the digits; NULL if singular.
feature_cholesky <- function(z) {
  factor <- if (nrow(z) <= ncol(z)) qr.R(qr.default(t(z), tol = 0))
  if (!is.null(factor) && all(diag(factor)^2 > FEATURE_PIVOT * squared_norms(z))) {
    list(factor = factor, ridge = FEATURE_PIVOT)
  }
}

solve_factored <- function(factor, vectors) {
  backsolve(factor, backsolve(factor, vectors, transpose = TRUE))
}
