#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "base/file.h"
#include "train/fit_records.h"

namespace shoal {

/// Keeps a job's records in a file, for --resume. A thread of its own does the writing.
class Checkpoint final : public FitRecords {
 public:
  /// What must be the same for a job to resume.
  struct Job {
    std::map<std::string, std::string> options;
    /// Hashes. The first is found only when it is needed, on any thread.
    std::function<std::uint64_t()> data;
    std::uint64_t init = 0;
    /// Which release's defaults made its nets; 0 for the first. A job that resumes keeps them.
    std::uint64_t defaults = 0;
  };

  /// What it did.
  struct Account {
    Index finished = 0;     ///< Nets that it had,
    Index under_way = 0;    ///< and those that went on from a state.
    bool exists = false;    ///< Whether the disk has this job's file,
    bool is_whole = false;  ///< and whether that has all the training so far.
  };

  /// A file in the checkpoint's folder, in which the job left an unfinished result.
  struct Draft {
    std::string name;
    std::uint64_t hash = 0;  ///< Of its bytes.
  };

  /// With `resume`, throws if the file is another job's or a later version's, and sets it aside if
  /// it cannot be read. Without, it sets any file aside.
  Checkpoint(std::string path, Job job, double interval, bool resume, Notices& notices);
  /// A job that has failed with nets in flight counts as cut short.
  ~Checkpoint() override;

  /// Job::defaults of that file, if it can be read.
  [[nodiscard]] static std::optional<std::uint64_t> defaults_in(const std::string& path);

  /// Whether it was opened from a file with any records.
  [[nodiscard]] bool is_resumed() const { return !earlier_.empty(); }
  [[nodiscard]] std::optional<JournalRecord> find(std::uint64_t key) const override;
  void add(const JournalRecord& record) override;

  /// Writes what is left, if the job was `cut_short` or has a file already.
  Account close(bool cut_short);

  // After close():

  /// Those that its file records, and the files of the same job that were set aside.
  [[nodiscard]] std::vector<Draft> drafts();
  /// Records it, if there is a file with room for that.
  void add_draft(const Draft& draft);
  /// Deletes the checkpoints of the same job that were set aside.
  void remove_set_aside();

 private:
  using Records = std::unordered_map<std::uint64_t, JournalRecord>;

  /// Each net's result, or else its latest state.
  static Records latest_of(const Journal& journal);
  /// Returns false if the file cannot be read.
  bool load();
  /// Gives the file a free name that ends in `ending`, or in that and a number, and returns it.
  std::string set_aside(std::string_view ending);
  /// Calls `use` unless the file at `path` is another job's, or cannot be read.
  void if_own(const std::string& path, const std::function<void(const Journal&)>& use);
  /// Those that jobs without --resume set aside.
  [[nodiscard]] std::vector<std::string> old_paths() const;
  void check_job(std::string_view saved);
  const std::string& job_bytes();

  Index round() override { return round_.load(std::memory_order_relaxed); }
  void keep_writing();
  /// A failure leaves the file as it was and the records for the next time.
  void flush(bool compacts = false);
  void rewrite(std::span<const std::string> results, std::string_view states);

  std::string path_;
  Job job_;
  double interval_;
  Notices& notices_;
  bool found_file_ = false;
  std::optional<MappedFile> resumed_;
  Records earlier_;  ///< They view that.
  std::atomic<Index> round_{0};

  // The writer's:
  std::string job_bytes_;
  std::size_t size_ = 0;         ///< Of the file; 0 if there is none.
  std::size_t state_bytes_ = 0;  ///< Appended since it was last rewritten.
  bool has_failed_ = false;
  bool has_lost_records_ = false;  ///< Since the file was deleted.

  std::mutex mutex_;  ///< For the rest.
  std::condition_variable closed_;
  bool is_closed_ = false;
  std::vector<std::string> results_;
  std::size_t result_bytes_ = 0;
  std::map<std::uint64_t, std::string> states_;
  std::thread writer_;
};

}  // namespace shoal
