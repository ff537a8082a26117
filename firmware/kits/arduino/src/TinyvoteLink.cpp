#include "Tinyvote.h"

#include "TinyvoteStack.h"

namespace {

const uint32_t kRamPage = 256;

int32_t readByte(void *port) { return static_cast<Stream *>(port)->read(); }

bool writeBytes(void *port, const uint8_t *bytes, size_t size) {
  return static_cast<Stream *>(port)->write(bytes, size) == size;
}

bool eraseRam(void *ram, uint32_t offset) {
  memset(static_cast<uint8_t *>(ram) + offset, 0xFF, kRamPage);
  return true;
}

bool writeRam(void *ram, uint32_t offset, const uint8_t *bytes) {
  memcpy(static_cast<uint8_t *>(ram) + offset, bytes, TV_WRITE_SIZE);
  return true;
}

}  // namespace

tv_flash TinyvoteLink::inRam(uint8_t *bytes, size_t size) {
  return tv_flash{bytes, static_cast<uint32_t>(size / 2), kRamPage, bytes, eraseRam, writeRam};
}

// Two functions, so that a sketch without a key links no cryptography.
bool TinyvoteLink::begin(Stream &port, const tv_flash &flash) {
  return listen(port, tinyvoteDeep([&] { return tv_store_open(&store_, &flash, nullptr, work_, size_); }));
}

bool TinyvoteLink::begin(Stream &port, const tv_flash &flash, const uint8_t *key) {
  return listen(port, tinyvoteDeep([&] {
    return tv_store_open_signed(&store_, &flash, nullptr, key, 0, work_, size_);
  }));
}

bool TinyvoteLink::listen(Stream &port, tv_status opened) {
  const tv_board board = {"arduino", &port, readByte, writeBytes, nullptr, nullptr};
  status_ = opened == TV_OK ? tv_link_init(&link_, &board) : opened;
  fresh_ = status_ == TV_OK;
  return fresh_;
}

bool TinyvoteLink::sensors(const char *const *names, const float *readings, size_t count) {
  status_ = tv_link_sensors(&link_, names, readings, count);
  return status_ == TV_OK;
}

bool TinyvoteLink::unlockWith(bool (*random)(void *, uint8_t *, size_t)) {
  status_ = tv_link_random(&link_, random);
  return status_ == TV_OK;
}

bool TinyvoteLink::poll() {
  tv_served served = TV_SERVED_NOTHING;
  status_ = tinyvoteDeep([&] { return tv_link_serve(&link_, &store_, work_, size_, &served); });
  bool changed = fresh_ || served == TV_SERVED_NEW_MODEL;
  fresh_ = false;
  return changed;
}
