/* The C interface of warp-ctc, as shoal's libwarpctc.so implements it. Link with -lwarpctc.
 * docs/how-to/warpctc.md lists where the two differ. Any thread may call any of it. */

#pragma once

#include <stddef.h>
#include <stdio.h> /* Some clients count on it. */

#ifdef __cplusplus
extern "C" {
#endif

/* A cudaStream_t, under the names that warp-ctc's versions give it. */
typedef struct CUstream_st* GPUstream;
typedef struct CUstream_st* CUstream;

typedef enum {
  CTC_STATUS_SUCCESS = 0,
  CTC_STATUS_MEMOPS_FAILED = 1,
  CTC_STATUS_INVALID_VALUE = 2,
  CTC_STATUS_EXECUTION_FAILED = 3,
  CTC_STATUS_UNKNOWN_ERROR = 4
} ctcStatus_t;

typedef enum { CTC_CPU = 0, CTC_GPU = 1 } ctcComputeLocation;

/* All zeros mean the CPU, every core, and class 0 as the blank. */
typedef struct ctcOptions {
  ctcComputeLocation loc;
  union {
    unsigned int num_threads; /* On the CPU: the most to use. */
    GPUstream stream;         /* On a GPU: where the work is queued. */
  };
  int blank_label;
} ctcOptions;

/* Of the interface, which is 2. */
int get_warpctc_version(void);

/* The text lasts as long as the process. If this thread's last loss could not be computed, the text
 * for CTC_STATUS_EXECUTION_FAILED goes on to say why. */
const char* ctcGetStatusString(ctcStatus_t status);

/* The bytes of workspace for this batch, which also serve any with no more sequences and no greater
 * lengths. The lengths are in the host's memory. */
ctcStatus_t get_workspace_size(const int* label_lengths, const int* input_lengths,
                               int alphabet_size, int minibatch, ctcOptions options,
                               size_t* size_bytes);
ctcStatus_t get_workspace_size_double(const int* label_lengths, const int* input_lengths,
                                      int alphabet_size, int minibatch, ctcOptions options,
                                      size_t* size_bytes);

/* Writes each sequence's negative log-likelihood to `costs`, and returns when all is done.
 *
 * In the memory that options.loc names:
 *   activations  logits, packed as steps x minibatch x alphabet_size; the blank is in the alphabet
 *   gradients    laid out alike, or null; from a sequence's end to that of the longest it gets 0
 *   workspace    of the size that the function above gives for this precision
 * In the host's memory:
 *   flat_labels  all the targets, end to end and without blanks
 *   label_lengths, input_lengths, costs  one for each sequence
 *
 * A target that cannot be spelled costs infinity. A sequence with a bad label or length costs NaN,
 * and makes the status CTC_STATUS_INVALID_VALUE. Both get a gradient of 0, and spare the others. */
ctcStatus_t compute_ctc_loss(const float* activations, float* gradients, const int* flat_labels,
                             const int* label_lengths, const int* input_lengths, int alphabet_size,
                             int minibatch, float* costs, void* workspace, ctcOptions options);
ctcStatus_t compute_ctc_loss_double(const double* activations, double* gradients,
                                    const int* flat_labels, const int* label_lengths,
                                    const int* input_lengths, int alphabet_size, int minibatch,
                                    double* costs, void* workspace, ctcOptions options);

#ifdef __cplusplus
}
#endif
