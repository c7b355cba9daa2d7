# The answer where float64 fixes the function but not the alphas.
#
# It is the one minimiser of the objective + ridge / 2 * sum of beta^2 / weight, for a ridge so
# small that the promise holds on the true problem.

# The ridge's pull on a variable at its bound is a fifth of the promise, but within these multiples
# of the rounding noise.
RIDGE_NOISE <- c(50, 1e5)
# Rows times rank squared up to which the interior-point method takes all the variables at once.
WHOLE_WORK <- 2e8
# Beyond it, damped Newton steps: the damping as a share of the violation per largest variable.
DAMPING <- 0.05
# A box that is far wider than the answer is approached by this factor at a time.
GROWTH <- 30

# It comes from the problem alone, so rounding cannot make the languages choose two.
first_ridge <- function(problem, scale = sums_scale(problem$diagonal)) {
  cost <- max((problem$hi - problem$lo) / problem$weight)
  # The noise in a residual, per unit of cost.
  mass <- if (any(problem$totals != 0)) sum(abs(problem$totals)) / cost else sum(problem$weight)
  noise <- EPS * (average(abs(problem$p)) / cost + scale * mass)
  wanted <- if (problem$in_margins) 0 else PROMISED_VIOLATION / 5 / cost
  clip(wanted, RIDGE_NOISE[1] * noise, RIDGE_NOISE[2] * noise)
}

# The optimum with the largest ridge, first / 2^k, that pulls by at most 2/3 of the promise.
flat_optimum <- function(problem, state, settings) {
  ridged <- replace(problem, "ridge", first_ridge(problem))
  z <- low_rank(problem$points, floor(sqrt(WHOLE_WORK / problem$points$n)))
  repeat {
    found <- ridge_optimum(ridged, z, state$beta, settings)
    pull <- ridge_pull(ridged, found$beta)
    state <- assess(problem, found$beta, found$residual + pull, found$offsets, found$floor)
    check_holds(problem, state)
    excess <- 1.5 * max(abs(pull)) / promise(state$floor, margin_of(problem, state$offsets))
    if (excess <= 1) break
    ridged$ridge <- ridged$ridge / 2^ceiling(log2(excess))
  }
  list(state = state, ridge = ridged$ridge)
}

ridge_optimum <- function(problem, z, beta, settings) {
  if (!is.null(z)) {
    found <- evaluate(problem, in_growing_box(problem, z, beta, settings))
    # Newton steps mend an answer that would break the promise, if they can be factorised.
    kept <- found$violation <= promise(found$floor, margin_of(problem, found$offsets)) / 4
    if (kept || sum(is_free(problem, found$beta)) > factor_rows(settings$cache_size)) {
      return(found)
    }
    beta <- found$beta
  }
  refine(problem, damped_steps(problem, beta, settings), settings, Inf)
}

# Levenberg and Marquardt's steps, until the ridge outweighs their damping. Undamped, a step on a
# flat block ends at the first bound, and turns most other variables back.
damped_steps <- function(problem, beta, settings) {
  for (turn in scatter(length(beta))) {
    state <- evaluate(problem, beta, settings$cache)
    violation <- violation_at(problem, beta, state$slack)
    show_progress(settings$progress, "damped steps", state$violation)
    damping <- DAMPING * state$violation / (max(abs(beta / problem$weight)) + all(beta == 0))
    moving <- is_free(problem, beta)
    waiting <- which(violation > 0 & !moving)
    moving[draw(waiting, violation[waiting], ENTERING, turn)] <- TRUE
    moving[worst_pair(problem, beta, state$slack, which.max(violation))] <- TRUE
    if (damping < DAMPING * problem$ridge || sum(moving) > factor_rows(settings$cache_size)) break
    steps <- new_newton_steps(replace(problem, "ridge", problem$ridge + damping))
    beta <- moved_by(problem, beta, newton_step(steps, moving, beta, state$slack))
  }
  list(beta = beta, residual = state$residual)
}

# The interior-point method starts mid-box, so it gets no more of the box than it may need.
in_growing_box <- function(problem, z, beta, settings) {
  repeat {
    limit <- GROWTH^2 * max(abs(beta), least_scale(problem))
    box <- list(pmax.int(problem$lo, -limit), pmin.int(problem$hi, limit))
    beta <- interior_optimum(replace(problem, c("lo", "hi"), box), z, settings$progress)
    if (max(abs(beta)) < limit) break
  }
  beta
}
