# The solver on one working set. A loop of small steps would crawl in R, so this takes few large
# ones: guess which variables are at a bound, solve for the rest, and correct the whole guess at
# once (block pivoting). A proximal ridge keeps that from cycling, however singular the block is.
#
# Where most variables stay free, the first guess is that all do, and one Cholesky factor serves
# every step; a large, stiff block needs no factor at all. Otherwise splitting (ADMM) makes the
# guess.

# The sums are held by a penalty this many times the block's own curvature, which leaves only a box.
SUM_PENALTY <- 100
# The ridge, as a share of the stiffness. It is larger where pivoting starts from a poor guess.
RIDGE_SHARE <- c(split = 0.1, all_free = 0.2)
SPLIT_STEPS <- 16
RELAXATION <- 1.8
# Variables leave their bounds in the first steps only, so that the rest end inside the box.
RELEASE_STEPS <- 4
PIVOT_STEPS <- 12
# Conjugate gradients are tried from this size and this stiffness, as a share of the diagonal.
MIN_GRADIENT_BLOCK <- 700
MIN_GRADIENT_STIFFNESS <- 0.15
# A full step is taken unless the best one along its line is shorter than this share of it.
FULL_STEP <- 0.6

# A feasible point that is no worse than `beta`, and the share of the proposed step that proved
# useful. `values` is the block's kernel matrix, and `stiffness` the expected change in a residual
# per change in its variable.
solve_block <- function(block, values, beta, slack, stiffness, mostly_free) {
  change <- box_step(values, slack, room_at(block, beta), stiffness, mostly_free)
  target <- moved_by(block, beta, change)
  # Variables on a bound stay there while the free ones restore the sums.
  free <- which(is_free(block, target))
  if (length(free)) target[free] <- project(restrict(block, free, target), target[free])
  target <- balance(block, target, slack)
  change <- target - beta
  gain <- sum(change * slack)
  curvature <- sum(change * (values %*% change))
  if (gain > 0 && gain >= FULL_STEP * curvature) {
    return(list(beta = target, share = 1))
  }
  share <- if (gain > 0) gain / curvature else 0
  list(beta = clip(beta + share * change, block$lo, block$hi), share = share)
}

# Nearly the best change within `room`, which nearly keeps the sums.
box_step <- function(values, slack, room, stiffness, mostly_free) {
  cells <- diagonal_cells(length(slack))
  typical <- mean(values[cells])
  curvature <- max(typical, max(abs(slack)) / max(room$hi - room$lo))
  hessian <- values + SUM_PENALTY * curvature * same_group(room$group)
  diagonal <- hessian[cells]
  if (mostly_free) {
    hessian[cells] <- diagonal + RIDGE_SHARE[["all_free"]] * stiffness
    iterate <- stiffness >= MIN_GRADIENT_STIFFNESS * typical && length(slack) >= MIN_GRADIENT_BLOCK
    return(pivot_steps(hessian, slack, room, 0 * slack, rep.int(TRUE, length(slack)), iterate))
  }
  hessian[cells] <- diagonal + stiffness
  change <- split_steps(hessian, slack, room, stiffness)
  hessian[cells] <- diagonal + RIDGE_SHARE[["split"]] * stiffness
  pivot_steps(hessian, slack, room, change, change > room$lo & change < room$hi)
}

# Each step solves (K + stiffness) x = slack + pull, then clips x to the box.
split_steps <- function(hessian, slack, room, stiffness) {
  inverse <- chol2inv(block_factor(hessian))
  lo <- room$lo
  hi <- room$hi
  state <- boxed <- 0 * slack
  for (step in seq_len(SPLIT_STEPS)) {
    smooth <- inverse %*% (slack + stiffness * (2 * boxed - state))
    state <- state + RELAXATION * (smooth - boxed)
    boxed <- pmin.int(pmax.int(state, lo), hi)
  }
  boxed
}

# Variables that cross a bound are held there, and held ones that pull away from it are released.
pivot_steps <- function(hessian, slack, room, change, free, iterate = FALSE) {
  face <- list(variables = integer())
  for (step in seq_len(PIVOT_STEPS)) {
    solved <- if (iterate) gradient_steps(hessian, slack, change, free)
    iterate <- !is.null(solved)
    if (iterate) {
      change <- solved
    } else if (any(free)) {
      if (!serves(face, free)) face <- new_face(hessian, slack, change, free)
      face <- with_columns(face, which(!free[face$variables]))
      change[free] <- solve_face(face, change, free)
    }
    boxed <- clip(change, room$lo, room$hi)
    guess <- free & boxed == change
    if (step <= RELEASE_STEPS) {
      rising <- slack > drop(hessian %*% change)
      guess <- guess | (!free & rising == (change == room$lo))
    }
    change <- boxed
    if (all(guess == free)) break
    free <- guess
  }
  change
}
