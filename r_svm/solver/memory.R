# Garbage collection, which left to itself takes a quarter of a fit.

# Spent values are freed in lots of this many, so that the next ones reuse their memory: fresh
# pages cost half as much again as the kernel values on them.
LOT_CELLS <- 5e6
# R widens its heap a fifth at a time, each time after a full collection. Work that spends a whole
# lot asks for this many values at once.
HEAP_CELLS <- 2^25
# The C library keeps freed memory up to twice the largest block under 32 MB that it has freed.
SMALL_BLOCK_CELLS <- 4e6

spent <- list2env(list(cells = 0), parent = emptyenv())

# Call where little is in use, with the number of values that have just become garbage.
spend <- function(cells) {
  spent$cells <- spent$cells + cells
  if (spent$cells > LOT_CELLS) {
    spent$cells <- 0
    if (gc(FALSE, full = FALSE)["Vcells", "gc trigger"] < HEAP_CELLS / 2) {
      reserve(HEAP_CELLS)
      reserve(SMALL_BLOCK_CELLS)
    }
  }
}

# Allocates without writing, so the system commits no memory.
reserve <- function(cells) {
  readBin(raw(), "double", cells)
}
