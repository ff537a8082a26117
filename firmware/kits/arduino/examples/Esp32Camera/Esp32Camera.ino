// An ESP32-CAM (AI-Thinker) or a XIAO ESP32S3 Sense that tracks and counts. camera.h has its pins and
// its loop. Upload it, close the serial monitor, and give it a model, which it keeps in flash:
//
//   tinyvote configure face-fast --line door=80,0,80,120 -o door.tvm
//   tinyvote flash door.tvm --device PORT
//   tinyvote events --device PORT
//
// The serial monitor shows the events too. On the XIAO, leave "USB CDC On Boot" enabled.
#include <Tinyvote.h>
#include "camera.h"

SET_LOOP_TASK_STACK_SIZE(12 * 1024);

bool started;

int32_t readByte(void *) { return Serial.read(); }

bool writeBytes(void *, const uint8_t *bytes, size_t size) { return Serial.write(bytes, size) == size; }

void setup() {
  Serial.begin(115200);
  const tv_board port = {"arduino-camera", nullptr, readByte, writeBytes, nullptr, nullptr};
  started = camera_start(&port);
}

void loop() {
  if (started) camera_step(millis());
  delay(1);
}
