// What the examples leave out: a detector, a float that is passed by value, a key, and errors.
#include <Tinyvote.h>
#include "face.h"
#include "given.h"

alignas(4) uint8_t slots[2 * 4096];
uint8_t scratch[26 * 1024], work[2048];
Tinyvote tinyvote(scratch, sizeof scratch);
TinyvoteLink pc(work, sizeof work);

// The emulator has no generator, and one run needs no more than bytes that change.
bool changing(void *, uint8_t *bytes, size_t size) {
  static uint8_t next;
  for (size_t i = 0; i < size; i++) bytes[i] = next++;
  return true;
}

void setup() {
  const tv_frame frame = {pixels, sizeof pixels, 160, 120, TV_GREY, 0, false, 0};
  tv_box boxes[4];
  if (tinyvote.detect(frame, boxes, 4) < 0) Serial.println(tinyvote.error());
  if (tinyvote.begin(face, face_size) && !tinyvote.classify(frame)) Serial.println(tinyvote.error());
  for (int i = 0, count = tinyvote.detect(frame, boxes, 4); i < count; i++) {
    const tv_rect &rect = boxes[i].rect;
    const int words[] = {rect.x, rect.y, rect.width, rect.height, int(boxes[i].score)};
    for (const int &word : words) {
      Serial.print(&word == words ? " " : ",");
      Serial.print(word);
    }
  }
  Serial.println(tv_number(2.5f).number == 2.5f ? "" : "a float was lost");
  pc.begin(Serial, TinyvoteLink::inRam(slots, sizeof slots), key);
  pc.unlockWith(changing);
}

void loop() { pc.poll(); }
