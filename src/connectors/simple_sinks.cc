#include "connectors/simple_sinks.h"

#include <cerrno>
#include <system_error>

#include "base/known_options.h"
#include "base/row_kind_text.h"
#include "base/value_text.h"
#include "connectors/declared_options.h"

namespace aglet {
namespace {

PrintHandler& Handler() {
  static PrintHandler handler = Print;
  return handler;
}

class PrintSink final : public TransientSink {
 public:
  PrintSink(std::vector<Column> columns, std::string prefix, std::FILE* stream)
      : columns_(std::move(columns)), prefix_(std::move(prefix)), stream_(stream) {}

  Status Write(int, const ChangeBatch& batch) override {
    const TextFormat format{TextStyle::kPrint};
    const auto& arrays = batch.rows->columns();
    std::string text;
    for (int64_t row = 0; row < batch.size(); ++row) {
      text.append(prefix_).append(RowKindText(batch.kind(row)));
      for (size_t i = 0; i < columns_.size(); ++i) {
        AppendValueText(*arrays[i], row, columns_[i].type, format, text += i == 0 ? "[" : ", ");
      }
      text += "]\n";
    }
    return Handler()(stream_, text);
  }

 private:
  std::vector<Column> columns_;
  std::string prefix_;
  std::FILE* stream_;
};

// As in "id:day=1", for PARTITION (day = 1).
std::string IdentifierOf(const WriteRequest& request) {
  std::optional<std::string> text = request.table.options.Find("print-identifier");
  for (int i = 0; request.static_partition && i < request.static_partition->num_columns(); ++i) {
    const std::string& name = request.static_partition->column_name(i);
    text = (text ? *text + ":" : "") + name + "=";
    const SqlType& type = request.table.columns[*FindColumn(request.table.columns, name)].type;
    AppendValueText(*request.static_partition->column(i), 0, type, {TextStyle::kPrint}, *text);
  }
  return text.value_or("");
}

}  // namespace

Result<std::unique_ptr<Sink>> OpenBlackholeSink(const WriteRequest& request) {
  ARROW_RETURN_NOT_OK(RejectUnknownOptions(request.table.options, {}));
  return std::make_unique<TransientSink>();
}

Result<std::unique_ptr<Sink>> OpenPrintSink(const WriteRequest& request) {
  const Options& options = request.table.options;
  ARROW_RETURN_NOT_OK(RejectUnknownOptions(options, OptionNames(DeclaredPrintOptions())));
  ARROW_ASSIGN_OR_RAISE(const bool to_error, options.GetBool("standard-error", false));
  const std::string identifier = IdentifierOf(request);
  return std::make_unique<PrintSink>(request.table.columns, identifier.empty() ? "" : identifier + "> ",
                                     to_error ? stderr : stdout);
}

void SetPrintHandler(PrintHandler handler) { Handler() = std::move(handler); }

Status Print(std::FILE* stream, std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0) return Status::OK();
  if (errno == EPIPE) return Status::Cancelled("the output was closed");
  return Status::IOError("cannot write the output: ", std::generic_category().message(errno));
}

}  // namespace aglet
