# Probabilities: a Platt sigmoid for each pair of classes, then pairwise coupling.

MAX_SIGMOID_STEPS <- 200
# Newton's method doubles the correct digits, so a step this short leaves only rounding.
LAST_SIGMOID_STEP <- 1e-9
# A step that moves no log-odds by more than this always lowers the loss.
SAFE_SIGMOID_STEP <- 0.5

#' Fit a classifier with probabilities
#'
#' Fits the model to all rows, and a sigmoid for each pair of classes to decision values held out
#' in stratified folds. The folds depend on the rows' values alone, so no seed is needed.
#' `predict(type = "prob")` gives the probabilities, which are those of the data. The label is the
#' class with the largest probability times class weight.
#'
#' @inheritParams svm_fit
#' @param ... The model's parameters, as in [svm_fit()].
#' @param type `"svc"` or `"nu_svc"`.
#' @param folds The number of folds.
#' @param cluster A cluster from the parallel package, for the folds.
#' @return An `svm_model` with `calibration`, which holds `a` and `b` for each pair of classes.
#'   Within a pair, the class that `f > 0` means has probability `1 / (1 + exp(a * f + b))`.
#'   If classes are weighted, it also holds each one's `class_weight`.
#' @examples
#' model <- svm_calibrate(Species ~ ., iris, standardize = TRUE)
#' predict(model, iris[c(1, 71, 150), ], type = "prob")
#' @export
svm_calibrate <- function(x = formula, y = NULL, ..., type = "svc", folds = 5,
                          sample_weight = NULL, formula = NULL, data = NULL, cluster = NULL) {
  with_fast_settings({
    check_choice("type", type, types_for("classes"))
    params <- check_parameters(type, given_parameters(..., type = type))
    input <- resolve_data(x, y, data)
    sample <- check_sample(type, params, input$x, input$y, sample_weight)
    held_out <- held_out_rows(sample, folds)
    fit <- fit_machines(params, prepare(params, sample), cluster = cluster)
    model <- replace(fit$model, "terms", list(input$terms))
    values <- held_out_values(model, fit$guess, sample, held_out, cluster)
    pairs <- class_pairs(length(model$classes))
    sigmoids <- vapply(seq_len(nrow(pairs)), function(pair) {
      rows <- sample$target %in% pairs[pair, ]
      fit_sigmoid(values[rows, pair], sample$target[rows] == pairs[pair, 2], sample$weight[rows])
    }, numeric(2))
    model$calibration <- list(a = sigmoids[1, ], b = signed(model, sigmoids[2, ]))
    weights <- as.vector(rowsum(sample$cost, sample$target) / rowsum(sample$weight, sample$target))
    if (any(weights != 1)) model$calibration$class_weight <- weights
    with_call(model, match.call())
  })
}

# Rows by pairs. A row that no fold holds out takes its values from the whole model.
# Each fold starts from the answer on all rows, which leaks nothing, as its optimum is unique.
held_out_values <- function(model, guess, sample, folds, cluster) {
  values <- matrix(0, length(sample$target), length(model$bias))
  parts <- run_all(fold_values, folds, cluster, model$params, sample, guess)
  for (k in seq_along(folds)) values[folds[[k]], ] <- parts[[k]]
  rest <- setdiff(seq_len(nrow(values)), unlist(folds))
  if (length(rest)) {
    # A precomputed kernel's columns are the sample's rows, which lack those of weight 0.
    model$expansion$support <- match(model$expansion$support, sample$rows)
    values[rest, ] <- evaluate_model(model, sample$x[rest, , drop = FALSE])
  }
  values
}

fold_values <- function(held_out, params, sample, guess) {
  fold <- prepare_fold(params, sample, held_out)
  evaluate_model(fit_machines(params, fold$space, guess[, -held_out, drop = FALSE])$model, fold$x)
}

# Platt's c(a, b): the least cross-entropy against smoothed labels, subject to a <= 0.
#
# A positive a would rank the rows against the model. It arises when f says nothing about the
# held-out rows, and the classes' shares are then the honest answer.
fit_sigmoid <- function(f, later, weight) {
  positives <- sum(weight[later])
  target <- c(1 / (sum(weight[!later]) + 2), (positives + 1) / (positives + 2))[later + 1L]
  share <- weight / sum(weight)
  flat <- log(sum(share * (1 - target)) / sum(share * target))
  centre <- sum(share * f)
  spread <- sqrt(sum(share * (f - centre)^2))
  # The loss is convex, so its slope at a = 0 tells on which side the optimum lies.
  if (sum(share * (f - centre) * target) <= PROMISED_VIOLATION * max(1, abs(f))) {
    return(c(0, flat))
  }
  theta <- sigmoid_newton(cbind((f - centre) / spread, 1), target, share, c(0, flat))
  c(theta[1] / spread, theta[2] - theta[1] * centre / spread)
}

# Minimises the sum of share (log(1 + exp(z)) - (1 - target) z), where z = design theta.
sigmoid_newton <- function(design, target, share, theta) {
  loss <- function(z) -sum(share * (stats::plogis(-z, log.p = TRUE) + (1 - target) * z))
  for (turn in seq_len(MAX_SIGMOID_STEPS)) {
    z <- drop(design %*% theta)
    p <- stats::plogis(-z)
    hessian <- crossprod(design, design * (share * p * stats::plogis(z)))
    step <- drop(solve(hessian, crossprod(design, share * (p - target)), tol = 0))
    if (max(abs(step)) <= LAST_SIGMOID_STEP * max(1, abs(theta))) {
      return(theta + step)
    }
    while (max(abs(design %*% step)) > SAFE_SIGMOID_STEP && loss(z + design %*% step) > loss(z)) {
      step <- step / 2
    }
    theta <- theta + step
  }
  convergence_error("The probability fit did not converge. Use `standardize`.")
}
