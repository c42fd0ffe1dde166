/* shoal's C interface, for C99 and for other languages. docs/how-to/c.md is its manual.
 *
 * - Text is UTF-8 and ends in a NUL. Arrays are row-major.
 * - `options` is a JSON object with the command line's names, or NULL. A function refuses an
 *   option that it would not use.
 * - A function that can fail returns a status, and then shoal_message() says why.
 * - A result that is a pointer is the caller's to free, whatever the status. It is NULL if there is
 *   none, and freeing NULL does nothing. Text and lists go to shoal_free().
 * - A list of texts ends in NULL.
 * - Any number of threads may use a model, a report, or a table that none of them changes. A stream
 *   or a search is for one thread at a time.
 */

#ifndef SHOAL_SHOAL_H
#define SHOAL_SHOAL_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility push(default)
#endif
/* NOLINTBEGIN(readability-identifier-naming) */

typedef int32_t shoal_status;
enum {
  SHOAL_OK = 0,
  SHOAL_FAILED = 1,        /* The data, or a file, did not allow it. */
  SHOAL_WRONG_USAGE = 2,   /* No data could make the request right. */
  SHOAL_DEVICE_FAILED = 3, /* A GPU cannot do what was asked. */
  SHOAL_OUT_OF_MEMORY = 4,
  SHOAL_INTERRUPTED = 5 /* By the monitor. */
};

/* Of the values in an array. */
typedef int32_t shoal_type;
enum {
  SHOAL_FLOAT64 = 0,
  SHOAL_FLOAT32 = 1,
  SHOAL_INT64 = 2,
  SHOAL_UINT8 = 3,
  SHOAL_BOOL = 4 /* Only for a column: a signed byte of 0, 1, or -1 for missing. */
};

typedef struct shoal_table shoal_table;
typedef struct shoal_model shoal_model;
typedef struct shoal_report shoal_report;
typedef struct shoal_stream shoal_stream;
typedef struct shoal_search shoal_search;
struct ArrowArrayStream;

/* "MAJOR.MINOR.PATCH". */
const char* shoal_version(void);
/* That of this thread's latest failure. It lasts until its next. */
const char* shoal_message(void);
void shoal_free(void* memory);
/* For a binding: messages, warnings and summaries then name options as that language does, in the
 * whole process. It is "c", as at first, "python", "java" or "csharp". */
shoal_status shoal_set_language(const char* language);

/* ---- Tables: named columns, each of numbers or of text ---- */

shoal_status shoal_table_create(shoal_table** table);
/* Stands for a CSV, EGB or NumPy file, which a job reads as its options say. It has no columns to
 * add to or look at. */
shoal_status shoal_table_open(const char* path, shoal_table** table);
/* The same for several files or folders, which a job reads as one table. */
shoal_status shoal_table_open_all(const char* const* paths, int64_t count, shoal_table** table);
/* Borrows an array, which must outlive the table and never change meanwhile. Its first axis gives
 * the rows, and the others the columns x0, x1, ..., as in a NumPy file. */
shoal_status shoal_table_view(shoal_type type, const void* values, const int64_t* shape,
                              int64_t axes, shoal_table** table);
/* Copies all batches of a stream of records, and releases it, whatever the status. */
shoal_status shoal_table_from_arrow(struct ArrowArrayStream* stream, shoal_table** table);
void shoal_table_free(shoal_table* table);

/* Copies a column in. NaN is a missing value. Numbers keep 11 significant digits, and whole ones
 * all of theirs. */
shoal_status shoal_table_add_numbers(shoal_table* table, const char* name, shoal_type type,
                                     const void* values, int64_t rows);
/* Row i is texts[codes[i]], or with no codes texts[i]. A NULL text, or a code of -1, is missing. */
shoal_status shoal_table_add_text(shoal_table* table, const char* name, const char* const* texts,
                                  int64_t text_count, const int32_t* codes, int64_t rows);
/* The same for a target, whose classes then have exactly these names: none is trimmed, taken for a
 * missing value or joined with another. Every row needs a class. */
shoal_status shoal_table_add_classes(shoal_table* table, const char* name, const char* const* texts,
                                     int64_t text_count, const int32_t* codes, int64_t rows);
/* Times as ticks since 1970, of which a second has a power of ten; INT64_MIN is missing. If they
 * have a zone, they are in UTC, and `ahead` has each row's offset in minutes; else it is NULL. */
shoal_status shoal_table_add_times(shoal_table* table, const char* name, const int64_t* ticks,
                                   int64_t in_a_second, const int32_t* ahead, int64_t rows);

shoal_status shoal_table_rows(const shoal_table* table, int64_t* rows);
shoal_status shoal_table_names(const shoal_table* table, char*** names);
shoal_status shoal_table_holds_text(const shoal_table* table, const char* name, int32_t* holds);
/* These two fill an array of `rows` values. Row i's text is texts[codes[i]], and "" if missing. */
shoal_status shoal_table_numbers(const shoal_table* table, const char* name, double* values,
                                 int64_t rows);
shoal_status shoal_table_text(const shoal_table* table, const char* name, char*** texts,
                              int32_t* codes, int64_t rows);
/* Fills in a stream of one batch, of doubles and large strings. It outlives the table. */
shoal_status shoal_table_to_arrow(const shoal_table* table, struct ArrowArrayStream* stream);

/* ---- Reports: what a job has to say ---- */

shoal_status shoal_report_text(const shoal_report* report, char** text);
shoal_status shoal_report_json(const shoal_report* report, char** json);
/* Rules that had to be applied and nets that failed. Show them to the user. */
shoal_status shoal_report_warnings(const shoal_report* report, char*** warnings);
void shoal_report_free(shoal_report* report);

/* ---- Training. Here and below, `report` may be NULL if it is not wanted ---- */

/* Later releases may add members at the end. */
typedef struct shoal_progress {
  int64_t training; /* 0 while the data is being read. */
  double share;     /* Of this stage, from 0 to 1. */
  double seconds;   /* In this stage. */
  int64_t rows;     /* Read, or trained on, in this stage. */
  int64_t nets_done;
  int64_t nets;
  int64_t epoch;               /* The latest that a net has ended, or 0, */
  double loss;                 /* and its loss then. */
  const char* const* warnings; /* Those so far that should not wait for the report. */
} shoal_progress;

/* Called on the caller's thread every few hundredths of a second. Returning 0 stops the job. */
typedef int32_t (*shoal_monitor)(const shoal_progress* progress, void* context);

/* `start`, unless it is NULL, serves as the option `init`. `monitor` may be NULL. With
 * SHOAL_INTERRUPTED there is still a model, of the best weights so far, if training had begun. */
shoal_status shoal_train(const shoal_table* data, const shoal_model* start, const char* options,
                         shoal_monitor monitor, void* context, shoal_model** model,
                         shoal_report** report);
shoal_status shoal_backtest(const shoal_table* data, const char* options, shoal_monitor monitor,
                            void* context, shoal_table** forecasts, shoal_report** report);

/* ---- Models ---- */

/* These two take a .shoal file or an Encog network. */
shoal_status shoal_model_load(const char* path, shoal_model** model);
shoal_status shoal_model_from_bytes(const void* bytes, int64_t size, shoal_model** model);
/* The name's extension chooses the format. */
shoal_status shoal_model_save(const shoal_model* model, const char* path);
/* What a .shoal file would hold. */
shoal_status shoal_model_to_bytes(const shoal_model* model, void** bytes, int64_t* size);
/* What an EG file would hold, for a model of one net. */
shoal_status shoal_model_to_encog(const shoal_model* model, char** text);
void shoal_model_free(shoal_model* model);

/* A net that was trained elsewhere. It and the next three are as in shoal/weights.h. */
typedef struct shoal_net_layout {
  const int64_t* shape; /* Of one row. */
  int64_t axes;
  const char* net;
  int64_t outputs;
  const char* const* classes;
  int64_t class_count; /* 0 for a regression. */
  int32_t channels_last;
} shoal_net_layout;

shoal_status shoal_model_from_weights(const shoal_net_layout* layout, const float* weights,
                                      int64_t count, shoal_model** model);
/* `description` may be NULL if it is not wanted. */
shoal_status shoal_model_weights(const shoal_model* model, const char* options, char** description,
                                 float** weights, int64_t* count);
shoal_status shoal_model_with_weights(const shoal_model* model, const char* options,
                                      const float* weights, int64_t count, shoal_model** changed);

shoal_status shoal_model_predict(const shoal_model* model, const shoal_table* data,
                                 const char* options, shoal_table** result, shoal_report** report);
/* `future`, unless it is NULL, serves as the option of that name. */
shoal_status shoal_model_forecast(const shoal_model* model, const shoal_table* history,
                                  const shoal_table* future, const char* options,
                                  shoal_table** result, shoal_report** report);
/* 1 for a forecaster of numbers, else 0. */
shoal_status shoal_model_forecasts(const shoal_model* model, int32_t* forecasts);
/* The rows of a forecast, or else of a prediction, with the parts that add up to each. */
shoal_status shoal_model_explain(const shoal_model* model, const shoal_table* data,
                                 const shoal_table* future, const char* options,
                                 shoal_table** result, shoal_report** report);
shoal_status shoal_model_align(const shoal_model* model, const shoal_table* data,
                               const char* options, shoal_table** result, shoal_report** report);
shoal_status shoal_model_evaluate(const shoal_model* model, const shoal_table* data,
                                  const char* options, shoal_report** report);
shoal_status shoal_model_info(const shoal_model* model, const char* options, shoal_report** report);
/* The page of `shoal report`. */
shoal_status shoal_model_page(const shoal_model* model, const char* options, char** html);
/* The same for a forecaster, with a plot of each series in `data`. It is the report's text. */
shoal_status shoal_model_page_with_data(const shoal_model* model, const shoal_table* data,
                                        const char* options, shoal_report** report);
/* The same, where `future` has the known columns of the steps to forecast. */
shoal_status shoal_model_page_with_future(const shoal_model* model, const shoal_table* data,
                                          const shoal_table* future, const char* options,
                                          shoal_report** report);

shoal_status shoal_convert(const char* in, const char* out, const char* options,
                           shoal_report** report);
shoal_status shoal_devices(shoal_report** report);
/* Joins two or more models that have different ids, as `shoal merge` does. */
shoal_status shoal_merge(const shoal_model* const* models, int64_t count, const char* options,
                         shoal_model** model, shoal_report** report);

/* ---- Parts: one job whose ids are divided over processes, as shoal.dask does it ----
 * docs/internals/divided-jobs.md has the steps. All tables are in memory, and `options` are those
 * of the whole training job. `model` is NULL for a job that trains. */

/* JSON with the places of the columns that have a role. The table needs no rows. */
shoal_status shoal_part_roles(const shoal_table* data, const shoal_model* model,
                              const char* options, char** json);
/* For each row: its `id`, and in `has_target` 1 or 0. */
shoal_status shoal_part_ids(const shoal_table* data, const shoal_model* model, const char* options,
                            shoal_table** ids);
/* Says that `part` has the rows at these `places` of a larger table. Jobs on it take their calendar
 * and origin from `outline`, unless that is NULL, whose first `sampled_rows` are complete series.
 */
shoal_status shoal_part_place(shoal_table* part, const int64_t* places, int64_t rows,
                              const shoal_table* outline, int64_t sampled_rows);
/* Each tally has the distinct values of one column, and then their counts. */
shoal_status shoal_part_plan(const shoal_table* sample, const shoal_table* const* tallies,
                             int64_t count, const char* options, shoal_report** report, void** plan,
                             int64_t* size);
shoal_status shoal_part_train(const shoal_table* part, const void* plan, int64_t size,
                              const char* options, shoal_model** model, shoal_report** report);
shoal_status shoal_part_join(const shoal_model* const* models, int64_t count, shoal_model** model,
                             shoal_report** report);

/* ---- Streams: one row at a time, as with shoal::Stream. One may outlive its model ---- */

shoal_status shoal_stream_create(const shoal_model* model, const char* options,
                                 shoal_stream** stream);
void shoal_stream_free(shoal_stream* stream);
shoal_status shoal_stream_inputs(const shoal_stream* stream, char*** names);
shoal_status shoal_stream_outputs(const shoal_stream* stream, char*** names);
/* Input i is texts[i], or numbers[i] where that is NULL. Either array may be NULL if the other has
 * them all. After the first, a step on numbers and ASCII categories allocates nothing. */
shoal_status shoal_stream_step(shoal_stream* stream, const double* numbers,
                               const char* const* texts, int64_t inputs, double* answer,
                               int64_t outputs);
shoal_status shoal_stream_state(const shoal_stream* stream, double** state, int64_t* size);
shoal_status shoal_stream_restore(shoal_stream* stream, const double* state, int64_t size);
shoal_status shoal_stream_reset(shoal_stream* stream);
shoal_status shoal_stream_warnings(const shoal_stream* stream, char*** warnings);

/* ---- Searches: ask and tell, as with shoal::Search. Sizes count floats ---- */

/* `drifting` is not 0 if a net's loss changes from one ask to the next. */
shoal_status shoal_search_create(int64_t inputs, int64_t outputs, const char* options,
                                 int32_t drifting, shoal_search** search);
void shoal_search_free(shoal_search* search);
/* These two continue a search exactly. Their options are `threads` and `device`. */
shoal_status shoal_search_load(const char* path, const char* options, shoal_search** search);
shoal_status shoal_search_from_bytes(const void* bytes, int64_t size, const char* options,
                                     shoal_search** search);
shoal_status shoal_search_save(const shoal_search* search, const char* path);
shoal_status shoal_search_to_bytes(const shoal_search* search, void** bytes, int64_t* size);
/* `candidates` is 0 unless some have been asked for. */
shoal_status shoal_search_sizes(const shoal_search* search, int64_t* inputs, int64_t* outputs,
                                int64_t* candidates);
shoal_status shoal_search_ask(shoal_search* search, int64_t* candidates);
/* candidates x weights. It asks for them if need be. */
shoal_status shoal_search_weights(shoal_search* search, float** weights, int64_t* size);
/* rows x inputs gives candidates x rows x outputs. */
shoal_status shoal_search_forward(shoal_search* search, const float* inputs, int64_t input_size,
                                  float* outputs, int64_t output_size);
/* candidates x rows x inputs gives candidates x rows x outputs. */
shoal_status shoal_search_forward_each(shoal_search* search, const float* inputs,
                                       int64_t input_size, float* outputs, int64_t output_size);
/* candidates x episodes x inputs gives candidates x episodes x outputs, one step further on. */
shoal_status shoal_search_step(shoal_search* search, const float* inputs, int64_t input_size,
                               float* outputs, int64_t output_size);
/* Starts again the episodes whose byte in `ended` is not 0, or with NULL all of them. */
shoal_status shoal_search_reset(shoal_search* search, const uint8_t* ended, int64_t size);
shoal_status shoal_search_tell(shoal_search* search, const double* losses, int64_t candidates);
shoal_status shoal_search_generations(const shoal_search* search, int64_t* generations);
shoal_status shoal_search_best_loss(const shoal_search* search, double* loss);
shoal_status shoal_search_best_model(const shoal_search* search, shoal_model** model);

/* ---- CTC, as in shoal/ctc.h. Its options are `blank`, `log_probabilities`,
 * `skip_problems` and `threads`, and for the beam `width`, `n_best` and `blank_threshold` ---- */

typedef struct shoal_ctc_batch {
  const void* scores; /* steps x items x classes. */
  int64_t steps;
  int64_t items;
  int64_t classes;
  const int64_t* lengths;      /* Each item's steps in use, or NULL for all. */
  const int32_t* labels;       /* The items' targets, end to end. Decoding needs none. */
  const int64_t* label_counts; /* One for each item. */
  shoal_type type;             /* Of the scores: SHOAL_FLOAT32 or SHOAL_FLOAT64. */
} shoal_ctc_batch;

/* The steps begin .. end-1 give one label, with this mean probability. */
typedef struct shoal_ctc_span {
  int64_t begin;
  int64_t end;
  double probability;
} shoal_ctc_span;

typedef struct shoal_ctc_path {
  int64_t item;
  int64_t length;
  const int32_t* labels;
  const shoal_ctc_span* spans; /* One for each label; NULL from the beam search. */
  double log_probability;
} shoal_ctc_path;

/* Writes a loss for each item, and unless `gradient` is NULL that of their sum by the scores. */
shoal_status shoal_ctc_loss(const shoal_ctc_batch* batch, const char* options, double* losses,
                            void* gradient);
/* The same where the scores, the gradient and a workspace are CUDA's memory, as in
 * shoal/ctc_cuda.h. The rest is the host's. `stream` is a cudaStream_t, for which it waits. */
shoal_status shoal_ctc_loss_cuda(const shoal_ctc_batch* batch, const char* options, void* stream,
                                 void* workspace, int64_t workspace_bytes, double* losses,
                                 void* gradient);
shoal_status shoal_ctc_workspace_bytes(const shoal_ctc_batch* batch, int64_t* bytes);
/* Each gives `count` paths in the items' order. One shoal_free() takes all that they point to. */
shoal_status shoal_ctc_greedy(const shoal_ctc_batch* batch, const char* options,
                              shoal_ctc_path** paths, int64_t* count);
shoal_status shoal_ctc_align(const shoal_ctc_batch* batch, const char* options,
                             shoal_ctc_path** paths, int64_t* count);
shoal_status shoal_ctc_beam_search(const shoal_ctc_batch* batch, const char* options,
                                   shoal_ctc_path** paths, int64_t* count);

/* NOLINTEND(readability-identifier-naming) */
#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
