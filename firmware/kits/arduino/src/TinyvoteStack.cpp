#include "TinyvoteStack.h"

#if defined(ESP_PLATFORM) || defined(ARDUINO_NRF52_ADAFRUIT)
// FreeRTOS, where `loop` has 8 KiB and 4 KiB.
#define TINYVOTE_TASK
namespace {

class Semaphore {
 public:
  Semaphore() : handle_(xSemaphoreCreateBinaryStatic(&memory_)) {}
  void acquire() { while (xSemaphoreTake(handle_, portMAX_DELAY) != pdTRUE) continue; }
  void release() { xSemaphoreGive(handle_); }

 private:
  StaticSemaphore_t memory_;
  SemaphoreHandle_t handle_;
};

bool startTask(void (*run)(void *), void *argument, size_t stack) {
  return xTaskCreate(run, "tinyvote", stack / sizeof(StackType_t), argument, uxTaskPriorityGet(nullptr), nullptr) == pdPASS;
}

}  // namespace

#elif defined(MBED_CONF_RTOS_MAIN_THREAD_STACK_SIZE) && MBED_CONF_RTOS_MAIN_THREAD_STACK_SIZE < 16384
// Mbed OS, where `loop` has 3 KiB on the Nicla Sense ME.
#define TINYVOTE_TASK
#include <mbed.h>
namespace {

using rtos::Semaphore;

bool startTask(void (*run)(void *), void *argument, size_t stack) {
  return (new rtos::Thread(osPriorityNormal, stack))->start(mbed::callback(run, argument)) == osOK;
}

}  // namespace
#endif

#ifdef TINYVOTE_TASK
namespace {

// With room for the port's and the flash's drivers.
const size_t kStack = 10 * 1024;

struct Worker {
  Semaphore idle, asked, answered;
  tv_status (*call)(void *);
  void *argument;
  tv_status status;
};

void work(void *state) {
  for (Worker &worker = *static_cast<Worker *>(state);;) {
    worker.asked.acquire();
    worker.status = worker.call(worker.argument);
    worker.answered.release();
  }
}

}  // namespace

tv_status tinyvoteDeep(tv_status (*call)(void *), void *argument) {
  static Worker worker;
  static bool started;
  if (!started) {
    if (!startTask(work, &worker, kStack)) return TV_ERROR_BUFFER;
    started = true;
    worker.idle.release();
  }
  worker.idle.acquire();
  worker.call = call;
  worker.argument = argument;
  worker.asked.release();
  worker.answered.acquire();
  tv_status status = worker.status;
  worker.idle.release();
  return status;
}
#else
tv_status tinyvoteDeep(tv_status (*call)(void *), void *argument) { return call(argument); }
#endif
