# Rows seen through a kernel, and the tiled passes over their kernel matrix.
#
# Points are a list with these fields, as the constructors in kernels.R make them:
#   n            the number of rows
#   take(rows)   some of the rows
#   like(x)      new rows, ready to be set against these
#   tile(other)  the kernel values of these rows against `other`
#   diagonal()   each row's kernel value with itself
# and, where they apply:
#   times(other, weights)  a product that is faster than one by tiles
#   nonnegative  no kernel value is negative, so |K| is K
#   definite     the kernel matrix of distinct rows is positive definite
#   features     dense Z with K = Z Z', when the kernel is linear
#   in_memory    the kernel matrix is stored

# A tile of this many values outweighs the interpreter's work, and stays in the processor's cache.
TILE_CELLS <- 2^18
# One call that computes more kernel values than this would keep Ctrl-C waiting.
BLOCK_CELLS <- 2^22

# The whole matrix of `left` against `right`.
against <- function(left, right) {
  if (as.numeric(left$n) * right$n <= BLOCK_CELLS || !is.null(left$in_memory)) {
    return(left$tile(right))
  }
  result <- matrix(0, left$n, right$n)
  for (columns in spans(right$n, ceiling(BLOCK_CELLS / left$n))) {
    result[, columns] <- left$tile(right$take(columns))
  }
  result
}

gram <- function(points) {
  against(points, points)
}

# K(left, right) %*% weights without holding K. With `sizes`, |K| %*% sizes is a second column.
product <- function(left, right, weights, sizes = NULL) {
  quick <- if (!is.null(left$times)) left$times(right, weights, sizes)
  if (is.null(quick)) tiled_product(left, right, weights, sizes) else quick
}

# Tiles are tall, as rows that are not split need no copy. Their sums are added up once per tile, so
# each has enough columns for that to cost little.
tiled_product <- function(left, right, weights, sizes = NULL) {
  if (!is.matrix(weights)) dim(weights) <- c(length(weights), 1L)
  width <- ceiling(sqrt(TILE_CELLS) / 4) * ncol(weights)
  parts <- spans(right$n, max(width, TILE_CELLS %/% left$n))
  rights <- if (length(parts) == 1) list(right) else lapply(parts, right$take)
  band_product <- function(band) {
    sums <- 0
    for (k in seq_along(parts)) {
      own <- weights[parts[[k]], , drop = FALSE]
      sums <- sums + tile_product(band$tile(rights[[k]]), own, sizes[parts[[k]]], left$nonnegative)
    }
    sums
  }
  bands <- if (length(parts)) spans(left$n, ceiling(BLOCK_CELLS / 4 / length(parts[[1]])))
  if (length(bands) == 1) {
    return(band_product(left))
  }
  result <- matrix(0, left$n, ncol(weights) + !is.null(sizes))
  for (rows in bands) result[rows, ] <- band_product(left$take(rows))
  result
}

tile_product <- function(values, weights, sizes, nonnegative) {
  if (is.null(sizes)) {
    return(values %*% weights)
  }
  if (isTRUE(nonnegative)) {
    return(values %*% cbind(weights, sizes, deparse.level = 0))
  }
  cbind(values %*% weights, abs(values) %*% sizes)
}

# Rows of a kernel matrix that is already in memory. `like` lends its kernel's properties.
stored_points <- function(values, index = seq_len(nrow(values)), like = NULL) {
  force(values)
  list(
    n = length(index),
    index = index,
    in_memory = TRUE,
    nonnegative = like$nonnegative,
    definite = like$definite,
    take = function(rows) stored_points(values, index[rows], like),
    like = function(x) stored_points(x),
    tile = function(other) {
      whole <- identical(list(index, other$index), lapply(dim(values), seq_len))
      if (whole) values else values[index, other$index, drop = FALSE]
    },
    diagonal = function() values[cbind(index, index)],
    times = function(other, weights, sizes) {
      # Picking values out costs about ten times as much as multiplying them by zero.
      if (NCOL(weights) > 1 || 10 * length(index) * other$n < length(values)) {
        return(NULL)
      }
      if (!is.null(sizes)) {
        if (!isTRUE(like$nonnegative)) {
          return(NULL)
        }
        sizes <- sum_at(other$index, sizes, ncol(values))
      }
      spread <- sum_at(other$index, as.vector(weights), ncol(values))
      tile_product(values, spread, sizes, TRUE)[index, , drop = FALSE]
    }
  )
}
