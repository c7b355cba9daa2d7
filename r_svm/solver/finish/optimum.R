# From a start to the one answer: the exact optimum if float64 fixes it, else that with a ridge.

# A curvature or a slack is clear of 0 from this many times the ridge's own. That is far above
# rounding, which therefore cannot tip the choice.
CLEAR_RIDGES <- 20
# An estimate of the curvature settles the matter when it is this many times clear.
ESTIMATE_SAFETY <- 10

# `problem` is as solved: a nu-SVR whose tube has closed has lost a sum. `curvature` is the least on
# the margin, with the ridge; NA if there are too many variables to tell.
new_optimum <- function(problem, state, curvature, unique, ridge = 0) {
  list(problem = problem, state = state, curvature = curvature, unique = unique, ridge = ridge)
}

finish <- function(problem, start, settings) {
  has_tube <- length(problem$totals) == 2 && problem$twinned
  closed <- if (has_tube) closed_tube(problem, start, settings)
  if (!is.null(closed)) {
    return(closed)
  }
  if (length(problem$totals) == 1) {
    # Variables that cancel each other only add rounding.
    start$beta <- split_signs(problem, by_point(problem, start$beta))
    # Rounding is judged against beta, so steps would never reach an optimum of 0.
    ends <- interval(problem, 0 * start$beta, problem$p, 1)
    start$beta <- start$beta * (ends[1] > ends[2] || problem$totals != 0)
  }
  refined <- refine(problem, start, settings, may_give_up = TRUE)
  exact <- exact_optimum(problem, refined, settings)
  if (!is.null(exact)) {
    return(exact)
  }
  refined$face <- NULL
  flat <- flat_optimum(problem, refined, settings)
  reach <- flat$ridge * max(abs(flat$state$beta / problem$weight)) + ZERO_NOISE * flat$state$noise
  free <- spectrum(problem, which(abs(flat$state$slack) <= reach))
  curvature <- max(free$curvature, 0, na.rm = TRUE)
  # The first attempt may have run out of steps on a problem that is not flat.
  is_flat <- isTRUE(free$curvature <= clear_curvature(problem) / ESTIMATE_SAFETY)
  if (!refined$converged && !is_flat) {
    exact <- exact_optimum(problem, refine(problem, flat$state, settings), settings)
  }
  curvature <- flat$ridge + if (is.null(free$span)) curvature else 0
  if (is.null(exact)) new_optimum(problem, flat$state, curvature, FALSE, flat$ridge) else exact
}

# A nu-SVR's optimum with no tube, if that leaves mass to spare. The spare mass would go to
# variables that cancel, and cost the coefficients their digits.
closed_tube <- function(problem, start, settings) {
  beta <- start$beta
  state <- assess(problem, beta, start$residual, offsets_at(problem, beta, start$residual), 0)
  if (diff(state$offsets) / 2 <= 2 * state$violation || max(by_point(problem, beta != 0)) == 2) {
    found <- finish(with_one_sum(problem), start, settings)
    # If it spends all the mass, the tube may be open after all, and the bias lie in an interval.
    if (sum(abs(found$state$beta)) < (1 - SNAP_REACHES[2]) * sum(abs(problem$totals))) found
  }
}

# The least curvature that is clear of 0. Features keep each column's own precision.
clear_curvature <- function(problem) {
  squares <- if (!is.null(problem$points$features)) colMeans(problem$points$features^2)
  scale <- if (any(squares > 0)) min(squares[squares > 0]) else sums_scale(problem$diagonal)
  CLEAR_RIDGES * first_ridge(problem, scale)
}

# The canonical optimum, if each slack and curvature on the margin is 0 or else clear of it.
exact_optimum <- function(problem, state, settings) {
  if (!state$converged) {
    return(NULL)
  }
  check_holds(problem, state)
  clear <- clear_curvature(problem)
  share <- max(abs(state$beta / problem$weight))
  reach <- max(clear * share, CLEAR_RIDGES * RIDGE_NOISE[1] * state$noise)
  on_margin <- is_free(problem, state$beta) | abs(state$slack) <= reach
  if (share == 0) {
    return(new_optimum(problem, state, NA, !any(on_margin) || NA))
  }
  estimate <- refined_curvature(state, one_per_point(problem, on_margin, state$beta))
  state$face <- NULL
  if (estimate >= ESTIMATE_SAFETY * clear) {
    return(new_optimum(problem, state, estimate, TRUE))
  }
  if (estimate == 0 || estimate >= clear) by_spectrum(problem, state, on_margin, clear, settings)
}

by_spectrum <- function(problem, state, on_margin, clear, settings) {
  margin <- which(on_margin)
  found <- spectrum(problem, margin)
  if (is.na(found$curvature)) {
    definite <- isTRUE(problem$points$definite) && !anyDuplicated(problem$point[margin])
    return(new_optimum(problem, state, NA, definite || NA))
  }
  if (found$curvature < clear) {
    return(NULL)
  }
  if (is.null(found$span)) {
    return(new_optimum(problem, state, found$curvature, TRUE))
  }
  zero <- ZERO_NOISE * state$noise
  if (max(abs(state$slack[margin])) > zero) {
    return(NULL)
  }
  best <- canonical(restrict(problem, margin, state$beta), found$span, state$beta[margin])
  beta <- replace(state$beta, margin, best$beta)
  if (any(beta != state$beta)) {
    state <- evaluate(problem, balance(problem, beta, state$residual), settings$cache)
  }
  free <- spectrum(problem, which(is_free(problem, beta)))
  curvature <- min(found$curvature, free$curvature, na.rm = TRUE)
  is_exact <- curvature >= clear && state$violation <= max(zero, ZERO_NOISE * state$noise)
  if (is_exact) new_optimum(problem, state, curvature, best$unique)
}
