# Which rows are the same: exactly, or to the digits that other libraries keep.

# LIBSVM's file keeps 8 digits of a support vector.
SAME_ROW <- 1e-7

# One row of each kind (`first`), and every row's `position` among those. Kinds are in dictionary
# order. With `target`, rows are of one kind only if their targets are equal too.
distinct_rows <- function(x, target = numeric(nrow(x))) {
  if (is_sparse(x)) x <- cbind(sparse_ranks(x))
  rank <- integer(nrow(x))
  tied <- seq_len(nrow(x))
  done <- 0
  # The first columns tell most rows apart, so later ones are read only for rows that still tie.
  while (length(tied) && done <= ncol(x)) {
    columns <- done + seq_len(min(done + 4, ncol(x) + 1 - done))
    keys <- lapply(columns, function(j) if (j > ncol(x)) target[tied] else x[tied, j])
    ranked <- break_ties(rank, tied, keys)
    rank <- ranked$rank
    tied <- ranked$tied
    done <- done + length(columns)
  }
  turn <- order(rank, method = "radix")
  is_new <- rank[turn] == seq_along(turn) - 1L
  list(first = turn[is_new], position = replace(turn, turn, cumsum(is_new)))
}

# `rank` is how many rows come before each. Orders the `tied` rows further by their `keys`, and says
# which still tie.
break_ties <- function(rank, tied, keys) {
  turn <- do.call(order, c(list(rank[tied]), keys, method = "radix"))
  tied <- tied[turn]
  place <- seq_along(tied)
  old_run <- c(TRUE, diff(rank[tied]) != 0L)
  same <- which(!old_run)
  for (key in keys) same <- same[key[turn[same]] == key[turn[same - 1L]]]
  new_run <- replace(place, same, 0L)
  rank[tied] <- rank[tied] + cummax(new_run) - cummax(place * old_run)
  list(rank = rank, tied = tied[replace(new_run == 0L, same - 1L, TRUE)])
}

# How many rows come before each sparse row, in the dictionary order that they would have if dense.
sparse_ranks <- function(x) {
  rank <- integer(nrow(x))
  tied <- seq_len(nrow(x))
  by_row <- Matrix::t(x)
  # A cell in an earlier column decides the order, by its sign.
  cells <- rbind(sign(by_row@x) * (ncol(x) - by_row@i), by_row@x)
  for (k in seq_len(2 * max(diff(by_row@p), 0))) {
    cell <- 2 * by_row@p[tied] + k
    values <- replace(cells[cell], cell > 2 * by_row@p[tied + 1L], 0)
    ranked <- break_ties(rank, tied, list(values))
    rank <- ranked$rank
    tied <- ranked$tied
    if (!length(tied)) break
  }
  rank
}

are_same_rows <- function(left, right) {
  squared_norms(left - right) <= SAME_ROW^2 * (1 + squared_norms(right))
}

# Each vector's row among the distinct rows z, or 0. Candidates have a near projection.
nearest_rows <- function(vectors, z) {
  direction <- sqrt(1 + scatter(ncol(z)))
  keys <- as.vector(z %*% direction)
  wanted <- as.vector(vectors %*% direction)
  reach <- SAME_ROW * (1 + as.vector(abs(vectors) %*% direction))
  turn <- order(keys)
  low <- findInterval(wanted - reach, keys[turn])
  high <- findInterval(wanted + reach, keys[turn])
  found <- integer(length(wanted))
  least <- rep.int(Inf, length(wanted))
  for (step in seq_len(max(high - low))) {
    open <- which(low + step <= high)
    rows <- turn[low[open] + step]
    left <- z[rows, , drop = FALSE]
    right <- vectors[open, , drop = FALSE]
    distance <- squared_norms(left - right)
    better <- are_same_rows(left, right) & distance < least[open]
    found[open[better]] <- rows[better]
    least[open[better]] <- distance[better]
  }
  found
}
