# K beta for one beta after another, with few kernel values computed twice: `exp` costs R dozens of
# times what a stored value costs in a matrix product.
#
# K beta = K settled + K (beta - settled). The first term is kept as a sum, which takes in each
# coefficient that reaches a bound. The second needs the columns of the rest, which are stored. The
# result depends on the data and beta alone, so it serves the certificate too.
#
# The points are divided into bands, each with a sum and columns of its own. A band that is not
# asked for falls behind, and catches up when it is.

BLOCK_CELLS <- 2^20
MIN_BLOCK_COLUMNS <- 48
# Up to this many values, columns at a bound are stored as well, in case they move again. Beyond
# it, fresh memory and its garbage collection cost more than that saves.
SPARE_CELLS <- 2^22
# A block of columns is trimmed once no more than this share of them is free.
LIVE_SHARE <- 0.4
# A sum is made afresh once the terms that went in and out of it outweigh beta this many times, so
# that their rounding stays near the rounding floor.
MAX_TURNOVER <- 4

new_cache <- function(points, cache_size) {
  # A linear kernel's pass is cheap, and more exact in one piece.
  linear <- !is.null(points$times) && is.null(points$in_memory)
  budget <- if (linear) 0 else cache_size * 2^20 / 8
  cache <- list2env(list(points = points, linear = linear, budget = budget, room = budget))
  cache$bands <- list(new_band(points, seq_len(points$n), numeric(points$n)))
  cache
}

# `points` are the cache's `rows`. `base` is K settled beside |K| |settled|.
new_band <- function(points, rows, settled, base = matrix(0, length(rows), 2), turnover = 0) {
  list2env(list(
    points = points, rows = rows, settled = settled, base = base, turnover = turnover,
    blocks = list(), stored = logical(length(settled))
  ))
}

# K beta, and with `sizes` also |K| |beta|; 0 outside the `bands`. `beta` and `free` are by point.
cached_product <- function(cache, beta, free, sizes = FALSE, bands = cache$bands) {
  count <- cache$points$n
  if (identical(bands[[1]]$rows, seq_len(count))) {
    return(band_product(cache, bands[[1]], beta, free, sizes))
  }
  sums <- matrix(0, count, 1 + sizes)
  for (band in bands) sums[band$rows, ] <- band_product(cache, band, beta, free, sizes)
  sums
}

band_product <- function(cache, band, beta, free, sizes) {
  if (sizes && band$turnover > MAX_TURNOVER * sum(abs(beta))) {
    list2env(list(settled = 0 * beta, base = 0 * band$base, turnover = 0), band)
  }
  spare <- SPARE_CELLS / length(band$rows) - sum(band$stored)
  if (spare < 0) trim_blocks(cache, band, beta, free)
  new <- which(beta != band$settled)
  new <- new[!band$stored[new]]
  room <- floor(cache$room / length(band$rows))
  if (length(new) > min(spare, room) && !cache$linear) {
    settle(cache, band, beta, list(columns = new[!free[new]]))
    new <- new[free[new]]
  }
  store_columns(cache, band, new[seq_len(min(length(new), room))])
  sums <- if (sizes) band$base else band$base[, 1, drop = FALSE]
  for (block in c(band$blocks, list(list(columns = new[!band$stored[new]])))) {
    sums <- sums + unsettled_product(cache, band, beta, block, sizes)
  }
  sums
}

# What a block's `columns` add to the band's sums. If their columns are stored, `values` holds
# them, and `pick` says which of its rows the band still has.
unsettled_product <- function(cache, band, beta, block, sizes) {
  beta <- beta[block$columns]
  settled <- band$settled[block$columns]
  if (all(beta == settled)) {
    return(0)
  }
  sizes <- if (sizes) abs(beta) - abs(settled)
  if (is.null(block$values)) {
    return(product(band$points, cache$points$take(block$columns), beta - settled, sizes))
  }
  sums <- tile_product(block$values, beta - settled, sizes, band$points$nonnegative)
  if (is.null(block$pick)) sums else sums[block$pick, , drop = FALSE]
}

settle <- function(cache, band, beta, block) {
  columns <- block$columns
  band$base <- band$base + unsettled_product(cache, band, beta, block, TRUE)
  band$turnover <- band$turnover + sum(abs(beta[columns] - band$settled[columns]))
  band$settled[columns] <- beta[columns]
}

store_columns <- function(cache, band, columns) {
  height <- length(band$rows)
  for (part in spans(length(columns), max(MIN_BLOCK_COLUMNS, BLOCK_CELLS %/% height))) {
    values <- band$points$tile(cache$points$take(columns[part]))
    band$blocks <- c(band$blocks, list(list(columns = columns[part], values = values)))
    band$stored[columns[part]] <- TRUE
    cache$room <- cache$room - length(values)
  }
}

# Settles the blocks that are mostly not `live`, and keeps only their live columns.
trim_blocks <- function(cache, band, beta, live) {
  for (k in rev(seq_along(band$blocks))) {
    block <- band$blocks[[k]]
    kept <- live[block$columns]
    if (sum(kept) > LIVE_SHARE * length(kept)) next
    settle(cache, band, either(live, band$settled, beta), block)
    band$stored[block$columns] <- kept
    cache$room <- cache$room + nrow(block$values) * sum(!kept)
    block$columns <- block$columns[kept]
    block$values <- block$values[, kept, drop = FALSE]
    band$blocks[[k]] <- if (any(kept)) block
  }
}

# Moves the points `rows` out of the `bands`, which must be up to date at `beta`, into a new band.
split_bands <- function(cache, bands, rows, beta, free) {
  points <- cache$points
  none <- logical(points$n)
  base <- cached_product(cache, beta, free, TRUE, bands)[rows, , drop = FALSE]
  turnover <- max(vapply(bands, function(band) band$turnover + sum(abs(beta - band$settled)), 0))
  stays <- replace(rep.int(TRUE, points$n), rows, FALSE)
  for (band in bands) {
    kept <- which(stays[band$rows])
    # The new band is the one in use, so it has first call on the memory.
    if (cache$room < cache$budget / 2 || !length(kept)) trim_blocks(cache, band, beta, none)
    band$rows <- band$rows[kept]
    band$points <- band$points$take(kept)
    band$base <- band$base[kept, , drop = FALSE]
    band$blocks <- lapply(band$blocks, function(block) {
      replace(block, "pick", list(if (is.null(block$pick)) kept else block$pick[kept]))
    })
  }
  band <- new_band(points$take(rows), rows, beta, base, turnover)
  cache$bands <- c(Filter(function(old) length(old$rows) > 0, cache$bands), band)
  band
}

# The kernel matrix of some points, from the last such matrix where that saves time.
cached_gram <- function(cache, rows) {
  place <- match(rows, cache$members, 0L)
  new <- which(place == 0L)
  points <- cache$points$take(rows)
  if (2 * length(new) > length(place) || !is.null(points$in_memory)) {
    values <- gram(points)
  } else {
    place[new] <- 1L
    values <- cache$gram[place, place, drop = FALSE]
    if (length(new)) {
      columns <- against(points, points$take(new))
      values[, new] <- columns
      values[new, ] <- t(columns)
    }
  }
  cache$members <- rows
  cache$gram <- values
}
