// A map of patches, and learning on the device.
#include "checks.h"

static void check_map(void) {
    const tv_model *model = load(read_file("patches.tvm"));
    buffer scratch = scratch_for(model), plate = read_file("plate.grey");
    tv_classifier *classifier = NEW(tv_classifier);
    tv_decision *decision = NEW(tv_decision);
    tv_map *map = NEW(tv_map);
    tv_frame frame = {.pixels = plate.bytes, .size = plate.size, .width = 64, .height = 64, .format = TV_GREY};
    OK(tv_classifier_init(classifier, model, scratch.bytes, scratch.size));
    OK(tv_classify_frame(classifier, &frame, decision));
    REFUSES_NULL(tv_classifier_map(classifier, 64, 64, NULL));
    OK(tv_classifier_map(classifier, 64, 64, map));
    CHECK(map->across == 8 && map->down == 8 && decision->class_id == 1 && map->worst_score == decision->score);
    // The screw at 44,44 is missing.
    CHECK(abs(map->worst.x - 40) <= 8 && abs(map->worst.y - 40) <= 8 && map->worst.width == 8);
    CHECK(map->scores[map->worst.y + map->worst.x / 8] == decision->score && map->scores[0] < 0);
}

// Loads the store's model, and returns its class for the pump under load.
static uint16_t loaded(tv_store *store, tv_model *model, tv_classifier *classifier, buffer scratch) {
    const float readings[] = {90, 13, 40};
    tv_decision decision;
    OK(tv_store_model(store, model));
    OK(tv_classifier_init(classifier, model, scratch.bytes, scratch.size));
    OK(tv_classifier_self_test(classifier));
    OK(tv_classify_floats(classifier, readings, 3, &decision));
    return decision.class_id;
}

void check_lessons(void) {
    check_map();
    buffer file = read_file("pump.tvm"), scratch = scratch_for(load(file));
    tv_flash flash = new_flash(1024);
    tv_store *store = NEW(tv_store);
    tv_model *model = NEW(tv_model);
    tv_classifier *classifier = NEW(tv_classifier);
    tv_lesson *lesson = NEW(tv_lesson);
    tv_progress *progress = NEW(tv_progress);
    OK(tv_store_open(store, &flash, NULL, scratch.bytes, scratch.size));
    OK(update_with(store, file, scratch));
    CHECK(loaded(store, model, classifier, scratch) == 1);
    GIVES(TV_ERROR_WRONG_MODEL, tv_classifier_map(classifier, 64, 64, NEW(tv_map)));

    size_t size;
    OK(tv_lesson_size(model, &size));
    buffer memory = allocate(size);
    GIVES(TV_ERROR_BUFFER, tv_lesson_init(lesson, model, false, memory.bytes, size - 1));
    GIVES(TV_ERROR_UNINITIALISED, tv_lesson_learn(lesson, classifier, progress));
    GIVES(TV_ERROR_WRONG_MODEL, tv_lesson_init(lesson, load(read_file("first.tvm")), false, memory.bytes, size));
    OK(tv_lesson_init(lesson, model, false, memory.bytes, size));
    GIVES(TV_ERROR_FEW_EXAMPLES, tv_store_keep(store, lesson));
    do OK(tv_lesson_learn(lesson, classifier, progress));
    while (progress->wanted > 0);
    CHECK(progress->examples == 200);
    OK(tv_store_keep(store, lesson));
    CHECK(loaded(store, model, classifier, scratch) == 0);

    // The second change after this erases what the classifier borrows.
    OK(tv_store_keep(store, lesson));
    OK(tv_store_forget(store));
    GIVES(TV_ERROR_STALE, tv_classifier_self_test(classifier));
    CHECK(loaded(store, model, classifier, scratch) == 1);
}
