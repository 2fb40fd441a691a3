// An event is a header, a body and perhaps a CRC-32 of both. The header is: 4 bytes of time, 1 type, 4 server id,
// 4 size, 4 offset of the event's end (0 if it is sent out of place), 2 flags.
#include "connectors/mysql/binlog/stream.h"

#include <arrow/util/compression.h>
#include <arrow/util/crc32.h>
#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <utility>

#include "connectors/mysql/binlog/status.h"

namespace aglet::mysql {
namespace {

constexpr size_t kHeaderBytes = 19;
constexpr size_t kChecksumBytes = 4;
constexpr uint16_t kIgnorableFlag = 0x80;
constexpr uint16_t kNonBlockingFlag = 1;  // of a request for the binlog

uint32_t EventSize(std::string_view bytes) { return Load<uint32_t>(bytes, 9); }

Event ToEvent(std::string_view bytes) {
  return {static_cast<EventType>(bytes[4]), Load<uint32_t>(bytes), bytes.substr(kHeaderBytes)};
}

Status Gone(const Table& table, const BinlogPosition& position) {
  return Status::Invalid("the binlog of MySQL at ", table.settings.endpoint.Address(), " no longer has ",
                         position.ToString(), ", from where ", table.Name(), " is to be read: it was purged or reset. ",
                         kWayOn);
}

Result<bool> ServerHas(const Table& table, const BinlogPosition& position) {
  ARROW_ASSIGN_OR_RAISE(const auto connection, table.Connect());
  ARROW_ASSIGN_OR_RAISE(const auto files, ListBinlogs(*connection));
  return std::ranges::any_of(files,
                             [&](const BinlogPosition& end) { return end.file == position.file && position <= end; });
}

}  // namespace

BinlogStream::BinlogStream(std::unique_ptr<Connection> connection, Duration patience)
    : connection_(std::move(connection)), patience_(patience) {}

BinlogStream::~BinlogStream() = default;

Result<std::unique_ptr<BinlogStream>> BinlogStream::Open(const Table& table, const Cursor& cursor, Use use) {
  ARROW_ASSIGN_OR_RAISE(auto connection, table.Connect());
  std::unique_ptr<BinlogStream> stream(new BinlogStream(std::move(connection), table.settings.endpoint.timeout));
  const Status started = stream->Start(table.settings.server_id, cursor.position, use);
  if (started.IsInvalid() && !ServerHas(table, cursor.position).ValueOr(true)) return Gone(table, cursor.position);
  ARROW_RETURN_NOT_OK(started);
  if (cursor.file_created != 0 && cursor.file_created != stream->file_created_) return Gone(table, cursor.position);
  return stream;
}

Status BinlogStream::Start(uint32_t server_id, const BinlogPosition& from, Use use) {
  // The server drops an older connection with the same replica UUID, and compares server ids only if there is none.
  std::random_device random;
  const std::string uuid = fmt::format("{:08x}-0000-4000-8000-0000{:08x}", random(), random());
  const std::chrono::nanoseconds heartbeat = std::min<Duration>(patience_ / 4, std::chrono::seconds(1));
  ARROW_RETURN_NOT_OK(connection_->Query(
      fmt::format("SET @slave_uuid = '{0}', @master_binlog_checksum = 'CRC32', @master_heartbeat_period = {1},"
                  " @replica_uuid = '{0}', @source_binlog_checksum = 'CRC32', @source_heartbeat_period = {1}",
                  uuid, heartbeat.count())));
  if (from.offset > UINT32_MAX) return Status::IOError("MySQL cannot send its binlog from ", from.ToString());
  std::string request;
  AppendLittleEndian(request, from.offset, 4);
  AppendLittleEndian(request, use == Use::kProbe ? kNonBlockingFlag : 0, 2);
  AppendLittleEndian(request, server_id, 4);
  ARROW_RETURN_NOT_OK(connection_->Send(Connection::Command::kBinlogDump, request + from.file));
  position_ = from;
  for (Event event; event.type != EventType::kFormatDescription;) {
    ARROW_RETURN_NOT_OK(Next(SteadyNow() + kStepTime, event));
  }
  return Status::OK();
}

Status BinlogStream::Damaged(std::string_view how) const {
  return Status::Invalid("the binlog is damaged at ", position_.ToString(), ": ", how);
}

Result<bool> BinlogStream::Next(SteadyTime deadline, Event& event) {
  if (inflater_) {
    ARROW_ASSIGN_OR_RAISE(const bool found, NextInflated(event));
    if (found) return true;
  }
  std::string_view bytes;
  if (!connection_->TakeData(bytes)) {
    ARROW_ASSIGN_OR_RAISE(const auto packet, connection_->Receive(deadline, patience_));
    if (!packet) return false;
    if (!packet->starts_with('\0')) return Status::IOError("MySQL stopped sending its binlog");
    bytes = packet->substr(1);
  }
  ARROW_RETURN_NOT_OK(Accept(bytes, event));
  if (event.type != EventType::kCompressedTransaction) return true;
  ARROW_RETURN_NOT_OK(StartInflating(event.body));
  return NextInflated(event);
}

Status BinlogStream::Accept(std::string_view bytes, Event& event) {
  if (bytes.size() < kHeaderBytes || EventSize(bytes) != bytes.size()) return Damaged("an event has the wrong size");
  event = ToEvent(bytes);
  if (event.type == EventType::kFormatDescription && event.body.size() > kChecksumBytes) {
    has_checksums_ = event.body[event.body.size() - kChecksumBytes - 1] != 0;
    file_created_ = event.unix_seconds;
  }
  if (has_checksums_) {
    const size_t covered = bytes.size() - kChecksumBytes;
    if (covered < kHeaderBytes || arrow::internal::crc32(0, bytes.data(), covered) != Load<uint32_t>(bytes, covered)) {
      return Damaged("an event has the wrong checksum");
    }
    event.body.remove_suffix(kChecksumBytes);
  }
  if (event.type > EventType::kTaggedGtid && (Load<uint16_t>(bytes, 17) & kIgnorableFlag) == 0) {
    return Status::NotImplemented("the binlog has an event of the unknown type ", static_cast<int>(event.type), " at ",
                                  position_.ToString());
  }
  const auto end = Load<uint32_t>(bytes, 13);
  if (event.type == EventType::kRotate) {
    ByteReader body(event.body);
    position_.offset = body.Integer(8);
    position_.file = body.rest();
    file_created_ = 0;
  } else if (end != 0 && !event.is_heartbeat()) {
    position_.offset += static_cast<uint32_t>(end - position_.offset);  // a huge transaction takes a file past 4 GB
  }
  return Status::OK();
}

// The body is fields (type, size, value), ended by the type 0, and then events without checksums.
Status BinlogStream::StartInflating(std::string_view body) {
  constexpr uint64_t kCompressionField = 2;
  ByteReader reader(body);
  while (const uint64_t field = reader.Packed()) {
    ByteReader value(reader.Take(reader.Packed()));
    if (field == kCompressionField && value.Packed() != 0) {
      return Status::NotImplemented("the transaction before ", position_.ToString(), " is not compressed with zstd");
    }
  }
  ARROW_ASSIGN_OR_RAISE(const auto codec, arrow::util::Codec::Create(arrow::Compression::ZSTD));
  ARROW_ASSIGN_OR_RAISE(inflater_, codec->MakeDecompressor());
  compressed_ = reader.rest();
  return Status::OK();
}

Result<bool> BinlogStream::NextInflated(Event& event) {
  constexpr size_t kPieceBytes = size_t{64} << 10;
  while (true) {
    const std::string_view ready = std::string_view(inflated_).substr(inflated_taken_);
    if (ready.size() >= kHeaderBytes && ready.size() >= EventSize(ready)) {
      if (EventSize(ready) < kHeaderBytes) return Damaged("a compressed event has the wrong size");
      event = ToEvent(ready.substr(0, EventSize(ready)));
      inflated_taken_ += EventSize(ready);
      return true;
    }
    inflated_.erase(0, std::exchange(inflated_taken_, 0));
    const size_t kept = inflated_.size();
    inflated_.resize(kept + kPieceBytes);
    const auto step =
        inflater_->Decompress(std::ssize(compressed_), reinterpret_cast<const uint8_t*>(compressed_.data()),
                              kPieceBytes, reinterpret_cast<uint8_t*>(&inflated_[kept]));
    if (!step.ok()) return Damaged(step.status().message());
    compressed_.remove_prefix(step->bytes_read);
    inflated_.resize(kept + step->bytes_written);
    if (step->bytes_read > 0 || step->bytes_written > 0) continue;
    if (!inflated_.empty()) return Damaged("a compressed transaction ends inside an event");
    inflater_.reset();
    return false;
  }
}

}  // namespace aglet::mysql
