#include "train/dist/plugin.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>

/* Open MPI may give up the core in each call that finds nothing to do, and a busy core comes back
 * only milliseconds later. Our caller sleeps by itself. Other MPIs have no such function. */
__attribute__((weak)) bool opal_progress_set_yield_when_idle(bool yields);
static bool yielded = false;

static bool set_yielding(bool yields) {
  return opal_progress_set_yield_when_idle && opal_progress_set_yield_when_idle(yields);
}

static MPI_Comm machine; /* The ranks on this one. */

static int open_mpi(int place[4]) {
  int provided = 0;
  const int failed =
      MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided) ||
      MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN) ||
      MPI_Comm_rank(MPI_COMM_WORLD, &place[0]) || MPI_Comm_size(MPI_COMM_WORLD, &place[1]) ||
      MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine) ||
      MPI_Comm_rank(machine, &place[2]) || MPI_Comm_size(machine, &place[3]);
  yielded = set_yielding(false);
  return failed ? -1 : 0;
}

static int gather(const char* own, int size, char* all) {
  return MPI_Allgather(own, size, MPI_BYTE, all, size, MPI_BYTE, machine) == MPI_SUCCESS ? 0 : -1;
}

static int close_mpi(void) {
  set_yielding(yielded);
  MPI_Comm_free(&machine);
  return MPI_Finalize() == MPI_SUCCESS ? 0 : -1;
}

static int probe(int* rank, int* tag, int* size) {
  int found = 0;
  MPI_Status status;
  /* Open MPI looks first and fetches afterwards, so only a second call sees what has just come. */
  for (int attempt = 0; attempt < 2 && !found; ++attempt) {
    if (MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &status)) return -1;
  }
  if (!found) return 0;
  *rank = status.MPI_SOURCE;
  *tag = status.MPI_TAG;
  return MPI_Get_count(&status, MPI_BYTE, size) == MPI_SUCCESS ? 1 : -1;
}

static void* start_send(int rank, int tag, const char* bytes, int size) {
  MPI_Request* request = malloc(sizeof(MPI_Request));
  if (request && !MPI_Isend(bytes, size, MPI_BYTE, rank, tag, MPI_COMM_WORLD, request))
    return request;
  free(request);
  return NULL;
}

static void* start_receive(int rank, int tag, char* bytes, int size) {
  MPI_Request* request = malloc(sizeof(MPI_Request));
  if (request && !MPI_Irecv(bytes, size, MPI_BYTE, rank, tag, MPI_COMM_WORLD, request))
    return request;
  free(request);
  return NULL;
}

static int test(void* request) {
  int done = 0;
  const int failed = MPI_Test(request, &done, MPI_STATUS_IGNORE);
  if (done || failed) free(request);
  return failed ? -1 : done != 0;
}

const struct ShoalMpi* shoal_mpi_2(void) {
  static const struct ShoalMpi functions = {open_mpi,   gather,        close_mpi, probe,
                                            start_send, start_receive, test};
  return &functions;
}
