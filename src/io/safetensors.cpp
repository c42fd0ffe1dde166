#include "io/safetensors.h"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/text.h"
#include "io/json_limits.h"

namespace shoal {
namespace {

constexpr std::string_view kMetadataKey = "__metadata__";
constexpr std::uint64_t kLongestHeader = 100'000'000;  // The format's own limit.

Index size_of(std::string_view dtype) {
  if (dtype == kDtype<char>) return 1;
  return dtype == kDtype<float> ? 4 : 8;
}

/// Bytes in memory, read as an InputFile is.
struct InputBytes {
  std::string_view rest;

  std::size_t read(std::span<char> buffer) {
    const std::size_t count = rest.copy(buffer.data(), buffer.size());
    rest.remove_prefix(count);
    return count;
  }
  [[nodiscard]] std::optional<Index> size() const { return std::ssize(rest); }
};

/// Grows with what the file really holds, so that a false length allocates nothing.
template <class Input>
std::string read_exactly(Input& file, std::uint64_t size) {
  constexpr std::uint64_t kStep = 1U << 24;
  std::string bytes;
  bytes.reserve(std::min<std::uint64_t>(size, file.size().value_or(0)));
  while (bytes.size() < size) {
    const std::size_t start = bytes.size();
    bytes.resize(std::min(size, start + kStep));
    if (file.read(std::span(bytes).subspan(start)) < bytes.size() - start) fail("it is cut off");
  }
  return bytes;
}

}  // namespace

template <class Input>
TensorFile TensorFile::read_from(Input& file) {
  std::uint64_t header_size = 0;
  std::memcpy(&header_size, read_exactly(file, sizeof header_size).data(), sizeof header_size);
  if (header_size > kLongestHeader)
    fail("it is another kind of file, or its header is beyond the limit of {} bytes",
         kLongestHeader);
  TensorFile result;
  std::vector<std::pair<std::array<std::uint64_t, 2>, Tensor*>> places;
  try {
    const std::string text = read_exactly(file, header_size);
    check_json_limits(text);
    const auto header = nlohmann::json::parse(text);
    for (const auto& [name, entry] : header.items()) {
      if (name == kMetadataKey) {
        entry.get_to(result.metadata);
        continue;
      }
      Tensor& tensor = result.tensors[name];
      entry.at("dtype").get_to(tensor.dtype);
      const nlohmann::json& offsets = entry.at("data_offsets");
      if (!offsets.at(0).is_number_unsigned() || !offsets.at(1).is_number_unsigned())
        fail("its header is damaged");
      places.emplace_back(offsets.get<std::array<std::uint64_t, 2>>(), &tensor);
    }
  } catch (const nlohmann::json::exception&) {
    fail("its header is damaged");
  }
  std::ranges::sort(places);
  std::uint64_t position = 0;
  for (const auto& [offsets, tensor] : places) {
    if (offsets[0] != position || offsets[1] < position) fail("its header is damaged");
    tensor->bytes = read_exactly(file, offsets[1] - position);
    position = offsets[1];
  }
  if (std::array<char, 1> extra{}; file.read(extra) > 0) fail("it has bytes after its end");
  return result;
}

TensorFile TensorFile::read(InputFile& file) {
  return read_from(file);
}

TensorFile TensorFile::parse(std::string_view bytes) {
  InputBytes input{bytes};
  return read_from(input);
}

void TensorFile::write(OutputFile& file) const {
  // A fleet has a small piece for each net.
  constexpr std::size_t kWriteBytes = 1U << 18;
  std::string held;
  write_to([&](std::string_view piece) {
    if (held.size() + piece.size() > kWriteBytes) {
      file.write(held);
      held.clear();
    }
    if (piece.size() > kWriteBytes) return file.write(piece);
    held += piece;
  });
  file.write(held);
}

std::string TensorFile::bytes() const {
  std::string all;
  write_to([&](std::string_view piece) { all += piece; });
  return all;
}

void TensorFile::write_to(const std::function<void(std::string_view)>& sink) const {
  // Widest values first, so that each array is aligned for a reader that maps the file.
  std::vector<const decltype(tensors)::value_type*> order;
  for (const auto& entry : tensors) order.push_back(&entry);
  std::ranges::stable_sort(order, std::greater(),
                           [](auto* entry) { return size_of(entry->second.dtype); });

  nlohmann::json header{{kMetadataKey, metadata}};
  Index position = 0;
  for (const auto* entry : order) {
    const Tensor& tensor = entry->second;
    Index size = 0;
    for (const std::string_view piece : tensor.pieces()) size += std::ssize(piece);
    const Index count = size / size_of(tensor.dtype);
    header[entry->first] = {{"dtype", tensor.dtype},
                            {"shape", std::vector{count}},
                            {"data_offsets", {position, position + size}}};
    position += size;
  }
  std::string text = header.dump();
  text.resize(round_up(std::ssize(text), 8), ' ');
  const std::uint64_t header_size = text.size();
  if (header_size > kLongestHeader)
    fail(
        "the names of its columns and categories take {} bytes, and a model file holds {}; use "
        "fewer",
        header_size, kLongestHeader);
  sink({reinterpret_cast<const char*>(&header_size), sizeof header_size});
  sink(text);
  for (const auto* entry : order) std::ranges::for_each(entry->second.pieces(), sink);
}

std::uint64_t TensorFile::checksum(std::string_view except) const {
  std::uint64_t sum = 0;
  for (const auto& [key, value] : metadata) {
    if (key != except) sum = hash_bytes(value, hash_bytes(key, sum));
  }
  for (const auto& [name, tensor] : tensors)
    sum = hash_pieces(tensor.pieces(), hash_bytes(name, sum));
  return sum;
}

std::vector<std::string_view> TensorFile::Tensor::pieces() const {
  std::vector<std::string_view> all{bytes};
  all.insert(all.end(), borrowed.begin(), borrowed.end());
  return all;
}

std::string_view TensorFile::Tensor::take(std::string_view name, std::string_view wanted,
                                          Index count) {
  if (dtype != wanted) fail("its array {} is not of the type {}", quote(name), wanted);
  if (count < 0 || count > (std::ssize(bytes) - taken) / size_of(dtype))
    fail("its array {} is too short", quote(name));
  const Index first = std::exchange(taken, taken + count * size_of(dtype));
  return std::string_view(bytes).substr(first, taken - first);
}

}  // namespace shoal
