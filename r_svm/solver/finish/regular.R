# The exact solution of a well-conditioned problem, by block pivoting. Where that cannot be sure of
# it, the active-set method takes over.

# What pivoting saves is the interpreter's time, so it is tried on no more variables than a round
# usually has. On more, the factor that a failure wastes outweighs that.
may_pivot <- function(problem, settings) {
  most <- min(ENTERING + 2 * SPARE, factor_rows(settings$cache_size))
  problem$ridge == 0 && length(problem$p) <= most
}

# `beta`, and the `curvature` among any variables, if pivoting settles with its free variables clear
# of their bounds. `values` is the kernel matrix; `change` and `free` are the first guess.
regular_solution <- function(problem, values, beta, slack, change = 0 * beta,
                             free = slack * sides(problem, beta) >= 0) {
  size <- max(abs(beta + change), least_scale(problem))
  face <- new_face(values, problem$group, try_cholesky)
  found <- pivot_steps(face, slack, room_at(problem, beta), change, free, BLOCK_STEPS, size)
  if (!isTRUE(found$settled) || any(group_sums(problem, found$free) < 2)) {
    return(NULL)
  }
  beta <- balance(problem, moved_by(problem, beta, found$change), slack)
  depth <- pmin.int(beta - problem$lo, problem$hi - beta)[found$free]
  if (min(depth) > SNAP_REACHES[1] * max(abs(beta), size)) {
    list(beta = beta, curvature = function(moving) face_curvature(problem, found$face, moving))
  }
}

# The `optimum` of a small problem whose whole matrix is stored, from one guess by splitting: rounds
# and candidates would cost it more than its arithmetic does. Failing that, a `guess` in the box.
solve_small <- function(problem, settings) {
  values <- settings$cache$whole
  beta <- first_point(problem)
  slack <- slack_at(problem, beta, problem$p - drop(values %*% beta))
  if (all(slack == 0)) {
    return(NULL)
  }
  room <- room_at(problem, beta)
  change <- split_steps(values, slack, room, proximal_weight(problem, average(abs(slack))))
  found <- regular_solution(problem, values, beta, slack, change, is_free(room, change))
  if (is.null(found)) {
    return(list(guess = moved_by(problem, beta, with_sums_kept(room, change))))
  }
  state <- evaluate(problem, found$beta, settings$cache)
  converged <- has_converged(problem, state)
  state <- c(state, list(converged = converged, candidates = seq_along(beta), face = found))
  list(optimum = exact_optimum(problem, state, settings), guess = found$beta)
}
