// Prints the instructions and the stack that opening a store takes, without a key and with one.
#include <Tinyvote.h>
#include "given.h"

// The MPS2's timer counts down 3.2 times an instruction, with QEMU's `-icount shift=7`.
volatile uint32_t *const timer = reinterpret_cast<uint32_t *>(0x40000000);
const uint32_t kPaint = 0xA5C35A3C, kWords = 4096;
uint8_t work[16384];
tv_store store;

void measure(const uint8_t *key) {
  tv_flash flash = TinyvoteLink::inRam(const_cast<uint8_t *>(image), sizeof image);
  volatile uint32_t *top, *word;
  __asm volatile("mov %0, sp" : "=r"(top));
  for (word = top - kWords; word < top; word++) *word = kPaint;
  uint32_t start = timer[1];
  key ? tv_store_open_signed(&store, &flash, nullptr, key, 0, work, sizeof work)
      : tv_store_open(&store, &flash, nullptr, work, sizeof work);
  uint32_t ticks = start - timer[1];
  for (word = top - kWords; *word == kPaint;) word++;
  tv_store_info info;
  if (tv_store_describe(&store, &info) != TV_OK || !info.has_active) machine_exit();
  Serial.print(int(ticks / 16 * 5));
  Serial.print(" ");
  Serial.print(int(4 * (top - word)));
  Serial.println("");
}

void setup() {
  timer[2] = timer[1] = 0xFFFFFFFF;
  timer[0] = 1;
  measure(nullptr);
  measure(key);
}

void loop() { delay(0); }
