// The C library's heap. Nothing here touches that of a process which is not Aglet's own.
#pragma once

namespace aglet {

// For `main`, before any thread starts.
void TuneOwnHeap();

// While any of these lives, the heap keeps some megabytes that one batch has freed for the next, which would otherwise
// fault them in again. That pays for operators that encode their rows, while a load or backlog pours through them.
class HeapReserve {
 public:
  HeapReserve();
  ~HeapReserve();
  HeapReserve(const HeapReserve&) = delete;
  HeapReserve& operator=(const HeapReserve&) = delete;
};

}  // namespace aglet
