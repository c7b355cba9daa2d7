# Checks of features, targets and weights. Rows are never dropped.

# More classes than this, with under two rows each on average, is a regression target or an ID.
MANY_CLASSES <- 50
# Squares of larger numbers overflow float64 once a few are added.
LARGEST_VALUE <- 1e150

# Text as UTF-8. The C locale reads such text without marking it, and enc2utf8() would escape it.
as_utf8 <- function(texts) {
  if (!l10n_info()[["UTF-8"]]) {
    unmarked <- Encoding(texts) == "unknown" & validUTF8(texts)
    Encoding(texts[unmarked]) <- "UTF-8"
  }
  enc2utf8(texts)
}

refuse_cell <- function(row, column, value) {
  if (is.character(column)) column <- quoted(column)
  refuse("`x` must be finite and complete; row %d, column %s is %s.", row, column, format(value))
}

# A finite matrix of doubles, plain or dgCMatrix.
check_matrix <- function(x) {
  if (is_sparse(x)) {
    x <- Matrix::drop0(methods::as(methods::as(x, "generalMatrix"), "dMatrix"))
  } else if (!is.double(x)) {
    if (!is.numeric(x) && !is.logical(x)) {
      refuse("`x` must be a numeric matrix or a data frame; got %s values.", typeof(x))
    }
    storage.mode(x) <- "double"
  }
  # Row sums are the quickest test, and can be wrong only by overflowing.
  values <- if (is_sparse(x)) x@x else x %*% rep.int(1, ncol(x))
  if (!all(is.finite(values)) && any(is.na(x) | is.infinite(x))) {
    cells <- Matrix::which(is.na(x) | is.infinite(x), arr.ind = TRUE)
    cell <- cells[which.min(cells[, 1]), ]
    column <- if (is.null(column_names(x))) cell[[2]] else colnames(x)[cell[[2]]]
    refuse_cell(cell[[1]], column, x[cell[[1]], cell[[2]]])
  }
  x
}

# A data frame of plain columns with unique names, or else a matrix. A vector is one column.
check_table <- function(x) {
  if (is.null(x)) refuse("`x` must have at least one row and one column; got NULL.")
  if (isS4(x) && !inherits(x, "sparseMatrix")) x <- as.matrix(x)
  if (is.atomic(x) && is.null(dim(x))) x <- if (is.factor(x)) data.frame(x = x) else matrix(x)
  if (length(dim(x)) != 2) refuse("`x` must be a matrix or a data frame; got a %s.", class(x)[1])
  if (any(dim(x) == 0)) {
    refuse("`x` must have at least one row and one column; got %d x %d.", nrow(x), ncol(x))
  }
  if (is.data.frame(x)) check_frame(x) else x
}

check_frame <- function(x) {
  if (any(vapply(x, function(column) !is.null(dim(column)), NA))) {
    # data.frame() splits a matrix into its columns, unless I() protects it.
    columns <- lapply(x, function(column) `oldClass<-`(column, setdiff(oldClass(column), "AsIs")))
    x <- do.call(data.frame, c(columns, check.names = FALSE))
  }
  check_unique(names(x))
  x
}

check_unique <- function(names) {
  repeated <- names[anyDuplicated(names)]
  if (length(repeated)) {
    refuse("`x` must have unique column names; %s is repeated.", quoted(repeated))
  }
}

# The column names, if they can tell the columns apart.
column_names <- function(x) {
  names <- colnames(x)
  usable <- is.data.frame(x) || (!anyNA(names) && all(nzchar(names)) && !anyDuplicated(names))
  if (usable && !is.null(names)) as_utf8(names)
}

check_column <- function(values, name, rows) {
  if (is.null(values)) refuse("This model needs `%s`.", name)
  if (is.data.frame(values) && ncol(values) == 1) values <- values[[1]]
  if (!is.atomic(values) || NCOL(values) != 1) {
    refuse("`%s` must be a vector; got a %s.", name, class(values)[1])
  }
  if (length(values) != rows) {
    count <- length(values)
    refuse("`%s` must have one value per row of `x`; got %d for %d rows.", name, count, rows)
  }
  bad <- if (is.numeric(values)) !is.finite(values) else is.na(as.vector(values))
  if (any(bad)) {
    row <- which.max(bad)
    refuse("`%s` must be finite and complete; row %d is %s.", name, row, format(values[row]))
  }
  if (is.factor(values)) values else as.vector(values)
}

# A regression target, or weights: one finite number per row.
check_numbers <- function(values, name, rows) {
  values <- check_column(values, name, rows)
  if (!is.numeric(values) && !is.logical(values)) {
    refuse("`%s` must be numeric; got %s values.", name, class(values)[1])
  }
  as.double(values)
}

check_weights <- function(sample_weight, rows) {
  if (is.null(sample_weight)) {
    return(rep.int(1, rows))
  }
  weight <- check_numbers(sample_weight, "sample_weight", rows)
  if (min(weight) < 0) {
    refuse("`sample_weight` must not be negative; row %d is %g.", which.min(weight), min(weight))
  }
  if (max(weight) == 0) refuse("`sample_weight` must have a positive value; all weights are zero.")
  if (max(weight) > LARGEST_VALUE) refuse("`sample_weight` must be at most %g.", LARGEST_VALUE)
  weight
}

# The sorted classes (numbers by value, text by code point), each row's position among them, and
# a factor's own levels.
check_labels <- function(y, rows) {
  y <- check_column(y, "y", rows)
  if (is.factor(y)) {
    classes <- sort_levels(levels(y)[tabulate(y, nlevels(y)) > 0])
    codes <- match(levels(y), classes)[y]
  } else {
    classes <- unique(y)
    classes <- classes[order(if (is.character(y)) as_utf8(classes) else classes, method = "radix")]
    codes <- match(y, classes)
  }
  fractional <- is.double(classes) && length(classes) > 2 && any(classes %% 1 != 0)
  if (fractional || length(classes) > max(MANY_CLASSES, rows / 2)) {
    refuse(paste(
      "`y` must hold classes; its %d distinct values in %d rows look continuous.",
      'Use type = "svr" for regression.'
    ), length(classes), rows)
  }
  list(classes = classes, codes = codes, levels = levels(y))
}

# By value if every level is a number, else by code point.
sort_levels <- function(levels) {
  texts <- levels[order(as_utf8(levels), method = "radix")]
  if (all(grepl(NUMBER_PATTERN, texts))) texts[order(as.numeric(texts))] else texts
}

# Each class's weight.
class_factors <- function(class_weight, labels, weight) {
  classes <- labels$classes
  factors <- rep.int(1, length(classes))
  if (is.null(class_weight)) {
    return(factors)
  }
  if (identical(class_weight, "balanced")) {
    totals <- sum_at(labels$codes, weight, length(classes))
    return(either(totals > 0, sum(totals) / sum(totals > 0) / totals, factors))
  }
  given <- unlist(class_weight)
  if (!is.numeric(given) || is.null(names(given)) || anyDuplicated(names(given))) {
    refuse_value("class_weight", '"balanced" or a vector of weights named by class', class_weight)
  }
  if (!all(is.finite(given) & given >= 0)) refuse_value("class_weight", "0 or more", class_weight)
  keys <- as_utf8(names(given))
  if (is.numeric(classes)) keys <- utils::type.convert(keys, as.is = TRUE)
  position <- match(keys, if (is.character(classes)) as_utf8(classes) else classes)
  unknown <- is.na(position) & !names(given) %in% labels$levels
  if (any(unknown)) {
    refuse(
      "`class_weight` must name classes of `y`; %s is not in %s.",
      quoted(names(given)[unknown][1]), quoted(classes)
    )
  }
  replace(factors, position[!is.na(position)], given[!is.na(position)])
}
