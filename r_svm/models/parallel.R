# Independent fits, in turn or on any cluster of the parallel package.

# work(task, ...) for every task, in order. A lost worker is an error, never a partial list.
#
# After source(), `work` carries this code to the workers in its environment. After library(),
# they load the package, from this session's libraries if they have them.
run_all <- function(work, tasks, cluster, ...) {
  if (!is.null(cluster) && !inherits(cluster, "cluster")) {
    refuse_value("cluster", "NULL or a cluster from the parallel package", cluster)
  }
  if (is.null(cluster) || length(tasks) == 1) {
    return(lapply(tasks, work, ...))
  }
  results <- tryCatch(
    {
      if (isNamespace(environment(run_all))) {
        parallel::clusterCall(cluster, "loadNamespace", "svmparity", lib.loc = .libPaths())
      }
      # Neighbouring tasks take about as long as each other, so they are dealt out in turn.
      turn <- order((seq_along(tasks) - 1) %% length(cluster))
      parallel::parLapply(cluster, tasks[turn], on_worker, work, ...)[order(turn)]
    },
    error = function(failure) {
      refuse(
        "A worker of `cluster` was lost or failed (%s). Start a new cluster and run again.",
        conditionMessage(failure)
      )
    }
  )
  for (result in results) if (inherits(result, "error")) stop(result)
  results
}

on_worker <- function(task, work, ...) {
  tryCatch(with_fast_settings(work(task, ...)), error = identity)
}
