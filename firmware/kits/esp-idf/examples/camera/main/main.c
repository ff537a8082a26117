// An ESP32-CAM or a XIAO ESP32S3 Sense that tracks and counts with the model in its flash.
#include <esp_log.h>
#include <freertos/FreeRTOS.h>
#include <freertos/task.h>
#include <tinyvote_esp.h>

#include "camera.h"

void app_main(void) {
    tv_board port = {.name = "esp-idf-camera"};
    ESP_ERROR_CHECK(tv_esp_console(&port));
    if (!camera_start(&port)) return;
    for (;;) {
        camera_step(esp_log_timestamp());
        vTaskDelay(1);
    }
}
