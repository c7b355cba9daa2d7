# A starting point that never holds the whole kernel matrix.
#
# Each round solves the problem on a working set (the free variables and a sample of violators),
# then updates the other residuals.

# Newton steps are the faster way on once the violation is below this many margins.
TOLERANCE <- 1e-3
# So they are below this many, if hardly any variable wants to leave its bound.
NEAR <- 0.3
# So they are after this many late rounds that do not lower the violation.
MAX_STALLS <- 4
# Or this many whose step fell short, which shows that the blocks are ill-conditioned.
MAX_SHORT_STEPS <- 30
# More than the usual number enter when there are many free variables, or when the update (rows
# times moved variables) outweighs the block (size^2.5): this share of the larger.
ENTERING_SHARE <- 0.4
# The weight of earlier rounds in the averaged slack, and of present violations in the draw.
MEMORY <- 0.6
PRESENT_SHARE <- 0.2
# Violators that would rise need others that would fall, so the rarer kind is drawn up to this
# many times as readily.
MAX_BOOST <- 20
# The most that a block's proximal weight may be, as a share of the kernel's diagonal.
MAX_PROXIMAL <- 0.35

# A point near the optimum, and its residual. `stride` is a typical step of the last round.
working_set_start <- function(problem, beta, settings) {
  search <- list2env(list(
    problem = problem, beta = beta, cache = settings$cache, stride = Inf, best = Inf, stalls = 0,
    factor_rows = factor_rows(settings$cache_size), moved = 0, rounds = 0, short_steps = 0,
    mostly_free = sum(is_free(problem, beta)) > 2 * ENTERING, shortcuts = c("gradient", "pivoting")
  ))
  for (turn in scatter(MAX_STEPS + length(beta) %/% 64)) {
    weights <- by_point(problem, search$beta)
    sums <- cached_product(search$cache, weights, free_points(problem, search$beta))
    start <- list(beta = search$beta, residual = problem$p - sums[problem$point])
    if (!advance(search, start$residual, turn, settings$progress)) break
  }
  start
}

# A feasible point. Where the sums need many variables off 0, these are mostly the ones that a
# sample of them leaves with the largest slack. Taking only those would swing the answer too far.
informed_point <- function(problem) {
  beta <- first_point(problem)
  used <- which(beta != 0)
  if (length(used) <= ENTERING || problem$twinned) {
    return(beta)
  }
  sample <- used[smallest(scatter(length(used)), ENTERING / 2)]
  residual <- -variable_product(problem, seq_along(beta), sample, beta[sample])
  sign <- 2 * (problem$hi > 0) - 1
  merit <- order(order(residual * sign)) / length(beta) + scatter(length(beta)) / 2
  balance(problem, 0 * beta, merit * sign)
}

# Runs one round. FALSE if the variables have settled instead.
advance <- function(search, residual, turn, progress) {
  problem <- search$problem
  beta <- search$beta
  side <- sides(problem, beta)
  free <- which(side == 0L)
  slack <- slack_at(problem, beta, residual, offsets_at(problem, beta, residual, free))
  # Positive where a variable would leave its bound.
  push <- slack * side
  waiting <- which(push > 0)
  violators <- c(free, waiting)
  lead <- violators[which.max(abs(slack[violators]))]
  worst <- max(0, abs(slack[lead]))
  show_progress(progress, "working set", worst)
  unit <- residual_unit(problem, beta, residual)
  if (has_settled(search, worst / unit, length(waiting), length(free))) {
    return(FALSE)
  }
  # Blocks over half the largest factor cost more to factorise than the rounds that they save.
  capacity <- min(search$factor_rows, MAX_FACTOR_ROWS / 2)
  count <- entering_count(search, length(free), capacity / 3)
  search$memory <- if (search$rounds < 2) slack else slack + MEMORY * (search$memory - slack)
  search$rounds <- search$rounds + 1
  entering <- waiting
  if (length(waiting) > count / 2) entering <- draw_entering(search$memory, push, side, count, turn)
  free <- free[smallest(-abs(slack[free]), capacity - length(entering))]
  pair <- if (!length(free) || length(entering) < 2) worst_pair(problem, beta, slack, lead)
  members <- unique(c(free, entering, lead, pair))
  typical <- (sum(pmax.int(push[entering], 0)) + worst) / (length(entering) + 1)
  solve_members(search, members, slack[members], typical)
  TRUE
}

has_settled <- function(search, worst, waiting, free) {
  # Near the end, a round that leaves the violation where it was is one that Newton steps would win.
  late <- waiting <= max(BATCH, free / 20)
  search$stalls <- if (late && worst < 0.7 * search$best) 0 else search$stalls + late
  search$best <- if (late) min(search$best, worst) else Inf
  factorable <- free <= search$factor_rows
  worst <= TOLERANCE || search$stalls > MAX_STALLS * (if (factorable) 1 else 10) ||
    search$short_steps > MAX_SHORT_STEPS || (waiting <= BATCH / 2 && worst <= NEAR && factorable)
}

entering_count <- function(search, free, most) {
  size <- max(free, (as.numeric(length(search$beta)) * search$moved)^0.4)
  floor(min(max(ENTERING_SHARE * size, ENTERING), most))
}

# The answer swings from round to round, so the violators of the moment all lie on one side. Those
# of the slack averaged over recent rounds (`memory`) lie on both, and are far likelier to stay.
draw_entering <- function(memory, push, side, count, turn) {
  past <- memory * side
  waiting <- which(past > 0 | push > 0)
  weight <- pmax.int(past[waiting], 0) + PRESENT_SHARE * pmax.int(push[waiting], 0)
  rising <- side[waiting] > 0
  up <- sum(weight[rising]) / sum(weight)
  draw(waiting, weight * (c(up, 1 - up)[1L + rising] + 1 / MAX_BOOST), count, turn)
}

# A `typical` violation per typical step. Short steps must not suggest more curvature than the
# kernel's values or the box do.
proximal_weight <- function(block, typical, stride = Inf) {
  width <- average(block$hi - block$lo)
  min(typical / min(stride, width), MAX_PROXIMAL * max(average(block$diagonal), typical / width))
}

solve_members <- function(search, members, slack, typical) {
  block <- restrict(search$problem, members, search$beta)
  beta <- search$beta[members]
  proximal <- proximal_weight(block, typical, search$stride)
  hessian <- cached_gram(search$cache, search$problem, members, RIDGE_SHARE * proximal)
  shortcuts <- if (search$mostly_free) search$shortcuts
  solved <- solve_block(block, hessian, beta, slack, proximal, shortcuts)
  search$shortcuts <- search$shortcuts[!search$shortcuts %in% solved$failed]
  search$mostly_free <- average(is_free(block, solved$beta)) > 1 / 2
  # A typical step: weighted by size, but not left to a few near-copies that swap their weight.
  steps <- abs(solved$beta - beta)[solved$beta != beta]
  search$moved <- length(steps)
  if (length(steps)) search$stride <- min(sum(steps^2) / sum(steps), 3 * average(steps))
  search$short_steps <- search$short_steps + !solved$full
  search$beta[members] <- solved$beta
}
