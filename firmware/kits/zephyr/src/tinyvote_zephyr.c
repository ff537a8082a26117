#include <errno.h>
#include <tinyvote_zephyr.h>
#include <zephyr/drivers/flash.h>
#include <zephyr/drivers/uart.h>
#include <zephyr/kernel.h>
#include <zephyr/storage/flash_map.h>

static int page_at(const struct flash_area *area, size_t offset, struct flash_pages_info *page) {
    return flash_get_page_info_by_offs(flash_area_get_device(area), area->fa_off + offset, page);
}

// The size of the partition's pages, if it is whole pages of one size.
static int page_size(const struct flash_area *area, size_t *size) {
    struct flash_pages_info page;
    for (size_t offset = 0; offset < area->fa_size; offset += page.size) {
        int error = page_at(area, offset, &page);
        if (error != 0) return error;
        if (offset == 0) *size = page.size;
        if (page.size != *size || page.start_offset != area->fa_off + (off_t)offset) return -ENOTSUP;
    }
    return 0;
}

static bool erase_page(void *area, uint32_t offset) {
    struct flash_pages_info page;
    return page_at(area, offset, &page) == 0 && flash_area_erase(area, offset, page.size) == 0;
}

static bool write_word(void *area, uint32_t offset, const uint8_t *bytes) {
    return flash_area_write(area, offset, bytes, TV_WRITE_SIZE) == 0;
}

int tv_zephyr_flash(uint8_t partition, tv_flash *flash) {
    const struct flash_area *area;
    size_t page = 0;
    int error = flash_area_open(partition, &area);
    if (error == 0) error = page_size(area, &page);
    if (error != 0) return error;
    if (page == 0 || area->fa_size < 2 * page) return -ENOSPC;
    if (TV_WRITE_SIZE % flash_area_align(area) != 0) return -ENOTSUP;
    *flash = (tv_flash){
        .mapped = (const uint8_t *)(uintptr_t)(CONFIG_FLASH_BASE_ADDRESS + area->fa_off),
        .slot_size = area->fa_size / 2 / page * page,
        .page_size = page,
        .context = (void *)area,
        .erase = erase_page,
        .write = write_word,
    };
    return 0;
}

// A request fits. If more overflows it, the PC asks again.
K_MSGQ_DEFINE(tv_received, 1, 256, 1);

static void receive(const struct device *uart, void *unused) {
    (void)unused;
    uint8_t byte;
    uart_irq_update(uart);
    while (uart_irq_rx_ready(uart) > 0 && uart_fifo_read(uart, &byte, 1) == 1) {
        k_msgq_put(&tv_received, &byte, K_NO_WAIT);
    }
}

static int32_t read_byte(void *uart) {
    (void)uart;
    uint8_t byte;
    return k_msgq_get(&tv_received, &byte, K_NO_WAIT) == 0 ? byte : -1;
}

static bool write_bytes(void *uart, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) uart_poll_out(uart, bytes[i]);
    return true;
}

int tv_zephyr_uart(const struct device *uart, tv_board *board) {
    if (!device_is_ready(uart)) return -ENODEV;
    int error = uart_irq_callback_user_data_set(uart, receive, NULL);
    if (error != 0) return error;
    uart_irq_rx_enable(uart);
    board->context = (void *)uart;
    board->read = read_byte;
    board->write = write_bytes;
    return 0;
}
