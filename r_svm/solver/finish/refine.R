# From a point near the optimum to the optimum, on the true kernel.
#
# Block pivoting, or else an active-set method, runs on the variables near the margin. A pass over
# all the data then either confirms the result or supplies the next candidates.

# Variables at a bound that join the free ones. Up to eight times as many violators do too.
SPARE <- 64
# Beyond this many steps, the methods for flat problems are quicker.
PATIENCE <- 30
# A variable this near a bound, as a share of the largest, may be there but for rounding. The
# first reach covers an ill-conditioned block, and the second what is left of it.
SNAP_REACHES <- c(1e-6, 1e-9)
# Steps below this share of the largest variable are past what parity can see.
NEGLIGIBLE_STEP <- 1e-12
# Beyond this many variables, and four per feature, a linear kernel's block is not worth forming.
LINEAR_FACTOR_ROWS <- 1500

# Returns the last evaluation, with whether it `converged`, and the last `candidates` and their
# `face`. `start` holds beta and an approximate residual.
refine <- function(problem, start, settings, patience = PATIENCE, may_give_up = FALSE) {
  state <- evaluate(problem, balance(problem, start$beta, start$residual), settings$cache)
  steps <- min(patience, MAX_STEPS + length(state$beta))
  repeat {
    chosen <- candidates(problem, state$beta, state$slack, accepted(state))
    face <- solve_candidates(problem, chosen, state, settings, steps, may_give_up)
    steps <- face$steps - 1
    state <- evaluate(problem, replace(state$beta, chosen, face$beta), settings$cache)
    show_progress(settings$progress, "refining", state$violation)
    # What the candidates' own violation has gained since they were solved is rounding.
    own <- if (steps >= 0) violation_at(problem, state$beta, state$slack)[chosen]
    converged <- has_converged(problem, state, own)
    if (converged || steps <= 0) break
    face <- NULL
  }
  c(state, list(converged = converged, candidates = chosen, face = face))
}

# Whether the violation is rounding, which is known to reach `reached`, and within the promise.
has_converged <- function(problem, state, reached = 0) {
  limit <- promise(state$floor, margin_of(problem, state$offsets))
  state$violation <= min(max(accepted(state), reached), limit)
}

# The exact solution in the `chosen` variables, with the others held: their `beta`, the `steps`
# that are left, and the `curvature` among any of them.
solve_candidates <- function(problem, chosen, state, settings, steps, may_give_up) {
  part <- restrict(problem, chosen, state$beta)
  beta <- state$beta[chosen]
  features <- problem$points$features
  narrow <- !is.null(features) && ncol(features) < length(chosen)
  if (!narrow && length(chosen) <= stored_rows(settings$cache_size)) {
    values <- cached_gram(settings$cache, problem, chosen)
    slack <- state$slack[chosen]
    found <- if (may_pivot(part, settings)) regular_solution(part, values, beta, slack)
    if (!is.null(found)) {
      return(c(found, steps = steps - 1))
    }
    part$points <- stored_points(values, like = problem$points)
    part$point <- seq_along(chosen)
    part$twinned <- FALSE
  }
  at <- list(residual = state$residual[chosen], noise = state$noise)
  face <- new_active_set(part, beta, at, settings, steps)
  if (may_give_up && is_hopeless(face)) face$steps <- 0 else solve_active_set(face)
  list(beta = face$beta, steps = face$steps, curvature = function(moving) {
    if (sum(moving) <= face$factor_rows) least_curvature(face$newton, moving) else 0
  })
}

# About the least curvature among these variables, if that is cheap to tell; else 0.
refined_curvature <- function(refined, variables) {
  moving <- variables[refined$candidates]
  if (sum(moving) == sum(variables)) refined$face$curvature(moving) else 0
}

# The free variables, the worst violators, and the others nearest to violating.
candidates <- function(problem, beta, slack, tolerance) {
  free <- is_free(problem, beta)
  violation <- violation_at(problem, beta, slack)
  distance <- replace(abs(slack) - 2 * violation, free, -Inf)
  violators <- sum(violation[!free] > tolerance)
  chosen <- smallest(distance, sum(free) + SPARE + min(violators, 8 * SPARE))
  unique(c(chosen, worst_pair(problem, beta, slack, which.max(violation))))
}

# The exact solution in the candidates, with the other variables held.
new_active_set <- function(problem, beta, at, settings, steps) {
  limit <- factor_rows(settings$cache_size)
  features <- problem$points$features
  if (!is.null(features)) limit <- min(limit, max(LINEAR_FACTOR_ROWS, 4 * ncol(features)))
  list2env(list(
    problem = problem, beta = beta, residual = at$residual, noise = at$noise, steps = steps,
    progress = settings$progress, factor_rows = limit, newton = new_newton_steps(problem)
  ))
}

is_hopeless <- function(face) {
  free <- is_free(face$problem, face$beta)
  slack <- slack_at(face$problem, face$beta, face$residual)
  sum(free) <= face$factor_rows && overshoots(face$newton, free, face$beta, slack)
}

solve_active_set <- function(face) {
  unit <- residual_unit(face$problem, face$beta, face$residual)
  descend(face, min(face$noise, PROMISED_VIOLATION * unit / 10))
  # A snapped variable that belongs off its bound then violates clearly, and is freed again.
  for (k in 1:2) {
    if (!snap_active_set(face, SNAP_REACHES[k])) next
    slack <- slack_at(face$problem, face$beta, face$residual)
    take_step(face, is_free(face$problem, face$beta), slack)
    descend(face, c(ERROR_NOISE, ZERO_NOISE / 4)[k] * face$noise)
  }
}

descend <- function(face, tolerance) {
  problem <- face$problem
  stuck <- FALSE
  strides <- c(Inf, Inf)
  while (face$steps > 0) {
    free <- is_free(problem, face$beta)
    slack <- slack_at(problem, face$beta, face$residual)
    violation <- violation_at(problem, face$beta, slack)
    on_face <- max(0, violation[free])
    entering <- !free & violation > max(tolerance, on_face / 2)
    show_progress(face$progress, "refining", max(violation))
    # An ill-conditioned block hides errors in beta behind small residuals, so stepping goes on
    # for as long as the steps shrink.
    polished <- strides[1] <= NEGLIGIBLE_STEP * max(abs(face$beta)) | strides[1] > 0.8 * strides[2]
    moving <- free | entering
    if (stuck && any(entering)) {
      # Many entering at once can all be turned back. The worst pair cannot be.
      pair <- worst_pair(problem, face$beta, slack, which.max(violation * entering))
      moving <- replace(free, pair, TRUE)
    }
    if (all(on_face <= tolerance, !entering, polished) || !any(moving)) break
    step <- take_step(face, moving, slack)
    strides <- c(step$stride, strides[1])
    stuck <- !step$gained & all(is_free(problem, face$beta) == free)
  }
}

take_step <- function(face, moving, slack) {
  large <- sum(moving) > face$factor_rows
  if (large && is.null(face$iterative)) {
    face$iterative <- new_iterative_steps(face$problem, face$factor_rows)
  }
  step <- if (large) iterative_step else newton_step
  change <- step(if (large) face$iterative else face$newton, moving, face$beta, slack)
  # Each batch of variables that is turned back has cost as much as a step.
  entering <- moving & !is_free(face$problem, face$beta)
  face$steps <- face$steps - 1 - sum(change[entering] == 0) %/% BATCH
  list(stride = max(abs(change)), gained = move(face, change, slack))
}

# Applies `change`. TRUE if the objective fell by more than rounding could explain. The residual
# follows the change itself rather than the rounded beta, so it resolves violations far below the
# rounding floor.
move <- function(face, change, slack) {
  stepped <- moved_by(face$problem, face$beta, change)
  face$beta <- balance(face$problem, stepped, face$residual)
  if (sum(abs(face$beta - stepped)) > EPS * sum(abs(stepped))) {
    change <- change + (face$beta - stepped)
  }
  shift <- hessian_times(face$problem, change)
  face$residual <- face$residual - shift
  sum(change * (slack - shift / 2)) > face$noise * sum(abs(change))
}

# Puts variables within rounding of a bound on it. FALSE if there were none.
snap_active_set <- function(face, reach) {
  problem <- face$problem
  snapped <- snap(face$beta, problem$lo, problem$hi, least_scale(problem), reach)
  absorbed <- group_sums(problem, is_free(problem, snapped)) > 0
  missing <- problem$totals - group_sums(problem, snapped)
  allowed <- absorbed | abs(missing) <= sum_rounding(problem, face$beta)
  snapped <- either(allowed[problem$group], snapped, face$beta)
  changed <- any(snapped != face$beta)
  if (changed) move(face, snapped - face$beta, 0)
  changed
}

# Moves variables onto a bound that is within rounding, for the largest of them or `scale`.
snap <- function(beta, lo, hi, scale, reach = SNAP_REACHES[2]) {
  reach <- reach * pmin.int(max(abs(beta), scale), hi - lo)
  either(beta - lo <= reach, lo, either(hi - beta <= reach, hi, beta))
}
