#include "base/dictionary.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "base/hash.h"
#include "base/prefetch.h"

namespace shoal {

Dictionary::Code Dictionary::add(std::string_view text) {
  const auto hash = static_cast<std::uint32_t>(hash_bytes(text));
  Slot& slot = slots_[probe(text, hash)];
  if (slot.code != kFree) return slot.code;
  const auto code = static_cast<Code>(size());
  if (code == kFree / 2) fail("a column has more than {} distinct texts", code);
  slot = {code, hash};
  bytes_ += text;
  ends_.push_back(bytes_.size());
  if (2 * size() > std::ssize(slots_)) grow();
  return code;
}

void Dictionary::prefetch(std::string_view text) const {
  shoal::prefetch(&slots_[static_cast<std::uint32_t>(hash_bytes(text)) & (slots_.size() - 1)]);
}

void Dictionary::clear() {
  bytes_.clear();
  ends_.resize(1);
  std::ranges::fill(slots_, Slot{});
}

std::optional<Dictionary::Code> Dictionary::find(std::string_view text) const {
  const Code code = slots_[probe(text, static_cast<std::uint32_t>(hash_bytes(text)))].code;
  return code == kFree ? std::nullopt : std::optional(code);
}

std::size_t Dictionary::probe(std::string_view text, std::uint32_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = hash & mask;
  while (slots_[at].code != kFree &&
         (slots_[at].hash != hash || (*this)[slots_[at].code] != text)) {
    at = (at + 1) & mask;
  }
  return at;
}

void Dictionary::grow() {
  const auto old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
  const std::size_t mask = slots_.size() - 1;
  for (const Slot& slot : old) {
    if (slot.code == kFree) continue;
    std::size_t at = slot.hash & mask;
    while (slots_[at].code != kFree) at = (at + 1) & mask;
    slots_[at] = slot;
  }
}

}  // namespace shoal
