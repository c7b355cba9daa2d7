# Garbage collection, which left to itself takes up to a quarter of a fit.

# Spent values are freed in lots of this many, so that the next ones reuse their memory: fresh
# pages cost half as much again as the kernel values on them.
LOT_CELLS <- 3e6
# R widens its heap a fifth at a time, each time after a full collection. So once the heap is this
# full, room for many values is asked for at once.
CROWDED <- 0.6
HEAP_CELLS <- 2^25
# The C library keeps freed memory up to twice the largest block under 32 MB that it has freed.
SMALL_BLOCK_CELLS <- 4e6

spent <- list2env(list(cells = 0, primed = FALSE), parent = emptyenv())

# Call where little is in use, with the number of values that have just become garbage.
spend <- function(cells) {
  spent$cells <- spent$cells + cells
  if (spent$cells > LOT_CELLS) {
    if (!spent$primed) reserve(SMALL_BLOCK_CELLS)
    list2env(list(cells = 0, primed = TRUE), spent)
    heap <- gc(FALSE, full = FALSE)["Vcells", c("used", "gc trigger")]
    if (heap[1] > CROWDED * heap[2] && heap[2] < HEAP_CELLS / 2) reserve(HEAP_CELLS)
  }
}

# Allocates without writing, so the system commits no memory.
reserve <- function(cells) {
  readBin(raw(), "double", cells)
}
