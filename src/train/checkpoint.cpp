#include "train/checkpoint.h"

#include <filesystem>

#include "base/archive.h"
#include "base/text.h"

namespace shoal {
namespace {

using RecordKind = JournalRecord::Kind;

/// A Checkpoint::Job as the file has it.
struct SavedJob {
  std::vector<std::string> names;
  std::vector<std::string> values;
  std::uint64_t data = 0;
  std::uint64_t init = 0;

  static SavedJob of(const Checkpoint::Job& job) {
    SavedJob saved{{}, {}, job.data(), job.init};
    for (const auto& [name, value] : job.options) {
      saved.names.push_back(name);
      saved.values.push_back(value);
    }
    return saved;
  }

  void serialize(Archive& archive) { archive(names, values, data, init); }
};

}  // namespace

Checkpoint::Checkpoint(std::string path, Job job, double interval, bool resume, Notices& notices)
    : path_(std::move(path)), job_(std::move(job)), interval_(interval), notices_(notices) {
  std::error_code error;
  const bool exists = std::filesystem::exists(path_, error);
  if (resume && exists) {
    load();
  } else if (resume) {
    notices.add(
        fmt::format("there was no {} to resume from, so training began anew", printable(path_)));
  } else if (exists) {
    std::string aside = path_ + ".old";
    for (int attempt = 2; std::filesystem::exists(aside, error); ++attempt)
      aside = fmt::format("{}.old-{}", path_, attempt);
    std::filesystem::rename(path_, aside, error);
    if (error) fail("cannot set {} aside: {}", printable(path_), error.message());
    notices.add(fmt::format(
        "without --resume, training began anew; the checkpoint of an earlier run is now {}",
        printable(aside)));
  }
  if (std::isfinite(interval_)) writer_ = std::thread([this] { keep_writing(); });
}

Checkpoint::~Checkpoint() {
  close(false);
}

Checkpoint::Records Checkpoint::latest_of(const Journal& journal) {
  Records latest;
  for (const JournalRecord& record : std::span(journal.records).subspan(1)) {
    JournalRecord& known = latest.try_emplace(record.key, record).first->second;
    if (known.kind != RecordKind::result) known = record;
  }
  return latest;
}

void Checkpoint::load() {
  const InputFile file(path_);
  const Journal journal = read_journal(resumed_.emplace(file).bytes(), file.name());
  check_job(journal.records.front().bytes);
  earlier_ = latest_of(journal);
  size_ = journal.size;
  for (const JournalRecord& record : journal.records) {
    if (record.kind == RecordKind::state) state_bytes_ += record.bytes.size();
  }
}

const std::string& Checkpoint::job_bytes() {
  if (job_bytes_.empty()) job_bytes_ = pack(SavedJob::of(job_));
  return job_bytes_;
}

void Checkpoint::check_job(std::string_view saved) {
  SavedJob then;
  unpack(saved, then);
  SavedJob now = SavedJob::of(job_);
  const auto refuse = [&](const std::string& change) {
    fail("cannot resume from {}: {}. Run the job as it was, or without --resume", printable(path_),
         change);
  };
  const auto value_in = [](const SavedJob& job, const std::string& name) {
    const std::size_t place = std::ranges::find(job.names, name) - job.names.begin();
    return place < job.values.size() ? printable(job.values[place]) : "not given";
  };
  if (then.init != now.init) refuse("the model of --init has changed");
  for (const SavedJob* job : {&then, &now}) {
    for (const std::string& name : job->names) {
      if (value_in(then, name) != value_in(now, name))
        refuse(fmt::format("--{} was {} and is now {}", printable(name), value_in(then, name),
                           value_in(now, name)));
    }
  }
  if (then.data != now.data) refuse("the data has changed");
  job_bytes_ = saved;
}

std::optional<JournalRecord> Checkpoint::find(std::uint64_t key) const {
  const auto found = earlier_.find(key);
  if (found == earlier_.end() || found->second.bytes.empty()) return std::nullopt;
  return found->second;
}

void Checkpoint::add(const JournalRecord& record) {
  if (!std::isfinite(interval_)) return;
  std::string text = record.text();
  const std::lock_guard lock(mutex_);
  if (record.kind == RecordKind::state) {
    states_[record.key] = std::move(text);
  } else {
    states_.erase(record.key);
    results_ += text;
  }
}

void Checkpoint::keep_writing() {
  constexpr std::size_t kMostHeldBytes = 32 << 20;
  const std::chrono::duration<double> tick(std::clamp(interval_ / 4, 0.002, 0.1));
  Stopwatch since_round;
  bool may_write_early = true;
  for (std::unique_lock lock(mutex_); !closed_.wait_for(lock, tick, [&] { return is_closed_; });) {
    const bool is_due = since_round.seconds() >= interval_;
    if (is_due) {
      since_round = {};
      ++round_;
    }
    // States come in as each net next pauses.
    const bool is_early = !states_.empty() || results_.size() > kMostHeldBytes;
    if (!is_due && !(is_early && may_write_early)) continue;
    lock.unlock();
    flush();
    may_write_early = !has_failed_;
    lock.lock();
  }
}

void Checkpoint::flush(bool compacts) {
  std::unique_lock lock(mutex_);
  std::string results = std::exchange(results_, {});
  std::map<std::uint64_t, std::string> states = std::exchange(states_, {});
  lock.unlock();
  if (results.empty() && states.empty() && !compacts) return;
  try {
    std::string state_text;
    for (const auto& [key, text] : states) state_text += text;
    std::error_code error;
    const bool is_as_left = std::filesystem::file_size(path_, error) == size_;
    // Each state makes an older one useless.
    if (compacts || size_ == 0 || !is_as_left ||
        state_bytes_ > std::max<std::size_t>(size_ / 2, 1 << 16)) {
      rewrite(results, state_text);
    } else {
      append_to_file(path_, size_, {results, state_text});
      size_ += results.size() + state_text.size();
      state_bytes_ += state_text.size();
    }
    has_failed_ = false;
  } catch (const std::exception& error) {
    notices_.add(fmt::format("a checkpoint was not saved: {}", error.what()));
    has_failed_ = true;
    lock.lock();
    results_ = std::move(results.append(results_));
    states_.merge(states);
  }
}

void Checkpoint::rewrite(std::string_view results, std::string_view states) {
  OutputFile file(path_);
  std::string piece =
      std::string(kJournalMark) + JournalRecord{RecordKind::job, 0, job_bytes()}.text();
  std::size_t size = 0;
  const auto write = [&](std::string_view bytes) {
    file.write(bytes);
    size += bytes.size();
  };
  if (std::error_code error; size_ > 0 && std::filesystem::exists(path_, error)) {
    const InputFile input(path_);
    const MappedFile old(input);
    const Journal journal = read_journal(old.bytes(), input.name());
    if (journal.records.front().bytes != job_bytes())
      fail("another job is writing {}", input.name());
    for (const auto& [key, record] : latest_of(journal)) {
      piece += record.text();
      if (piece.size() < 1 << 20) continue;
      write(piece);
      piece.clear();
    }
  }
  for (const std::string_view bytes : {std::string_view(piece), results, states}) write(bytes);
  file.commit();
  size_ = size;
  state_bytes_ = states.size();
}

Checkpoint::Account Checkpoint::close(bool cut_short) {
  if (writer_.joinable()) {
    {
      const std::lock_guard lock(mutex_);
      is_closed_ = true;
    }
    closed_.notify_one();
    writer_.join();
    if (cut_short || size_ > 0 || !states_.empty()) flush();
    // The job's result may need the room.
    if (state_bytes_ > size_ / 4 && !has_failed_) flush(true);
  }
  return {finished, under_way, size_ > 0};
}

}  // namespace shoal
