// ESP-IDF's flash and ports, as tinyvote.h wants them.
#pragma once
#include <driver/uart.h>
#include <esp_err.h>
#include <tinyvote.h>

#ifdef __cplusplus
extern "C" {
#endif

// Maps the data partition with this label, for good, and makes two slots of it. With flash
// encryption on it must have the flag `encrypted`, or this gives ESP_ERR_INVALID_STATE.
esp_err_t tv_esp_flash(const char *label, tv_flash *flash);

// Installs the driver of a UART whose pins and speed are set, and fills in the port of `board`.
// The task that serves the link needs about 8 KiB of stack, or 10 with signed models.
esp_err_t tv_esp_uart(uart_port_t uart, tv_board *board);

// The same for whichever socket a board has: UART0, and USB-Serial-JTAG on a chip with one. What is
// written goes to the one that spoke last, and at first to both.
esp_err_t tv_esp_console(tv_board *board);

#ifdef __cplusplus
}
#endif
