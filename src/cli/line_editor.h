// Reads lines from the terminal, with editing, history and completion. libedit stays behind this header.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "cli/console.h"
#include "client/session.h"

struct editline;

namespace aglet::cli {

class LineEditor final : private Console::Prompt {
 public:
  enum class Outcome { kLine, kInterrupted, kEnd };
  using Completer = std::function<Completion(std::string_view line, size_t cursor)>;

  // An empty `history_file` keeps none.
  LineEditor(Console& console, std::string history_file, Completer complete);
  ~LineEditor() override;
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  // Meanwhile, the console prints what other threads give it above the line.
  Outcome Read(std::string prompt, std::string& line);
  // Makes Read return, now or when it is next called. Safe from any thread.
  void Interrupt() const;

  // `entry` can be recalled in this session, and `lasting` in later ones.
  void Remember(const std::string& entry, const std::string& lasting);

 private:
  static LineEditor& Of(editline* editor);
  int ReadCharacter(wchar_t& character);
  unsigned char Complete();
  void List(const std::vector<std::string>& candidates);
  void Hide() override;
  void Show() override;

  Console& console_;
  const std::string history_file_;
  const Completer complete_;
  std::string prompt_;
  const int wake_;  // an eventfd
  bool interrupted_ = false;
  void* history_ = nullptr;  // a History, whose tag is also the name of a function
  editline* editor_ = nullptr;
};

}  // namespace aglet::cli
