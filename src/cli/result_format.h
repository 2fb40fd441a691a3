// The ways in which a query's result is printed.
#pragma once

#include <memory>
#include <string>

#include "client/session.h"

namespace aglet::cli {

// Turns one result into text, which it appends to `out` in whole lines as soon as it can.
class ResultFormat {
 public:
  virtual ~ResultFormat() = default;

  virtual void Begin(std::string& out) = 0;
  virtual void Rows(const ChangeBatch& batch, std::string& out) = 0;
  virtual void End(std::string&) {}
};

// Flink's tableau.
std::unique_ptr<ResultFormat> MakeTableauFormat(const ResultHeader& header);
// RFC 4180 with a header line. NULL is an empty field, and empty text is "".
std::unique_ptr<ResultFormat> MakeCsvFormat(const ResultHeader& header);
// One object a line.
std::unique_ptr<ResultFormat> MakeJsonFormat(const ResultHeader& header);

}  // namespace aglet::cli
