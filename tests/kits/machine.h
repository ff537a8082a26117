// What the stand-ins are made of: QEMU's standard streams, and a strict flash.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { FLASH_PAGE = 4096, FLASH_SIZE = 33 * FLASH_PAGE };
extern uint8_t machine_flash[FLASH_SIZE];
bool machine_erase(size_t at, size_t size);
bool machine_program(size_t at, const void *bytes, size_t size);

// The link. `machine_wait` blocks until a byte can be read.
int machine_read(void);
void machine_wait(void);
void machine_write(const void *bytes, size_t size);

// Standard error.
void machine_say(const char *text);
void machine_exit(void);

// Each call is 20 more, up to 980, and then from 0 again.
int machine_sensor(void);

void *memset(void *to, int byte, size_t size);
void *memcpy(void *to, const void *from, size_t size);

#ifdef __cplusplus
}
#endif
