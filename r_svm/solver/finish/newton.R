# Newton steps on a face of the box, from one Cholesky factor.
#
# The Hessian is K + ridge. Where K is singular the step is very long, so it runs along the flat
# direction to the first bound, as an exact active-set method would.

# Blocking a variable subtracts nearly equal numbers when the block is singular. Once they cancel
# to this share, too few digits remain and the face is factorised afresh.
CANCELLATION <- 1e-7
# A block whose least eigenvalue is this many ridges is regular without the ridge.
REGULAR_RIDGES <- 200
# Factorising afresh costs about as much as blocking one variable in this many.
REUSE_RATIO <- 40
# Up to this many variables that may be blocked are solved for in one pass over the factor.
BATCH <- 32

new_newton_steps <- function(problem) {
  list2env(list(problem = problem, variables = integer()))
}

# Whether the whole step would carry a quarter of many variables out of the box. Each of those costs
# a solve, and on so flat a face the step gains next to nothing.
overshoots <- function(steps, moving, beta, slack) {
  problem <- steps$problem
  if (sum(moving) <= 2 * BATCH || !is.null(problem$points$features)) {
    return(FALSE)
  }
  cover(steps, moving)
  own <- steps$variables
  if (min(diag(steps$factor))^2 > sqrt(CANCELLATION) * steps$sums_scale) {
    return(FALSE)
  }
  end <- beta[own] + new_path(steps$factor, (slack * moving)[own], problem$group[own])$direction
  sum(end < problem$lo[own] | end > problem$hi[own]) > max(2 * BATCH, length(own) %/% 4)
}

# The change that minimises over `moving`, each variable stopping at a bound that it meets.
newton_step <- function(steps, moving, beta, slack) {
  problem <- steps$problem
  change <- 0 * beta
  while (any(moving)) {
    cover(steps, moving)
    variables <- steps$variables
    held <- !moving[variables]
    start <- change[variables]
    path <- new_path(steps$factor, slack[variables] * !held, problem$group[variables])
    if (hold(path, which(held))) {
      end <- follow(path, start, (problem$lo - beta)[variables], (problem$hi - beta)[variables])
      change[variables] <- end$beta
      if (end$complete) break
      moving[variables] <- path$live
      slack[variables] <- slack[variables] - curved(problem, variables, end$beta - start)
    }
    steps$variables <- integer()
  }
  change
}

# Keeps the factor while it has few variables besides the moving ones, and extends it.
cover <- function(steps, moving) {
  kept <- sum(moving[steps$variables])
  serves <- kept > 0 && length(steps$variables) - kept <= sum(moving) / REUSE_RATIO
  if (!(serves && (kept == sum(moving) || extend(steps, moving)))) factorise(steps, which(moving))
}

extend <- function(steps, moving) {
  problem <- steps$problem
  if (!is.null(problem$points$features) || problem$ridge > 0) {
    return(FALSE)
  }
  new <- setdiff(which(moving), steps$variables)
  variables <- c(steps$variables, new)
  columns <- against(points_at(problem, variables), points_at(problem, new)) +
    steps$sums_scale * outer(problem$group[variables], problem$group[new], "==")
  factor <- extended_cholesky(steps$factor, columns, steps$ridge)
  if (!is.null(factor)) list2env(list(variables = variables, factor = factor), steps)
  !is.null(factor)
}

factorise <- function(steps, variables) {
  problem <- steps$problem
  scale <- sums_scale(problem$diagonal[variables])
  steps$factor <- NULL
  steps$variables <- variables
  steps$sums_scale <- scale
  factored <- if (!is.null(problem$points$features) && problem$ridge == 0) {
    sums <- indicators(problem$group[variables]) * sqrt(scale)
    feature_cholesky(cbind(points_at(problem, variables)$features, sums))
  }
  if (is.null(factored)) factored <- ridged_cholesky(gram_with_sums(problem, variables))
  list2env(factored, steps)
}

# The least curvature among the `moving` variables, from the factor of Newton steps.
least_curvature <- function(steps, moving) {
  problem <- steps$problem
  if (!any(moving)) {
    return(Inf)
  }
  cover(steps, moving)
  variables <- steps$variables
  path <- new_path(steps$factor, numeric(length(variables)), problem$group[variables])
  if (!hold(path, which(!moving[variables]))) {
    return(0)
  }
  rounding <- steps$ridge * max(((problem$diagonal + steps$sums_scale) * problem$weight)[moving])
  inverse_iteration(path$live / sqrt(problem$weight[variables]), rounding, function(vector) {
    solve_factored(steps$factor, vector) - path$columns %*% crossprod(path$columns, vector)
  })
}

# The same from a face of block pivoting.
face_curvature <- function(problem, face, moving) {
  face <- face_for(face, moving)
  if (is.null(face)) {
    return(0)
  }
  rounding <- 2 * RIDGES[1] * max((problem$diagonal * problem$weight)[moving])
  inverse_iteration(moving / sqrt(problem$weight), rounding, function(vector) {
    face_step(face, vector, numeric(ncol(face$sums)))$step
  })
}

# About the least eigenvalue of the weighted Hessian on the moves that keep the sums, which `invert`
# inverts; 0 if `rounding` hides it. `scale` is 1 / sqrt(weight), or 0 for a variable that is held.
inverse_iteration <- function(scale, rounding, invert) {
  vector <- cbind(replace(scale, scale > 0, probe(sum(scale > 0))))
  for (iteration in 1:2) {
    vector <- cbind(scale * invert(scale * vector / (norm(vector, "F") + all(vector == 0))))
  }
  least <- 1 / norm(vector, "F")
  if (isTRUE(least > REGULAR_RIDGES * rounding)) least else 0
}

# The Newton direction P slack, where P = H^-1 - V V' is the inverse of H on the directions still
# allowed. Each constraint adds a column to V: the Schur complement, one pivot at a time.
new_path <- function(factor, slack, group) {
  sums <- indicators(group)
  solved <- solve_factored(factor, cbind(slack, sums))
  path <- list2env(list(
    factor = factor, group = group, direction = solved[, 1], live = rep.int(TRUE, length(slack)),
    columns = matrix(0, length(slack), 8), count = 0, inverse = vector("list", length(slack))
  ))
  for (k in seq_len(ncol(sums))) constrain(path, sums[, k], solved[, k + 1])
  for (g in unique(group)) pin_last(path, g)
  path
}

constrain <- function(path, normal, whole) {
  columns <- path$columns
  column <- whole - drop(columns %*% crossprod(columns, normal))
  pivot <- sum(column * normal)
  if (!isTRUE(pivot > CANCELLATION * sum(whole * normal))) {
    return(FALSE)
  }
  path$direction <- path$direction - column * (sum(path$direction * normal) / pivot)
  path$columns <- NULL # So that the assignment below works in place.
  if (path$count == ncol(columns)) columns <- cbind(columns, 0 * columns)
  path$count <- path$count + 1
  columns[, path$count] <- column / sqrt(pivot)
  path$columns <- columns
  TRUE
}

# A group's last variable is held by its sum.
pin_last <- function(path, g) {
  own <- path$live & path$group == g
  if (sum(own) == 1) path$live[own] <- FALSE
  path$direction <- path$direction * path$live
}

hold <- function(path, variables) {
  while (length(variables) && block_variable(path, variables)) variables <- variables[-1]
  !length(variables)
}

# Holds the first variable still; the others may follow. FALSE if too few digits remain.
block_variable <- function(path, queue) {
  j <- queue[1]
  if (!path$live[j]) {
    return(TRUE)
  }
  if (is.null(path$inverse[[j]])) solve_columns(path, queue[seq_len(min(length(queue), BATCH))])
  normal <- replace(numeric(length(path$live)), j, 1)
  accurate <- constrain(path, normal, path$inverse[[j]])
  path$live[j] <- FALSE
  pin_last(path, path$group[j])
  accurate
}

# Adds to the stored columns of H^-1. Holding a variable takes its column: the Schur complement.
solve_columns <- function(path, variables) {
  new <- variables[!lengths(path$inverse[variables])]
  solved <- solve_factored(path$factor, unit_columns(nrow(path$factor), new))
  path$inverse[new] <- lapply(seq_along(new), function(k) solved[, k])
}

follow <- function(path, beta, lo, hi) {
  longest <- 0
  repeat {
    direction <- path$direction
    speed <- abs(direction)
    if (max(speed) > 0 && max(speed) < CANCELLATION * longest) break
    longest <- max(longest, speed)
    bound <- either(direction > 0, hi, lo)
    room <- abs(bound - beta)
    blocked <- which(speed > room)
    if (!length(blocked)) {
      return(list(beta = beta + direction, complete = TRUE))
    }
    shares <- room[blocked] / speed[blocked]
    j <- blocked[which.min(shares)]
    queue <- if (is.null(path$inverse[[j]])) blocked[order(shares)] else j
    share <- room[j] / speed[j]
    beta <- replace(beta + share * direction, j, bound[j])
    path$direction <- direction * (1 - share)
    if (!block_variable(path, queue)) break
  }
  list(beta = beta, complete = FALSE)
}
