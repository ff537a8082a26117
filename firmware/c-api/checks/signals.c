#include "checks.h"

enum { CHANNELS = 2 };

// Streams the samples of `input` to the model `name`, and compares each answer with the host's.
static tv_classifier *stream(const char *name, const char *answers, tv_task task) {
    const tv_model *model = load(read_file(name));
    buffer scratch = scratch_for(model), input = read_file("samples.bin"), expected = read_file(answers);
    tv_classifier *classifier = NEW(tv_classifier);
    tv_decision *decision = NEW(tv_decision);
    tv_model_info *info = NEW(tv_model_info);
    int32_t *sample = malloc(CHANNELS * sizeof *sample);
    OK(tv_model_describe(model, info));
    CHECK(info->kind == TV_KIND_SIGNAL && info->task == task && info->channels == CHANNELS);
    OK(tv_classifier_init(classifier, model, scratch.bytes, scratch.size));
    OK(tv_classifier_self_test(classifier));

    sample[0] = sample[1] = 999;
    GIVES(TV_ERROR_READING_COUNT, tv_classify_sample(classifier, sample, CHANNELS - 1, decision));
    REFUSES_NULL(tv_classify_sample(classifier, NULL, CHANNELS, decision));
    GIVES(TV_PENDING, tv_classify_sample(classifier, sample, CHANNELS, decision));
    OK(tv_classifier_restart(classifier));
    size_t compared = 0;
    for (size_t at = 0; at < input.size; at += CHANNELS * sizeof *sample) {
        memcpy(sample, input.bytes + at, CHANNELS * sizeof *sample);
        tv_status status = tv_classify_sample(classifier, sample, CHANNELS, decision);
        if (status == TV_PENDING) continue;
        OK(status);
        float answer = decision->score / (decision->class_id ? 4096.f : -4096.f);
        GIVES(task == TV_TASK_NUMBER ? TV_OK : TV_ERROR_WRONG_MODEL, tv_decision_value(model, decision, &answer));
        CHECK(compared < expected.size && memcmp(&answer, expected.bytes + compared, sizeof answer) == 0);
        compared += sizeof answer;
    }
    CHECK(compared == expected.size && compared > 0);

    int32_t *distances = malloc(info->columns * sizeof *distances), sum = 0;
    if (task == TV_TASK_NOVELTY) {
        GIVES(TV_ERROR_BUFFER, tv_classifier_outside(classifier, distances, info->columns - 1u));
        OK(tv_classifier_outside(classifier, distances, info->columns));
        for (int column = 0; column < info->columns; column++) sum += distances[column];
        CHECK(decision->class_id == 1 && sum > 4096);
    } else {
        GIVES(TV_ERROR_WRONG_MODEL, tv_classifier_outside(classifier, distances, info->columns));
    }
    return classifier;
}

void check_signals(void) {
    stream("number.tvm", "number.bin", TV_TASK_NUMBER);
    tv_classifier *classifier = stream("novelty.tvm", "novelty.bin", TV_TASK_NOVELTY);
    const float row[CHANNELS] = {0};
    GIVES(TV_ERROR_WRONG_MODEL, tv_classify_floats(classifier, row, CHANNELS, NEW(tv_decision)));
}
