#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "esp_stand_in.h"

// Not at the start of the flash, and of an odd number of pages.
static const esp_partition_t models = {2 * FLASH_PAGE, 7 * FLASH_PAGE, FLASH_PAGE};
static bool installed;

uint32_t esp_log_timestamp(void) { return 1000 * machine_sensor(); }
void vTaskDelay(TickType_t ticks) { machine_wait(); }

const esp_partition_t *esp_partition_find_first(esp_partition_type_t type, esp_partition_subtype_t subtype, const char *label) {
    return &models;
}

esp_err_t esp_partition_mmap(const esp_partition_t *partition, size_t offset, size_t size, esp_partition_mmap_memory_t memory, const void **out_ptr, esp_partition_mmap_handle_t *out_handle) {
    *out_ptr = machine_flash + partition->address + offset;
    return ESP_OK;
}

esp_err_t esp_partition_erase_range(const esp_partition_t *partition, size_t offset, size_t size) {
    return machine_erase(partition->address + offset, size) ? ESP_OK : ESP_FAIL;
}

esp_err_t esp_partition_write(const esp_partition_t *partition, size_t dst_offset, const void *src, size_t size) {
    return machine_program(partition->address + dst_offset, src, size) ? ESP_OK : ESP_FAIL;
}

esp_err_t uart_driver_install(uart_port_t uart_num, int rx_buffer_size, int tx_buffer_size, int queue_size, void *uart_queue, int intr_alloc_flags) {
    installed = rx_buffer_size > 128;
    return installed ? ESP_OK : ESP_FAIL;
}

int uart_read_bytes(uart_port_t uart_num, void *buf, uint32_t length, TickType_t ticks_to_wait) {
    int byte = installed ? machine_read() : -1;
    *(uint8_t *)buf = byte;
    return byte >= 0;
}

int uart_write_bytes(uart_port_t uart_num, const void *src, size_t size) {
    machine_write(src, size);
    return size;
}

int main(void) {
    app_main();
    return 1;
}
