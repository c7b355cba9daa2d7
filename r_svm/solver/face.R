# The best values of a block's free variables while the others are held: from a Cholesky factor that
# outlasts small changes in which are free, or by conjugate gradients.

# A factor serves until this share of its variables is held. Up to this size a new one costs less.
HELD_SHARE <- 0.4
SMALL_FACE <- 120
# Conjugate gradients must cut the slack to this share within this many steps.
GRADIENT_SHARE <- 0.03
GRADIENT_STEPS <- 25

block_factor <- function(values) {
  factor <- try_cholesky(values)
  if (is.null(factor)) ridged_cholesky(values)$factor else factor
}

# The `free` variables' Hessian as U'U, and `half` = U'^-1 times their slack with the rest held.
new_face <- function(hessian, slack, change, free) {
  variables <- which(free)
  if (!all(free)) {
    slack <- (slack - hessian %*% (change * !free))[variables]
    hessian <- hessian[variables, variables, drop = FALSE]
  }
  factor <- block_factor(hessian)
  half <- backsolve(factor, slack, transpose = TRUE)
  list(variables = variables, factor = factor, half = half, known = integer())
}

serves <- function(face, free) {
  count <- sum(free)
  count > SMALL_FACE && sum(free[face$variables]) == count &&
    count >= (1 - HELD_SHARE) * length(face$variables)
}

# Holding one of a face's variables takes its column of U'^-1, and that column's products with the
# others: the Schur complement.
with_columns <- function(face, held) {
  new <- held[!held %in% face$known]
  if (!length(new)) {
    return(face)
  }
  added <- backsolve(face$factor, unit_columns(length(face$variables), new), transpose = TRUE)
  products <- crossprod(added)
  if (length(face$known)) {
    across <- crossprod(face$columns, added)
    products <- rbind(cbind(face$products, across), cbind(t(across), products))
    added <- cbind(face$columns, added)
  }
  replace(face, c("columns", "products", "known"), list(added, products, c(face$known, new)))
}

# The best values of the `free` variables, with the face's others held at their `change`.
solve_face <- function(face, change, free) {
  free <- free[face$variables]
  half <- face$half
  if (!all(free)) {
    place <- match(which(!free), face$known)
    missing <- change[face$variables[!free]] - crossprod(face$columns, half)[place]
    forces <- solve_factored(block_factor(face$products[place, place, drop = FALSE]), missing)
    half <- half + face$columns %*% replace(numeric(length(face$known)), place, forces)
  }
  backsolve(face$factor, half)[free]
}

# `change` with its `free` variables near their best values, or NULL if that takes many steps.
gradient_steps <- function(hessian, slack, change, free) {
  residual <- search <- drop(slack - hessian %*% change) * free
  size <- sum(residual^2)
  for (step in seq_len(GRADIENT_STEPS)) {
    if (isTRUE(size <= GRADIENT_SHARE^2 * sum(slack[free]^2))) {
      return(change)
    }
    curved <- drop(hessian %*% search) * free
    stride <- size / sum(search * curved)
    change <- change + stride * search
    residual <- residual - stride * curved
    previous <- size
    size <- sum(residual^2)
    search <- residual + (size / previous) * search
  }
  NULL
}
