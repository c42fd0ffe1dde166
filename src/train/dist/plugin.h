#pragma once

/* What the plug-in libshoal_mpi.so gives shoal. It is the only code that is linked with MPI, so
 * shoal starts without that. One thread makes all the calls. */

#ifdef __cplusplus
extern "C" {
#endif

/* A function that returns a number fails with -1, and one that returns a request with null. */
struct ShoalMpi {
  /* Writes the rank, the number of ranks, and the same two among this machine's. */
  int (*open)(int place[4]);
  /* Every rank of this machine calls it with the same `size`, and gets the bytes of all, in order.
   */
  int (*gather)(const char* own, int size, char* all);
  int (*close)(void);
  /* Returns 1, and describes it, if a message is there to receive. */
  int (*probe)(int* rank, int* tag, int* size);
  void* (*send)(int rank, int tag, const char* bytes, int size);
  void* (*receive)(int rank, int tag, char* bytes, int size);
  /* Returns 1, and frees the request, once its bytes are the caller's again. */
  int (*test)(void* request);
};

/* The number changes with the struct. */
__attribute__((visibility("default"))) const struct ShoalMpi* shoal_mpi_2(void);

#ifdef __cplusplus
}
#endif
