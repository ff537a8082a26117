// Zephyr's flash and UART, as tinyvote.h wants them. Each call returns 0 or a negative errno.
#pragma once
#include <tinyvote.h>
#include <zephyr/device.h>

#ifdef __cplusplus
extern "C" {
#endif

// Makes two slots of the partition with this ID, which must be in the flash that code runs from.
// It gives -ENOTSUP if the pages differ in size, as an STM32F4's first do, or if the flash cannot write
// TV_WRITE_SIZE bytes at a time, as an LPC55's cannot.
int tv_zephyr_flash(uint8_t partition, tv_flash *flash);

// Starts to listen on `uart`, and fills in the port of `board`. It serves one UART at a time.
int tv_zephyr_uart(const struct device *uart, tv_board *board);

#ifdef __cplusplus
}
#endif
