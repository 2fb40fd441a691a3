#include "cli/line_editor.h"

#include <histedit.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/format.h>
#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cwchar>

#include "sql/unicode.h"

namespace aglet::cli {
namespace {

constexpr int kHistoryEntries = 1000;
constexpr size_t kMostListed = 200;

History* OpenHistory(const std::string& file) {
  History* entries = history_init();
  HistEvent event;
  history(entries, &event, H_SETSIZE, kHistoryEntries);
  history(entries, &event, H_SETUNIQUE, 1);
  if (!file.empty()) history(entries, &event, H_LOAD, file.c_str());
  return entries;
}

bool HasInput() {
  pollfd input{STDIN_FILENO, POLLIN};
  return poll(&input, 1, 0) > 0;
}

std::string_view CommonPrefix(std::string_view first, std::string_view last) {
  size_t length = std::ranges::mismatch(first, last).in1 - first.begin();
  while (length < first.size() && length > 0 && sql::IsContinuationByte(first[length])) --length;
  return first.substr(0, length);
}

}  // namespace

LineEditor::LineEditor(Console& console, std::string history_file, Completer complete)
    : console_(console),
      history_file_(std::move(history_file)),
      complete_(std::move(complete)),
      wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  // SQL is UTF-8, whatever the environment says.
  if (std::setlocale(LC_CTYPE, "C.UTF-8") == nullptr) std::setlocale(LC_CTYPE, "");
  history_ = OpenHistory(history_file_);
  // It draws where messages go, so that standard output holds only results.
  editor_ = el_init("aglet", stdin, stderr, stderr);
  el_set(editor_, EL_CLIENTDATA, this);
  el_set(editor_, EL_EDITOR, "emacs");
  el_set(editor_, EL_HIST, history, history_);
  el_set(editor_, EL_PROMPT, +[](EditLine* editor) { return Of(editor).prompt_.data(); });
  el_wset(
      editor_, EL_GETCFN, +[](EditLine* editor, wchar_t* character) { return Of(editor).ReadCharacter(*character); });
  el_set(
      editor_, EL_ADDFN, "complete", "Complete the word", +[](EditLine* editor, int) { return Of(editor).Complete(); });
  constexpr std::pair<const char*, const char*> kKeys[] = {{"^I", "complete"},
                                                           {"^R", "em-inc-search-prev"},
                                                           {"^W", "ed-delete-prev-word"},
                                                           {"\\e[3~", "ed-delete-next-char"},
                                                           {"\\e[1~", "ed-move-to-beg"},
                                                           {"\\e[4~", "ed-move-to-end"},
                                                           {"\\e[1;5C", "em-next-word"},
                                                           {"\\e[1;5D", "ed-prev-word"}};
  for (const auto& [key, command] : kKeys) el_set(editor_, EL_BIND, key, command, nullptr);
  el_source(editor_, nullptr);
}

LineEditor::~LineEditor() {
  el_end(editor_);
  history_end(static_cast<History*>(history_));
  close(wake_);
}

LineEditor& LineEditor::Of(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, static_cast<void*>(&self));
  return *static_cast<LineEditor*>(self);
}

LineEditor::Outcome LineEditor::Read(std::string prompt, std::string& line) {
  prompt_ = std::move(prompt);
  interrupted_ = false;
  console_.BeginPrompt(*this);
  el_resize(editor_);
  el_set(editor_, EL_PREP_TERM, 1);  // before the prompt shows, or the terminal would echo what is typed at once
  int bytes = 0;
  const char* text = el_gets(editor_, &bytes);
  line = text == nullptr || interrupted_ ? "" : text;
  if (line.empty()) std::fputs(interrupted_ ? "^C\n" : "\n", stderr);
  console_.EndPrompt();
  return interrupted_ ? Outcome::kInterrupted : line.empty() ? Outcome::kEnd : Outcome::kLine;
}

void LineEditor::Interrupt() const { eventfd_write(wake_, 1); }

// Returns 1, or 0 at the end of input.
int LineEditor::ReadCharacter(wchar_t& character) {
  std::mbstate_t state{};
  while (!interrupted_) {
    pollfd sources[] = {{wake_, POLLIN}, {STDIN_FILENO, POLLIN}};
    console_.WhileIdle([&] { poll(sources, std::size(sources), -1); });
    eventfd_t count = 0;
    interrupted_ = eventfd_read(wake_, &count) == 0;
    if (interrupted_ || sources[1].revents == 0) continue;
    char byte = 0;
    if (read(STDIN_FILENO, &byte, 1) != 1) return 0;
    const auto decoded = static_cast<ssize_t>(std::mbrtowc(&character, &byte, 1, &state));
    if (decoded >= 0) return 1;
    if (decoded == -1) state = {};  // malformed, and not merely incomplete
  }
  // The abandoned line stays on the screen, with the cursor at its end.
  const LineInfo* line = el_line(editor_);
  if (console_.can_redraw()) {
    Hide();
    fmt::print(stderr, "{}{}", prompt_, std::string_view(line->buffer, line->lastchar));
  }
  return 0;
}

unsigned char LineEditor::Complete() {
  const LineInfo* info = el_line(editor_);
  const std::string line(info->buffer, info->lastchar);
  const size_t cursor = info->cursor - info->buffer;
  // A tab that indents, or that is part of pasted text, is white space.
  if (line.find_first_not_of(' ') >= cursor || HasInput()) {
    el_insertstr(editor_, "  ");
    return CC_REFRESH;
  }
  Completion completion;
  console_.WhileIdle([&] { completion = complete_(line, cursor); });  // it may wait for a catalog
  const auto& [typed_bytes, candidates] = completion;
  if (candidates.empty()) return CC_REFRESH_BEEP;
  const std::string_view typed = std::string_view(line).substr(cursor - typed_bytes, typed_bytes);
  const std::string common(CommonPrefix(candidates.front(), candidates.back()));
  if (candidates.size() > 1 && common.size() <= typed.size()) {
    List(candidates);
    return CC_REDISPLAY;
  }
  el_deletestr(editor_, static_cast<int>(sql::CountCharacters(typed)));
  el_insertstr(editor_, common.c_str());
  return CC_REFRESH;
}

void LineEditor::List(const std::vector<std::string>& candidates) {
  const size_t shown = std::min(candidates.size(), kMostListed);
  int width = 0;
  for (size_t i = 0; i < shown; ++i) width = std::max(width, sql::DisplayWidth(candidates[i]) + 2);
  const size_t per_row = std::max(1, (TerminalWidth() - 1) / width);
  std::string text;
  for (size_t i = 0; i < shown; ++i) {
    const bool last = (i + 1) % per_row == 0 || i + 1 == shown;
    text += candidates[i] + (last ? "\n" : std::string(width - sql::DisplayWidth(candidates[i]), ' '));
  }
  if (shown < candidates.size()) text += fmt::format("... and {} more\n", candidates.size() - shown);
  console_.can_redraw() ? Hide() : fmt::print(stderr, "\n");
  std::fputs(text.c_str(), stderr);
}

void LineEditor::Hide() {
  const LineInfoW* line = el_wline(editor_);
  const int columns = TerminalWidth();
  int column = sql::DisplayWidth(prompt_);
  int rows = 0;
  for (const wchar_t* at = line->buffer; at < line->cursor; ++at) {
    const int width = std::max(wcwidth(*at), 0);
    column += width;
    if (*at != '\n' && column < columns) continue;
    column = column > columns ? width : 0;  // a wide character is not split
    ++rows;
  }
  fmt::print(stderr, "\r{}\x1b[J", rows == 0 ? "" : fmt::format("\x1b[{}A", rows));
}

void LineEditor::Show() { el_set(editor_, EL_REFRESH); }

// The file is read again each time, since another shell may have added to it.
void LineEditor::Remember(const std::string& entry, const std::string& lasting) {
  HistEvent event;
  history(static_cast<History*>(history_), &event, H_ENTER, entry.c_str());
  if (history_file_.empty()) return;
  History* stored = OpenHistory(history_file_);
  history(stored, &event, H_ENTER, lasting.c_str());
  chmod(history_file_.c_str(), S_IRUSR | S_IWUSR);  // libedit makes a new file so
  history(stored, &event, H_SAVE, history_file_.c_str());
  history_end(stored);
}

}  // namespace aglet::cli
