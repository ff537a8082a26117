#include <esp_partition.h>
#include <tinyvote_esp.h>

// More than a request, and than the hardware's FIFO.
enum { RECEIVE_BUFFER = 512 };

static bool erase_page(void *context, uint32_t offset) {
    const esp_partition_t *partition = context;
    return esp_partition_erase_range(partition, offset, partition->erase_size) == ESP_OK;
}

static bool write_word(void *partition, uint32_t offset, const uint8_t *bytes) {
    return esp_partition_write(partition, offset, bytes, TV_WRITE_SIZE) == ESP_OK;
}

esp_err_t tv_esp_flash(const char *label, tv_flash *flash) {
    const esp_partition_t *partition =
        esp_partition_find_first(ESP_PARTITION_TYPE_DATA, ESP_PARTITION_SUBTYPE_ANY, label);
    if (!partition) return ESP_ERR_NOT_FOUND;
    const void *mapped = NULL;
    esp_partition_mmap_handle_t handle;
    esp_err_t error =
        esp_partition_mmap(partition, 0, partition->size, ESP_PARTITION_MMAP_DATA, &mapped, &handle);
    *flash = (tv_flash){
        .mapped = mapped,
        .slot_size = partition->size / 2 / partition->erase_size * partition->erase_size,
        .page_size = partition->erase_size,
        .context = (void *)partition,
        .erase = erase_page,
        .write = write_word,
    };
    return error;
}

static int32_t read_byte(void *uart) {
    uint8_t byte;
    return uart_read_bytes((uart_port_t)(intptr_t)uart, &byte, 1, 0) == 1 ? byte : -1;
}

static bool write_bytes(void *uart, const uint8_t *bytes, size_t size) {
    return uart_write_bytes((uart_port_t)(intptr_t)uart, bytes, size) == (int)size;
}

esp_err_t tv_esp_uart(uart_port_t uart, tv_board *board) {
    board->context = (void *)(intptr_t)uart;
    board->read = read_byte;
    board->write = write_bytes;
    return uart_driver_install(uart, RECEIVE_BUFFER, 0, 0, NULL, 0);
}
