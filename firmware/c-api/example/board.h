// What main.c needs of a board. Replace mps2.c and ram_flash.c with your own drivers.
#pragma once
#include <tinyvote.h>

// The two slots.
tv_flash board_flash(void);

// The serial port, as tv_board wants it.
int32_t board_read(void *context);
bool board_write(void *context, const uint8_t *bytes, size_t size);

// Sleeps until a byte has arrived.
void board_wait(void);
