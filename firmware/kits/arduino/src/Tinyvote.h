// Runs tinyvote's models in a sketch. The whole C library, in tinyvote_c.h, may be called too.
#pragma once
#include <Arduino.h>

#if defined(__AVR__) || defined(ESP8266) || defined(CONFIG_IDF_TARGET_ESP32S2)
#error "Tinyvote needs a Cortex-M or RISC-V board, an ESP32 or an ESP32-S3"
#elif defined(ARDUINO_ARCH_SAM) && !defined(PLATFORMIO) && !defined(TINYVOTE_LINKED)
#error "The Due's core links a precompiled library only with the three lines in Tinyvote's README"
#endif

// Adafruit's cores link `Serial` only for a sketch that includes this.
#ifdef USE_TINYUSB
#include <Adafruit_TinyUSB.h>
#endif

#include "tinyvote_c.h"

// A model at work. Make it a global. A call that fails gives false or -1, and error() says why.
class Tinyvote {
 public:
  // `scratch` is the model's RAM: MODEL_SCRATCH_SIZE bytes for a classifier, and at 160x120 26 KiB
  // for `face` or 8 KiB for `face-fast`.
  Tinyvote(uint8_t *scratch, size_t size) : scratch_(scratch), size_(size) {}
  Tinyvote(const Tinyvote &) = delete;

  // Checks and self-tests a model, whose bytes must stay where they are.
  bool begin(const uint8_t *model, size_t size);
  // The same for a store's active model.
  bool begin(const tv_store &store);

  // Classifies raw readings, in the training table's order and units. NAN is a missing one.
  bool classify(const float *values, size_t count);
  // Classifies a whole picture.
  bool classify(const tv_frame &frame);
  // Takes a signal's next sample, a whole number for each channel. True means a new answer.
  bool push(const int32_t *values, size_t count);
  // Finds objects, and returns how many of `boxes` it has filled, best first.
  int detect(const tv_frame &frame, tv_box *boxes, size_t capacity);

  // The last answer: the class, its number, and its chance against the runner-up.
  const char *label() const { return label_; }
  uint16_t classId() const { return decision_.class_id; }
  float probability() const { return tv_probability(decision_.score); }
  // The answer of a model that gives a number; otherwise NAN.
  float value() const;
  // The same integers as on the PC.
  const tv_decision &decision() const { return decision_; }

  const char *error() const { return tv_status_text(status_); }

 private:
  bool ok(tv_status status) { return (status_ = status) == TV_OK; }
  bool started(tv_status loaded);
  bool decided(tv_status status);

  uint8_t *scratch_;
  size_t size_;
  tv_status status_ = TV_OK;
  // Why there is no model to run.
  tv_status missing_ = TV_ERROR_NO_MODEL;
  tv_model model_ = {};
  tv_classifier classifier_ = {};
  tv_decision decision_ = {};
  char label_[256] = {};
};

// Answers the `tinyvote` command on a serial port. Make it a global.
class TinyvoteLink {
 public:
  // `work` holds what the PC sends, and an uploaded model's scratch while it is tested.
  TinyvoteLink(uint8_t *work, size_t size) : work_(work), size_(size) {}
  TinyvoteLink(const TinyvoteLink &) = delete;

  // Keeps models in `flash`. With the 32 bytes of a public `key`, it takes only signed ones,
  // and keeps its readings and its model from the port.
  bool begin(Stream &port, const tv_flash &flash);
  bool begin(Stream &port, const tv_flash &flash, const uint8_t *key);
  // RAM in the place of flash, until a reset. `size` is a multiple of 512, and holds two models.
  static tv_flash inRam(uint8_t *bytes, size_t size);

  // Lets the key's owner unlock it, with `tinyvote --key`. Call it after begin(). `random` fills
  // `bytes` from the board's hardware generator, which Arduino's random() is not.
  bool unlockWith(bool (*random)(void *unused, uint8_t *bytes, size_t size));

  // Lets `tinyvote capture` record these. Neither array is copied.
  bool sensors(const char *const *names, const float *readings, size_t count);

  // Answers what has arrived. It returns true at first and whenever the model has changed: then
  // give store() to Tinyvote::begin().
  bool poll();
  const tv_store &store() const { return store_; }

  const char *error() const { return tv_status_text(status_); }

 private:
  bool listen(Stream &port, tv_status opened);

  uint8_t *work_;
  size_t size_;
  tv_status status_ = TV_OK;
  bool fresh_ = false;
  tv_store store_ = {};
  tv_link link_ = {};
};
