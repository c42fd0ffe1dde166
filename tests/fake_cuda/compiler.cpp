// The stand-in for NVRTC. Its "cubin" is a size and then a shared library for the host. For the
// idle card, which runs nothing, it compiles nothing.

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include <unistd.h>

#include "fake.h"

namespace shoal::fake {
namespace {

namespace fs = std::filesystem;

constexpr std::array kArchitectures{75, 80, 86, 90};

struct Compilation {
  std::string source;
  std::string log{};
  std::string image{};
  bool is_ptx = false;
};

std::string contents(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path).rdbuf();
  return bytes.str();
}

/// The expressions in brackets among an asm statement's operands, which end at `end`.
std::vector<std::string> operands_of(const std::string& text, std::size_t at, std::size_t end) {
  std::vector<std::string> operands;
  while ((at = text.find("\"(", at)) < end) {
    at += 2;
    operands.push_back(text.substr(at, text.find(')', at) - at));
  }
  return operands;
}

/// Turns each asm statement of the TF32 instruction into a call, whose four lists of registers are
/// those that its text names. Any other instruction is left for the host's assembler to refuse.
std::string with_emulated_mma(std::string text) {
  constexpr std::string_view kName = "\"mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 ";
  for (std::size_t at = 0; (at = text.find(kName)) != std::string::npos;) {
    require(setting("FAKE_CUDA_CAPABILITY", 75) >= 80, "TF32 is used only from sm_80 on");
    const std::size_t start = text.rfind("asm", at);
    const std::size_t quote = text.find(";\"", at);
    const std::size_t end = text.find(';', quote + 1);
    const std::vector<std::string> operands = operands_of(text, quote + 2, end);
    std::string call = "fake_mma({";
    const std::size_t results_end = text.find('}', at);
    for (at += kName.size(); at < quote; ++at) {
      if (text[at] == '%') {
        call += (at < results_end ? "&" : "") + operands.at(std::atoi(&text[at + 1]));
      } else if (text[at] < '0' || text[at] > '9') {
        call += text[at];
      }
    }
    text.replace(start, end - start,
                 setting("FAKE_NVRTC_LACKS_MMA", 0) != 0 ? "no_such_instruction" : call + "})");
  }
  return text;
}

bool compile_in(const fs::path& folder, const std::string& source) {
  const auto compiler = [&](const std::string& words) {
    const std::string line =
        "cd '" + folder.string() + "' && " FAKE_COMPILER " -std=c++17 -w " + words + " 2>>log";
    return std::system(line.c_str()) == 0;
  };
  std::ofstream(folder / "kernel.cpp") << source;
  if (!compiler("-E kernel.cpp -o plain.cpp")) return false;
  const std::string plain = with_emulated_mma(contents(folder / "plain.cpp"));
  std::string entries;
  constexpr std::string_view kMark = "int threads_of_";
  for (std::size_t at = 0; (at = plain.find(kMark, at)) != std::string::npos;) {
    at += kMark.size();
    entries += "FAKE_ENTRY(" + plain.substr(at, plain.find(' ', at) - at) + ")\n";
  }
  std::ofstream(folder / "plain.cpp") << plain << entries;
  // A card, too, stops at a misaligned load.
  return compiler("-include '" FAKE_FOLDER
                  "/builtins.h' -shared -fno-gnu-unique -fPIC -Wl,-Bsymbolic "
                  "-fsanitize=alignment -fsanitize-undefined-trap-on-error plain.cpp -o kernel.so");
}

int give(const std::string& bytes, char* out) {
  std::ranges::copy(bytes, out);
  return 0;
}

int give(std::size_t size, std::size_t* out) {
  *out = size;
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)

FAKE_API nvrtcVersion(int* major, int* minor) {
  *major = setting("FAKE_NVRTC_VERSION", 12040) / 1000;
  *minor = setting("FAKE_NVRTC_VERSION", 12040) % 1000 / 10;
  return 0;
}

FAKE_API nvrtcGetNumSupportedArchs(int* count) {
  *count = kArchitectures.size();
  return 0;
}

FAKE_API nvrtcGetSupportedArchs(int* architectures) {
  std::ranges::copy(kArchitectures, architectures);
  return 0;
}

FAKE_API nvrtcCreateProgram(Compilation** program, const char* source, const char* /*name*/,
                            int headers, const char* const* /*texts*/,
                            const char* const* /*names*/) {
  require(headers == 0, "a source has no headers");
  *program = new Compilation{source};
  return 0;
}

FAKE_API nvrtcDestroyProgram(Compilation** program) {
  delete *program;
  *program = nullptr;
  return 0;
}

FAKE_API nvrtcCompileProgram(Compilation* program, int count, const char* const* options) {
  const int card = setting("FAKE_CUDA_CAPABILITY", 75);
  program->is_ptx = card > kArchitectures.back();
  const std::string target = program->is_ptx ? "compute_90" : "sm_" + std::to_string(card);
  require(count > 0 && options[0] == "--gpu-architecture=" + target, "the target suits the card");
  require(count == 2 && std::strcmp(options[1], "--std=c++17") == 0,
          "C++17 is asked for, without which NVRTC 11 has no hexadecimal floats");

  if (setting("FAKE_CUDA_IDLE", 0) != 0) {
    program->image = "0\n";
    program->log = '\0';
    return 0;
  }

  std::string folder = fs::temp_directory_path() / "shoal-nvrtc-XXXXXX";
  require(mkdtemp(folder.data()) != nullptr, "a temporary folder can be made");
  if (setting("FAKE_NVRTC_FAILS", 0) != 0) program->source = "#error planted";
  const bool built = compile_in(folder, program->source);
  program->log = contents(folder + "/log") + '\0';
  const std::string library = contents(folder + "/kernel.so");
  program->image = std::to_string(library.size()) + '\n' + library;
  fs::remove_all(folder);
  if (const char* kept = std::getenv("FAKE_NVRTC_SOURCES"); kept != nullptr && built) {
    const std::size_t hash = std::hash<std::string>()(program->source);
    std::ofstream(fs::path(kept) / (std::to_string(hash) + ".cu")) << program->source;
  }
  return built ? 0 : 6;
}

FAKE_API nvrtcGetProgramLogSize(Compilation* program, std::size_t* size) {
  return give(program->log.size(), size);
}

FAKE_API nvrtcGetProgramLog(Compilation* program, char* log) {
  return give(program->log, log);
}

FAKE_API nvrtcGetCUBINSize(Compilation* program, std::size_t* size) {
  require(!program->is_ptx, "a virtual target is asked for PTX");
  return give(program->image.size(), size);
}

FAKE_API nvrtcGetCUBIN(Compilation* program, char* image) {
  return give(program->image, image);
}

FAKE_API nvrtcGetPTXSize(Compilation* program, std::size_t* size) {
  require(program->is_ptx, "a real target is asked for a cubin");
  return give(program->image.size(), size);
}

FAKE_API nvrtcGetPTX(Compilation* program, char* image) {
  return give(program->image, image);
}

// NOLINTEND(readability-identifier-naming)

}  // namespace shoal::fake
