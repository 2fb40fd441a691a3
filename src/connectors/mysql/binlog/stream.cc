// An event is a header, a body and perhaps a CRC-32 of both. The header is: 4 bytes of time, 1 type, 4 server id,
// 4 size, 4 offset of the event's end (0 if it is sent out of place), 2 flags.
#include "connectors/mysql/binlog/stream.h"

#include <arrow/util/compression.h>
#include <arrow/util/crc32.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include "base/outage.h"

namespace aglet::mysql {
namespace {

constexpr size_t kHeaderBytes = 19;
constexpr size_t kChecksumBytes = 4;
constexpr uint16_t kIgnorableFlag = 0x80;
constexpr size_t kMaxEventBytes = size_t{1} << 30;  // the most that a server sends

uint32_t EventSize(std::string_view bytes) { return Load<uint32_t>(bytes, 9); }

Event ToEvent(std::string_view bytes) {
  return {static_cast<EventType>(bytes[4]), Load<uint32_t>(bytes), bytes.substr(kHeaderBytes)};
}

bool IsKnown(EventType type) {
  return type <= EventType::kTaggedGtid ||
         (type >= EventType::kAnnotateRows && type <= EventType::kCompressedDeleteRows);
}

// Takes what MariaDB leaves uncompressed at the front of an event, and gives the event's plain type.
EventType TakePlainPart(EventType type, ByteReader& reader) {
  reader.Take(8);
  if (type == EventType::kCompressedQuery) {
    const uint8_t database_bytes = reader.Byte();
    reader.Take(2);
    reader.Take(reader.Integer(2) + database_bytes + 1);
    return EventType::kQuery;
  }
  const bool version_2 = type >= EventType::kCompressedWriteRows;
  const int change = (static_cast<int>(type) - static_cast<int>(EventType::kCompressedWriteRowsV1)) % 3;
  if (version_2) reader.Take(reader.Integer(2) - 2);
  const bool is_update = change == 1;
  reader.Take((reader.Packed() + 7) / 8 * (is_update ? 2 : 1));
  return static_cast<EventType>(static_cast<int>(version_2 ? EventType::kWriteRows : EventType::kWriteRowsV1) + change);
}

}  // namespace

EventDecoder::EventDecoder(BinlogPosition start) : position_(std::move(start)) {}
EventDecoder::~EventDecoder() = default;

Status EventDecoder::Damaged(std::string_view how) const {
  return Status::Invalid("the binlog is damaged at ", position_.ToString(), ": ", how);
}

Status EventDecoder::Decode(std::string_view bytes, Event& event) {
  if (bytes.size() < kHeaderBytes || EventSize(bytes) != bytes.size()) return Damaged("an event has the wrong size");
  event = ToEvent(bytes);
  origin_server_ = Load<uint32_t>(bytes, 5);
  if (event.type == EventType::kFormatDescription && event.body.size() > kChecksumBytes) {
    has_checksums_ = event.body[event.body.size() - kChecksumBytes - 1] != 0;
  }
  if (has_checksums_) {
    const size_t covered = bytes.size() - kChecksumBytes;
    if (covered < kHeaderBytes || arrow::internal::crc32(0, bytes.data(), covered) != Load<uint32_t>(bytes, covered)) {
      return Damaged("an event has the wrong checksum");
    }
    event.body.remove_suffix(kChecksumBytes);
  }
  if (!IsKnown(event.type)) {
    if ((Load<uint16_t>(bytes, 17) & kIgnorableFlag) == 0) {
      return Status::NotImplemented("the binlog has an event of the unknown type ", static_cast<int>(event.type),
                                    " at ", position_.ToString());
    }
    event.type = EventType::kNone;
  }
  const auto end = Load<uint32_t>(bytes, 13);
  if (event.type == EventType::kRotate) {
    ByteReader body(event.body);
    position_.offset = body.Integer(8);
    position_.file = body.rest();
  } else if (end != 0 && !event.is_heartbeat()) {
    position_.offset += static_cast<uint32_t>(end - position_.offset);  // a huge transaction takes a file past 4 GB
  }
  if (event.type >= EventType::kCompressedQuery) return InflateMariadbEvent(event);
  if (event.type != EventType::kCompressedTransaction) return Status::OK();
  ARROW_RETURN_NOT_OK(StartInflating(event.body));
  return NextInflated(event).status();
}

// The compressed part is a byte whose low bits give the size of the next field, the plain size, and zlib's data.
Status EventDecoder::InflateMariadbEvent(Event& event) {
  constexpr uint64_t kBestRatio = 1032;  // of zlib
  ByteReader reader(event.body);
  event.type = TakePlainPart(event.type, reader);
  const size_t kept = event.body.size() - reader.rest().size();
  const uint64_t size = BigEndian(reader.Take(reader.Byte() & 7));
  const std::string_view data = reader.rest();
  if (!reader.ok() || size > std::min(kMaxEventBytes, data.size() * kBestRatio)) {
    return Damaged("a compressed event has the wrong size");
  }
  inflated_.assign(event.body, 0, kept).resize(kept + size);
  ARROW_ASSIGN_OR_RAISE(const auto codec, arrow::util::Codec::Create(arrow::Compression::GZIP));
  const Result<int64_t> written =
      codec->Decompress(std::ssize(data), reinterpret_cast<const uint8_t*>(data.data()), static_cast<int64_t>(size),
                        reinterpret_cast<uint8_t*>(&inflated_[kept]));
  if (!written.ok() || std::cmp_not_equal(*written, size)) return Damaged("an event cannot be inflated");
  event.body = inflated_;
  return Status::OK();
}

// The body is fields (type, size, value), ended by the type 0, and then events without checksums.
Status EventDecoder::StartInflating(std::string_view body) {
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
  inflated_.clear();
  inflated_taken_ = 0;
  return Status::OK();
}

Result<bool> EventDecoder::NextInflated(Event& event) {
  constexpr size_t kPieceBytes = size_t{64} << 10;
  while (true) {
    const std::string_view ready = std::string_view(inflated_).substr(inflated_taken_);
    if (ready.size() >= kHeaderBytes) {
      const size_t size = EventSize(ready);
      if (size < kHeaderBytes || size > kMaxEventBytes) return Damaged("a compressed event has the wrong size");
      if (ready.size() >= size) {
        event = ToEvent(ready.substr(0, size));
        inflated_taken_ += size;
        return event.type < EventType::kCompressedTransaction ? Result<bool>(true)
                                                              : Damaged("a compressed event has the wrong type");
      }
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

Result<std::unique_ptr<BinlogStream>> BinlogStream::Open(std::unique_ptr<Connection> connection,
                                                         const BinlogPosition& from, uint64_t reader_id,
                                                         uint32_t server_id, Duration patience) {
  // MySQL tells replicas apart by their UUID, and MariaDB by their server id.
  const std::string uuid = fmt::format("{:08x}-0000-4000-8000-0000{:08x}", reader_id >> 32, reader_id & UINT32_MAX);
  if (connection->is_mariadb()) server_id = static_cast<uint32_t>(reader_id) | uint32_t{1} << 31;
  const std::chrono::nanoseconds heartbeat = std::min<Duration>(patience / 4, std::chrono::seconds(1));
  ARROW_RETURN_NOT_OK(connection->Query(
      fmt::format("SET @slave_uuid = '{0}', @master_binlog_checksum = 'CRC32', @master_heartbeat_period = {1},"
                  " @replica_uuid = '{0}', @source_binlog_checksum = 'CRC32', @source_heartbeat_period = {1},"
                  " @mariadb_slave_capability = 4",
                  uuid, heartbeat.count())));
  if (from.offset > UINT32_MAX) return Status::Invalid("MySQL cannot send its binlog from ", from.ToString());
  std::string request;
  AppendLittleEndian(request, from.offset, 4);
  AppendLittleEndian(request, /*flags*/ 0, 2);
  AppendLittleEndian(request, server_id, 4);
  ARROW_RETURN_NOT_OK(connection->Send(Connection::Command::kBinlogDump, request + from.file));
  return std::unique_ptr<BinlogStream>(new BinlogStream(std::move(connection), from, patience));
}

Result<bool> BinlogStream::Next(Duration wait, Event& event) {
  ARROW_ASSIGN_OR_RAISE(const bool more, decoder_.More(event));
  if (more) return true;
  std::string_view bytes;
  if (!connection_->TakeData(bytes)) {
    ARROW_ASSIGN_OR_RAISE(const auto packet, connection_->Receive(SteadyNow() + wait, patience_));
    if (!packet) return false;
    if (!packet->starts_with('\0')) return Outage("MySQL stopped sending its binlog");
    bytes = packet->substr(1);
  }
  ARROW_RETURN_NOT_OK(decoder_.Decode(bytes, event));
  return true;
}

}  // namespace aglet::mysql
