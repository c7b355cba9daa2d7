# Held-out scores along a path of C, nu or epsilon, each fit starting from the one before.

# These leave the kernel as it is.
PATH_PARAMETERS <- c("epsilon", "nu", "C")

# For each of a task's steps (a cell's `params`, and its `name` for an error message), the `tally`
# of the test rows, each at its cost in `scored`.
path_tallies <- function(task, steps, scored, tally) {
  steps <- steps[task$path]
  sample <- replace(scored, "cost", list(task$cost))
  varied <- intersect(PATH_PARAMETERS, names(steps[[1]]$params))
  keys <- lapply(varied, function(name) vapply(steps, function(step) step$params[[name]], 0))
  tallies <- vector("list", length(steps))
  last <- NULL
  left <- length(steps)
  for (k in do.call(order, keys)) {
    params <- steps[[k]]$params
    withCallingHandlers(
      {
        if (is.null(last)) fold <- prepare_fold(params, sample, task$test, task$train)
        # Storing every column pays once the remaining fits would compute more than that.
        if (left * length(last$fit$model$support) > fold$space$points$n) {
          fold$space$points <- shared_points(params, fold$space)
        }
        fit <- next_fit(params, fold$space, last)
        tallies[[k]] <- tally(test_rows(evaluate_model(fit$model, fold$x), scored, task$test))
      },
      error = function(error) {
        error$message <- sprintf("Tuning failed at %s. %s", steps[[k]]$name, error$message)
        stop(error)
      }
    )
    last <- list(params = params, fit = fit)
    left <- left - 1
  }
  tallies
}

next_fit <- function(params, space, last) {
  only_cost <- is.null(params[["nu"]]) && identical(last$params$epsilon, params$epsilon)
  # An optimum that no bound holds back stays the optimum as C grows.
  still_optimal <- !is.null(last) && only_cost && !any(last$fit$model$at_bound)
  if (still_optimal) last$fit else fit_machines(params, space, last$fit$guess)
}

test_rows <- function(values, sample, test) {
  count <- length(sample$classes)
  list(
    values = values, predicted = if (count) winners(values, count) else values[, 1],
    target = sample$target[test], cost = sample$cost[test], classes = count
  )
}
