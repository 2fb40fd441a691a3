#include "hudi/format/parquet_chunk_readers.h"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <parquet/arrow/writer.h>

#include <random>

#include "base/testing.h"

namespace aglet::hudi {
namespace {

std::unique_ptr<parquet::ParquetFileReader> Stored(const std::shared_ptr<arrow::Array>& values, bool nullable,
                                                   parquet::WriterProperties::Builder& properties) {
  const auto table = arrow::Table::Make(arrow::schema({arrow::field("v", values->type(), nullable)}), {values});
  const auto output = Must(arrow::io::BufferOutputStream::Create());
  EXPECT_TRUE(
      parquet::arrow::WriteTable(*table, arrow::default_memory_pool(), output, values->length(), properties.build())
          .ok());
  return parquet::ParquetFileReader::Open(std::make_shared<arrow::io::BufferReader>(Must(output->Finish())));
}

// Nulls, empty values and long ones come in runs, so that a batch's first values say little of the rest.
std::shared_ptr<arrow::Array> RandomTexts(std::mt19937& random, bool nullable) {
  arrow::StringBuilder texts;
  while (texts.length() < 20'000) {
    const size_t longest = std::array{0, 3, 40, 600}[random() % 4];
    const size_t nulls_in_four = nullable ? random() % 5 : 0;
    for (size_t run = random() % 3000; run > 0; --run) {
      const std::string text(random() % (longest + 1), static_cast<char>('a' + random() % 26));
      EXPECT_TRUE((random() % 4 < nulls_in_four ? texts.AppendNull() : texts.Append(text)).ok());
    }
  }
  return Must(texts.Finish());
}

TEST(ChunkReaderTest, GivesPlainTextAndBytesAsTheyWereWritten) {
  for (int seed = 0; seed < 16; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const bool nullable = (seed & 1) != 0;
    const auto values = Must(RandomTexts(random, nullable)->View((seed & 2) != 0 ? arrow::binary() : arrow::utf8()));
    parquet::WriterProperties::Builder properties;
    properties.disable_dictionary()->compression(arrow::Compression::SNAPPY);
    properties.data_pagesize(1 + random() % 20'000)->write_batch_size(1 + random() % 500);
    if ((seed & 4) != 0) properties.data_page_version(parquet::ParquetDataPageVersion::V2);
    const auto file = Stored(values, nullable, properties);
    const auto group = file->RowGroup(0);
    const ChunkReader read = OwnChunkReader(*group, 0);
    ASSERT_TRUE(read);
    for (int64_t first = 0, rows = 0; first < values->length(); first += rows) {
      rows = 1 + random() % 5000;
      const RecordBatchPtr batch = Must(read(rows));
      ASSERT_OK(batch->ValidateFull());
      ASSERT_TRUE(batch->column(0)->Equals(values->Slice(first, rows))) << first;
    }
    EXPECT_EQ(Must(read(1))->num_rows(), 0);
  }
}

TEST(ChunkReaderTest, LeavesEncodingsThatExpandToArrow) {
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  const auto values = RandomTexts(random, true);
  parquet::WriterProperties::Builder properties;
  EXPECT_FALSE(OwnChunkReader(*Stored(values, true, properties)->RowGroup(0), 0));
  properties.disable_dictionary()->encoding(parquet::Encoding::DELTA_BYTE_ARRAY);
  EXPECT_FALSE(OwnChunkReader(*Stored(values, true, properties)->RowGroup(0), 0));
}

}  // namespace
}  // namespace aglet::hudi
