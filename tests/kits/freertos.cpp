// Two tasks that take turns, on a Cortex-M4: `loop`'s, and one that it makes. The program ends if
// the second overflows its stack, or if the first takes more than the least that any core gives it.
#include <Arduino.h>

#ifdef ARDUINO_NRF52_ADAFRUIT
namespace {

const uint32_t kPaint = 0xA5C35A3C, kLoopWords = 3072 / 4, kGuardWords = 2048;
// `machine.ld` has it.
uint32_t *const stack_top = reinterpret_cast<uint32_t *>(0x400000);
alignas(8) uint32_t other_stack[kGuardWords + 4096];
uint32_t *const guards[] = {stack_top - kLoopWords - kGuardWords, other_stack};
// The stack pointer of the task that is not running.
uint32_t *waiting;
void (*task)(void *);
void *task_argument;

__attribute__((constructor)) void paint() {
  for (uint32_t *guard : guards) {
    for (size_t at = 0; at < kGuardWords; at++) guard[at] = kPaint;
  }
}

__attribute__((naked, noipa)) void swap(uint32_t **) {
  __asm("push {r3-r11, lr}; ldr r1, [r0]; str sp, [r0]; mov sp, r1; pop {r3-r11, pc}");
}

}  // namespace

int xSemaphoreTake(SemaphoreHandle_t semaphore, int) {
  while (!semaphore->given) swap(&waiting);
  for (uint32_t *guard : guards) {
    for (size_t at = 0; at < kGuardWords; at++) {
      if (guard[at] != kPaint) machine_say("a stack has overflowed\n"), machine_exit();
    }
  }
  semaphore->given = false;
  return pdTRUE;
}

int xTaskCreate(void (*run)(void *), const char *, size_t words, void *argument, unsigned, void *) {
  if (task || words > 4096) return 0;
  task = run, task_argument = argument;
  waiting = other_stack + kGuardWords + words - 10;
  waiting[9] = reinterpret_cast<uint32_t>(+[] { task(task_argument); });
  return pdPASS;
}
#endif
