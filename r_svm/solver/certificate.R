# The proof of optimality, computed from the data and the final coefficients.

# The promise: the KKT violation is at most the larger of these two. The box and the sums hold to
# the same multiple of their own rounding.
PROMISED_VIOLATION <- 1e-9
PROMISED_FLOORS <- 100
# Rounding above this share of the margin leaves no answer worth the name.
HOPELESS_ROUNDING <- 1e-4
# Slack within this many units of rounding noise is zero.
ZERO_NOISE <- 64
# An allowance for the rounding of k(x, x), which an alpha follows where K is nearly diagonal.
OWN_ROUNDING <- 2.5e-13

# What one pass over the data shows about a point.
evaluate <- function(problem, beta, cache = new_cache(problem$points, 0)) {
  points <- problem$points
  weights <- by_point(problem, beta)
  totals <- cached_product(cache, weights, free_points(problem, beta), sizes = TRUE)
  # Two variables on one point cancel in K beta, but not in its rounding.
  hidden <- by_point(problem, abs(beta)) - abs(weights)
  twins <- which(hidden > 0)
  if (length(twins)) {
    totals <- totals + product(points, points$take(twins), 0 * twins, hidden[twins])
  }
  residual <- problem$p - totals[problem$point, 1] - ridge_pull(problem, beta)
  assess(problem, beta, residual, offsets_at(problem, beta, residual), EPS * max(totals[, 2]))
}

# `noise` is the rounding error to expect in a slack.
assess <- function(problem, beta, residual, offsets, floor) {
  slack <- slack_at(problem, beta, residual, offsets)
  noise <- floor + EPS * max(abs(offsets))
  if (!problem$in_margins && all(problem$p == 0)) {
    # A one-class model can put all its weight on a row of zeros, and leave no floor to go by.
    typical <- EPS * max(abs(beta)) * sums_scale(problem$diagonal)
    noise <- max(noise, min(typical, PROMISED_VIOLATION / ZERO_NOISE^2))
  }
  list(
    beta = beta, residual = residual, offsets = offsets, slack = slack, floor = floor,
    violation = max(violation_at(problem, beta, slack)), noise = noise
  )
}

# The violation at which a solver stops: well within what counts as zero.
accepted <- function(state) {
  ZERO_NOISE * state$noise / 2
}

# In the units of the model's f and coefficients. `curvature` is the least on the margin, `ridge`
# included. Only the error bounds need it.
certify <- function(problem, state, curvature = NA, ridge = 0, alpha_unique = NA) {
  unit <- margin_of(problem, state$offsets)
  # Primal minus dual, term by term. An infinite bound has no penalty term in the primal.
  bound <- either(state$slack > 0, problem$hi, problem$lo)
  bound[is.infinite(bound)] <- 0
  widths <- vapply(seq_along(problem$totals), function(g) {
    ends <- interval(problem, state$beta, state$residual, g)
    ends[2] - ends[1]
  }, 0)
  objective <- -sum(state$beta * (problem$p + state$residual)) / 2
  # An objective that is all rounding (w = 0 in a one-class model) is reported as 0.
  is_zero <- abs(objective) <= state$floor * sum(abs(state$beta)) && all(problem$p == 0)
  errors <- rounding_errors(problem, state, curvature, ridge)
  list(
    kkt_violation = state$violation / unit,
    constraint_violation = infeasibility(problem, state$beta) / unit,
    duality_gap = abs(sum((bound - state$beta) * state$slack)) / unit^2,
    dual_objective = if (is_zero) 0 else objective / unit^2,
    rounding_floor = state$floor / unit,
    alpha_error = errors[1] / unit,
    decision_error = errors[2] / unit,
    ridge = ridge,
    alpha_unique = alpha_unique,
    bias_unique = all(widths <= ZERO_NOISE * state$noise)
  )
}

# How far rounding can move a variable, and f. Noise e in the residuals moves beta by
# e / curvature, but w only by e / sqrt(curvature).
rounding_errors <- function(problem, state, curvature, ridge) {
  noise <- ERROR_NOISE * state$noise
  kernel <- max(problem$diagonal)
  curvatures <- c(curvature, kernel, Inf)
  compliance <- max(0, problem$weight[is_free(problem, state$beta)]) /
    curvatures[which(curvatures > 0)[1]]
  # The margin divides all of a nu-SVC, so its own error moves everything in proportion.
  stretch <- if (problem$in_margins) noise / margin_of(problem, state$offsets) else 0
  # A ridge also gives way to a slack so small that an exact answer would take it for 0.
  push <- if (ridge > 0) ZERO_NOISE * state$noise else noise
  c(
    push * compliance + (stretch + OWN_ROUNDING) * max(abs(state$beta)),
    noise * sqrt(kernel * compliance) + stretch * max(abs(state$slack), abs(state$offsets))
  )
}

# The largest KKT violation that a fit may have.
promise <- function(floor, unit = 1) {
  max(PROMISED_VIOLATION * unit, PROMISED_FLOORS * floor)
}

# Refuses an answer that is lost in rounding.
check_holds <- function(problem, state) {
  margin <- margin_of(problem, state$offsets)
  if (problem$in_margins && !isTRUE(state$floor < HOPELESS_ROUNDING * margin)) {
    refuse("The margin vanishes: the classes overlap by more than `nu` allows. Use a larger `nu`.")
  }
  if (any(problem$p != 0) && !isTRUE(state$floor <= HOPELESS_ROUNDING * max(1, abs(problem$p)))) {
    convergence_error(paste(
      "float64 cannot hold the answer: rounding alone moves decision values by %.1e.",
      "Use `standardize`, or a smaller `C`."
    ), state$floor)
  }
}

check_feasible <- function(problem, beta) {
  if (!isTRUE(infeasibility(problem, beta) <= PROMISED_FLOORS * sum_rounding(problem, beta))) {
    convergence_error(paste(
      "The solver's answer breaks its bounds or sums by %.1e.",
      "Use `standardize`, or another `solver`."
    ), infeasibility(problem, beta))
  }
}

check_promise <- function(certificate) {
  if (!isTRUE(certificate$kkt_violation <= promise(certificate$rounding_floor))) {
    convergence_error(paste(
      "The solver stalled at a KKT violation of %.1e: the problem is too ill-conditioned for",
      "float64. Use `standardize`, or a smaller `C`."
    ), certificate$kkt_violation)
  }
}
