// As much of the Arduino core as the kit uses.
#pragma once
#include "machine.h"

enum { LOW, HIGH, OUTPUT, A0, A1 };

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
// A sketch that waits long has said all that it has to.
inline void delay(unsigned long ms) { ms > 1 ? machine_exit() : void(); }

#ifdef ESP_PLATFORM
#include "esp_stand_in.h"
#define SET_LOOP_TASK_STACK_SIZE(bytes) static_assert(bytes >= 8192, "")
inline unsigned long millis() { return esp_log_timestamp(); }
#endif

// FreeRTOS, in the cores that have it.
typedef uint32_t StackType_t;
typedef struct Semaphore_ { bool given; } StaticSemaphore_t, *SemaphoreHandle_t;
enum { pdTRUE = 1, pdPASS = 1, portMAX_DELAY = -1 };
inline SemaphoreHandle_t xSemaphoreCreateBinaryStatic(StaticSemaphore_t *memory) { return &(*memory = {false}); }
inline void xSemaphoreGive(SemaphoreHandle_t semaphore) { semaphore->given = true; }
int xSemaphoreTake(SemaphoreHandle_t semaphore, int ticks);
inline unsigned uxTaskPriorityGet(void *) { return 1; }
int xTaskCreate(void (*run)(void *), const char *name, size_t words, void *argument, unsigned priority, void *handle);
