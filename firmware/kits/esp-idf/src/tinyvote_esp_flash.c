// The Arduino kit has this file too, and compiles it for every board.
#ifdef ESP_PLATFORM
#include <esp_partition.h>
#include <tinyvote_esp.h>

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
    // With flash encryption on, which the application's own partition shows, a mapped read always
    // decrypts. A write encrypts only if the partition has the flag.
    const esp_partition_t *app = esp_partition_find_first(ESP_PARTITION_TYPE_APP, ESP_PARTITION_SUBTYPE_ANY, NULL);
    if (app && app->encrypted && !partition->encrypted) return ESP_ERR_INVALID_STATE;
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
#endif
