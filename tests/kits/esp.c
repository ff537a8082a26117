// An ESP32's flash. With ENCRYPTED it is as flash encryption leaves it: what is erased, or was written
// without the partition's flag, reads as noise.
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "esp_stand_in.h"

#ifndef ENCRYPTED
#define ENCRYPTED 0
#endif

static const esp_partition_t app = {0, 2 * FLASH_PAGE, FLASH_PAGE, ENCRYPTED};
// Not at the start of the flash, and of an odd number of pages.
static const esp_partition_t models = {2 * FLASH_PAGE, 31 * FLASH_PAGE, FLASH_PAGE, ENCRYPTED && FLAGGED};
static uint8_t mapped[FLASH_SIZE] __attribute__((aligned(4)));

static esp_err_t show(bool done, size_t at, size_t size, bool encrypted) {
    for (size_t i = at; done && i < at + size; i++) {
        mapped[i] = machine_flash[i] ^ (ENCRYPTED && !encrypted ? i * 2654435761u >> 24 : 0);
    }
    return done ? ESP_OK : ESP_FAIL;
}

const esp_partition_t *esp_partition_find_first(esp_partition_type_t type, esp_partition_subtype_t subtype, const char *label) {
    return type == ESP_PARTITION_TYPE_APP ? &app : &models;
}

esp_err_t esp_partition_mmap(const esp_partition_t *partition, size_t offset, size_t size, esp_partition_mmap_memory_t memory, const void **out_ptr, esp_partition_mmap_handle_t *out_handle) {
    *out_ptr = mapped + partition->address + offset;
    return show(true, partition->address + offset, size, false);
}

esp_err_t esp_partition_erase_range(const esp_partition_t *partition, size_t offset, size_t size) {
    size_t at = partition->address + offset;
    return show(machine_erase(at, size), at, size, false);
}

esp_err_t esp_partition_write(const esp_partition_t *partition, size_t dst_offset, const void *src, size_t size) {
    size_t at = partition->address + dst_offset;
    return show(machine_program(at, src, size), at, size, partition->encrypted);
}
