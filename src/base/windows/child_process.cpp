#include "base/child_process.h"

#include <algorithm>
#include <array>

#include "base/paths.h"
#include "base/system.h"
#include "base/windows/win32.h"

namespace shoal {
namespace {

/// So that the C library of the program splits the line into these words again.
std::wstring command_line(const std::vector<std::string>& command) {
  std::string line;
  for (const std::string& word : command) {
    line += line.empty() ? "\"" : " \"";
    std::size_t backslashes = 0;
    for (const char c : word) {
      if (c == '"') line.append(backslashes + 1, '\\');
      backslashes = c == '\\' ? backslashes + 1 : 0;
      line += c;
    }
    line.append(backslashes, '\\') += '"';
  }
  return win32::wide(line);
}

/// The system would look in the working folder first.
std::string find_program(const std::string& name) {
  std::string file = extension_of(name).empty() ? name + ".exe" : name;
  if (!folder_of(name).empty()) return file;
  for (const std::string& folder : program_folders()) {
    if (std::string path = join_paths(folder, file); path_exists(path)) return path;
  }
  return "";
}

/// Its end to read, and its end to write.
std::array<win32::Handle, 2> make_pipe() {
  HANDLE read = nullptr;
  HANDLE write = nullptr;
  CreatePipe(&read, &write, nullptr, 1 << 20);
  return {win32::Handle(read), win32::Handle(write)};
}

/// With those three as its standard streams, and no other handle. It has not begun to run.
bool start_program(const std::vector<std::string>& command, std::array<HANDLE, 3> streams,
                   PROCESS_INFORMATION& started) {
  const std::string program = find_program(command.front());
  if (program.empty()) {
    SetLastError(ERROR_FILE_NOT_FOUND);
    return false;
  }
  for (HANDLE stream : streams)
    SetHandleInformation(stream, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<char> attributes(size);
  STARTUPINFOEXW start{};
  start.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes.data());
  InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size);
  const std::unique_ptr<_PROC_THREAD_ATTRIBUTE_LIST, decltype(&DeleteProcThreadAttributeList)>
      owner(start.lpAttributeList, DeleteProcThreadAttributeList);
  UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                            streams.data(), sizeof streams, nullptr, nullptr);
  start.StartupInfo.cb = sizeof start;
  start.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  start.StartupInfo.hStdInput = streams[0];
  start.StartupInfo.hStdOutput = streams[1];
  start.StartupInfo.hStdError = streams[2];
  return CreateProcessW(to_path(program).c_str(), command_line(command).data(), nullptr, nullptr,
                        TRUE, EXTENDED_STARTUPINFO_PRESENT | CREATE_NO_WINDOW | CREATE_SUSPENDED,
                        nullptr, nullptr, &start.StartupInfo, &started) != 0;
}

}  // namespace

struct ChildProcess::State {
  win32::Handle input;
  win32::Handle output;
  win32::Handle process;
  /// It ends the program, with those that it starts, as the Python of a virtual environment does.
  win32::Handle job{CreateJobObjectW(nullptr, nullptr)};
};

ChildProcess::ChildProcess(const std::vector<std::string>& command)
    : state_(std::make_unique<State>()) {
  auto [its_input, input] = make_pipe();
  auto [output, its_output] = make_pipe();
  const win32::Handle discarded(CreateFileW(L"NUL", GENERIC_WRITE,
                                            FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                                            OPEN_EXISTING, 0, nullptr));
  PROCESS_INFORMATION started{};
  if (!start_program(command, {its_input.get(), its_output.get(), discarded.get()}, started)) {
    problem_ = win32::last_problem();
    return;
  }
  state_->input = std::move(input);
  state_->output = std::move(output);
  state_->process.reset(started.hProcess);
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
  SetInformationJobObject(state_->job.get(), JobObjectExtendedLimitInformation, &limits,
                          sizeof limits);
  AssignProcessToJobObject(state_->job.get(), started.hProcess);
  ResumeThread(win32::Handle(started.hThread).get());
}

ChildProcess::~ChildProcess() {
  if (!state_->process) return;
  TerminateProcess(state_->process.get(), 1);
  WaitForSingleObject(state_->process.get(), INFINITE);
}

bool ChildProcess::write(std::string_view bytes) const {
  for (DWORD count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
    const auto size = static_cast<DWORD>(std::min<std::size_t>(bytes.size(), 1 << 20));
    if (WriteFile(state_->input.get(), bytes.data(), size, &count, nullptr) == 0) return false;
  }
  return true;
}

bool ChildProcess::read(std::span<char> room, const std::atomic<bool>& stop) const {
  // Nothing waits for such a pipe with a limit of time.
  for (int waits = 0; !room.empty() && !stop;) {
    DWORD count = 0;
    if (PeekNamedPipe(state_->output.get(), nullptr, 0, nullptr, &count, nullptr) == 0)
      return false;
    if (count == 0) {
      Sleep(++waits < 200 ? 0 : 1);
      continue;
    }
    count = static_cast<DWORD>(std::min<std::size_t>(count, room.size()));
    if (ReadFile(state_->output.get(), room.data(), count, &count, nullptr) == 0) return false;
    room = room.subspan(count);
    waits = 0;
  }
  return room.empty();
}

}  // namespace shoal
