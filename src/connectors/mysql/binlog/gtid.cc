#include "connectors/mysql/binlog/gtid.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <ranges>
#include <span>

namespace aglet::mysql {
namespace {

constexpr size_t kUuidBytes = 36;

bool IsMariadbSource(std::string_view source) { return source.size() < kUuidBytes; }
std::string_view Domain(std::string_view source) { return source.substr(0, source.find('-')); }

bool ParseNumber(std::string_view text, uint64_t& number) {
  return absl::SimpleAtoi(text, &number) && number > 0 && number < UINT64_MAX;
}

bool AddMariadbItem(std::string_view item, GtidSet& set) {
  const std::vector<std::string_view> parts = absl::StrSplit(item, '-');
  uint32_t domain = 0;
  uint32_t server = 0;
  uint64_t number = 0;
  if (parts.size() != 3 || !absl::SimpleAtoi(parts[0], &domain) || !absl::SimpleAtoi(parts[1], &server) ||
      !ParseNumber(parts[2], number)) {
    return false;
  }
  set.Add(absl::StrCat(domain, "-", server), 1, number);
  return true;
}

bool AddMysqlItem(std::string_view item, GtidSet& set) {
  const std::vector<std::string> parts = absl::StrSplit(absl::AsciiStrToLower(item), ':');
  const std::string& uuid = parts[0];
  if (uuid.size() != kUuidBytes || uuid.find_first_not_of("0123456789abcdef-") != std::string::npos) return false;
  std::string source = uuid;
  for (const std::string& part : parts | std::views::drop(1)) {
    if (!part.empty() && (absl::ascii_isalpha(part[0]) || part[0] == '_')) {
      source = absl::StrCat(uuid, ":", part);
      continue;
    }
    const std::vector<std::string_view> ends = absl::StrSplit(part, absl::MaxSplits('-', 1));
    uint64_t first = 0;
    uint64_t last = 0;
    if (!ParseNumber(ends.front(), first) || !ParseNumber(ends.back(), last) || last < first) return false;
    set.Add(source, first, last);
  }
  return true;
}

}  // namespace

std::optional<GtidSet> GtidSet::Parse(std::string_view text) {
  GtidSet set;
  for (const std::string_view item : absl::StrSplit(text, absl::ByAnyChar(", \t\r\n"), absl::SkipEmpty())) {
    if (!(item.find(':') == std::string_view::npos ? AddMariadbItem : AddMysqlItem)(item, set)) return std::nullopt;
  }
  return set;
}

std::string GtidSet::ToString() const {
  std::string text;
  for (const auto& [source, runs] : sources_) {
    absl::StrAppend(&text, text.empty() ? "" : ",", source);
    if (IsMariadbSource(source)) {
      absl::StrAppend(&text, "-", runs.back().last);
      continue;
    }
    for (const Run& run : runs) {
      absl::StrAppend(&text, ":", run.first);
      if (run.last > run.first) absl::StrAppend(&text, "-", run.last);
    }
  }
  return text;
}

const GtidSet::Run* GtidSet::Find(const Gtid& gtid) const {
  const auto source = gtid.source == nullptr ? sources_.end() : sources_.find(*gtid.source);
  if (source == sources_.end()) return nullptr;
  const auto run = std::ranges::lower_bound(source->second, gtid.number, {}, &Run::last);
  return run != source->second.end() && run->first <= gtid.number ? &*run : nullptr;
}

bool GtidSet::Contains(const Gtid& gtid) const { return Find(gtid) != nullptr; }

bool GtidSet::SharesSourceWith(const GtidSet& other) const {
  return std::ranges::any_of(sources_, [&](const auto& source) { return other.sources_.contains(source.first); });
}

uint64_t GtidSet::RunBefore(const Gtid& gtid) const {
  const Run* run = Find({gtid.source, gtid.number - 1});
  return run == nullptr ? gtid.number : run->first;
}

void GtidSet::Add(std::string_view source, uint64_t first, uint64_t last) {
  if (IsMariadbSource(source)) first = 1;
  auto found = sources_.find(source);
  if (found == sources_.end()) found = sources_.emplace(source, std::vector<Run>()).first;
  std::vector<Run>& runs = found->second;
  const auto begin = std::ranges::lower_bound(runs, first - 1, {}, &Run::last);
  const auto end = std::ranges::upper_bound(begin, runs.end(), last + 1, {}, &Run::first);
  if (begin == end) {
    runs.insert(begin, {first, last});
    return;
  }
  *begin = {std::min(first, begin->first), std::max(last, std::prev(end)->last)};
  runs.erase(std::next(begin), end);
}

void GtidSet::Add(const GtidSet& other) {
  for (const auto& [source, runs] : other.sources_) {
    for (const Run& run : runs) Add(source, run.first, run.last);
  }
}

GtidSet GtidSet::Without(const GtidSet& other) const {
  GtidSet rest;
  for (const auto& [source, runs] : sources_) {
    const auto found = other.sources_.find(source);
    const auto cuts = found == other.sources_.end() ? std::span<const Run>() : found->second;
    for (Run run : runs) {
      for (auto cut = std::ranges::lower_bound(cuts, run.first, {}, &Run::last);
           cut != cuts.end() && cut->first <= run.last; ++cut) {
        if (cut->first > run.first) rest.Add(source, run.first, cut->first - 1);
        run.first = cut->last + 1;
      }
      if (run.first <= run.last) rest.Add(source, run.first, run.last);
    }
  }
  return rest;
}

GtidSet GtidSet::WithoutSourcesOf(const GtidSet& other) const {
  GtidSet rest = *this;
  std::erase_if(rest.sources_, [&](const auto& source) { return other.sources_.contains(source.first); });
  return rest;
}

GtidSet GtidSet::WithEarlier(const GtidSet& history) const {
  GtidSet all = *this;
  for (const auto& [source, runs] : sources_) {
    const uint64_t last = runs.back().last;
    for (const auto& [past_source, past_runs] : history.sources_) {
      if (IsMariadbSource(source) ? Domain(past_source) != Domain(source) : past_source != source) continue;
      const uint64_t end = IsMariadbSource(source) ? last : runs.front().first;
      for (const Run& run : past_runs) {
        if (run.first <= end) all.Add(past_source, run.first, std::min(run.last, end));
      }
    }
  }
  return all;
}

}  // namespace aglet::mysql
