# Points that lie in a problem's box and keep its sums.

# Clip to the box and restore the sums, through free variables where they have room.
balance <- function(problem, beta, residual) {
  beta <- clip(beta, problem$lo, problem$hi)
  shortfall <- problem$totals - group_sums(problem, beta)
  for (g in which(shortfall != 0)) {
    missing <- shortfall[g]
    inside <- problem$group == g
    depth <- pmin.int(beta - problem$lo, problem$hi - beta) * inside
    deepest <- which.max(depth)
    if (depth[deepest] > abs(missing)) {
      beta[deepest] <- beta[deepest] + missing
    } else if (abs(missing) > sum_rounding(problem, beta)) {
      turn <- order(depth == 0, -sign(missing) * residual)
      beta <- fill(problem, beta, turn[inside[turn]], missing)
    }
  }
  beta
}

fill <- function(problem, beta, turn, missing) {
  bound <- (if (missing > 0) problem$hi else problem$lo)[turn]
  reach <- c(0, cumsum(abs(bound - beta[turn])))
  full <- sum(reach <= abs(missing)) - 1
  beta[turn[seq_len(full)]] <- bound[seq_len(full)]
  if (full < length(turn)) {
    last <- turn[full + 1]
    beta[last] <- beta[last] + missing - sign(missing) * reach[full + 1]
  }
  beta
}

# beta + change, exactly on a bound where the change reaches it.
moved_by <- function(problem, beta, change) {
  inside <- either(change <= problem$lo - beta, problem$lo, beta + change)
  either(change >= problem$hi - beta, problem$hi, inside)
}

# The problem's box and sums, as they limit a change from `beta`.
room_at <- function(problem, beta) {
  totals <- 0 * problem$totals
  list(lo = problem$lo - beta, hi = problem$hi - beta, group = problem$group, totals = totals)
}

# A feasible point with few non-zero variables, spread over the data.
first_point <- function(problem) {
  zero <- numeric(length(problem$p))
  # Both variables on a point come in together, and cancel.
  turn <- scatter(problem$points$n)[problem$point] * (2 * (problem$hi > 0) - 1)
  if (any(problem$totals != 0)) balance(problem, zero, turn) else zero
}

# The feasible point nearest to `target`: each group shifted, then clipped.
project <- function(problem, target) {
  if (length(problem$totals) == 1) {
    return(shift_to_total(target, problem$lo, problem$hi, problem$totals))
  }
  for (g in unique(problem$group)) {
    own <- problem$group == g
    target[own] <- shift_to_total(target[own], problem$lo[own], problem$hi[own], problem$totals[g])
  }
  target
}

# The sum is piecewise linear in the shift, so Newton steps find it, with bisection to keep them in
# bounds.
shift_to_total <- function(values, lo, hi, total) {
  ends <- c(-2, 2) * (sum(abs(values)) + abs(total))
  shift <- 0
  for (step in seq_len(MAX_STEPS)) {
    shifted <- values + shift
    moved <- pmin.int(pmax.int(shifted, lo), hi)
    missing <- total - sum(moved)
    if (abs(missing) <= 4 * EPS * sum(abs(moved))) break
    ends[1 + (missing < 0)] <- shift
    shift <- shift + missing / sum(moved == shifted)
    if (!(shift > ends[1] && shift < ends[2])) shift <- sum(ends) / 2
  }
  moved
}

# Variables on a bound stay there while the free ones restore the sums.
with_sums_kept <- function(room, change) {
  free <- is_free(room, change)
  if (any(free)) change[free] <- project(restrict(room, free, change), change[free])
  change
}

# Turn an interior point near the optimum into a feasible one with exact bounds.
round_to_bounds <- function(problem, beta) {
  residual <- residual_at(problem, beta)
  # Variables weigh in by their depth in the box, so the free ones set the offsets.
  depth <- pmax.int(pmin.int(beta - problem$lo, problem$hi - beta), 0)^2 + 1e-300
  offsets <- group_sums(problem, depth * residual) / group_sums(problem, depth)
  slack <- (residual - offsets[problem$group]) / residual_unit(problem, beta, residual)
  # On the central path, distance to a bound times slack is tiny: the smaller factor is 0.
  reach <- slack * pmin.int(problem$hi - problem$lo, max(abs(beta)))
  beta <- either(problem$hi - beta < reach, problem$hi, beta)
  balance(problem, either(problem$lo - beta > reach, problem$lo, beta), residual)
}
