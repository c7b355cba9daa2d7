# The pipeline: start, refine, canonical form, certificate.

# The interior-point method costs n d^2 a step. Past this d, working sets cost less.
INTERIOR_FEATURES <- 1000
# Cost times a typical kernel value, in margins. Harder problems start here and raise the cost in
# stages, between which the active set hardly changes.
FIRST_HARDNESS <- 1e5

check_qp_size <- function(variables, cache_size) {
  if (dense_megabytes(variables) > cache_size) {
    refuse(paste(
      'solver = "qp" needs %.0f MB of memory for %d variables, but `cache_size` is %g MB.',
      'Use solver = "working_set".'
    ), dense_megabytes(variables), variables, cache_size)
  }
}

start_point <- function(problem, settings, guess) {
  size <- length(problem$p)
  features <- problem$points$features
  # "auto" never takes quadprog: working sets are quicker at every size, and do not load Matrix.
  if (settings$solver == "qp") {
    check_qp_size(size, settings$cache_size)
    beta <- qp_start(problem)
  } else if (!is.null(features) && ncol(features) <= min(INTERIOR_FEATURES, size)) {
    beta <- interior_start(problem, features, settings$progress)
  } else {
    beta <- if (is.null(guess)) informed_point(problem) else balance(problem, guess, problem$p)
    return(working_set_start(problem, beta, settings))
  }
  list(beta = beta, residual = residual_at(problem, beta))
}

# The canonical optimum. `settings` holds solver, cache_size and progress. `guess` is a point in
# the box to start the working sets from.
solve_problem <- function(problem, settings, guess = NULL) {
  # Stored columns leave room for one block.
  settings$cache <- new_cache(problem$points, settings$cache_size * (1 - 1 / DENSE_COPIES))
  hard <- any(is.infinite(problem$hi - problem$lo))
  boxed <- problem
  if (hard) {
    boxed$lo <- -problem$weight * (problem$lo < 0)
    boxed$hi <- problem$weight * (problem$hi > 0)
  }
  hardness <- one_step(boxed) / residual_unit(boxed)
  if (!hard && hardness <= FIRST_HARDNESS) {
    return(solve_at_cost(problem, settings, guess))
  }
  cost <- FIRST_HARDNESS / (if (hard) GROWTH else 1) / (hardness + (hardness == 0))
  raise_cost(problem, boxed, cost, if (hard) Inf else 1, settings)
}

solve_at_cost <- function(problem, settings, guess) {
  plain <- !is.null(settings$cache$whole) && !problem$twinned && settings$solver != "qp"
  small <- if (plain && may_pivot(problem, settings)) solve_small(problem, settings)
  if (!is.null(small$optimum)) {
    return(small$optimum)
  }
  if (!is.null(small)) guess <- small$guess
  finish(problem, start_point(problem, settings, guess), settings)
}

raise_cost <- function(problem, boxed, cost, last, settings) {
  stage <- scaled(boxed, cost)
  found <- finish(stage, start_point(stage, settings, NULL), settings)
  while (cost < last) {
    state <- found$state
    capped <- !is_free(stage, state$beta) & state$beta != 0
    if (!any(capped) && all(problem$totals == 0)) {
      return(finish(problem, state, settings))
    }
    if (last == Inf) check_separable(stage, state)
    previous <- cost
    cost <- min(cost * GROWTH, last)
    stage <- scaled(boxed, cost)
    bound <- either(state$beta > 0, stage$hi, stage$lo)
    beta <- either(capped, bound, state$beta * (cost / previous))
    found <- finish(stage, list(beta = beta, residual = state$residual), settings)
  }
  found
}

# Any feasible beta shows that a hard margin needs sum(alpha) >= sum|beta|^2 / beta'K beta.
check_separable <- function(stage, state) {
  mass <- sum(abs(state$beta))
  energy <- max(sum(state$beta * (stage$p - state$residual)), EPS * mass)
  if (state$floor * max(mass / energy, GROWTH) > HOPELESS_ROUNDING || state$floor == 0) {
    refuse(paste(
      "The classes are not separable with this kernel, so there is no hard margin.",
      "Use a finite `C`."
    ))
  }
}
