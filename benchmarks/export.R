# Writes a package's data set as a CSV of numbers, with the target last.
# Usage: Rscript export.R NAME PACKAGE TARGET FILE [COLUMN TO LEAVE OUT ...]
arguments <- commandArgs(trailingOnly = TRUE)
utils::data(list = arguments[1], package = arguments[2])
frame <- as.data.frame(get(arguments[1]))
frame <- frame[stats::complete.cases(frame), !names(frame) %in% arguments[-(1:4)]]
columns <- lapply(frame[names(frame) != arguments[3]], function(column) {
  nominal <- is.factor(column) && !is.ordered(column) && nlevels(column) > 2
  if (nominal) diag(nlevels(column))[as.integer(column), ] else as.numeric(column)
})
values <- cbind(do.call(cbind, columns), as.numeric(frame[[arguments[3]]]))
utils::write.table(values, arguments[4], sep = ",", row.names = FALSE, col.names = FALSE)
