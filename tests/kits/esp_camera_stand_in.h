// As much of esp32-camera as the kit uses, and of the C library as its example does.
#pragma once
#include "esp_stand_in.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { PIXFORMAT_RGB565, PIXFORMAT_YUV422, PIXFORMAT_YUV420, PIXFORMAT_GRAYSCALE, PIXFORMAT_JPEG, PIXFORMAT_RGB888 } pixformat_t;
typedef enum { FRAMESIZE_QQVGA = 1 } framesize_t;
enum { LEDC_TIMER_0, LEDC_CHANNEL_0 = 0, CAMERA_FB_IN_DRAM = 1, CAMERA_GRAB_LATEST = 1, OV3660_PID = 0x3660 };
typedef struct {
    int pin_pwdn, pin_reset, pin_xclk, pin_sccb_sda, pin_sccb_scl, pin_vsync, pin_href, pin_pclk;
    int pin_d0, pin_d1, pin_d2, pin_d3, pin_d4, pin_d5, pin_d6, pin_d7;
    int xclk_freq_hz, ledc_timer, ledc_channel, fb_count, fb_location, grab_mode;
    pixformat_t pixel_format;
    framesize_t frame_size;
} camera_config_t;
typedef struct { uint8_t *buf; size_t len, width, height; pixformat_t format; } camera_fb_t;
typedef struct sensor { struct { uint16_t PID; } id; int (*set_vflip)(struct sensor *sensor, int enable); } sensor_t;

esp_err_t esp_camera_init(const camera_config_t *config);
sensor_t *esp_camera_sensor_get(void);
camera_fb_t *esp_camera_fb_get(void);
void esp_camera_fb_return(camera_fb_t *fb);

void *calloc(size_t count, size_t size);
int snprintf(char *line, size_t size, const char *format, ...);

#ifdef __cplusplus
}
#endif
