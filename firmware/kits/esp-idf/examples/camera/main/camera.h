// The heart of a camera that self-tests its model, detects, tracks and prints events, and takes new
// models from the `tinyvote` command. The ESP-IDF and Arduino examples share it.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <tinyvote_esp.h>
#include <tinyvote_esp_camera.h>

#if CONFIG_IDF_TARGET_ESP32S3
static const tv_esp_camera_pins camera_pins = TV_ESP_XIAO_S3_SENSE;
#else
static const tv_esp_camera_pins camera_pins = TV_ESP_AI_THINKER;
#endif
// For a model that was trained in colour, take PIXFORMAT_RGB565.
static const pixformat_t camera_format = PIXFORMAT_GRAYSCALE;
static const framesize_t camera_size = FRAMESIZE_QQVGA;

enum {
    // Each of the link's buffer and the model's scratch. They are apart, so that a host that polls for
    // events does not stop the camera.
    CAMERA_RAM = 64 * 1024,
    // More bytes than this in one step are an upload or a download. Frames then wait until the link
    // has been quiet for so long, or each packet would wait for a scan.
    CAMERA_BULK = 100,
    CAMERA_QUIET_MS = 100,
};

static struct {
    tv_board port;
    tv_store store;
    tv_link link;
    tv_model model;
    tv_model_info info;
    tv_classifier classifier;
    tv_events events;
    // Why there is no model to run, and the last fault that was printed.
    tv_status missing, reported;
    uint8_t *work, *scratch;
    size_t traffic;
    uint32_t busy_ms;
} camera;

// The link drops whatever is not a packet, so text may share its port.
static void camera_say(const char *what, const char *detail) {
    char line[128];
    int length = snprintf(line, sizeof line, "%.20s %.100s\n", what, detail);
    camera.port.write(camera.port.context, (const uint8_t *)line, length);
}

static void camera_happened(void *unused, const tv_event *event) {
    static const char *const kinds[] = {"start", "end", "forward", "back", "enter", "exit"};
    char name[256] = "", detail[100];
    (void)unused;
    tv_model_class_name(&camera.model, event->class_id, name, sizeof name);
    snprintf(detail, sizeof detail, "%.40s place %d track %u count %u", name, event->place,
             (unsigned)event->track, (unsigned)event->count);
    camera_say(event->kind <= TV_EVENT_EXIT ? kinds[event->kind] : "event", event->place < 0 ? name : detail);
}

static int32_t camera_read(void *context) {
    int32_t byte = camera.port.read(context);
    camera.traffic += byte >= 0;
    return byte;
}

static bool camera_write(void *context, const uint8_t *bytes, size_t size) {
    camera.traffic += size;
    return camera.port.write(context, bytes, size);
}

static bool camera_snapshot(void *unused, uint8_t *grey, size_t size, uint16_t *width, uint16_t *height) {
    camera_fb_t *buffer = esp_camera_fb_get();
    tv_frame frame;
    (void)unused;
    if (!buffer) return false;
    bool taken = tv_esp_camera_frame(buffer, &frame) == TV_OK && tv_frame_to_grey(&frame, grey, size) == TV_OK;
    *width = buffer->width, *height = buffer->height;
    esp_camera_fb_return(buffer);
    return taken;
}

// Takes up the store's model, which has passed its self-test.
static tv_status camera_load(void) {
    tv_status status = tv_store_model(&camera.store, &camera.model);
    if (status == TV_OK) status = tv_model_describe(&camera.model, &camera.info);
    if (status == TV_OK) status = tv_events_init(&camera.events, &camera.model, camera_happened, NULL);
    if (status != TV_OK || camera.info.kind == TV_KIND_DETECTOR) return status;
    return tv_classifier_init(&camera.classifier, &camera.model, camera.scratch, CAMERA_RAM);
}

// Has a detector scan `frame`, or a classifier answer for it or for each of its regions.
static tv_status camera_look(const tv_frame *frame, uint32_t now_ms) {
    if (camera.info.kind == TV_KIND_DETECTOR) {
        return tv_events_watch(&camera.events, frame, NULL, camera.scratch, CAMERA_RAM, now_ms);
    }
    size_t regions = 0;
    tv_status status = tv_model_region_count(&camera.model, &regions);
    for (int at = regions ? 0 : -1; status == TV_OK && at < (int)regions; at++) {
        tv_decision decision;
        status = regions ? tv_classify_region(&camera.classifier, &camera.model, frame, at, &decision)
                         : tv_classify_frame(&camera.classifier, frame, &decision);
        if (status == TV_OK) status = tv_events_decided(&camera.events, &decision, at, now_ms);
    }
    return status;
}

static bool camera_fails(const char *why) {
    camera_say("error:", why);
    return false;
}

// Keeps models in the partition "models", and speaks on `port`. If it cannot start, it says why there.
static bool camera_start(const tv_board *port) {
    tv_board board = camera.port = *port;
    board.read = camera_read, board.write = camera_write, board.snapshot = camera_snapshot;
    tv_flash flash;
    if (tv_esp_flash("models", &flash) != ESP_OK) {
        return camera_fails("the partition table needs \"models\", with the flag \"encrypted\"");
    }
    if (tv_esp_camera_start(&camera_pins, camera_format, camera_size) != ESP_OK) {
        return camera_fails("the camera does not start; check its cable and camera_pins");
    }
    camera.work = (uint8_t *)calloc(CAMERA_RAM, 1), camera.scratch = (uint8_t *)calloc(CAMERA_RAM, 1);
    if (!camera.work || !camera.scratch) return camera_fails("there is too little RAM; lower CAMERA_RAM");
    tv_status status = tv_store_open(&camera.store, &flash, NULL, camera.work, CAMERA_RAM);
    if (status == TV_OK) status = tv_link_init(&camera.link, &board);
    if (status == TV_OK) status = tv_link_events(&camera.link, &camera.events);
    camera.missing = camera_load();
    return status == TV_OK || camera_fails(tv_status_text(status));
}

// Answers the PC, and looks at one frame. A fault is printed once.
static void camera_step(uint32_t now_ms) {
    tv_served served = TV_SERVED_NOTHING;
    camera.traffic = 0;
    tv_link_serve(&camera.link, &camera.store, camera.work, CAMERA_RAM, &served);
    if (served == TV_SERVED_NEW_MODEL) camera.missing = camera_load();
    if (camera.traffic > CAMERA_BULK) camera.busy_ms = now_ms;
    if (now_ms - camera.busy_ms < CAMERA_QUIET_MS) return;

    tv_status status = camera.missing;
    if (status == TV_OK) {
        camera_fb_t *buffer = esp_camera_fb_get();
        if (!buffer) {
            camera_fails("the camera gave no frame");
            return;
        }
        tv_frame frame;
        status = tv_esp_camera_frame(buffer, &frame);
        if (status == TV_OK) status = camera_look(&frame, now_ms);
        esp_camera_fb_return(buffer);
    }
    if (status != TV_OK && status != camera.reported) camera_fails(tv_status_text(status));
    camera.reported = status;
}
