// As much of the Arduino core as the kit uses.
#pragma once
#include "machine.h"

enum { LOW, HIGH, OUTPUT, A0, A1, A2 };

class Stream {
 public:
  void begin(unsigned long) {}
  int read();
  size_t write(const uint8_t *bytes, size_t size);
  void print(const char *text) { machine_say(text); }
  void print(int number);
  void println(const char *text);
};

extern Stream Serial;
void setup();
void loop();
inline void pinMode(int, int) {}
inline int analogRead(int) { return machine_sensor(); }
void digitalWrite(int pin, int level);
// A sketch that waits has said all that it has to.
inline void delay(unsigned long) { machine_exit(); }
