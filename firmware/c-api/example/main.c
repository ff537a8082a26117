// Takes models over the link, and runs each new one. Two files stand in for sensors:
//
//   rows.txt     a row a line, of numbers, #N for category N, and ? for a missing value
//   frames.grey  grey frames of 160x120, end to end
//
// Results go to standard error, since on a PC standard output is the link.
#include "board.h"
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 160, HEIGHT = 120, MAX_COLUMNS = 256, MAX_BOXES = 8, SLICE = 20000 };

static uint8_t scratch[26 * 1024];
static uint8_t pixels[WIDTH * HEIGHT];
static const tv_frame frame = {
    .pixels = pixels, .size = sizeof pixels, .width = WIDTH, .height = HEIGHT, .format = TV_GREY};

// Returns an error to the caller.
#define TRY(call)                           \
    do {                                    \
        tv_status status = (call);          \
        if (status != TV_OK) return status; \
    } while (0)

static bool next_row(FILE *file, tv_reading *readings, size_t count) {
    char word[32];
    for (size_t i = 0; i < count; i++) {
        if (!file || fscanf(file, "%31s", word) != 1) return false;
        readings[i] = word[0] == '?'   ? tv_missing()
                      : word[0] == '#' ? tv_category((uint16_t)atoi(word + 1))
                                       : tv_number(strtof(word, NULL));
    }
    return true;
}

static bool next_frame(FILE *file) { return file && fread(pixels, sizeof pixels, 1, file) == 1; }

static tv_status classify(const tv_model *model, const tv_model_info *info, FILE *file) {
    static tv_classifier classifier;
    static tv_reading readings[MAX_COLUMNS];
    bool table = info->kind == TV_KIND_TABLE;
    if (table && info->columns > MAX_COLUMNS) return TV_ERROR_READING_COUNT;
    TRY(tv_classifier_init(&classifier, model, scratch, sizeof scratch));

    while (table ? next_row(file, readings, info->columns) : next_frame(file)) {
        tv_decision decision;
        char name[256];
        TRY(table ? tv_classify(&classifier, readings, info->columns, &decision)
                  : tv_classify_frame(&classifier, &frame, &decision));
        TRY(tv_model_class_name(model, decision.class_id, name, sizeof name));
        fprintf(stderr, "%s %ld %d%%\n", name, (long)decision.score,
                (int)(100 * tv_probability(decision.score)));
    }
    return TV_OK;
}

static tv_status detect(const tv_model *model, FILE *file) {
    static tv_detector detector;
    static tv_presence presence;
    TRY(tv_detector_init(&detector, model, WIDTH, HEIGHT, NULL, scratch, sizeof scratch));
    TRY(tv_presence_init(&presence, NULL));

    while (next_frame(file)) {
        tv_box boxes[MAX_BOXES];
        tv_found found = {0};
        tv_scene scene;
        bool scan;
        TRY(tv_presence_look(&presence, &frame, &scan));
        if (scan) {
            tv_status outcome;
            do { // Feed a watchdog here.
                outcome = tv_detect_slice(&detector, &frame, SLICE, boxes, MAX_BOXES, &found);
            } while (outcome == TV_PENDING);
            TRY(outcome);
            TRY(tv_presence_scanned(&presence, found.count > 0));
        }
        TRY(tv_presence_scene(&presence, &scene));
        fprintf(stderr, "wake=%d", scene == TV_PRESENT);
        for (const tv_box *box = boxes; box < boxes + found.count; box++) {
            fprintf(stderr, " %d,%d,%d,%d,%ld", box->rect.x, box->rect.y, box->rect.width,
                    box->rect.height, (long)box->score);
        }
        fputc('\n', stderr);
    }
    return TV_OK;
}

static tv_status run(const tv_store *store) {
    static tv_model model;
    tv_model_info info;
    TRY(tv_store_model(store, &model));
    TRY(tv_model_describe(&model, &info));
    fprintf(stderr, "model %08lx\n", (unsigned long)info.id);

    FILE *file = fopen(info.kind == TV_KIND_TABLE ? "rows.txt" : "frames.grey", "rb");
    tv_status outcome =
        info.kind == TV_KIND_DETECTOR ? detect(&model, file) : classify(&model, &info, file);
    if (file) fclose(file);
    return outcome;
}

static bool snapshot(void *context, uint8_t *grey, size_t size, uint16_t *width, uint16_t *height) {
    (void)context;
    *width = WIDTH;
    *height = HEIGHT;
    return tv_frame_to_grey(&frame, grey, size) == TV_OK;
}

static tv_status serve(void) {
    static uint8_t work[40 * 1024];
    static tv_store store;
    static tv_link link;
    const tv_flash flash = board_flash();
    const tv_board board = {
        .name = "c-example", .read = board_read, .write = board_write, .snapshot = snapshot};
    TRY(tv_store_open(&store, &flash, NULL, work, sizeof work));
    TRY(tv_link_init(&link, &board));

    for (tv_served served = TV_SERVED_NEW_MODEL;;) {
        if (served == TV_SERVED_NEW_MODEL) fprintf(stderr, "-- %s\n", tv_status_text(run(&store)));
        if (served == TV_SERVED_NOTHING) board_wait();
        TRY(tv_link_serve(&link, &store, work, sizeof work, &served));
    }
}

int main(void) {
    fprintf(stderr, "%s\n", tv_status_text(serve()));
    return EXIT_FAILURE;
}
