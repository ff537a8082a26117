#include "Tinyvote.h"

#include "TinyvoteStack.h"

bool Tinyvote::begin(const uint8_t *model, size_t size) {
  return started(tinyvoteDeep([&] {
    tv_status status = tv_model_load(&model_, model, size);
    return status == TV_OK ? tv_self_test(&model_, scratch_, size_) : status;
  }));
}

bool Tinyvote::begin(const tv_store &store) {
  return started(tinyvoteDeep([&] { return tv_store_model(&store, &model_); }));
}

bool Tinyvote::started(tv_status status) {
  tv_model_info info;
  if (status == TV_OK) status = tv_model_describe(&model_, &info);
  // For a detector this fails, and so leaves no earlier model behind.
  tv_status classifies = tv_classifier_init(&classifier_, &model_, scratch_, size_);
  if (status == TV_OK && info.kind != TV_KIND_DETECTOR) status = classifies;
  missing_ = status;
  return ok(status);
}

bool Tinyvote::classify(const float *values, size_t count) {
  return decided(tv_classify_floats(&classifier_, values, count, &decision_));
}

bool Tinyvote::classify(const tv_frame &frame) {
  return decided(tinyvoteDeep([&] { return tv_classify_frame(&classifier_, &frame, &decision_); }));
}

bool Tinyvote::push(const int32_t *values, size_t count) {
  tv_status status = tv_classify_sample(&classifier_, values, count, &decision_);
  return status == TV_PENDING ? ok(status) : decided(status);
}

float Tinyvote::value() const {
  float value = __builtin_nanf("");
  tv_decision_value(&model_, &decision_, &value);
  return value;
}

bool Tinyvote::decided(tv_status status) {
  label_[0] = 0;
  return ok(missing_) && ok(status == TV_ERROR_UNINITIALISED ? TV_ERROR_WRONG_MODEL : status) &&
         ok(tv_model_class_name(&model_, decision_.class_id, label_, sizeof label_));
}

int Tinyvote::detect(const tv_frame &frame, tv_box *boxes, size_t capacity) {
  tv_found found;
  bool sideways = frame.turns % 2;
  uint16_t width = sideways ? frame.height : frame.width;
  uint16_t height = sideways ? frame.width : frame.height;
  bool done = ok(missing_) && ok(tinyvoteDeep([&] {
    tv_detector detector;
    tv_status status = tv_detector_init(&detector, &model_, width, height, nullptr, scratch_, size_);
    return status == TV_OK ? tv_detect(&detector, &frame, boxes, capacity, &found) : status;
  }));
  return done ? static_cast<int>(found.count) : -1;
}
