// What the host asks of kernels/recurrence.cl. chunk_tallies.h compiles it as C++ too.

enum { kMarkSteps = 16, kResumes = 1, kSaves = 2 };

// What a launch does. In the last two, each work-group has one Chain.
enum {
  kRunAll,   // Runs every chunk for the first time.
  kRunDue,   // Runs those again whose start has moved.
  kCorrect,  // Moves the starts.
  kFinish    // Does the last two in turn, until no start moves.
};

// One chunk: steps first .. first+count-1 of a net.
struct Run {
  i64 first;
  i64 marks;  // Its first among the states that chunks leave every kMarkSteps.
  int count;
  int net;
  int carry;  // Forward: kResumes and kSaves.
  int chain;  // -1 if it is a whole sequence.
};

// A sequence that is cut into the runs begin .. end-1.
struct Chain {
  int begin, end;
  int tally;  // -1 for none.
};

// How far a Chain has come, as in nn/ops/shooting.h. Only the device reads it.
struct Progress {
  int begin, end;  // The runs that may be due. There are none once it is done.
  int iterations, depth;
  int in_order;
  float scale, last_mismatch, mismatch_before;
};

// What some chains took, as ChunkStats has it.
struct Tally {
  int passes, iterations, fallbacks, depth;
  int most_iterations;  // Of any one chain.
  int is_void;          // Their results will not be used, so they need no correcting.
};

// The floats that a chunk of a Chain leaves for the corrections begin with these.
enum {
  kStepsTaken,  // By its latest run, until those have been counted.
  kMismatch,
  kIsDue,
  kReportHead = 4
};
