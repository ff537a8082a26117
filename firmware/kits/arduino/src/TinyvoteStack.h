// Checking a signature takes 7 KB of stack, and a self-test or a scan 3 KB. Where `loop` has too little
// for that, these calls are made by a task with a stack of its own, while the caller waits.
#pragma once
#include "Tinyvote.h"

// Gives TV_ERROR_BUFFER if there is no RAM for that task.
tv_status tinyvoteDeep(tv_status (*call)(void *), void *argument);

template <typename Call>
tv_status tinyvoteDeep(Call call) {
  return tinyvoteDeep([](void *call) { return (*static_cast<Call *>(call))(); }, &call);
}
