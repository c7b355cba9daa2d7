# The solvers of one block, against quadprog.

solver <- environment(get("svm_fit"))

# A definite block in a box around 0, with the change that is best there.
known_block <- function(groups, ridge) {
  set.seed(groups)
  hessian <- kernel_matrix(wave_x) + diag(ridge, 60)
  slack <- rnorm(60)
  room <- list(
    lo = -runif(60), hi = runif(60), group = rep_len(seq_len(groups), 60), totals = numeric(groups)
  )
  normals <- cbind(outer(room$group, seq_len(groups), "=="), diag(60), -diag(60))
  best <- quadprog::solve.QP(hessian, slack, normals, c(room$totals, room$lo, -room$hi), groups)
  list(hessian = hessian, slack = slack, room = room, best = best$solution, gain = -best$value)
}

pivot <- function(block, free) {
  face <- solver$new_face(block$hessian, block$room$group, solver$try_cholesky)
  change <- ifelse(free, 0, block$room$lo)
  solver$pivot_steps(face, block$slack, block$room, change, free, releases = 16, size = 100)
}

test_each("pivoting settles on the best change, from a guess that is far off",
  groups = 1:2, held = c(0, 20),
  check = function(groups, held) {
    block <- known_block(groups, 0.5)
    found <- pivot(block, seq_len(60) > held)
    expect_true(found$settled)
    expect_within(found$change, block$best, 1e-12)
  }
)

test_that("pivoting frees a group that its guess holds entirely", {
  block <- known_block(2, 0.5)
  expect_within(pivot(block, block$room$group == 1)$change, block$best, 1e-12)
})

test_that("pivoting gives up on a singular block", {
  block <- known_block(1, 0.5)
  block$hessian <- tcrossprod(wave_x)
  expect_null(pivot(block, rep(TRUE, 60)))
})

test_each("gradient steps stay feasible and gain nearly all there is",
  groups = 1:2,
  check = function(groups) {
    block <- known_block(groups, 0.5)
    change <- solver$gradient_steps(block$hessian, block$slack, block$room)
    expect_lte(solver$infeasibility(block$room, change), 1e-13)
    expect_gt(sum(change * (block$slack - block$hessian %*% change / 2)), 0.95 * block$gain)
  }
)
