// Loading, classifying, detecting and presence.
#include "checks.h"

static void check_loading(buffer file) {
    tv_model *model = load(file), copy = *model, zeroed = {{0}};
    tv_model_info info;
    buffer scratch = scratch_for(model), name = allocate(4);
    char *text = (char *)name.bytes;
    size_t size;
    OK(tv_model_describe(model, &info));
    CHECK(info.kind == TV_KIND_TABLE && info.columns == 5 && info.classes == 2);
    OK(tv_model_class_name(model, 0, text, 4));
    CHECK(strcmp(text, "off") == 0);
    GIVES(TV_ERROR_BUFFER, tv_model_class_name(model, 0, text, 3));
    GIVES(TV_ERROR_OPTIONS, tv_model_class_name(model, 2, text, 4));
    OK(tv_self_test(model, scratch.bytes, scratch.size));
    GIVES(TV_ERROR_BUFFER, tv_self_test(model, scratch.bytes, scratch.size - 1));

    GIVES(TV_ERROR_UNINITIALISED, tv_model_describe(&copy, &info));
    GIVES(TV_ERROR_UNINITIALISED, tv_model_describe(&zeroed, &info));
    GIVES(TV_ERROR_UNINITIALISED, tv_classifier_self_test((tv_classifier *)model));
    REFUSES_NULL(tv_model_describe(NULL, &info));
    REFUSES_NULL(tv_model_describe(model, NULL));
    REFUSES_NULL(tv_model_class_name(NULL, 0, text, 4));
    REFUSES_NULL(tv_model_class_name(model, 0, NULL, 4));
    REFUSES_NULL(tv_scratch_size(NULL, &size));
    REFUSES_NULL(tv_scratch_size(model, NULL));
    REFUSES_NULL(tv_self_test(NULL, scratch.bytes, scratch.size));
    REFUSES_NULL(tv_self_test(model, NULL, scratch.size));
    REFUSES_NULL(tv_model_load(NULL, file.bytes, file.size));
    REFUSES_NULL(tv_model_load(model, NULL, file.size));
    GIVES(TV_ERROR_UNINITIALISED, tv_model_describe(model, &info));

    for (size = 0; size < file.size; size++) {
        buffer cut = allocate(size);
        memcpy(cut.bytes, file.bytes, size);
        CHECK(tv_model_load(model, cut.bytes, size) < 0);
    }
    GIVES(TV_ERROR_NOT_A_MODEL, tv_model_load(model, file.bytes + 1, file.size - 1));
    file.bytes[99] ^= 1;
    GIVES(TV_ERROR_DAMAGED, tv_model_load(model, file.bytes, file.size));
}

static void check_classifying(const tv_model *table, const tv_model *image, const tv_frame *frame) {
    tv_classifier *classifier = NEW(tv_classifier);
    tv_decision *decision = NEW(tv_decision);
    tv_reading row[] = {tv_category(1), tv_number(0.5f), tv_missing(), tv_number(-1), tv_number(9)};
    buffer scratch = scratch_for(table);
    REFUSES_NULL(tv_classifier_init(NULL, table, scratch.bytes, scratch.size));
    REFUSES_NULL(tv_classifier_init(classifier, NULL, scratch.bytes, scratch.size));
    REFUSES_NULL(tv_classifier_init(classifier, table, NULL, scratch.size));
    GIVES(TV_ERROR_BUFFER, tv_classifier_init(classifier, table, scratch.bytes, scratch.size - 1));
    GIVES(TV_ERROR_UNINITIALISED, tv_classify(classifier, row, 5, decision));
    OK(tv_classifier_init(classifier, table, scratch.bytes, scratch.size));
    OK(tv_classify(classifier, row, 5, decision));
    CHECK(decision->class_id < 2 && decision->score >= 0 && !decision->rule_fired && !decision->unsure);
    OK(tv_classifier_self_test(classifier));
    GIVES(TV_ERROR_READING_COUNT, tv_classify(classifier, row, 4, decision));
    GIVES(TV_ERROR_READING_KIND, tv_classify(classifier, row + 1, 4, decision));
    GIVES(TV_ERROR_WRONG_MODEL, tv_classify_frame(classifier, frame, decision));
    REFUSES_NULL(tv_classifier_self_test(NULL));
    REFUSES_NULL(tv_classify(NULL, row, 5, decision));
    REFUSES_NULL(tv_classify(classifier, NULL, 5, decision));
    REFUSES_NULL(tv_classify(classifier, row, 5, NULL));

    tv_reading whole[] = {tv_category(1), tv_number(0), tv_number(1), tv_number(200), tv_number(0)};
    int32_t integers[] = {1, 0, 1, 200, 0};
    uint8_t bytes[] = {1, 0, 1, 200, 0};
    OK(tv_classify(classifier, whole, 5, decision));
    tv_decision expected = *decision;
    OK(tv_classify_floats(classifier, (float[]){1, 0, 1, 200, 0}, 5, decision));
    CHECK(decision->class_id == expected.class_id && decision->score == expected.score);
    REFUSES_NULL(tv_classify_floats(classifier, NULL, 5, decision));
    OK(tv_classify_integers(classifier, integers, 5, decision));
    CHECK(decision->class_id == expected.class_id && decision->score == expected.score);
    OK(tv_classify_bytes(classifier, bytes, 5, decision));
    CHECK(decision->class_id == expected.class_id && decision->score == expected.score);
    GIVES(TV_ERROR_READING_COUNT, tv_classify_integers(classifier, integers, 4, decision));
    GIVES(TV_ERROR_READING_COUNT, tv_classify_bytes(classifier, bytes, 4, decision));
    REFUSES_NULL(tv_classify_integers(classifier, NULL, 5, decision));
    REFUSES_NULL(tv_classify_bytes(classifier, NULL, 5, decision));

    scratch = scratch_for(image);
    OK(tv_classifier_init(classifier, image, scratch.bytes, scratch.size));
    OK(tv_classify_frame(classifier, frame, decision));
    CHECK(decision->class_id < 2);
    REFUSES_NULL(tv_classify_frame(NULL, frame, decision));
    REFUSES_NULL(tv_classify_frame(classifier, NULL, decision));
    REFUSES_NULL(tv_classify_frame(classifier, frame, NULL));
}

static void check_frames(const tv_frame *frame) {
    // Two padded rows of two pixels.
    const uint8_t stored[] = {0xF8, 0x00, 0x00, 0x1F, 0, 0, 0xFF, 0xFF, 0x00, 0x00};
    const uint8_t upright[][4] = {{76, 29, 255, 0}, {0xF8, 0, 0xFF, 0}, {0, 0x1F, 0xFF, 0}};
    tv_frame small = {.pixels = stored, .size = sizeof stored, .width = 2, .height = 2, .stride = 6};
    buffer grey = allocate(4);
    for (small.format = TV_RGB565_BE; small.format <= TV_UYVY; small.format++) {
        OK(tv_frame_to_grey(&small, grey.bytes, 4));
        CHECK(memcmp(grey.bytes, upright[small.format - TV_RGB565_BE], 4) == 0);
    }
    GIVES(TV_ERROR_FRAME_LAYOUT, tv_frame_to_grey(&small, grey.bytes, 4));
    small.format = 0;
    GIVES(TV_ERROR_FRAME_LAYOUT, tv_frame_to_grey(&small, grey.bytes, 4));
    small.format = TV_RGB565_BE, small.turns = 1, small.mirror = true;
    OK(tv_frame_to_grey(&small, grey.bytes, 4));
    CHECK(memcmp(grey.bytes, (uint8_t[]){76, 255, 29, 0}, 4) == 0);
    GIVES(TV_ERROR_BUFFER, tv_frame_to_grey(&small, grey.bytes, 3));
    small.size--;
    GIVES(TV_ERROR_FRAME_LENGTH, tv_frame_to_grey(&small, grey.bytes, 4));
    small.pixels = NULL;
    REFUSES_NULL(tv_frame_to_grey(&small, grey.bytes, 4));
    small.turns = 4;
    GIVES(TV_ERROR_FRAME_LAYOUT, tv_frame_to_grey(&small, grey.bytes, 4));
    REFUSES_NULL(tv_frame_to_grey(NULL, grey.bytes, 4));
    REFUSES_NULL(tv_frame_to_grey(frame, NULL, 4));
}

static size_t count_with(const tv_model *face, const tv_frame *frame, tv_scan_options options) {
    tv_detector *detector = NEW(tv_detector);
    tv_box boxes[12];
    tv_found found;
    size_t size;
    OK(tv_detector_scratch_size(face, 160, 120, &options, &size));
    OK(tv_detector_init(detector, face, 160, 120, &options, allocate(size).bytes, size));
    OK(tv_detect(detector, frame, boxes, 12, &found));
    return found.count;
}

static void check_detecting(const tv_model *face, const tv_model *table, const tv_frame *frame) {
    tv_detector *detector = NEW(tv_detector);
    tv_box *boxes = malloc(12 * sizeof *boxes), *best = NEW(tv_box);
    tv_found *found = NEW(tv_found);
    buffer scratch = scratch_for(face);
    size_t size, slices = 0;
    OK(tv_self_test(face, scratch.bytes, scratch.size));
    OK(tv_detector_scratch_size(face, 160, 120, NULL, &size));
    scratch = allocate(size);
    GIVES(TV_ERROR_BUFFER, tv_detector_init(detector, face, 160, 120, NULL, scratch.bytes, size - 1));
    GIVES(TV_ERROR_WRONG_MODEL, tv_detector_init(detector, table, 160, 120, NULL, scratch.bytes, size));
    REFUSES_NULL(tv_detector_scratch_size(NULL, 160, 120, NULL, &size));
    REFUSES_NULL(tv_detector_scratch_size(face, 160, 120, NULL, NULL));
    REFUSES_NULL(tv_detector_init(NULL, face, 160, 120, NULL, scratch.bytes, size));
    REFUSES_NULL(tv_detector_init(detector, NULL, 160, 120, NULL, scratch.bytes, size));
    REFUSES_NULL(tv_detector_init(detector, face, 160, 120, NULL, NULL, size));
    OK(tv_detector_init(detector, face, 160, 120, NULL, scratch.bytes, size));

    OK(tv_detect(detector, frame, boxes, 12, found));
    CHECK(found->count > 0 && !found->dropped);
    for (tv_box *b = boxes; b < boxes + found->count; b++) {
        printf(" %d,%d,%d,%d,%d", b->rect.x, b->rect.y, b->rect.width, b->rect.height, b->score);
    }
    OK(tv_detect(detector, frame, best + 1, 0, found));
    CHECK(found->count == 0 && found->dropped);
    GIVES(TV_PENDING, tv_detect_slice(detector, frame, 1000, best, 1, found));
    OK(tv_detector_restart(detector));
    while (tv_detect_slice(detector, frame, 1000, best, 1, found) == TV_PENDING) slices++;
    CHECK(slices > 10 && found->count == 1 && memcmp(best, boxes, sizeof *best) == 0);

    tv_frame turned = *frame;
    turned.turns = 1;
    GIVES(TV_ERROR_FRAME_SIZE, tv_detect(detector, &turned, best, 1, found));
    REFUSES_NULL(tv_detector_restart(NULL));
    for (int i = 0; i < 4; i++) {
        tv_detector *d = i == 0 ? NULL : detector;
        const tv_frame *f = i == 1 ? NULL : frame;
        REFUSES_NULL(tv_detect(d, f, i == 2 ? NULL : best, 1, i == 3 ? NULL : found));
        REFUSES_NULL(tv_detect_slice(d, f, 9, i == 2 ? NULL : best, 1, i == 3 ? NULL : found));
    }

    tv_scan_options options = tv_scan_defaults();
    options.use_threshold = true, options.threshold = best->score;
    CHECK(count_with(face, frame, options) > 0);
    options.threshold++;
    CHECK(count_with(face, frame, options) == 0);
    options = tv_scan_defaults(), options.region = (tv_rect){0, 0, 5, 5};
    CHECK(count_with(face, frame, options) == 0);
    options = tv_scan_defaults(), options.min_width = 200;
    CHECK(count_with(face, frame, options) == 0);
    options.max_width = 100;
    GIVES(TV_ERROR_OPTIONS, tv_detector_scratch_size(face, 160, 120, &options, &size));

    uint16_t *class = NEW(uint16_t);
    GIVES(TV_ERROR_OPTIONS, tv_detector_scratch_size_tilted(face, 160, 120, NULL, 46, &size));
    OK(tv_detector_scratch_size_tilted(face, 160, 120, NULL, 45, &size));
    OK(tv_detector_init_tilted(detector, face, 160, 120, NULL, 45, allocate(size).bytes, size));
    OK(tv_detect_classes(detector, frame, best, class, 1, found));
    CHECK(found->count == 1 && *class == 1);
    *class = 0;
    while (tv_detect_classes_slice(detector, frame, 9000, boxes, class, 1, found) == TV_PENDING) {}
    CHECK(*class == 1 && memcmp(best, boxes, sizeof *best) == 0);
}

static void check_presence(const tv_frame *frame) {
    tv_presence *presence = NEW(tv_presence);
    tv_presence_options options = tv_presence_defaults();
    tv_scene scene;
    bool scan;
    options.needed = 4;
    GIVES(TV_ERROR_OPTIONS, tv_presence_init(presence, &options));
    options.needed = 1, options.fault_after = 1;
    OK(tv_presence_init(presence, &options));
    OK(tv_presence_look(presence, frame, &scan));
    OK(tv_presence_scanned(presence, true));
    OK(tv_presence_scene(presence, &scene));
    CHECK(scan && scene == TV_PRESENT);
    OK(tv_presence_capture_failed(presence));
    OK(tv_presence_scene(presence, &scene));
    CHECK(scene == TV_DEAD);
    REFUSES_NULL(tv_presence_init(NULL, &options));
    REFUSES_NULL(tv_presence_look(NULL, frame, &scan));
    REFUSES_NULL(tv_presence_look(presence, NULL, &scan));
    REFUSES_NULL(tv_presence_look(presence, frame, NULL));
    REFUSES_NULL(tv_presence_scanned(NULL, true));
    REFUSES_NULL(tv_presence_capture_failed(NULL));
    REFUSES_NULL(tv_presence_scene(NULL, &scene));
    REFUSES_NULL(tv_presence_scene(presence, NULL));
}

void check_inference(void) {
    buffer person = read_file("person.grey");
    tv_frame frame = {
        .pixels = person.bytes, .size = person.size, .width = 160, .height = 120, .format = TV_GREY};
    const tv_model *table = load(read_file("first.tvm"));
    check_loading(read_file("first.tvm"));
    check_classifying(table, load(read_file("image.tvm")), &frame);
    check_frames(&frame);
    check_detecting(load(read_file("face.tvm")), table, &frame);
    check_presence(&frame);
}
