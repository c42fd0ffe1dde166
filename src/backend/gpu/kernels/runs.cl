// What the host asks of kernels/recurrence.cl. recurrence_kernel.h compiles it as C++ too.

enum { kMarkSteps = 16, kResumes = 1, kSaves = 2 };

// One chunk: steps first .. first+count-1 of a net.
struct Run {
  i64 first;
  i64 marks;  // Its first among the states that chunks leave every kMarkSteps; -1 if it is no chunk.
  int count;
  int net;
  int carry;    // Forward: kResumes and kSaves.
  float scale;  // As Shooting::scale().
};
