# Block pivoting (Judice and Pires 1994). A loop of small steps would crawl in R, so this takes few
# large ones: guess which variables are at a bound, solve for the rest, and correct the whole guess
# at once. Working sets use it with a ridge, and the finish without.

# The most steps of pivoting, and the steps of splitting that make its first guess.
BLOCK_STEPS <- 16
# A factor serves until this share of its variables is held.
HELD_SHARE <- 0.4
# Where a sum is not kept exactly, a penalty holds it: this many times the block's curvature.
SUM_PENALTY <- 100
# Guesses cycle if this share of the variables still changes sides at the last release.
CYCLING_SHARE <- 0.05

# A block's matrix H and its sums. `cholesky` gives a factor, or NULL to give up.
new_face <- function(hessian, group, cholesky) {
  list(
    hessian = hessian, sums = indicators(group), cholesky = cholesky, variables = integer(),
    scale = average(hessian[diagonal_cells(length(group))])
  )
}

# The best `change` within `room`, from the guess that the `free` variables end inside it and the
# rest stay where they are; NULL if the block is so ill-conditioned that the guesses cycle.
# Variables leave their bounds in the first `releases` steps only.
#
# Given the answer's `size`, steps must halve from about that, and it has `settled` once the guess
# stands and they are negligible.
pivot_steps <- function(face, slack, room, change, free, releases, size = Inf) {
  slack <- if (any(change != 0)) slack - face$hessian %*% change else cbind(slack)
  stands <- FALSE
  for (turn in seq_len(BLOCK_STEPS)) {
    if (!stands) face <- if (any(free)) face_for(face, free)
    found <- if (!is.null(face)) face_step(face, slack, -crossprod(face$sums, change))
    if (!isTRUE(found$stride <= size * 2^(2 - turn))) {
      return(NULL)
    }
    trial <- change + found$step
    change <- pmin.int(pmax.int(trial, room$lo), room$hi)
    slack <- slack - face$hessian %*% found$step - face$sums %*% found$offsets
    guess <- free & change == trial
    if (turn <= releases) guess <- guess | (!free & (drop(slack) > 0) == (change == room$lo))
    flips <- sum(guess != free)
    if (turn == releases && flips > CYCLING_SHARE * length(free)) {
      return(NULL)
    }
    stands <- flips == 0
    settled <- stands && found$stride <= NEGLIGIBLE_STEP * size
    if (settled) break
    clipped <- which(change != trial)
    slack <- slack - face$hessian[, clipped, drop = FALSE] %*% (change - trial)[clipped]
    free <- guess
  }
  list(change = change, free = free, face = face, settled = settled)
}

# The face on which the `free` variables move; NULL if it is singular.
#
# H = R'R on `variables`, which may include some that are not free. Each sum, and each variable that
# has been `held`, is a constraint: `normals` is R^-T times their normals, `schur` is the square of
# that, and `binding` says which of them now apply.
face_for <- function(face, free) {
  moving <- free[face$variables]
  serves <- sum(moving) == sum(free) && average(moving) > 1 - HELD_SHARE
  found <- if (serves) holding(face, free)
  if (is.null(found)) factorised_face(face, free) else found
}

factorised_face <- function(face, free) {
  factor <- face$cholesky(if (all(free)) face$hessian else face$hessian[free, free, drop = FALSE])
  if (!is.null(factor)) {
    face$factor <- factor
    face$variables <- which(free)
    face$held <- integer()
    face$normals <- backsolve(factor, face$sums[free, , drop = FALSE], transpose = TRUE)
    face$schur <- crossprod(face$normals)
    face$binding <- c(crossprod(face$sums, free) > 0)
    face
  }
}

# The face with all but its `free` variables held; NULL if that would cancel too many digits.
holding <- function(face, free) {
  moving <- free[face$variables]
  new <- which(!replace(moving, face$held, TRUE))
  if (length(new)) {
    normals <- backsolve(face$factor, unit_columns(length(moving), new), transpose = TRUE)
    corner <- crossprod(normals)
    if (!isTRUE(max(corner) * face$scale < 1 / CANCELLATION)) {
      return(NULL)
    }
    across <- crossprod(face$normals, normals)
    face$schur <- rbind(cbind(face$schur, across), cbind(t(across), corner))
    face$normals <- cbind(face$normals, normals)
    face$held <- c(face$held, new)
  }
  face$binding <- c(crossprod(face$sums, free) > 0, !moving[face$held])
  face
}

# The Newton `step` on a face that adds `missing` to the sums, and the sums' multipliers. They are
# NaN where rounding makes the constraints dependent.
face_step <- function(face, slack, missing) {
  sums <- seq_along(missing)
  binding <- face$binding
  half <- backsolve(face$factor, slack[face$variables, , drop = FALSE], transpose = TRUE)
  excess <- (crossprod(face$normals, half) - c(missing, numeric(length(face$held))))[binding]
  schur <- face$schur[binding, binding]
  forces <- numeric(length(binding))
  forces[binding] <- if (is.matrix(schur)) try_solve(schur, excess) else excess / schur
  step <- numeric(length(slack))
  step[face$variables] <- backsolve(face$factor, half - face$normals %*% forces)
  step[face$variables[face$held[binding[-sums]]]] <- 0
  # A group with no free variable cannot keep its sum, so a penalty pulls some off their bounds.
  penalty <- SUM_PENALTY * face$scale * missing * !binding[sums]
  list(step = step, stride = max(abs(step)), offsets = forces[sums] - penalty)
}
