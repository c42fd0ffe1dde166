#include "train/checkpoint.h"

#include "base/archive.h"
#include "base/paths.h"
#include "base/text.h"

namespace shoal {
namespace {

using RecordKind = JournalRecord::Kind;

/// Every other key is a hash.
constexpr std::uint64_t kDraftKey = ~std::uint64_t{0};
constexpr std::string_view kOldEnding = ".old";

/// Whether the first line is a whole mark, with another version than this one.
bool has_other_version(std::string_view file) {
  const std::string_view name = kJournalMark.substr(0, kJournalMark.rfind(' ') + 1);
  if (!file.starts_with(name) || file.starts_with(kJournalMark)) return false;
  const std::size_t end = file.find_first_not_of("0123456789", name.size());
  return end != std::string_view::npos && end > name.size() && file[end] == '\n';
}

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
  found_file_ = path_exists(path_);
  if (resume && !found_file_) {
    notices.add(
        fmt::format("there was no {} to resume from, so training began anew", printable(path_)));
  } else if (resume && !load()) {
    notices.add(fmt::format(
        "{} is empty or cannot be read as a checkpoint, so training began anew; the file is now {}",
        printable(path_), printable(set_aside(".unreadable"))));
  } else if (!resume && found_file_) {
    notices.add(fmt::format(
        "without --resume, training began anew; the checkpoint of an earlier run is now {}",
        printable(set_aside(kOldEnding))));
  }
  if (std::isfinite(interval_)) writer_ = std::thread([this] { keep_writing(); });
}

Checkpoint::~Checkpoint() {
  close(false);
}

std::optional<std::uint64_t> Checkpoint::defaults_in(const std::string& path) {
  if (is_special_file(path)) return std::nullopt;
  try {
    const InputFile file(path);
    return read_journal(MappedFile(file).bytes(), file.name()).records.front().key;
  } catch (const Error&) {
    return std::nullopt;  // Opening it says why.
  }
}

Checkpoint::Records Checkpoint::latest_of(const Journal& journal) {
  Records latest;
  for (const JournalRecord& record : std::span(journal.records).subspan(1)) {
    JournalRecord& known = latest.try_emplace(record.key, record).first->second;
    if (known.kind != RecordKind::result) known = record;
  }
  return latest;
}

std::string Checkpoint::set_aside(std::string_view ending) {
  std::string aside = path_ + std::string(ending);
  for (int attempt = 2; path_exists(aside); ++attempt)
    aside = fmt::format("{}{}-{}", path_, ending, attempt);
  rename_file(path_, aside);
  return aside;
}

bool Checkpoint::load() {
  if (is_special_file(path_)) return false;
  Journal journal;
  try {
    const InputFile file(path_);
    journal =
        read_journal(resumed_.emplace(file, MappedFile::Changes::allowed).bytes(), file.name());
  } catch (const Error&) {
    if (resumed_ && has_other_version(resumed_->bytes())) throw;
    resumed_.reset();
    return false;
  }
  check_job(journal.records.front().bytes);
  earlier_ = latest_of(journal);
  earlier_.erase(kDraftKey);
  size_ = journal.size;
  for (const JournalRecord& record : journal.records) {
    if (record.kind == RecordKind::state) state_bytes_ += record.bytes.size();
  }
  return true;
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
    // Small ones share a piece, since each piece is a call to the system.
    constexpr std::size_t kLeastPiece = 1 << 15;
    result_bytes_ += text.size();
    if (results_.empty() || std::max(results_.back().size(), text.size()) >= kLeastPiece) {
      results_.push_back(std::move(text));
    } else {
      results_.back() += text;
    }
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
    const bool is_early = !states_.empty() || result_bytes_ > kMostHeldBytes;
    if (!is_due && !(is_early && may_write_early)) continue;
    lock.unlock();
    flush();
    may_write_early = !has_failed_;
    lock.lock();
  }
}

void Checkpoint::flush(bool compacts) {
  std::unique_lock lock(mutex_);
  std::vector<std::string> results = std::exchange(results_, {});
  const std::size_t result_bytes = std::exchange(result_bytes_, 0);
  std::map<std::uint64_t, std::string> states = std::exchange(states_, {});
  lock.unlock();
  if (results.empty() && states.empty() && !compacts) return;
  try {
    std::string state_text;
    for (const auto& [key, text] : states) state_text += text;
    const bool is_as_left = size_of_file(path_) == static_cast<Index>(size_);
    // Each state makes an older one useless.
    if (compacts || size_ == 0 || !is_as_left ||
        state_bytes_ > std::max<std::size_t>(size_ / 2, 1 << 16)) {
      rewrite(results, state_text);
    } else {
      std::vector<std::string_view> pieces(results.begin(), results.end());
      pieces.emplace_back(state_text);
      append_to_file(path_, size_, pieces);
      size_ += result_bytes + state_text.size();
      state_bytes_ += state_text.size();
    }
    has_failed_ = false;
  } catch (const std::exception& error) {
    notices_.add(fmt::format("a checkpoint was not saved: {}", error.what()));
    has_failed_ = true;
    lock.lock();
    results_.insert(results_.begin(), std::move_iterator(results.begin()),
                    std::move_iterator(results.end()));
    result_bytes_ += result_bytes;
    states_.merge(states);
  }
}

void Checkpoint::rewrite(std::span<const std::string> results, std::string_view states) {
  OutputFile file(path_);
  std::string piece =
      std::string(kJournalMark) + JournalRecord{RecordKind::job, job_.defaults, job_bytes()}.text();
  std::size_t size = 0;
  const auto write = [&](std::string_view bytes) {
    file.write(bytes);
    size += bytes.size();
  };
  if (size_ > 0 && path_exists(path_)) {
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
  } else if (size_ > 0) {
    has_lost_records_ = true;
  }
  write(piece);
  std::ranges::for_each(results, write);
  write(states);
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
  // A mapping would keep the room of a file that has been replaced.
  earlier_.clear();
  resumed_.reset();
  bool exists = size_ > 0 && size_of_file(path_) == static_cast<Index>(size_);
  if (size_ > 0 && !exists) if_own(path_, [&](const Journal&) { exists = true; });
  if (!exists) size_ = 0;
  return {finished, under_way, exists,
          exists && std::isfinite(interval_) && !has_lost_records_ && results_.empty() &&
              states_.empty()};
}

void Checkpoint::if_own(const std::string& path, const std::function<void(const Journal&)>& use) {
  if (is_special_file(path)) return;
  try {
    const InputFile input(path);
    const MappedFile file(input);
    const Journal journal = read_journal(file.bytes(), input.name());
    if (journal.records.front().bytes == job_bytes()) use(journal);
  } catch (const Error&) {
    // Nothing shows that it is this job's.
  }
}

std::vector<std::string> Checkpoint::old_paths() const {
  std::vector<std::string> paths;
  const std::string old = path_ + std::string(kOldEnding);
  if (!found_file_ && !path_exists(old)) return paths;
  for (std::string& path : paths_starting(old)) {
    const std::string_view number = std::string_view(path).substr(old.size());
    if (number.empty() ||
        (number.size() > 1 && number[0] == '-' && std::ranges::all_of(number.substr(1), is_digit)))
      paths.push_back(std::move(path));
  }
  return paths;
}

std::vector<Checkpoint::Draft> Checkpoint::drafts() {
  std::vector<Draft> found;
  std::vector<std::string> paths = old_paths();
  if (found_file_) paths.push_back(path_);
  for (const std::string& path : paths) {
    if_own(path, [&](const Journal& journal) {
      for (const JournalRecord& record : std::span(journal.records).subspan(1)) {
        if (record.key != kDraftKey) continue;
        Draft& draft = found.emplace_back();
        unpack(record.bytes, draft.name, draft.hash);
      }
    });
  }
  return found;
}

void Checkpoint::add_draft(const Draft& draft) {
  if (size_ == 0) return;
  const std::string text =
      JournalRecord{RecordKind::state, kDraftKey, pack(draft.name, draft.hash)}.text();
  try {
    append_to_file(path_, size_, std::array{std::string_view(text)});
    size_ += text.size();
  } catch (const Error&) {
    // The draft then stays until someone deletes it.
  }
}

void Checkpoint::remove_set_aside() {
  for (const std::string& path : old_paths()) {
    bool is_own = false;
    if_own(path, [&](const Journal&) { is_own = true; });
    if (is_own) remove_file(path);
  }
}

}  // namespace shoal
