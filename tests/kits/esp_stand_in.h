// As much of ESP-IDF as the kit uses, with the signatures of its API reference.
#pragma once
#include "machine.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int esp_err_t;
typedef uint32_t esp_partition_mmap_handle_t, TickType_t;
typedef enum { ESP_PARTITION_TYPE_APP, ESP_PARTITION_TYPE_DATA } esp_partition_type_t;
typedef enum { ESP_PARTITION_SUBTYPE_ANY = 0xFF } esp_partition_subtype_t;
typedef enum { ESP_PARTITION_MMAP_DATA } esp_partition_mmap_memory_t;
typedef enum { UART_NUM_0 } uart_port_t;
typedef struct { uint32_t address, size, erase_size; bool encrypted; } esp_partition_t;
typedef struct { uint32_t tx_buffer_size, rx_buffer_size; } usb_serial_jtag_driver_config_t;
enum { ESP_OK = 0, ESP_FAIL = -1, ESP_ERR_INVALID_STATE = 0x103, ESP_ERR_NOT_FOUND = 0x105 };

#define CONFIG_IDF_TARGET_ESP32S3 1
#define SOC_USB_SERIAL_JTAG_SUPPORTED 1
#define pdMS_TO_TICKS(ms) (ms)
#define ESP_ERROR_CHECK(call) ((call) == ESP_OK ? (void)0 : machine_exit())
#define ESP_LOGI(tag, format, text) (machine_say(text), machine_say("\n"))

void app_main(void);
uint32_t esp_log_timestamp(void);
esp_err_t esp_partition_erase_range(const esp_partition_t *partition, size_t offset, size_t size);
const esp_partition_t *esp_partition_find_first(esp_partition_type_t type, esp_partition_subtype_t subtype, const char *label);
esp_err_t esp_partition_mmap(const esp_partition_t *partition, size_t offset, size_t size, esp_partition_mmap_memory_t memory, const void **out_ptr, esp_partition_mmap_handle_t *out_handle);
esp_err_t esp_partition_write(const esp_partition_t *partition, size_t dst_offset, const void *src, size_t size);
esp_err_t uart_driver_install(uart_port_t uart_num, int rx_buffer_size, int tx_buffer_size, int queue_size, void *uart_queue, int intr_alloc_flags);
int uart_read_bytes(uart_port_t uart_num, void *buf, uint32_t length, TickType_t ticks_to_wait);
int uart_write_bytes(uart_port_t uart_num, const void *src, size_t size);
esp_err_t usb_serial_jtag_driver_install(usb_serial_jtag_driver_config_t *config);
int usb_serial_jtag_read_bytes(void *buf, uint32_t length, TickType_t ticks_to_wait);
int usb_serial_jtag_write_bytes(const void *src, size_t size, TickType_t ticks_to_wait);
void vTaskDelay(TickType_t ticks);

#ifdef __cplusplus
}
#endif
