# The cache gives the plain product with the kernel matrix, whatever it was asked before.

# The solver's own functions, with blocks small enough that 60 points fill many.
small_solver <- function(cells = 300) {
  solver <- list2env(as.list(environment(get("svm_fit"))), parent = baseenv())
  for (name in names(Filter(is.function, as.list(solver)))) environment(solver[[name]]) <- solver
  list2env(list(BLOCK_CELLS = cells, TILE_CELLS = cells / 2), solver)
}

test_each("products and blocks do not depend on the cache's history",
  kernel = kernels, columns = c(0, 12, 1000), cells = c(300, 1e4),
  check = function(kernel, columns, cells) {
    solver <- small_solver(cells)
    gram <- kernel_matrix(wave_x, kernel, coef0 = 1)
    points <- solver$kernel_points(solver$new_kernel(kernel, coef0 = 1), wave_x)
    cache <- solver$new_cache(points, columns * 60 * 8 / 2^20)
    problem <- list(point = rep(1:60, 2))
    set.seed(columns)
    beta <- numeric(60)
    for (round in 1:30) {
      beta[sample(60, 15)] <- sample(c(-1, 0, 1, runif(2)), 15, replace = TRUE)
      free <- beta != round(beta)
      expected <- cbind(gram %*% beta, abs(gram) %*% abs(beta))
      sums <- solver$cached_product(cache, beta, free, sizes = TRUE)
      expect_within(sums, expected, 1e-13 * max(expected))
      # As in regression, two variables share each point.
      variables <- sample(c(1:15, 61:75), 24)
      rows <- problem$point[variables]
      block <- solver$cached_gram(cache, problem, variables, ridge = round)
      expect_within(block, gram[rows, rows] + diag(round, 24), 1e-13 * max(gram, round))
      expect_true(all(cache$room >= 0))
    }
  }
)

test_that("huge coefficients leave no rounding behind once they are gone", {
  solver <- small_solver()
  cache <- solver$new_cache(solver$kernel_points(solver$new_kernel("rbf"), wave_x), 1)
  solver$cached_product(cache, 1e9 * wave_y, logical(60))
  sums <- solver$cached_product(cache, wave_y, logical(60), sizes = TRUE)
  expect_within(sums[, 1], kernel_matrix(wave_x) %*% wave_y, 1e-13)
})
