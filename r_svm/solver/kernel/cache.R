# K beta for one beta after another, with few kernel values computed twice: `exp` costs R dozens of
# times what a stored value costs in a matrix product.
#
# K beta = K settled + K (beta - settled). The first term is kept as a sum, which takes in each
# coefficient that reaches a bound. The second needs the columns of the rest, which are stored. The
# result depends on the data and beta alone, so it serves the certificate too.

# A block of columns is trimmed once no more than this share of them is free.
LIVE_SHARE <- 0.4

# `base` is K settled beside |K| |settled|, and `turnover` the size of all that went through it. A
# matrix that fits in one tile is stored `whole` instead.
new_cache <- function(points, cache_size) {
  # A linear kernel's pass is cheap, and more exact in one piece.
  linear <- !is.null(points$times) && is.null(points$in_memory)
  room <- if (linear) 0 else cache_size * 2^20 / 8 / points$n
  if (points$n <= room && points$n^2 <= TILE_CELLS) {
    return(list2env(list(points = points, whole = gram(points))))
  }
  list2env(list(
    points = points, linear = linear, room = room,
    settled = numeric(points$n), base = matrix(0, points$n, 2), turnover = 0, blocks = list(),
    stored = logical(points$n)
  ))
}

# K beta, and with `sizes` also |K| |beta|. `beta` and `free` are by point.
cached_product <- function(cache, beta, free, sizes = FALSE) {
  if (!is.null(cache$whole)) {
    return(tile_product(cache$whole, beta, if (sizes) abs(beta), cache$points$nonnegative))
  }
  # The sum is made afresh before the rounding of its past terms can outgrow the error bounds.
  if (sizes && cache$turnover > ERROR_NOISE * sum(abs(beta))) {
    list2env(list(settled = 0 * beta, base = 0 * cache$base, turnover = 0), cache)
  }
  # A small problem stores columns at a bound as well, in case they move again. A larger one
  # would pay for that in full garbage collections.
  spare <- min(2 * TILE_CELLS / length(beta) - sum(cache$stored), cache$room)
  if (spare < 1) trim_blocks(cache, beta, free)
  new <- which(beta != cache$settled & !cache$stored)
  if (length(new) > spare && !cache$linear) {
    settle(cache, beta, list(columns = new[!free[new]]))
    new <- new[free[new]]
  }
  store_columns(cache, new[seq_len(min(length(new), cache$room))])
  sums <- if (sizes) cache$base else cache$base[, 1, drop = FALSE]
  for (block in c(cache$blocks, list(list(columns = new[!cache$stored[new]])))) {
    sums <- sums + unsettled_product(cache, beta, block, sizes)
  }
  sums
}

# What a block's `columns` add to the sums. If they are stored, `values` holds them.
unsettled_product <- function(cache, beta, block, sizes) {
  beta <- beta[block$columns]
  settled <- cache$settled[block$columns]
  if (all(beta == settled)) {
    return(0)
  }
  sizes <- if (sizes) abs(beta) - abs(settled)
  if (is.null(block$values)) {
    return(product(cache$points, cache$points$take(block$columns), beta - settled, sizes))
  }
  tile_product(block$values, beta - settled, sizes, cache$points$nonnegative)
}

settle <- function(cache, beta, block) {
  columns <- block$columns
  cache$base <- cache$base + unsettled_product(cache, beta, block, TRUE)
  cache$turnover <- cache$turnover + sum(abs(beta[columns] - cache$settled[columns]))
  cache$settled[columns] <- beta[columns]
}

store_columns <- function(cache, columns) {
  for (part in spans(length(columns), ceiling(BLOCK_CELLS / 4 / cache$points$n))) {
    values <- cache$points$tile(cache$points$take(columns[part]))
    cache$blocks <- c(cache$blocks, list(list(columns = columns[part], values = values)))
  }
  cache$stored[columns] <- TRUE
  cache$room <- cache$room - length(columns)
}

# Settles the blocks that are mostly not `live`, and keeps only their live columns.
trim_blocks <- function(cache, beta, live) {
  leaving <- either(live, cache$settled, beta)
  for (k in rev(seq_along(cache$blocks))) {
    block <- cache$blocks[[k]]
    kept <- live[block$columns]
    if (sum(kept) > LIVE_SHARE * length(kept)) next
    settle(cache, leaving, block)
    cache$stored[block$columns] <- kept
    cache$room <- cache$room + sum(!kept)
    cache$blocks[[k]] <- if (any(kept)) {
      list(columns = block$columns[kept], values = block$values[, kept, drop = FALSE])
    }
  }
}

# The kernel matrix of some variables plus a `ridge`, from the last such matrix where that saves
# time. The ridge goes in here because the matrix can then be changed without a copy.
cached_gram <- function(cache, problem, variables, ridge = 0) {
  rows <- problem$point[variables]
  place <- match(variables, cache$members, 0L)
  new <- which(place == 0L)
  cells <- diagonal_cells(length(rows))
  if (!is.null(cache$whole)) {
    values <- cache$whole[rows, rows, drop = FALSE]
  } else if (2 * length(new) > length(place) || !is.null(cache$points$in_memory)) {
    values <- gram(cache$points$take(rows))
  } else {
    place[new] <- 1L
    values <- cache$gram[place, place, drop = FALSE]
    values[cells] <- cache$diagonal[place]
    if (length(new)) {
      columns <- against(cache$points$take(rows), cache$points$take(rows[new]))
      values[, new] <- columns
      values[new, ] <- t(columns)
    }
  }
  cache$members <- variables
  cache$diagonal <- values[cells]
  values[cells] <- cache$diagonal + ridge
  cache$gram <- values
}
