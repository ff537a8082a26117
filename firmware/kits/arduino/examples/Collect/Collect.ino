// Learns from two analog pins, with no further upload of the sketch. Close the serial monitor, and:
//
//   tinyvote capture --device PORT --label calm -o pins
//   tinyvote capture --device PORT --label windy -o pins
//   tinyvote train pins --max-bytes 3000 -o pins.tvm
//   tinyvote flash pins.tvm --device PORT
//
// The LED is then lit unless the answer is the first class. The model is kept in RAM, until a
// reset: give begin() a tv_flash for your board's flash to keep it, or compile it in.
#include <Tinyvote.h>

#ifndef LED_BUILTIN
#define LED_BUILTIN 8
#endif

const size_t kCount = 2;
const int kPins[kCount] = {A0, A1};
const char *const kNames[kCount] = {"a0", "a1"};
float readings[kCount];

alignas(4) uint8_t slots[2 * 4096];
// Of one size, so that any model that the link takes can run.
uint8_t scratch[2048], work[2048];
Tinyvote tinyvote(scratch, sizeof scratch);
TinyvoteLink pc(work, sizeof work);

void setup() {
  Serial.begin(115200);
  pinMode(LED_BUILTIN, OUTPUT);
  pc.begin(Serial, TinyvoteLink::inRam(slots, sizeof slots));
  pc.sensors(kNames, readings, kCount);
}

void loop() {
  for (size_t i = 0; i < kCount; i++) readings[i] = analogRead(kPins[i]);
  if (pc.poll()) tinyvote.begin(pc.store());
  bool alarm = tinyvote.classify(readings, kCount) && tinyvote.classId() != 0;
  digitalWrite(LED_BUILTIN, alarm ? HIGH : LOW);
}
