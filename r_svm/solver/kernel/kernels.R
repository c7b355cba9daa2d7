# The kernels. Each tile is one matrix product and one elementwise function.

# Expanding |x - z|^2 loses about gamma |x|^2 units in the last place. Between two near rows further
# out than this, the distance is taken by subtraction instead. Few rows can afford that sooner,
# and need it: they have too few support vectors for the errors to average out.
FAR_EXPONENT <- 64
# The linear kernel takes its rounding floor over this many of the longest rows, so that it
# never forms K. Leaving rows out can only make the promise stricter.
FLOOR_ROWS <- 256

# A kernel's name (or function of two matrices) and its parameters.
new_kernel <- function(name, gamma = 1, degree = 3, coef0 = 0) {
  list(name = name, gamma = gamma, degree = degree, coef0 = coef0)
}

is_kernel <- function(name, options) {
  is.character(name) && name %in% options
}

# Whether every matrix of this kernel is positive semidefinite.
kernel_is_convex <- function(kernel) {
  is_kernel(kernel$name, c("linear", "rbf", if (kernel$coef0 >= 0) "poly"))
}

kernel_points <- function(kernel, x) {
  if (is.function(kernel$name)) {
    return(function_points(kernel$name, x))
  }
  switch(kernel$name,
    precomputed = stored_points(x),
    linear = linear_points(x),
    rbf = build_radial(kernel$gamma, x, if (!is_sparse(x)) centre_of(x)),
    dot_points(kernel, x)
  )
}

is_sparse <- function(x) {
  isS4(x)
}

squared_norms <- function(x) {
  if (is_sparse(x)) as.vector(Matrix::rowSums(x * x)) else drop((x * x) %*% rep.int(1, ncol(x)))
}

# Whether any finite value is larger in size than `limit`. The largest row sum is far quicker to
# find than the largest value, and mostly settles it.
exceeds <- function(x, limit) {
  if (is_sparse(x)) any(abs(x@x) > limit) else norm(x, "I") > limit && norm(x, "M") > limit
}

inner <- function(left, right) {
  if (isS4(left) || isS4(right)) {
    return(as.matrix(Matrix::tcrossprod(left, right)))
  }
  tcrossprod(left, right)
}

# x' weights, as a plain matrix.
weighted_rows <- function(x, weights) {
  if (is_sparse(x)) as.matrix(Matrix::crossprod(x, weights)) else crossprod(x, weights)
}

# Each column's median in an even sample.
centre_of <- function(x) {
  sample <- x[(seq_len(nrow(x)) - 1) %% (nrow(x) %/% 64 + 1) == 0, , drop = FALSE]
  middle <- nrow(sample) * (seq_len(ncol(x)) - 1) + nrow(sample) %/% 2 + 1
  sample[order(col(sample), sample, method = "radix")[middle]]
}

# exp(-gamma |x - z|^2), as exp(a . b) with a = (u, -h, 1) and b = (v, 1, -g). u and v are the
# centred rows times sqrt(2 gamma); h and g are half their squared lengths.
build_radial <- function(gamma, x, centre) {
  scaled <- (if (is.null(centre)) x else x - by_column(centre, nrow(x))) * sqrt(2 * gamma)
  half <- squared_norms(scaled) / 2
  is_far <- half > if (nrow(x)^2 > BLOCK_CELLS / 4) FAR_EXPONENT else ERROR_NOISE
  far <- seq_along(half) * is_far
  radial_points(list(gamma = gamma, x = x, centre = centre), cbind(scaled, -half, 1), far)
}

# `far` holds each far row's position in the source, else 0; it is NULL if no row is far.
radial_points <- function(source, left, far) {
  width <- ncol(left)
  swapped <- NULL
  if (!any(far > 0)) far <- NULL
  list(
    n = nrow(left),
    nonnegative = TRUE,
    definite = TRUE,
    source = source,
    far = far,
    right = function() {
      if (is.null(swapped)) swapped <<- left[, c(seq_len(width - 2), width - 0:1), drop = FALSE]
      swapped
    },
    take = function(rows) radial_points(source, left[rows, , drop = FALSE], far[rows]),
    like = function(x) build_radial(source$gamma, x, source$centre),
    diagonal = function() rep.int(1, nrow(left)),
    tile = function(other) {
      if (length(far) && any(other$far > 0)) {
        return(exp(far_exponents(source, left, far, other)))
      }
      exp(inner(left, other$right()))
    }
  )
}

far_exponents <- function(source, left, far, other) {
  exponent <- inner(left, other$right())
  rows <- which(far > 0)
  columns <- which(other$far > 0)
  # A value under 1 / (gamma |x|^2) loses no more than one unit of 1's last place.
  half <- -left[rows, ncol(left) - 1]
  least <- -log(half) - 2 * FAR_EXPONENT * EPS * half
  near <- which(exponent[rows, columns, drop = FALSE] > least, arr.ind = TRUE)
  for (part in spans(nrow(near), 4096)) {
    i <- rows[near[part, 1]]
    j <- columns[near[part, 2]]
    apart <- source$x[far[i], , drop = FALSE] - other$source$x[other$far[j], , drop = FALSE]
    exponent[cbind(i, j)] <- -source$gamma * squared_norms(apart)
  }
  exponent
}

# Points that keep their rows as given.
raw_points <- function(x, like, ...) {
  list(n = nrow(x), x = x, like = like, take = function(rows) like(x[rows, , drop = FALSE]), ...)
}

# The polynomial and sigmoid kernels: functions of gamma x . z + coef0.
dot_points <- function(kernel, x) {
  sigmoid <- kernel$name == "sigmoid"
  # R works in place on a value that has no name, so the dot products never get one.
  apply_kernel <- function(dots, ...) {
    if (sigmoid) {
      return(tanh(dots(...) * kernel$gamma + kernel$coef0))
    }
    whole_power(dots(...) * kernel$gamma + kernel$coef0, kernel$degree)
  }
  raw_points(x,
    like = function(x) dot_points(kernel, x),
    nonnegative = !sigmoid && kernel$degree %% 2 == 0,
    tile = function(other) apply_kernel(inner, x, other$x),
    diagonal = function() apply_kernel(squared_norms, x)
  )
}

# Square and multiply: beyond squares, `^` is many times slower.
whole_power <- function(base, degree) {
  if (degree < 2) {
    return(if (degree == 1) base else base^0)
  }
  if (degree %% 2) whole_power(base, degree %/% 2)^2 * base else whole_power(base, degree / 2)^2
}

# x . z. Products go through w = Z' weights, which is both faster and more exact.
linear_points <- function(x) {
  raw_points(x,
    like = linear_points,
    features = if (!is_sparse(x)) x,
    tile = function(other) inner(x, other$x),
    diagonal = function() squared_norms(x),
    times = function(other, weights, sizes) {
      values <- as.matrix(x %*% weighted_rows(other$x, weights))
      if (is.null(sizes)) {
        return(values)
      }
      longest <- smallest(-squared_norms(x), FLOOR_ROWS)
      values <- cbind(values, 0)
      some <- linear_points(x[longest, , drop = FALSE])
      values[longest, 2] <- tiled_product(some, other, weights, sizes)[, 2]
      values
    }
  )
}

# The user's function of two matrices.
function_points <- function(kernel, x) {
  raw_points(x,
    like = function(x) function_points(kernel, x),
    tile = function(other) call_kernel(kernel, x, other$x),
    diagonal = function() {
      unlist(lapply(spans(nrow(x), 64), function(rows) {
        diag(call_kernel(kernel, x[rows, , drop = FALSE], x[rows, , drop = FALSE]))
      }))
    }
  )
}

call_kernel <- function(kernel, left, right) {
  values <- as.matrix(kernel(left, right))
  if (!identical(dim(values), c(nrow(left), nrow(right)))) {
    refuse(
      "The `kernel` function must return a %d x %d matrix, one value per pair of rows; got %s.",
      nrow(left), nrow(right), paste(dim(values), collapse = " x ")
    )
  }
  if (!all(is.finite(values))) {
    refuse("The `kernel` function must return finite values; got NA, NaN or Inf.")
  }
  unname(values) + 0
}
