// Keeps models in the partition "models", and answers the `tinyvote` command on UART0 or USB.
#include <esp_log.h>
#include <freertos/FreeRTOS.h>
#include <freertos/task.h>
#include <sensors.h>
#include <tinyvote_esp.h>

// Read your own sensors here. The time since the reset stands in for one.
static const char *const names[] = {"sensor"};
static float readings[1];

void app_main(void) {
    tv_flash flash;
    tv_board board = {.name = "esp-idf"};
    ESP_ERROR_CHECK(tv_esp_flash("models", &flash));
    ESP_ERROR_CHECK(tv_esp_console(&board));
    ESP_ERROR_CHECK(sensors_start(&flash, &board, names, readings, 1));
    for (;;) {
        readings[0] = esp_log_timestamp() / 1000.0f;
        const char *answer = sensors_step(readings, 1);
        if (answer) ESP_LOGI("tinyvote", "%s", answer);
        vTaskDelay(1);
    }
}
