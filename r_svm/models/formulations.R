# Each type of model: its description, its instance of the one problem, and the solution read
# back as f(x) = sum of coef_i k(x_i, x) + bias.

# A regression row has no coefficient if its two variables cancel to this share of the largest, and
# to the rounding of the sum that they make up.
CANCELLED <- 1e-13

# Variables in [0, cost * weight] times their sign, that sum to 0.
signed_problem <- function(points, sign, p, weight, cost) {
  bound <- sign * (cost * weight)
  new_problem(
    points, rep_len(seq_len(points$n), length(p)), p, pmin.int(bound, 0), pmax.int(bound, 0),
    weight, rep.int(1L, length(p)), 0
  )
}

# Also fixes the sum of |beta|, by giving each sign its own sum.
with_mass <- function(problem, mass) {
  problem$group <- 1L + (problem$hi > 0)
  problem$totals <- c(-mass, mass) / 2
  problem
}

svc_problem <- function(points, y, weight, params) {
  signed_problem(points, y, y, weight, params$C)
}

nu_svc_problem <- function(points, y, weight, params) {
  problem <- with_mass(signed_problem(points, y, 0 * y, weight, 1), params$nu * sum(weight))
  replace(problem, "in_margins", TRUE)
}

svr_problem <- function(points, y, weight, params, epsilon = params$epsilon) {
  sign <- by_column(c(1, -1), length(y))
  signed_problem(points, sign, c(y, y) - sign * epsilon, c(weight, weight), params$C)
}

nu_svr_problem <- function(points, y, weight, params) {
  with_mass(svr_problem(points, y, weight, params, 0), params$C * params$nu * sum(weight))
}

one_class_problem <- function(points, y, weight, params) {
  replace(signed_problem(points, 1, 0 * y, weight, 1), "totals", params$nu * sum(weight))
}

# Each class of a pair must be able to carry nu / 2 of the pair's weight.
check_nu <- function(params, class_costs) {
  largest <- 2 * min(class_costs) / (min(class_costs) + max(class_costs))
  if (params$nu > largest * (1 + ROUNDING)) {
    scale <- 10^(5 - floor(log10(largest))) # Six digits, rounded down.
    refuse(
      "`nu` = %g is infeasible for these class sizes; the largest feasible value is %.6g.",
      params$nu, floor(largest * scale * (1 + ROUNDING)) / scale
    )
  }
}

# `parameters`: its own numbers, beside the kernel's, with their defaults.
# `formulate`: one machine's problem, from its points, targets and weights, and the parameters.
# `target`: what y holds. The outputs follow: a class, f itself, or inside and outside.
# `hard_margin`: whether C may be infinite.
# `shift_free`: the kernels under which shifting the features changes no prediction.
# `check_classes`: refuses parameters that the classes' total weights cannot meet.
new_model_type <- function(parameters, formulate, target, hard_margin = FALSE,
                           shift_free = c("rbf", "linear"), check_classes = NULL) {
  as.list(environment())
}

MODEL_TYPES <- list(
  svc = new_model_type(list(C = 1), svc_problem, "classes", hard_margin = TRUE),
  nu_svc = new_model_type(list(nu = 0.5), nu_svc_problem, "classes", check_classes = check_nu),
  svr = new_model_type(list(C = 1, epsilon = 0.1), svr_problem, "values"),
  nu_svr = new_model_type(list(C = 1, nu = 0.5), nu_svr_problem, "values"),
  one_class = new_model_type(list(nu = 0.5), one_class_problem, "none", shift_free = "rbf")
)

# Of a model or a sample.
target_of <- function(x) {
  MODEL_TYPES[[x$type]]$target
}

own_parameters <- function(type, params) {
  params[intersect(names(MODEL_TYPES[[type]]$parameters), names(params))]
}

# The types whose target is one of these.
types_for <- function(targets) {
  names(Filter(function(kind) kind$target %in% targets, MODEL_TYPES))
}

# Solves one model. `y` is -1 or 1 for a classifier. Per row, `share` is its coefficient as a
# multiple of its weight. `guess` is that as a share of the bound, which is a good start at another
# C: scaled as a whole, the coefficients still cancel each other as they did.
fit_machine <- function(kind, params, points, y, weight, settings, guess = NULL) {
  # The coefficients sum to 0, so a shift of the targets only moves the bias.
  shift <- if (kind$target == "values") stats::median(y) else 0
  problem <- kind$formulate(points, y - shift, weight, params)
  if (length(guess)) guess <- split_signs(problem, guess) * (problem$hi - problem$lo)
  found <- solve_problem(problem, settings, guess)
  problem <- found$problem
  beta <- found$state$beta
  check_feasible(problem, beta)
  certificate <- certify(problem, found$state, found$curvature, found$ridge, found$unique)
  cost <- if (is.null(params[["C"]])) 1 else params[["C"]]
  full <- beta != 0 & !is_free(problem, beta)
  share <- either(full, sign(beta) * cost, beta / problem$weight)
  sizes <- by_point(problem, abs(share))
  share <- by_point(problem, share)
  tiny <- abs(share) * weight <= CANCELLED * max(abs(beta)) + EPS * sum(abs(beta))
  share[abs(share) < sizes & tiny] <- 0
  margin <- margin_of(problem, found$state$offsets)
  list(
    share = share / margin, at_bound = abs(share) == cost,
    bias = average(found$state$offsets) / margin + shift, certificate = certificate,
    guess = share / cost
  )
}
