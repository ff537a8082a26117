// ESP-IDF's ports and time. The board's one socket is UART0's, or with ON_USB, USB-Serial-JTAG's.
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "esp_stand_in.h"

#ifndef ON_USB
#define ON_USB 0
#endif

static bool uart_plugged, usb_plugged;

__attribute__((weak)) uint32_t esp_log_timestamp(void) { return 1000 * machine_sensor(); }
void vTaskDelay(TickType_t ticks) { machine_wait(); }

static int receive(bool plugged, void *buf) {
    int byte = plugged ? machine_read() : -1;
    *(uint8_t *)buf = byte;
    return byte >= 0;
}

esp_err_t uart_driver_install(uart_port_t uart_num, int rx_buffer_size, int tx_buffer_size, int queue_size, void *uart_queue, int intr_alloc_flags) {
    uart_plugged = !ON_USB;
    return rx_buffer_size > 128 ? ESP_OK : ESP_FAIL;
}

int uart_read_bytes(uart_port_t uart_num, void *buf, uint32_t length, TickType_t ticks_to_wait) {
    return receive(uart_plugged, buf);
}

int uart_write_bytes(uart_port_t uart_num, const void *src, size_t size) {
    if (uart_plugged) machine_write(src, size);
    return size;
}

esp_err_t usb_serial_jtag_driver_install(usb_serial_jtag_driver_config_t *config) {
    usb_plugged = ON_USB;
    return config->rx_buffer_size > 64 && config->tx_buffer_size > 0 ? ESP_OK : ESP_FAIL;
}

int usb_serial_jtag_read_bytes(void *buf, uint32_t length, TickType_t ticks_to_wait) {
    return receive(usb_plugged, buf);
}

int usb_serial_jtag_write_bytes(const void *src, size_t size, TickType_t ticks_to_wait) {
    if (usb_plugged) machine_write(src, size);
    return usb_plugged ? size : 0;
}

int main(void) {
    app_main();
    return 1;
}
