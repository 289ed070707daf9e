#pragma once

// Once the interpreter has begun to end, it kills any other thread that asks for the GIL, and that
// aborts the process if the thread is inside the engine. The engine's threads therefore call Python
// only while they hold a pass. After the last atexit function no more passes are given out, and the
// interpreter waits for those that are out.

namespace starbit::python {

// Requires: the GIL. Call it once.
void WatchInterpreterExit();

class PythonPass {
 public:
  PythonPass() { Take(); }
  PythonPass(const PythonPass&) = delete;
  PythonPass& operator=(const PythonPass&) = delete;
  ~PythonPass() { Return(); }

  // If not, this thread must not call Python.
  bool is_held() const { return is_held_; }

  // For a long wait in between.
  void Return();
  void Take();

 private:
  bool is_held_ = false;
};

}  // namespace starbit::python
