#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "zephyr_stand_in.h"
#include <stdarg.h>

// The least that can be written, and where the pages become twice as large.
#ifndef WRITE_BLOCK
#define WRITE_BLOCK 4
#endif
#ifndef LARGER_FROM
#define LARGER_FROM FLASH_SIZE
#endif

const struct device console = {"console"};
// Not at the start of the flash, and of an odd number of pages.
static const struct flash_area storage = {3, 2 * FLASH_PAGE, 7 * FLASH_PAGE};
static uart_irq_callback_user_data_t handler;
static bool enabled;

bool device_is_ready(const struct device *dev) { return dev == &console; }
const struct device *flash_area_get_device(const struct flash_area *fa) { return &console; }
uint32_t flash_area_align(const struct flash_area *fa) { return WRITE_BLOCK; }

int flash_area_open(uint8_t id, const struct flash_area **fa) {
    *fa = &storage;
    return id == storage.fa_id ? 0 : -EINVAL;
}

int flash_area_erase(const struct flash_area *fa, off_t off, size_t len) {
    return machine_erase(fa->fa_off + off, len) ? 0 : -EINVAL;
}

int flash_area_write(const struct flash_area *fa, off_t off, const void *src, size_t len) {
    return machine_program(fa->fa_off + off, src, len) ? 0 : -EINVAL;
}

int flash_get_page_info_by_offs(const struct device *dev, off_t offset, struct flash_pages_info *info) {
    *info = (struct flash_pages_info){offset, FLASH_PAGE << (offset >= LARGER_FROM), offset / FLASH_PAGE};
    return 0;
}

int k_msgq_put(struct k_msgq *msgq, const void *data, k_timeout_t timeout) {
    if (msgq->given - msgq->taken == msgq->capacity) return -ENOSPC;
    msgq->bytes[msgq->given++ % msgq->capacity] = *(const uint8_t *)data;
    return 0;
}

int k_msgq_get(struct k_msgq *msgq, void *data, k_timeout_t timeout) {
    if (msgq->given == msgq->taken) return -EINVAL;
    *(uint8_t *)data = msgq->bytes[msgq->taken++ % msgq->capacity];
    return 0;
}

int32_t k_msleep(int32_t ms) {
    machine_wait();
    if (enabled) handler(&console, NULL);
    return 0;
}

uint32_t k_uptime_get_32(void) { return 1000 * machine_sensor(); }

void printk(const char *fmt, ...) {
    va_list arguments;
    va_start(arguments, fmt);
    machine_say(fmt[0] == '%' ? va_arg(arguments, const char *) : fmt);
    machine_say("\n");
    va_end(arguments);
}

int uart_fifo_read(const struct device *dev, uint8_t *rx_data, const int size) {
    int byte = machine_read();
    *rx_data = byte;
    return byte >= 0;
}

int uart_irq_callback_user_data_set(const struct device *dev, uart_irq_callback_user_data_t cb, void *user_data) {
    handler = cb;
    return 0;
}

void uart_irq_rx_enable(const struct device *dev) { enabled = true; }
int uart_irq_rx_ready(const struct device *dev) { return 1; }
int uart_irq_update(const struct device *dev) { return 1; }
void uart_poll_out(const struct device *dev, unsigned char out_char) { machine_write(&out_char, 1); }
