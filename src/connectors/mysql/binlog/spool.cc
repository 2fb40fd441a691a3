#include "connectors/mysql/binlog/spool.h"

#include <arrow/util/io_util.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "connectors/mysql/bytes.h"

namespace aglet::mysql {
namespace {

// Before each event's body.
struct Header {
  uint32_t size;
  uint32_t unix_seconds;
  uint32_t ordinal;
  uint32_t type;
};

// Not an IOError, which would have the stream read again and again.
Status ScratchError(std::string_view cause) {
  return Status::CapacityError("cannot keep binlog events in a scratch file under TMPDIR: ", cause);
}

int64_t WholePages(int64_t bytes) {
  constexpr int64_t kPageBytes = 4096;
  return (bytes + kPageBytes - 1) / kPageBytes * kPageBytes;
}

}  // namespace

BlockStore::~BlockStore() {
  if (file_ >= 0) close(file_);
}

Result<BlockStore::Block> BlockStore::Put(std::string bytes) {
  Block block{.size = std::ssize(bytes)};
  if (memory_bytes_ + block.size <= memory_limit_) {
    block.bytes = std::move(bytes);
    memory_bytes_ += static_cast<int64_t>(block.bytes.capacity());
    return block;
  }
  const std::lock_guard lock(mutex_);
  if (file_ < 0) {
    if (const Status made = ScratchFolder::Make().Value(&folder_); !made.ok()) return ScratchError(made.message());
    file_ = open((folder_->path() + "/binlog").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file_ < 0) return ScratchError(std::strerror(errno));
  }
  block.offset = file_end_;
  for (int64_t done = 0; done < block.size;) {
    const ssize_t count = pwrite(file_, &bytes[done], block.size - done, block.offset + done);
    if (count < 0) return ScratchError(std::strerror(errno));
    done += count;
  }
  file_end_ += WholePages(block.size);
  spilled_bytes_ += block.size;
  return block;
}

Result<std::string> BlockStore::Take(Block block) {
  if (!block.bytes.empty()) {
    Free(block);
    return std::move(block.bytes);
  }
  std::string bytes(block.size, 0);
  const Result<int64_t> count =
      arrow::internal::FileReadAt(file_, reinterpret_cast<uint8_t*>(bytes.data()), block.offset, block.size);
  Free(block);
  if (count.ValueOr(0) != block.size) return ScratchError(count.ok() ? "it is cut short" : count.status().message());
  return bytes;
}

void BlockStore::Free(const Block& block) {
  if (!block.bytes.empty()) {
    memory_bytes_ -= static_cast<int64_t>(block.bytes.capacity());
    return;
  }
  const std::lock_guard lock(mutex_);
  fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, block.offset, WholePages(block.size));
  spilled_bytes_ -= block.size;
  if (spilled_bytes_ == 0) file_end_ = 0;
}

Status Spool::Seal() {
  if (tail_.empty()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(BlockStore::Block block, store_.Put(std::exchange(tail_, {})));
  block_bytes_ += block.size;
  blocks_.push_back(std::move(block));
  return Status::OK();
}

Status Spool::Append(const Event& event) {
  if (std::cmp_greater(tail_.size() + sizeof(Header) + event.body.size(), kBlockBytes)) {
    ARROW_RETURN_NOT_OK(Seal());
    tail_.reserve(kBlockBytes);
  }
  const Header header{static_cast<uint32_t>(event.body.size()), event.unix_seconds, event.ordinal,
                      static_cast<uint32_t>(event.type)};
  tail_.append(reinterpret_cast<const char*>(&header), sizeof header).append(event.body);
  return std::ssize(tail_) > kBlockBytes ? Seal() : Status::OK();
}

Status Spool::Append(Spool& other) {
  constexpr size_t kIdleBytes = 8 << 10;  // what a spool that is filled and emptied in turn may keep
  if (!other.blocks_.empty()) {
    ARROW_RETURN_NOT_OK(Seal());
    std::ranges::move(other.blocks_, std::back_inserter(blocks_));
    other.blocks_.clear();
    block_bytes_ += std::exchange(other.block_bytes_, 0);
  }
  if (std::cmp_greater(tail_.size() + other.tail_.size(), kBlockBytes)) {
    ARROW_RETURN_NOT_OK(Seal());
    tail_.reserve(kBlockBytes);
  }
  tail_ += other.tail_;
  other.tail_.clear();
  if (other.tail_.capacity() > kIdleBytes) other.tail_.shrink_to_fit();
  return Status::OK();
}

Result<std::string> Spool::TakeFront() {
  if (blocks_.empty()) return std::exchange(tail_, {});
  BlockStore::Block block = std::move(blocks_.front());
  blocks_.pop_front();
  block_bytes_ -= block.size;
  return store_.Take(std::move(block));
}

Status Spool::RollBack(std::string_view savepoint) {
  while (true) {
    size_t kept = 0;
    for (std::string_view rest = tail_; !rest.empty();) {
      const Event event = NextEvent(rest);
      if (event.type == EventType::kStart || (event.type == EventType::kSavepoint && event.body == savepoint)) {
        kept = tail_.size() - rest.size();
      }
    }
    tail_.resize(kept);
    if (kept > 0 || blocks_.empty()) return Status::OK();
    BlockStore::Block block = std::move(blocks_.back());
    blocks_.pop_back();
    block_bytes_ -= block.size;
    ARROW_ASSIGN_OR_RAISE(tail_, store_.Take(std::move(block)));
  }
}

void Spool::Clear() {
  for (const BlockStore::Block& block : blocks_) store_.Free(block);
  blocks_.clear();
  block_bytes_ = 0;
  std::string().swap(tail_);
}

Event Spool::NextEvent(std::string_view& block) {
  const auto header = Load<Header>(block);
  const std::string_view body = block.substr(sizeof header, header.size);
  block.remove_prefix(sizeof header + header.size);
  return {static_cast<EventType>(header.type), header.unix_seconds, body, header.ordinal};
}

}  // namespace aglet::mysql
