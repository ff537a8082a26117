#include "checks.h"

enum { VALUES = 18 * 22 * 3, NPY_HEADER = 128, BUDGET = 5000 };

// The second region is the frame's first 50 rows, which `plain` classifies as a frame of their own.
static void check_regions(tv_classifier *plain, tv_frame frame) {
    const tv_model *model = load(read_file("regions.tvm"));
    buffer scratch = scratch_for(model);
    tv_classifier *classifier = NEW(tv_classifier);
    tv_decision *decision = NEW(tv_decision), *expected = NEW(tv_decision);
    tv_rect rect;
    size_t count;
    char name[4];
    OK(tv_model_region_count(model, &count));
    GIVES(TV_ERROR_BUFFER, tv_model_region(model, 0, &rect, name, sizeof name));
    OK(tv_model_region(model, 1, &rect, name, sizeof name));
    CHECK(count == 2 && strcmp(name, "top") == 0 && rect.width == 160 && rect.height == 50);

    tv_frame top = frame;
    top.height = 50;
    top.size = 160 * 50;
    OK(tv_classify_frame(plain, &top, expected));
    OK(tv_classifier_init(classifier, model, scratch.bytes, scratch.size));
    OK(tv_classify_region(classifier, model, &frame, 1, decision));
    CHECK(decision->score == expected->score && decision->class_id == expected->class_id);
    decision->score = -1;
    while (tv_classify_region_slice(classifier, model, &frame, 1, BUDGET, decision) == TV_PENDING) {}
    CHECK(decision->score == expected->score);
    GIVES(TV_ERROR_WRONG_MODEL, tv_classify_frame(classifier, &frame, decision));
    GIVES(TV_ERROR_OPTIONS, tv_classify_region(classifier, model, &frame, 2, decision));
    GIVES(TV_ERROR_FRAME_SIZE, tv_classify_region(classifier, model, &top, 1, decision));
    REFUSES_NULL(tv_classify_region(classifier, NULL, &frame, 1, decision));
}

void check_trunks(void) {
    const tv_model *model = load(read_file("trunk.tvm"));
    buffer scratch = scratch_for(model), person = read_file("person.grey");
    tv_classifier *classifier = NEW(tv_classifier);
    tv_decision *whole = NEW(tv_decision);
    tv_frame frame = {
        .pixels = person.bytes, .size = person.size, .width = 160, .height = 120, .format = TV_GREY};
    OK(tv_classifier_init(classifier, model, scratch.bytes, scratch.size));
    OK(tv_classifier_self_test(classifier));
    OK(tv_classify_frame(classifier, &frame, whole));
    tv_decision *sliced = NEW(tv_decision);
    int slices = 0;
    while (tv_classify_frame_slice(classifier, &frame, BUDGET, sliced) == TV_PENDING) slices++;
    CHECK(slices > 5 && sliced->score == whole->score && sliced->class_id == whole->class_id);

    int8_t *tensor = (int8_t *)allocate(VALUES).bytes, *outputs = (int8_t *)allocate(3).bytes;
    memcpy(tensor, read_file("tensors.npy").bytes + NPY_HEADER, VALUES);
    GIVES(TV_ERROR_READING_COUNT, tv_classify_tensor(classifier, tensor, VALUES - 1, whole));
    REFUSES_NULL(tv_classify_tensor(classifier, NULL, VALUES, whole));
    OK(tv_classify_tensor(classifier, tensor, VALUES, whole));
    while (tv_classify_tensor_slice(classifier, tensor, VALUES, BUDGET, sliced) == TV_PENDING) {}
    CHECK(sliced->score == whole->score);

    char line[20];
    GIVES(TV_ERROR_BUFFER, tv_classifier_outputs(classifier, outputs, 2));
    OK(tv_classifier_outputs(classifier, outputs, 3));
    int length = sprintf(line, "%d,%d,%d\n", outputs[0], outputs[1], outputs[2]);
    CHECK(memcmp(line, read_file("outputs.csv").bytes, (size_t)length) == 0);
    check_regions(classifier, frame);
}
