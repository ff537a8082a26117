// The heart of a device that classifies its sensors, and lets a PC record them and replace the
// model. The Zephyr and ESP-IDF examples give it their flash and port. Include it in one file.
#pragma once
#include <tinyvote.h>

static uint8_t sensors_work[4096], sensors_scratch[4096];
static tv_store sensors_store;
static tv_link sensors_link;

static tv_status sensors_start(const tv_flash *flash, const tv_board *board,
                               const char *const *names, const float *readings, size_t count) {
    tv_status status = tv_store_open(&sensors_store, flash, NULL, sensors_work, sizeof sensors_work);
    if (status == TV_OK) status = tv_link_init(&sensors_link, board);
    return status == TV_OK ? tv_link_sensors(&sensors_link, names, readings, count) : status;
}

// Answers the PC, and classifies `readings`. Returns the class or the error if that has changed.
static const char *sensors_step(const float *readings, size_t count) {
    static tv_model model;
    static tv_classifier classifier;
    static tv_status loaded = TV_PENDING;
    static int32_t last = INT32_MIN;
    static char name[256];

    tv_served served = TV_SERVED_NOTHING;
    tv_link_serve(&sensors_link, &sensors_store, sensors_work, sizeof sensors_work, &served);
    if (served == TV_SERVED_NEW_MODEL || loaded == TV_PENDING) {
        loaded = tv_store_model(&sensors_store, &model);
        if (loaded == TV_OK) {
            loaded = tv_classifier_init(&classifier, &model, sensors_scratch, sizeof sensors_scratch);
            last = INT32_MIN;
        }
    }

    tv_decision decision = {0};
    tv_status status = loaded;
    if (status == TV_OK) status = tv_classify_floats(&classifier, readings, count, &decision);
    int32_t now = status == TV_OK ? decision.class_id : status;
    if (now == last) return NULL;
    last = now;
    if (status == TV_OK) status = tv_model_class_name(&model, decision.class_id, name, sizeof name);
    return status == TV_OK ? name : tv_status_text(status);
}
