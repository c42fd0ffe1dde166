#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "base/file.h"
#include "io/journal.h"
#include "train/fit.h"

namespace shoal {

/// Keeps each finished net of a job, and the state of each in flight, in a file. A resumed job runs
/// as ever, but takes those from here. A thread of its own does the writing.
class Checkpoint {
 public:
  /// What must be the same for a job to resume.
  struct Job {
    std::map<std::string, std::string> options;
    /// Hashes. The first is found only when it is needed, on any thread.
    std::function<std::uint64_t()> data;
    std::uint64_t init = 0;
  };

  /// What it did.
  struct Account {
    Index finished = 0;   ///< Nets that it had,
    Index under_way = 0;  ///< and those that went on from a state.
    bool exists = false;
  };

  /// With `resume`, throws if the file is another job's. Without, it sets any such file aside.
  Checkpoint(std::string path, Job job, double interval, bool resume, Notices& notices);
  /// A job that has failed with nets in flight counts as cut short.
  ~Checkpoint();

  /// Whether the file had anything of that net.
  [[nodiscard]] bool has(std::uint64_t key) const { return earlier_.contains(key); }

  /// Returns the result of the net that `key` stands for, from the file or else from `train`. Any
  /// number of threads may call it.
  Fit fit(std::uint64_t key, FitTask task, JobControl& control,
          const std::function<Fit(const FitTask&)>& train);

  /// Writes what is left, if the job was `cut_short` or has a file already.
  Account close(bool cut_short);

 private:
  class NetHook;
  using Records = std::unordered_map<std::uint64_t, JournalRecord>;

  /// Each net's result, or else its latest state.
  static Records latest_of(const Journal& journal);
  void load();
  void check_job(std::string_view saved);
  const std::string& job_bytes();

  void add(JournalRecord::Kind kind, std::uint64_t key, std::string_view bytes);
  void keep_writing();
  /// A failure leaves the file as it was and the records for the next time.
  void flush(bool compacts = false);
  void rewrite(std::string_view results, std::string_view states);

  std::string path_;
  Job job_;
  double interval_;
  Notices& notices_;
  std::optional<MappedFile> resumed_;
  Records earlier_;  ///< They view that.
  std::atomic<Index> round_{0};
  std::atomic<Index> finished_{0};
  std::atomic<Index> under_way_{0};

  // The writer's:
  std::string job_bytes_;
  std::size_t size_ = 0;         ///< Of the file; 0 if there is none.
  std::size_t state_bytes_ = 0;  ///< Appended since it was last rewritten.
  bool has_failed_ = false;

  std::mutex mutex_;  ///< For the rest.
  std::condition_variable closed_;
  bool is_closed_ = false;
  std::string results_;
  std::map<std::uint64_t, std::string> states_;
  std::thread writer_;
};

}  // namespace shoal
