# Times one R library on one data set. Reads a job as a line of JSON, and prints its times as JSON.
job <- jsonlite::fromJSON(readLines("stdin", n = 1))
if (job$library == "r_svm") source(job$source)
if (job$variant == "reference BLAS") {
  loaded <- c(extSoftVersion()[["BLAS"]], La_library())
  if (!all(grepl("/netlib/", loaded))) {
    stop("R must load the reference BLAS, which `make bench` installs; got ", toString(loaded))
  }
}
cluster <- NULL
if (job$variant == "cluster") {
  Sys.setenv(OPENBLAS_NUM_THREADS = 1)
  cluster <- parallel::makeCluster(2)
}

# Each model type as e1071 and kernlab name it.
TYPES <- list(
  svc = c("C-classification", "C-svc"), nu_svc = c("nu-classification", "nu-svc"),
  svr = c("eps-regression", "eps-svr"), nu_svr = c("nu-regression", "nu-svr"),
  one_class = c("one-classification", "one-svc")
)

# The median time of the runs that fit in the job's budget, and the last result.
timed <- function(call) {
  times <- numeric()
  while (length(times) < job$max_runs && sum(times) < job$budget) {
    start <- Sys.time()
    result <- call()
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  list(seconds = stats::median(times), result = result)
}

fit_ours <- function(x, y, cost, grid) {
  if (job$task == "grid") {
    return(get("svm_tune")(x, y, grid, folds = 5, cluster = cluster))
  }
  do.call(if (job$task == "calibrate") "svm_calibrate" else "svm_fit", c(
    list(quote(x), quote(y)), job[c("type", "kernel", "gamma", "coef0")],
    if (job$type %in% c("svc", "svr", "nu_svr")) list(C = cost),
    if (job$type == "svr") job["epsilon"],
    if (job$kernel == "sigmoid") list(indefinite = "repair")
  ))
}

fit_e1071 <- function(x, y, cost, grid) {
  if (job$task == "grid") {
    return(e1071::tune.svm(x, y,
      cost = grid$C, gamma = grid$gamma, scale = FALSE, cachesize = 1000, fitted = FALSE,
      tunecontrol = e1071::tune.control(cross = 5)
    ))
  }
  e1071::svm(x, y,
    type = TYPES[[job$type]][1], cost = cost, epsilon = job$epsilon,
    kernel = sub("rbf", "radial", job$kernel), gamma = job$gamma, coef0 = job$coef0,
    probability = job$task == "calibrate", scale = FALSE, cachesize = 1000, fitted = FALSE
  )
}

fit_kernlab <- function(x, y, cost, grid) {
  if (job$kernel == "precomputed") {
    return(kernlab::ksvm(x, y, C = cost, cache = 1000, fit = FALSE))
  }
  kernel <- switch(job$kernel,
    rbf = kernlab::rbfdot(job$gamma),
    poly = kernlab::polydot(3, job$gamma, job$coef0),
    sigmoid = kernlab::tanhdot(job$gamma, job$coef0)
  )
  kernlab::ksvm(x, y,
    type = TYPES[[job$type]][2], C = cost, nu = 0.5, epsilon = job$epsilon, kernel = kernel,
    scaled = FALSE, cache = 1000, fit = FALSE
  )
}

as_input <- function(x) {
  if (job$kernel == "precomputed") {
    norms <- rowSums(x^2)
    x <- exp(-job$gamma * pmax(outer(norms, norms, "+") - 2 * tcrossprod(x), 0))
    return(if (job$library == "kernlab") kernlab::as.kernelMatrix(x) else x)
  }
  # kernlab takes no sparse input, and e1071 makes dense input sparse itself.
  if (job$sparse && job$library == "r_svm") Matrix::Matrix(x, sparse = TRUE) else x
}

as_target <- function(y) {
  if (endsWith(job$type, "svc")) factor(y) else if (job$type != "one_class") y
}

input <- file(job$file, "rb")
shape <- readBin(input, "double", 2)
x <- matrix(readBin(input, "double", prod(shape)), shape[1])
y <- readBin(input, "double", shape[1])
close(input)
fit <- list(r_svm = fit_ours, e1071 = fit_e1071, kernlab = fit_kernlab)[[job$library]]
predict_with <- if (job$library == "kernlab") kernlab::predict else stats::predict

# The warm-up takes some rows of at most three classes. It repeats, because R compiles a function
# only on a later call, which costs kernlab 0.3 s.
rows <- which(y < min(y) + 3 | endsWith(job$type, "svr"))
some <- rows[seq(1, length(rows), max(length(rows) %/% 500, 1))]
part <- x[some, , drop = FALSE]
for (run in seq_len(if (job$task == "grid") 1 else 3)) {
  model <- fit(as_input(part), as_target(y[some]), 1, lapply(job$grid, `[`, 2:3))
  if (job$predict_rows > 0) predict_with(model, part)
}

x <- as_input(x)
y <- as_target(y)
fits <- lapply(job$costs, function(cost) timed(function() fit(x, y, cost, job$grid)))
names(fits) <- paste("C", job$costs)
if (job$predict_rows > 0) {
  new <- x[rep_len(seq_len(shape[1]), job$predict_rows), , drop = FALSE]
  fits$predict <- timed(function() predict_with(fits[["C 1"]]$result, new))
}
if (!is.null(cluster)) parallel::stopCluster(cluster)
cat(jsonlite::toJSON(lapply(fits, `[[`, "seconds"), auto_unbox = TRUE, digits = NA), "\n")
