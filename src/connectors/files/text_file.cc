#include "connectors/files/text_file.h"

#include <absl/strings/match.h>
#include <arrow/io/compressed.h>
#include <arrow/util/compression.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "connectors/formats/csv_header.h"
#include "connectors/formats/utf8.h"

namespace aglet::files {
namespace {

using formats::Framing;
using formats::kByteOrderMark;

constexpr int64_t kBlockBytes = 1 << 20;
constexpr size_t kCheckedBytes = 16;  // for whether a file is text at all

// Arrow's gzip codec also reads zlib's header, which is what Hadoop calls deflate.
constexpr std::pair<std::string_view, arrow::Compression::type> kCodecs[] = {
    {".gz", arrow::Compression::GZIP},       {".gzip", arrow::Compression::GZIP},
    {".deflate", arrow::Compression::GZIP},  {".bz2", arrow::Compression::BZ2},
    {".zst", arrow::Compression::ZSTD},      {".zstd", arrow::Compression::ZSTD},
    {".lz4", arrow::Compression::LZ4_FRAME}, {".br", arrow::Compression::BROTLI}};

arrow::Compression::type CompressionOf(std::string_view path) {
  for (const auto& [extension, codec] : kCodecs) {
    if (absl::EndsWithIgnoreCase(path, extension)) return codec;
  }
  return arrow::Compression::UNCOMPRESSED;
}

class TextFile final : public FileReader {
 public:
  TextFile(std::string name, std::shared_ptr<arrow::io::RandomAccessFile> input, FileMark mark, Growth growth)
      : name_(std::move(name)), input_(std::move(input)), mark_(mark), growth_(growth) {}

  // The start of the file says how it is laid out, so it is read even when the rows go on further in.
  Status Open(const Settings& settings, const formats::Decoder& decoder) {
    ARROW_ASSIGN_OR_RAISE(stream_, arrow::io::RandomAccessFile::GetStream(input_, 0, mark_.size));
    raw_ = stream_;
    if (IsCompressed(name_)) {
      growth_ = Growth::kNone;
      ARROW_ASSIGN_OR_RAISE(codec_, arrow::util::Codec::Create(CompressionOf(name_)));
      ARROW_ASSIGN_OR_RAISE(stream_, arrow::io::CompressedInputStream::Make(codec_.get(), raw_));
    }
    ARROW_RETURN_NOT_OK(ReadMore());
    const int64_t start = rest_.starts_with(kByteOrderMark) ? std::ssize(kByteOrderMark) : 0;
    ARROW_RETURN_NOT_OK(LearnLayout(settings, rest_.substr(start), decoder));
    place_ = {std::max(mark_.offset, start), mark_.line, mark_.has(FileMark::kInArray)};
    if (mark_.offset > start) notice_.clear();
    if (layout_ && place_.offset < start + layout_->start.offset)
      place_ = {start + layout_->start.offset, layout_->start.line};
    return Skip(place_.offset);
  }

  Result<Piece> Next() override {
    Piece piece{.layout = layout_, .notice = std::exchange(notice_, {})};
    if (!ended_ && std::ssize(rest_) < kBlockBytes / 2) ARROW_RETURN_NOT_OK(ReadMore());
    // Only a record that is longer than all that was read leaves the place where it is.
    while (!Cut(piece) && !ended_) {
      if (std::ssize(rest_) > formats::kMaxMessageBytes) {
        return Status::Invalid(name_, ", line ", place_.line, ": the record is larger than the limit of ",
                               formats::kMaxMessageBytes >> 20, " MB; is a quote or bracket left open?");
      }
      ARROW_RETURN_NOT_OK(ReadMore());
    }
    piece.text = buffer_;
    piece.last = ended_ && std::ssize(piece.records) < kBatchRows;
    if (layout_) {
      std::erase_if(piece.records, [&](const formats::Record& one) { return one.line < layout_->first_line; });
    }
    piece.mark = mark_;
    piece.mark->offset = place_.offset;
    piece.mark->line = place_.line;
    piece.mark->flags = (mark_.flags & FileMark::kOpenLine) | (place_.in_array ? uint64_t{FileMark::kInArray} : 0);
    const int64_t done = codec_ ? raw_->Tell().ValueOr(0) : place_.offset;
    piece.fraction = static_cast<double>(done) / static_cast<double>(std::max<int64_t>(mark_.size, 1));
    if (piece.last) ARROW_RETURN_NOT_OK(Finish(piece));
    return piece;
  }

 private:
  Framing::End End() const {
    if (!ended_) return Framing::End::kMoreFollows;
    const bool complete = growth_ == Growth::kNone || (growth_ == Growth::kPaused && framing_.needs_line_end());
    return complete ? Framing::End::kFinal : Framing::End::kMayGrow;
  }

  Status LearnLayout(const Settings& settings, std::string_view head, const formats::Decoder& decoder) {
    if (settings.format_name == "raw") return Status::OK();
    // No row's fault, so ignore-parse-errors must not turn the whole file into rejects.
    if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF"))
      return Status::Invalid(name_, " is in UTF-16; save it as UTF-8, or convert it with iconv");
    if (absl::StrContains(head.substr(0, kCheckedBytes), '\0')) {
      return Status::Invalid(
          name_, " is no ", settings.format_name, " in UTF-8, since it starts with zero bytes among ",
          "others: it is in UTF-16, a workbook, or compressed without an extension such as .gz or .zst");
    }
    if (settings.format_name != "csv") {
      framing_ = Framing::Json(head);
      return Status::OK();
    }
    Result<formats::CsvLayout> layout = InspectCsv(head, End(), static_cast<const formats::CsvDecoder&>(decoder));
    if (!layout.ok()) return layout.status().WithMessage(name_, ", ", layout.status().message());
    if (!layout->notice.empty()) notice_ = name_ + ", " + layout->notice;
    framing_ = Framing::Csv(layout->dialect);
    layout_ = std::make_shared<const formats::CsvLayout>(*std::move(layout));
    return Status::OK();
  }

  // Into a new buffer, since pieces hold the old one. A long record doubles it.
  Status ReadMore() {
    int64_t wanted = std::max(kBlockBytes, std::min(std::ssize(rest_), formats::kMaxMessageBytes - std::ssize(rest_)));
    if (!codec_) wanted = std::min(wanted, mark_.size - read_);
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer, arrow::AllocateBuffer(std::ssize(rest_) + wanted));
    std::ranges::copy(rest_, buffer->mutable_data_as<char>());
    const Result<int64_t> count = stream_->Read(wanted, buffer->mutable_data() + rest_.size());
    ARROW_RETURN_NOT_OK(Annotate(count.status(), name_));
    if (!codec_ && *count < wanted) return Status::IOError(name_, " became shorter while it was read");
    read_ += *count;
    ended_ = codec_ ? *count < wanted : read_ == mark_.size;
    buffer_ = std::move(buffer);
    rest_ = {buffer_->data_as<char>(), rest_.size() + *count};
    return Status::OK();
  }

  Status Skip(int64_t offset) {
    if (offset > read_ && !codec_) {
      rest_ = {};
      read_ = offset;
      return arrow::io::RandomAccessFile::GetStream(input_, offset, mark_.size - offset).Value(&stream_);
    }
    while (offset > read_) {
      if (ended_) return Status::IOError(name_, " holds less than was read of it before");
      rest_ = {};
      ARROW_RETURN_NOT_OK(ReadMore());
    }
    rest_.remove_prefix(rest_.size() - (read_ - offset));
    return Status::OK();
  }

  // Whether anything was passed.
  bool Cut(Piece& piece) {
    const int64_t start = place_.offset;
    framing_.Cut(rest_, End(), kBatchRows, place_, piece.records);
    const int64_t size = place_.offset - start;
    if (size == 0) return false;
    const bool open = framing_.needs_line_end() && rest_[size - 1] != '\n' && rest_[size - 1] != '\r';
    mark_.flags = open ? uint64_t{FileMark::kOpenLine} : 0;
    rest_.remove_prefix(size);
    return true;
  }

  Status Finish(Piece& piece) const {
    const bool incomplete = !rest_.empty() || place_.in_array;
    if (incomplete && growth_ == Growth::kNone)
      return Status::Invalid(name_, ", line ", place_.line, ": the JSON array is not closed; is the file cut off?");
    piece.waits = incomplete && growth_ == Growth::kRecent;
    if (piece.waits) return Status::OK();
    piece.mark->flags |= FileMark::kFinished;
    if (incomplete)
      piece.warning =
          fmt::format("{}, line {}: the JSON is incomplete, and is read once it goes on", name_, place_.line);
    return Status::OK();
  }

  const std::string name_;
  std::shared_ptr<arrow::io::RandomAccessFile> input_;
  FileMark mark_;
  Growth growth_;
  std::unique_ptr<arrow::util::Codec> codec_;
  std::shared_ptr<arrow::io::InputStream> raw_;
  std::shared_ptr<arrow::io::InputStream> stream_;
  Framing framing_ = Framing::Lines();
  std::shared_ptr<const formats::CsvLayout> layout_;
  std::string notice_;

  std::shared_ptr<arrow::Buffer> buffer_;
  std::string_view rest_;  // of the buffer, from `place_` to `read_`
  formats::TextPlace place_;
  int64_t read_ = 0;
  bool ended_ = false;
};

}  // namespace

bool IsCompressed(std::string_view path) { return CompressionOf(path) != arrow::Compression::UNCOMPRESSED; }

Result<std::unique_ptr<FileReader>> OpenTextFile(const Settings& settings, std::string name,
                                                 std::shared_ptr<arrow::io::RandomAccessFile> input, FileMark mark,
                                                 Growth growth, const formats::Decoder& decoder) {
  auto file = std::make_unique<TextFile>(std::move(name), std::move(input), mark, growth);
  ARROW_RETURN_NOT_OK(file->Open(settings, decoder));
  return file;
}

}  // namespace aglet::files
