# The one problem that every model becomes.
#
#   minimise 1/2 b'Kb - p'b   subject to   lo <= b <= hi,   sum of b over group g = totals[g]
#
# With residual r = p - Kb and one offset per group, slack = r - offset. At the optimum a variable
# with positive slack is at `hi`, one with negative slack at `lo`.

# `point` is each variable's row of `points`: regression has two variables on each. The canonical
# optimum has the least sum of b^2 / weight. `in_margins` says that f is measured in margins, as
# nu-SVC's is. A flat problem adds `ridge` / weight to K's diagonal.
new_problem <- function(points, point, p, lo, hi, weight, group, totals) {
  list(
    points = points, point = point, p = p, lo = lo, hi = hi, weight = weight, group = group,
    totals = totals, diagonal = points$diagonal()[point], twinned = length(p) > points$n,
    in_margins = FALSE, ridge = 0
  )
}

group_sums <- function(problem, values) {
  if (length(problem$totals) == 1) {
    return(sum(values))
  }
  c(sum(values[problem$group == 1L]), sum(values[problem$group == 2L]))
}

# What rounding is judged against when beta is all but 0: a step across the margin.
least_scale <- function(problem) {
  largest <- max(problem$diagonal)
  step <- average(abs(problem$p)) / (largest + (largest == 0))
  min(step, max(problem$hi - problem$lo))
}

# How far rounding alone may leave a sum from its total.
sum_rounding <- function(problem, beta) {
  ROUNDING * max(sum(abs(beta)), least_scale(problem))
}

# The most by which beta breaks a bound or a sum.
infeasibility <- function(problem, beta) {
  max(beta - problem$hi, problem$lo - beta, abs(group_sums(problem, beta) - problem$totals))
}

# What is 1 in the model's f: half the gap between the offsets, for nu-SVC.
margin_of <- function(problem, offsets) {
  if (problem$in_margins) (offsets[1] - offsets[2]) / 2 else 1
}

# What the ridge takes off each residual.
ridge_pull <- function(problem, beta) {
  problem$ridge * beta / problem$weight
}

# The sum constraints as a matrix: variables by the groups among them.
indicators <- function(group) {
  if (min(group) == max(group)) cbind(0 * group + 1) else cbind(group == 1L, group == 2L) + 0
}

# A'A, where A holds the sum constraints. With one group every entry is 1.
same_group <- function(group) {
  sums <- indicators(group)
  if (ncol(sums) == 1) 1 else tcrossprod(sums)
}

# Each point's sum over its variables, in a problem that has them all.
by_point <- function(problem, values) {
  if (problem$twinned) .rowSums(values, problem$points$n, 2) else values
}

# Each point's coefficient, on that one of its variables whose sign it has.
split_signs <- function(problem, coefficients) {
  own <- coefficients[problem$point]
  if (problem$twinned) own * ((own > 0) == (problem$hi > 0)) else own
}

# nu-SVR with its tube closed, where the sum of |beta| no longer binds.
with_one_sum <- function(problem) {
  replace(problem, c("group", "totals"), list(rep.int(1L, length(problem$p)), 0))
}

# Of two such variables on one point, whose sum alone counts, keeps a free one.
one_per_point <- function(problem, variables, beta) {
  both <- by_point(problem, variables) == 2
  later <- is_free(problem, beta)[-seq_along(both)]
  if (problem$twinned) variables & !c(both & later, both & !later) else variables
}

# The points that have a free variable.
free_points <- function(problem, beta) {
  by_point(problem, is_free(problem, beta)) > 0
}

points_at <- function(problem, variables) {
  problem$points$take(problem$point[variables])
}

# The kernel matrix of some variables plus a multiple of A'A, where A holds the sum constraints.
# That changes no step that keeps the sums, and the result is singular only if the optimum can move.
gram_with_sums <- function(problem, variables) {
  scale <- sums_scale(problem$diagonal[variables])
  values <- gram(points_at(problem, variables)) + scale * same_group(problem$group[variables])
  cells <- diagonal_cells(length(variables))
  values[cells] <- values[cells] + problem$ridge / problem$weight[variables]
  values
}

# A typical kernel value, to weigh the sum constraints by.
sums_scale <- function(diagonal) {
  middle <- length(diagonal) %/% 2 + 1
  largest <- max(diagonal)
  typical <- if (min(diagonal) == largest) largest else sort.int(diagonal, partial = middle)[middle]
  scales <- c(typical, largest, 1)
  scales[scales != 0][1]
}

# The problem in some variables, the rest held at `beta`. Residuals carry over.
restrict <- function(problem, variables, beta) {
  outside <- problem$totals - group_sums(problem, beta)
  for (field in c("point", "p", "lo", "hi", "weight", "group", "diagonal")) {
    problem[[field]] <- problem[[field]][variables]
  }
  problem$totals <- outside + group_sums(problem, beta[variables])
  problem
}

# The problem at `factor` times the cost.
scaled <- function(problem, factor) {
  for (field in c("lo", "hi", "totals")) problem[[field]] <- problem[[field]] * factor
  problem
}

# K[rows, columns] %*% weights, by variable.
variable_product <- function(problem, rows, columns, weights) {
  rows <- problem$point[rows]
  columns <- problem$point[columns]
  points <- problem$points
  if (!problem$twinned) {
    return(drop(product(points$take(rows), points$take(columns), weights)))
  }
  distinct <- unique(rows)
  used <- unique(columns)
  weights <- sum_at(columns, weights, points$n)[used]
  product(points$take(distinct), points$take(used), weights)[match(rows, distinct)]
}

# The Hessian of some variables, times a step in them.
curved <- function(problem, variables, step) {
  ridge <- problem$ridge / problem$weight[variables]
  variable_product(problem, variables, variables, step) + ridge * step
}

# The Hessian times beta, skipping the zeros.
hessian_times <- function(problem, beta) {
  used <- which(beta != 0)
  sums <- if (length(used)) variable_product(problem, seq_along(beta), used, beta[used]) else 0
  sums + ridge_pull(problem, beta)
}

residual_at <- function(problem, beta) {
  problem$p - hessian_times(problem, beta)
}

is_free <- function(problem, beta) {
  beta > problem$lo & beta < problem$hi
}

# The offsets that suit group g. Optimal when the first is not above the second.
interval <- function(problem, beta, residual, g) {
  inside <- problem$group == g
  c(
    max(-Inf, residual[inside & beta < problem$hi]),
    min(Inf, residual[inside & beta > problem$lo])
  )
}

# Each group's multiplier: its free residuals' mean, else the middle of its interval.
offsets_at <- function(problem, beta, residual, free = which(is_free(problem, beta))) {
  offsets <- problem$totals
  for (g in seq_along(offsets)) {
    values <- residual[free[problem$group[free] == g]]
    if (!length(values)) {
      values <- interval(problem, beta, residual, g)
      values <- values[is.finite(values)]
    }
    offsets[g] <- sum(values) / max(length(values), 1)
  }
  offsets
}

slack_at <- function(problem, beta, residual, offsets = offsets_at(problem, beta, residual)) {
  residual - if (length(offsets) == 1) offsets else offsets[problem$group]
}

# The way in which each variable can leave its bound: 1 or -1, or 0 if it is free.
sides <- function(problem, beta) {
  (beta < problem$hi) - (beta > problem$lo)
}

# How far each variable is from its optimality condition.
violation_by_side <- function(slack, side) {
  abs(slack) * (slack * side >= 0)
}

violation_at <- function(problem, beta, slack) {
  violation_by_side(slack, sides(problem, beta))
}

# A violator, and the partner in its group that gains most by giving way.
worst_pair <- function(problem, beta, slack, worst) {
  rising <- slack[worst] > 0
  able <- if (rising) beta > problem$lo else beta < problem$hi
  able <- which(able & problem$group == problem$group[worst])
  c(worst, able[if (rising) which.min(slack[able]) else which.max(slack[able])])
}

# How far a typical variable moves its own residual by crossing its box.
one_step <- function(problem) {
  average((problem$hi - problem$lo) * problem$diagonal)
}

# The size of a residual that matters: of the targets, or else of the margin.
residual_unit <- function(problem, beta = NULL, residual = NULL) {
  unit <- average(abs(problem$p))
  if (unit == 0) {
    margin <- if (!any(beta != 0)) Inf else -sum(beta * residual) / sum(abs(beta))
    unit <- clip(margin, 1e-6 * one_step(problem), one_step(problem))
  }
  if (unit > 0) unit else 1
}
