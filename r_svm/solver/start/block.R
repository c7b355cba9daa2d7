# The solver on one working set. A proximal ridge makes it definite, however singular the block is.
#
# Splitting (ADMM; Boyd et al. 2011) guesses which variables end at a bound, and block pivoting
# corrects the guess. Where most stay free there are two shortcuts, which fail on ill-conditioned
# blocks: "gradient" steps, which need no factor, and "pivoting" from the guess that all do.

# The ridge, as a share of the proximal weight.
RIDGE_SHARE <- 0.15
RELAXATION <- 1.8
# Variables leave their bounds in the first steps only, so that the rest end inside the box.
RELEASE_STEPS <- 4
# Gradient steps end once the last few have added less than this share to the gain.
LEAST_GAIN <- 0.03

# A feasible point that is no worse than `beta`, whether it took the `full` step, and which of the
# `shortcuts` have `failed`. `proximal` is the expected change in a residual per change in its
# variable, and `hessian` the block's kernel matrix with its ridge.
solve_block <- function(block, hessian, beta, slack, proximal, shortcuts) {
  room <- room_at(block, beta)
  if (proximal < MAX_PROXIMAL / 2 * average(block$diagonal)) {
    shortcuts <- shortcuts[shortcuts != "gradient"]
  }
  change <- failed <- NULL
  for (shortcut in shortcuts) {
    change <- switch(shortcut,
      gradient = gradient_steps(hessian, slack, room),
      pivoting = pivoted_change(hessian, slack, room, 0 * beta, rep.int(TRUE, length(beta)))
    )
    if (!is.null(change)) break
    failed <- c(failed, shortcut)
  }
  if (is.null(change)) change <- split_change(hessian, slack, room, proximal)
  target <- balance(block, moved_by(block, beta, change), slack)
  change <- target - beta
  gain <- sum(change * slack)
  curvature <- sum(change * (hessian %*% change - RIDGE_SHARE * proximal * change))
  # The full step keeps its bounds exact, so it is taken whenever it lowers the objective.
  full <- gain > 0 && gain > curvature / 2
  if (!full) {
    target <- clip(beta + if (gain > 0) gain / curvature * change else 0, block$lo, block$hi)
  }
  list(beta = target, full = full, failed = failed)
}

# NULL if the guesses cycle.
pivoted_change <- function(hessian, slack, room, change, free) {
  face <- new_face(hessian, room$group, block_factor)
  pivot_steps(face, slack, room, change, free, RELEASE_STEPS)$change
}

# A block has its ridge already, so the first attempt needs no copy of it.
block_factor <- function(values) {
  factor <- try_cholesky(values)
  if (is.null(factor)) ridged_cholesky(values)$factor else factor
}

split_change <- function(hessian, slack, room, proximal) {
  guess <- split_steps(hessian, slack, room, proximal)
  change <- pivoted_change(hessian, slack, room, guess, is_free(room, guess))
  if (is.null(change)) with_sums_kept(room, guess) else change
}

# Each step solves (H + proximal) x = slack + pull, with a penalty on the sums, and clips x.
split_steps <- function(hessian, slack, room, proximal) {
  lo <- room$lo
  hi <- room$hi
  cells <- diagonal_cells(length(slack))
  curvature <- max(average(hessian[cells]), max(abs(slack)) / max(hi - lo))
  hessian <- hessian + SUM_PENALTY * curvature * same_group(room$group)
  hessian[cells] <- hessian[cells] + proximal
  inverse <- chol2inv(block_factor(hessian))
  state <- boxed <- 0 * slack
  for (step in seq_len(BLOCK_STEPS)) {
    smooth <- inverse %*% (slack + proximal * (2 * boxed - state))
    state <- state + RELAXATION * (smooth - boxed)
    boxed <- pmin.int(pmax.int(state, lo), hi)
  }
  boxed
}

# Projected gradient steps with Barzilai and Borwein's lengths, two short and one long in turn (Dai
# and Fletcher 2006). They need not descend, so the best is kept; `gains` are its last few. NULL if
# it does not halve the violations.
gradient_steps <- function(hessian, slack, room) {
  change <- 0 * slack
  best <- first <- list(change = change, slack = slack)
  gain <- 0
  gains <- numeric(4)
  stride <- 1 / max(hessian[diagonal_cells(length(slack))])
  for (turn in seq_len(2 * BLOCK_STEPS)) {
    moved <- project(room, change + stride * slack)
    step <- moved - change
    curved <- drop(hessian %*% step)
    curvature <- sum(step * curved)
    gain <- gain + sum(step * slack) - curvature / 2
    change <- moved
    slack <- slack_at(room, change, slack - curved)
    if (gain > gains[1]) best <- list(change = change, slack = slack)
    gains <- c(max(gain, gains[1]), gains[-4])
    if (min(gain, gains[4]) > (1 - LEAST_GAIN) * gains[1]) break
    curved <- curved[step != 0]
    short <- curvature / sum((curved - average(curved))^2)
    stride <- if (turn %% 3) short else sum(step^2) / curvature
    if (!isTRUE(stride > 0 && stride < Inf)) break
  }
  violations <- function(at) sum(violation_at(room, at$change, at$slack))
  if (violations(best) < violations(first) / 2) best$change
}
