// A camera that plays the file FILM: frames of 160x120, each after a byte that gives its format. It
// takes a fifth of a second for each, and stays on the last.
#include "esp_camera_stand_in.h"
#include <stdarg.h>

__asm(".pushsection .data\nfilm: .incbin \"" FILM "\"\nfilm_end:\n.popsection");
extern uint8_t film[], film_end[];

static uint8_t *next = film;
static camera_fb_t buffer;
static bool upright, lent, just_taken;
static uint32_t now_ms = 1000;

static int flip(sensor_t *sensor, int enable) { return !(upright = sensor && enable); }

esp_err_t esp_camera_init(const camera_config_t *config) {
    bool is_xiao = config->pin_xclk == 10 && config->pin_d0 == 15 && config->pin_d7 == 48;
    return is_xiao && config->frame_size == FRAMESIZE_QQVGA ? ESP_OK : ESP_FAIL;
}

sensor_t *esp_camera_sensor_get(void) {
    static sensor_t sensor = {{OV3660_PID}, flip};
    return &sensor;
}

camera_fb_t *esp_camera_fb_get(void) {
    if (lent || !upright) return NULL;
    if (next < film_end) {
        size_t bytes = *next == PIXFORMAT_RGB888 ? 3 : *next < PIXFORMAT_YUV420 ? 2 : 1;
        buffer = (camera_fb_t){next + 1, 160 * 120 * bytes, 160, 120, *next};
        next += 1 + buffer.len;
    }
    lent = just_taken = true;
    return &buffer;
}

void esp_camera_fb_return(camera_fb_t *fb) { lent = fb != &buffer; }

uint32_t esp_log_timestamp(void) {
    now_ms += just_taken ? 200 : 10;
    just_taken = false;
    return now_ms;
}

void *calloc(size_t count, size_t size) {
    static uint8_t heap[160 * 1024];
    static size_t used;
    used += count * size;
    return used <= sizeof heap ? heap + used - count * size : NULL;
}

static char *digits(char *to, uint32_t number) {
    if (number >= 10) to = digits(to, number / 10);
    *to = '0' + number % 10;
    return to + 1;
}

// It knows %s, %d and %u, and cuts nothing short. A whole line goes to standard error too.
int snprintf(char *line, size_t size, const char *format, ...) {
    char *to = line;
    va_list values;
    va_start(values, format);
    for (; *format; format++) {
        if (*format != '%') {
            *to++ = *format;
            continue;
        }
        while (*format < 'a') format++;
        if (*format != 's') to = digits(to, va_arg(values, uint32_t));
        else for (const char *text = va_arg(values, const char *); *text;) *to++ = *text++;
    }
    va_end(values);
    *to = 0;
    if (to >= line + size) machine_exit();
    if (to[-1] == '\n') machine_say(line);
    return to - line;
}
