// Espressif's esp32-camera, as tinyvote.h wants it. Only a program that includes this needs that.
#pragma once
#include <esp_camera.h>
#include <tinyvote.h>

// Where a board has its camera. A pin that it lacks is -1.
typedef struct tv_esp_camera_pins {
    int8_t power_down, reset, xclk, sda, scl, vsync, href, pclk;
    // From D0, which schematics call Y2.
    int8_t data[8];
} tv_esp_camera_pins;

// AI-Thinker's ESP32-CAM, and Seeed's XIAO ESP32S3 Sense.
#define TV_ESP_AI_THINKER {32, -1, 0, 26, 27, 25, 23, 22, {5, 18, 19, 21, 36, 39, 34, 35}}
#define TV_ESP_XIAO_S3_SENSE {-1, -1, 10, 40, 39, 38, 47, 13, {15, 17, 18, 16, 14, 12, 11, 48}}

// Starts the camera with two buffers in internal RAM, so that the next frame comes during a scan.
static inline esp_err_t tv_esp_camera_start(const tv_esp_camera_pins *pins, pixformat_t format, framesize_t size) {
    static camera_config_t config;
    config.pin_pwdn = pins->power_down, config.pin_reset = pins->reset, config.pin_xclk = pins->xclk;
    config.pin_sccb_sda = pins->sda, config.pin_sccb_scl = pins->scl;
    config.pin_vsync = pins->vsync, config.pin_href = pins->href, config.pin_pclk = pins->pclk;
    config.pin_d0 = pins->data[0], config.pin_d1 = pins->data[1], config.pin_d2 = pins->data[2];
    config.pin_d3 = pins->data[3], config.pin_d4 = pins->data[4], config.pin_d5 = pins->data[5];
    config.pin_d6 = pins->data[6], config.pin_d7 = pins->data[7];
    config.xclk_freq_hz = 20000000, config.ledc_timer = LEDC_TIMER_0, config.ledc_channel = LEDC_CHANNEL_0;
    config.pixel_format = format, config.frame_size = size;
    config.fb_count = 2, config.fb_location = CAMERA_FB_IN_DRAM, config.grab_mode = CAMERA_GRAB_LATEST;
    esp_err_t error = esp_camera_init(&config);
    if (error != ESP_OK) return error;
    // This sensor starts upside down.
    sensor_t *sensor = esp_camera_sensor_get();
    if (sensor->id.PID == OV3660_PID) sensor->set_vflip(sensor, 1);
    return ESP_OK;
}

// `level` in a range that starts at `low` and has so many `steps`, in one that has 255.
static inline uint8_t tv_esp_full_range(int level, int low, int steps) {
    int full = ((level - low) * 255 + steps / 2) / steps;
    return full < 0 ? 0 : full > 255 ? 255 : full;
}

// Describes the picture in `buffer`. Call it once for each: the driver's RGB888 is blue first and its
// YUV of limited range, so those are converted in place. JPEG gives TV_ERROR_FRAME_LAYOUT.
static inline tv_status tv_esp_camera_frame(camera_fb_t *buffer, tv_frame *frame) {
    uint8_t *bytes = buffer->buf;
    tv_frame made = {bytes, buffer->len, (uint16_t)buffer->width, (uint16_t)buffer->height, 0, 0, false, 0};
    switch (buffer->format) {
    case PIXFORMAT_GRAYSCALE:
        made.format = TV_GREY;
        break;
    case PIXFORMAT_RGB565:
        made.format = TV_RGB565_BE;
        break;
    case PIXFORMAT_YUV422:
        made.format = TV_YUYV;
        for (size_t at = 0; at + 2 <= buffer->len; at += 2) {
            bytes[at] = tv_esp_full_range(bytes[at], 16, 219);
            bytes[at + 1] = tv_esp_full_range(bytes[at + 1], 16, 224);
        }
        break;
    case PIXFORMAT_RGB888:
        made.format = TV_RGB888;
        for (size_t at = 0; at + 3 <= buffer->len; at += 3) {
            uint8_t blue = bytes[at];
            bytes[at] = bytes[at + 2];
            bytes[at + 2] = blue;
        }
        break;
    default:
        return TV_ERROR_FRAME_LAYOUT;
    }
    *frame = made;
    return TV_OK;
}
