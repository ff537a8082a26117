#include <Arduino.h>

Stream Serial;
static bool listening;

int Stream::read() {
  listening = true;
  return machine_read();
}

size_t Stream::write(const uint8_t *bytes, size_t size) {
  machine_write(bytes, size);
  return size;
}

void Stream::print(int number) {
  if (number >= 10) print(number / 10);
  const char digit[] = {char('0' + number % 10), 0};
  print(digit);
}

void Stream::println(const char *text) {
  print(text);
  print("\n");
}

void digitalWrite(int, int level) {
  static int last = LOW;
  if (level != last) Serial.println(level ? "high" : "low");
  last = level;
}

extern "C" int main() {
  for (setup();; listening ? machine_wait() : void()) loop();
}
