#include "io/tables/codec_process.h"

#include "base/fail.h"
#include "base/paths.h"
#include "base/shared_library.h"
#include "base/system.h"
#include "base/text.h"
#include "codec/main.h"
#include "codec/parquet.h"
#include "codec/protocol.h"
#include "codec/workbook.h"

namespace shoal {
namespace {

/// The name and the text of each module, after those that it imports.
constexpr std::pair<std::string_view, std::string_view> kCodecModules[] = {
    {"codec_protocol", codec_modules::protocol_py},
    {"codec_workbook", codec_modules::workbook_py},
    {"codec_parquet", codec_modules::parquet_py},
    {"codec_main", codec_modules::main_py}};

std::string no_python(const std::string& python, std::string_view problem) {
  return fmt::format(
      "needs Python 3.10 or later with the packages pyarrow and python-calamine, but {} did not "
      "start{}; install them, and name that Python in SHOAL_PYTHON",
      printable(python), problem.empty() ? "" : fmt::format(" ({})", problem));
}

}  // namespace

void CodecProcess::start() {
  const std::string own = beside_this_library("shoal-python/bin/python3");
  python_ = environment("SHOAL_PYTHON");
  if (python_.empty()) python_ = path_exists(own) ? own : kOnWindows ? "python" : "python3";
  std::vector<std::string> command{python_};
  if (python_ == own) command.emplace_back("-I");  // PYTHONPATH is for the user's own Python.
  // The empty entry of the path is the working folder, from which nothing must be imported.
  std::string loader = "import sys; sys.path = [p for p in sys.path if p]; ";
  std::string texts;
  for (const auto& [name, text] : kCodecModules) {
    loader += fmt::format(
        "m = sys.modules['{0}'] = type(sys)('{0}'); exec(sys.stdin.buffer.read({1}), vars(m)); ",
        name, text.size());
    texts += text;
  }
  command.insert(command.end(), {"-c", loader + "m.main()"});
  child_.emplace(command);
  if (!child_->problem().empty() || !child_->write(texts))
    fail("{} {}", name_, no_python(python_, child_->problem()));
}

void CodecProcess::begin(std::string_view request,
                         std::initializer_list<std::string_view> arguments, const std::string& name,
                         std::string if_ended) {
  name_ = name;
  if (std::exchange(is_busy_, true) || !child_) start();
  if_ended_ = no_python(python_, "");
  send(request);
  for (const std::string_view argument : arguments) send(argument);
  receive();
  if_ended_ = std::move(if_ended);
}

void CodecProcess::send(std::string_view message) {
  const Index size = std::ssize(message);
  if (child_->write({reinterpret_cast<const char*>(&size), sizeof size}) && child_->write(message))
    return;
  receive_size();  // It may have said why it ended.
  fail("{} {}", name_, if_ended_);
}

void CodecProcess::fill(std::span<char> room) {
  if (child_->read(room, meter_.stop)) return;
  if (meter_.stop) fail("interrupted while reading {}", name_);
  fail("{} {}", name_, if_ended_);
}

Index CodecProcess::receive_size() {
  constexpr Index kLongest = Index{1} << 40;  // Text that another program printed reads as more.
  Index size = 0;
  fill({reinterpret_cast<char*>(&size), sizeof size});
  if (size > kLongest || size < -kLongest) fail("{} {}", name_, if_ended_);
  if (size >= 0) return size;
  std::string error(-size, '\0');
  fill(error);
  // A binding spells the options in the advice its own way, but nothing that printable() gives.
  const std::size_t end = std::min(error.find('\0'), error.size());
  fail("{} {}{}", name_, printable(error.substr(0, end)),
       error.substr(std::min(end + 1, error.size())));
}

std::string CodecProcess::receive() {
  std::string message(receive_size(), '\0');
  fill(message);
  return message;
}

Index CodecProcess::receive_count() {
  constexpr double kMost = 0x1p53;
  return static_cast<Index>(std::clamp(parse_double(receive()).value_or(0), 0.0, kMost));
}

}  // namespace shoal
