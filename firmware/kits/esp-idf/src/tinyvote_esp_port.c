#include <freertos/FreeRTOS.h>
#include <soc/soc_caps.h>
#include <tinyvote_esp.h>

// More than a request, and than the hardware's FIFO.
enum { BUFFER = 512 };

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
    return uart_driver_install(uart, BUFFER, 0, 0, NULL, 0);
}

#if SOC_USB_SERIAL_JTAG_SUPPORTED
#include <driver/usb_serial_jtag.h>

// A PC that has closed the port takes no more bytes.
enum { PATIENCE_MS = 100 };

static enum { NEITHER, BY_UART, BY_USB } spoke_last;

static int32_t read_either(void *uart) {
    uint8_t byte;
    if (usb_serial_jtag_read_bytes(&byte, 1, 0) == 1) {
        spoke_last = BY_USB;
        return byte;
    }
    int32_t other = read_byte(uart);
    if (other >= 0) spoke_last = BY_UART;
    return other;
}

static bool write_either(void *uart, const uint8_t *bytes, size_t size) {
    if (spoke_last == BY_USB) {
        return usb_serial_jtag_write_bytes(bytes, size, pdMS_TO_TICKS(PATIENCE_MS)) == (int)size;
    }
    if (spoke_last == NEITHER) usb_serial_jtag_write_bytes(bytes, size, 0);
    return write_bytes(uart, bytes, size);
}
#endif

esp_err_t tv_esp_console(tv_board *board) {
    esp_err_t error = tv_esp_uart(UART_NUM_0, board);
#if SOC_USB_SERIAL_JTAG_SUPPORTED
    usb_serial_jtag_driver_config_t usb = {.tx_buffer_size = BUFFER, .rx_buffer_size = BUFFER};
    if (error == ESP_OK) error = usb_serial_jtag_driver_install(&usb);
    board->read = read_either;
    board->write = write_either;
#endif
    return error;
}
