// As much of Zephyr as the kit uses, with the signatures of its API reference.
#pragma once
#include "machine.h"

enum { ENODEV = 19, EINVAL = 22, ENOSPC = 28, ENOTSUP = 134 };
typedef long off_t;
typedef struct { int64_t ticks; } k_timeout_t;
struct device { const char *name; };
struct flash_area { uint8_t fa_id; off_t fa_off; size_t fa_size; };
struct flash_pages_info { off_t start_offset; size_t size; uint32_t index; };
struct k_msgq { uint8_t *bytes; size_t capacity, taken, given; };
typedef void (*uart_irq_callback_user_data_t)(const struct device *dev, void *user_data);
extern const struct device console;

#define CONFIG_FLASH_BASE_ADDRESS machine_flash
#define PARTITION_ID(label) 3
#define DEVICE_DT_GET(node) &console
#define K_NO_WAIT ((k_timeout_t){0})
#define K_MSGQ_DEFINE(name, size, count, align) struct k_msgq name = {(uint8_t[size * count]){0}, count, 0, 0}

bool device_is_ready(const struct device *dev);
int flash_area_open(uint8_t id, const struct flash_area **fa);
const struct device *flash_area_get_device(const struct flash_area *fa);
uint32_t flash_area_align(const struct flash_area *fa);
int flash_area_erase(const struct flash_area *fa, off_t off, size_t len);
int flash_area_write(const struct flash_area *fa, off_t off, const void *src, size_t len);
int flash_get_page_info_by_offs(const struct device *dev, off_t offset, struct flash_pages_info *info);
int k_msgq_put(struct k_msgq *msgq, const void *data, k_timeout_t timeout);
int k_msgq_get(struct k_msgq *msgq, void *data, k_timeout_t timeout);
int32_t k_msleep(int32_t ms);
uint32_t k_uptime_get_32(void);
void printk(const char *fmt, ...);
int uart_fifo_read(const struct device *dev, uint8_t *rx_data, const int size);
int uart_irq_callback_user_data_set(const struct device *dev, uart_irq_callback_user_data_t cb, void *user_data);
void uart_irq_rx_enable(const struct device *dev);
int uart_irq_rx_ready(const struct device *dev);
int uart_irq_update(const struct device *dev);
void uart_poll_out(const struct device *dev, unsigned char out_char);
