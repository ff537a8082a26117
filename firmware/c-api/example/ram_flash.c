// Neither QEMU's mps2-an386 nor a PC has flash, so RAM stands in for it.
#include "board.h"
#include <string.h>

enum { SLOT_SIZE = 128 * 1024, PAGE_SIZE = 4096 };
static uint8_t slots[2 * SLOT_SIZE];

static bool erase_page(void *context, uint32_t offset) {
    memset((uint8_t *)context + offset, 0xFF, PAGE_SIZE);
    return true;
}

static bool write_word(void *context, uint32_t offset, const uint8_t *bytes) {
    for (size_t i = 0; i < TV_WRITE_SIZE; i++) ((uint8_t *)context)[offset + i] &= bytes[i];
    return true;
}

tv_flash board_flash(void) {
    return (tv_flash){.mapped = slots, .slot_size = SLOT_SIZE, .page_size = PAGE_SIZE,
                      .context = slots, .erase = erase_page, .write = write_word};
}
