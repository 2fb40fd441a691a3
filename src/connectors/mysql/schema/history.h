// What a logged statement does to one table and its shadows. It needs no server, and takes any text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connectors/mysql/schema/layout.h"
#include "connectors/mysql/schema/statement.h"

namespace aglet::mysql {

struct Subject {
  std::string_view database;
  std::string_view table;
  bool names_ignore_case = false;
  bool mariadb = false;
  std::string_view database_collation;
};

struct Outcome {
  enum class Kind {
    kUnchanged,  // the table itself; its shadows may have changed
    kCreated,
    kAltered,  // each column of the layout says where its values come from
    kTruncated,
    kRowsChanged,  // with no row events to show how, or in a way that is not understood
    kWritten,
    kGone,  // or replaced by a table with other rows
  };

  Kind kind = Kind::kUnchanged;
  std::string what;              // for the last four: completes "the table was ..."
  std::optional<Layout> layout;  // afterwards; none if the statement is about other tables
  bool strict = false;           // for kAltered: the server would have refused to clamp a value
};

// The statement's text must be UTF-8 for names and labels outside ASCII to be understood.
Outcome ApplyStatement(const LoggedStatement& statement, const Subject& subject, const Layout& layout);

// Whether gh-ost or pt-online-schema-change would fill a table of this name with the rows of `table`.
bool IsShadowName(std::string_view name, std::string_view table);
// The same, or one that they keep their notes or the old rows in.
bool IsToolTableName(std::string_view name, std::string_view table);

// Sets the origins of a shadow's columns to the table's columns of the same names.
void TraceByName(Shape& shadow, const Shape& table);

}  // namespace aglet::mysql
