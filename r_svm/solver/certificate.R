# The proof of optimality, computed from the data and the final coefficients.

# The promise: the KKT violation is at most the larger of these two.
PROMISED_VIOLATION <- 1e-9
PROMISED_FLOORS <- 100
# Rounding above this share of the margin leaves no answer worth the name.
HOPELESS_ROUNDING <- 1e-4
# An offset's interval no wider than this many units of rounding noise is one point.
INTERVAL_NOISE <- 64

# What one pass over the data shows about a point. `noise` is the rounding error to expect in a
# slack.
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
  residual <- problem$p - totals[problem$point, 1]
  offsets <- offsets_at(problem, beta, residual)
  slack <- slack_at(problem, beta, residual, offsets)
  floor <- EPS * max(totals[, 2])
  list(
    beta = beta, residual = residual, offsets = offsets, slack = slack, floor = floor,
    violation = max(violation_at(problem, beta, slack)), noise = floor + EPS * max(abs(offsets))
  )
}

certify <- function(problem, state, alpha_unique) {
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
  list(
    kkt_violation = state$violation,
    duality_gap = abs(sum((bound - state$beta) * state$slack)),
    dual_objective = if (is_zero) 0 else objective,
    rounding_floor = state$floor,
    alpha_unique = alpha_unique,
    bias_unique = all(widths <= INTERVAL_NOISE * state$noise)
  )
}

keeps_promise <- function(violation, floor) {
  isTRUE(violation <= max(PROMISED_VIOLATION, PROMISED_FLOORS * floor))
}

check_precision <- function(floor, unit) {
  if (!isTRUE(floor <= HOPELESS_ROUNDING * unit)) {
    convergence_error(paste(
      "float64 cannot hold the answer: rounding alone moves decision values by %.1e.",
      "Use `standardize`, or a smaller `C`."
    ), floor)
  }
}

# With two sums and no targets (nu-SVC), the unit of f is half the gap between the offsets.
check_margin <- function(problem, state) {
  if (length(problem$totals) == 1 || any(problem$p != 0)) {
    return()
  }
  margin <- (state$offsets[1] - state$offsets[2]) / 2
  if (!(max(state$floor, state$violation) < HOPELESS_ROUNDING * margin)) {
    refuse("The margin vanishes: the classes overlap by more than `nu` allows. Use a larger `nu`.")
  }
}

check_promise <- function(violation, floor) {
  if (!keeps_promise(violation, floor)) {
    convergence_error(paste(
      "The solver stalled at a KKT violation of %.1e: the problem is too ill-conditioned for",
      "float64. Use `standardize`, or a smaller `C`."
    ), violation)
  }
}
