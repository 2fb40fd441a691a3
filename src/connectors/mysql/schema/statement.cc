#include "connectors/mysql/schema/statement.h"

#include "connectors/mysql/bytes.h"

namespace aglet::mysql {
namespace {

// Each setting is a code and a value whose size the code implies. Those that matter come first.
void ReadSettings(ByteReader settings, LoggedStatement& statement) {
  enum Code : uint8_t { kFlags = 0, kSqlMode = 1, kAutoIncrement = 3, kCharsets = 4, kCatalog = 6 };
  while (settings.ok() && !settings.rest().empty()) {
    switch (settings.Byte()) {
      case kFlags:
      case kAutoIncrement: settings.Take(4); break;
      case kSqlMode: statement.sql_mode = settings.Integer(8); break;
      case kCatalog: settings.Take(settings.Byte()); break;
      case kCharsets: statement.charset = settings.Integer(2); return;
      default: return;
    }
  }
}

}  // namespace

// The body is: 8 bytes, the size of the database's name, 2 bytes, the size of the session's settings in 2, 13 more
// bytes for LOAD DATA, the settings, the name, a zero, and the statement.
Result<LoggedStatement> ParseQueryEvent(std::string_view body, bool is_load_query) {
  ByteReader reader(body);
  reader.Take(8);
  const uint8_t database_bytes = reader.Byte();
  reader.Take(2);
  const uint64_t settings_bytes = reader.Integer(2);
  if (is_load_query) reader.Take(13);
  LoggedStatement statement;
  ReadSettings(ByteReader(reader.Take(settings_bytes)), statement);
  statement.database = reader.Take(database_bytes);
  reader.Byte();
  if (!reader.ok()) return Status::Invalid("a query event is malformed");
  statement.sql = reader.rest();
  return statement;
}

}  // namespace aglet::mysql
