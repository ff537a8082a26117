// tinyvote for C. Generated from firmware/c-api/src by cbindgen: do not edit.
//
// The library allocates nothing and has no global state. These rules hold for every function:
//
// - A pointer may be NULL only where that is said; otherwise NULL gives TV_ERROR_NULL. One that
//   is not NULL must be valid for its type or its stated size. Bytes may have any alignment.
// - A type whose one member is `opaque` is storage for an object. Initialise it where it will stay:
//   a copy, a zeroed one or one whose initialisation failed gives TV_ERROR_UNINITIALISED. It needs
//   no clean-up, and may be initialised again.
// - An object borrows what it was initialised with, the model's bytes and the scratch. After using
//   its scratch for anything else, initialise it again.
// - Buffers given to one call must not overlap. One object takes one call at a time, so a callback
//   or an interrupt must not use an object that a call is using.

#ifndef TINYVOTE_H
#define TINYVOTE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The bytes in each write.
#define TV_WRITE_SIZE 64

// What a call came to. Errors are negative, and later releases may add more.
enum tv_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Success.
  TV_OK = 0,
  // The scan is not over yet.
  TV_PENDING = 1,
  // A required pointer is NULL.
  TV_ERROR_NULL = -1,
  // The object is not initialised, or is a copy.
  TV_ERROR_UNINITIALISED = -2,
  // The model's bytes have changed since it was loaded.
  TV_ERROR_STALE = -3,
  // An option or an index is out of its range.
  TV_ERROR_OPTIONS = -4,
  // A scratch or another buffer is too small.
  TV_ERROR_BUFFER = -5,
  // The library refused, for a reason that has no code.
  TV_ERROR_OTHER = -6,
  // The bytes are not a model.
  TV_ERROR_NOT_A_MODEL = -10,
  // The model needs a newer library.
  TV_ERROR_VERSION = -11,
  // The model is cut short, damaged or malformed.
  TV_ERROR_DAMAGED = -12,
  // The model failed its self-test.
  TV_ERROR_SELF_TEST = -13,
  // The model is of the wrong kind for this call.
  TV_ERROR_WRONG_MODEL = -14,
  // The row does not have one reading for each column.
  TV_ERROR_READING_COUNT = -20,
  // A reading is not of its column's kind.
  TV_ERROR_READING_KIND = -21,
  // The frame's sides, stride, format or turn are not valid.
  TV_ERROR_FRAME_LAYOUT = -22,
  // The frame's size in bytes disagrees with its layout.
  TV_ERROR_FRAME_LENGTH = -23,
  // The detector was initialised, or the model's regions were drawn, for frames of another size.
  TV_ERROR_FRAME_SIZE = -24,
  // The flash is not two slots of whole pages.
  TV_ERROR_GEOMETRY = -30,
  // The flash failed to erase or write.
  TV_ERROR_FLASH = -31,
  // The model is longer than a slot, or than was announced.
  TV_ERROR_TOO_LARGE = -32,
  // The step or the offset does not follow from the update's last.
  TV_ERROR_SEQUENCE = -33,
  // The model has other inputs or classes than the firmware expects.
  TV_ERROR_FINGERPRINT = -34,
  // The store has no such model.
  TV_ERROR_NO_MODEL = -35,
  // The model is not signed with the store's key, or has been changed since.
  TV_ERROR_SIGNATURE = -36,
  // The model's release number is lower than the store takes.
  TV_ERROR_OLDER = -37,
  // The lesson has too few examples to be kept.
  TV_ERROR_FEW_EXAMPLES = -38,
  // The store has learnt as many states as it can add.
  TV_ERROR_MANY_STATES = -39,
  // The port failed.
  TV_ERROR_PORT = -40,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum tv_status tv_status;
#else
typedef int32_t tv_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What happened.
enum tv_event_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // A class has come.
  TV_EVENT_START = 0,
  // It has gone.
  TV_EVENT_END = 1,
  // An object has crossed a line: from left to right, if the line runs downwards.
  TV_EVENT_FORWARD = 2,
  // It has crossed the other way.
  TV_EVENT_BACK = 3,
  // An object has come into a zone.
  TV_EVENT_ENTER = 4,
  // It has left the zone, or is no longer seen.
  TV_EVENT_EXIT = 5,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum tv_event_kind tv_event_kind;
#else
typedef uint8_t tv_event_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What `tv_link_serve` did.
enum tv_served
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // No whole request had arrived.
  TV_SERVED_NOTHING = 0,
  // Requests were answered, and the active model is the same.
  TV_SERVED_REQUESTS = 1,
  // The active model, or what it has learnt, has changed: call `tv_store_model` again.
  TV_SERVED_NEW_MODEL = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum tv_served tv_served;
#else
typedef uint8_t tv_served;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a model is given.
enum tv_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Rows of readings, through `tv_classify`.
  TV_KIND_TABLE = 1,
  // Whole frames, through `tv_classify_frame`.
  TV_KIND_IMAGE = 2,
  // Frames in which to find objects, through `tv_detect`.
  TV_KIND_DETECTOR = 3,
  // Tensors only, through `tv_classify_tensor`.
  TV_KIND_TENSOR = 4,
  // A stream of samples, through `tv_classify_sample`.
  TV_KIND_SIGNAL = 5,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum tv_kind tv_kind;
#else
typedef uint8_t tv_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a model's decision stands for.
enum tv_task
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // One of its classes.
  TV_TASK_CLASSES = 0,
  // A number, which `tv_decision_value` gives.
  TV_TASK_NUMBER = 1,
  // One of its classes, of which the last means "unlike the examples that it learnt from".
  TV_TASK_NOVELTY = 2,
  // Nothing: its answer is `tv_classifier_outputs`, and every decision is unsure.
  TV_TASK_OUTPUTS = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum tv_task tv_task;
#else
typedef uint8_t tv_task;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What the camera has been seeing.
enum tv_scene
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // A scene without the object.
  TV_ABSENT = 0,
  // The object.
  TV_PRESENT = 1,
  // Nothing at all: the lens is covered, or the scene is dark or dazzling.
  TV_COVERED = 2,
  // Captures fail, or give the very same bytes again and again.
  TV_DEAD = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum tv_scene tv_scene;
#else
typedef uint8_t tv_scene;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How a pixel is stored. Zero is none of these: a wrong byte order looks like noise.
enum tv_pixel_format
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // One byte of brightness.
  TV_GREY = 1,
  // RGB565 with the low byte, `gggbbbbb`, first.
  TV_RGB565_LE = 2,
  // RGB565 with the high byte, `rrrrrggg`, first.
  TV_RGB565_BE = 3,
  // YUV 4:2:2 with brightness in the even bytes.
  TV_YUYV = 4,
  // YUV 4:2:2 with brightness in the odd bytes.
  TV_UYVY = 5,
  // A byte each of red, green and blue.
  TV_RGB888 = 8,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum tv_pixel_format tv_pixel_format;
#else
typedef uint8_t tv_pixel_format;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// One input, from `tv_number`, `tv_category` or `tv_missing`. A zeroed one is missing.
typedef struct tv_reading {
  float number;
  uint16_t category;
  uint8_t kind;
} tv_reading;

// Runs a model on rows of readings, whole frames or a stream of samples.
typedef struct tv_classifier {
  size_t opaque[72];
} tv_classifier;

// A checked model, which borrows its file.
typedef struct tv_model {
  size_t opaque[64];
} tv_model;

// A model's answer.
typedef struct tv_decision {
  // The log-odds of the class against the runner-up, in 4096ths; never negative.
  int32_t score;
  // The class with the most evidence.
  uint16_t class_id;
  // Whether any rule covered the input.
  bool rule_fired;
  // Whether the score is below the model's "unsure" threshold, if it has one.
  bool unsure;
} tv_decision;

// A camera's buffer, and how the picture lies in it. The last three members may be left zero.
typedef struct tv_frame {
  // The buffer.
  const uint8_t *pixels;
  // Its size in bytes, which must agree with the rest.
  size_t size;
  // The pixels in a stored row.
  uint16_t width;
  // The stored rows.
  uint16_t height;
  // A `tv_pixel_format`.
  uint8_t format;
  // The clockwise quarter turns, from 0 to 3, that make the picture upright.
  uint8_t turns;
  // Whether to swap left and right, after the turns.
  bool mirror;
  // The bytes from one row to the next, or 0 if there is no gap.
  uint32_t stride;
} tv_frame;

// A rectangle in the pixels of an upright frame, whose origin is its top left corner.
typedef struct tv_rect {
  // The left edge.
  uint16_t x;
  // The top edge.
  uint16_t y;
  // The width.
  uint16_t width;
  // The height.
  uint16_t height;
} tv_rect;

// What a scan looks for, and where. Start from `tv_scan_defaults`.
typedef struct tv_scan_options {
  // Sizes more than an eighth narrower than this are not scanned.
  uint16_t min_width;
  // Sizes more than an eighth wider than this are not scanned.
  uint16_t max_width;
  // The part of the frame to scan, or zeros for all of it.
  struct tv_rect region;
  // The most boxes to keep; at least one.
  uint16_t max_boxes;
  // Whether `threshold` replaces the model's own.
  bool use_threshold;
  // The least score of a box.
  int32_t threshold;
} tv_scan_options;

// Finds objects in frames of one size.
typedef struct tv_detector {
  size_t opaque[192];
} tv_detector;

// An object that was found.
typedef struct tv_box {
  // Where it is.
  struct tv_rect rect;
  // The log-odds that it is real, in 4096ths.
  int32_t score;
} tv_box;

// What a scan found.
typedef struct tv_found {
  // The boxes that were written, best first.
  size_t count;
  // Whether there were more than `max_boxes` or than the array holds.
  bool dropped;
} tv_found;

// Turns a model's answers into events, by the trigger, lines and zones that `tinyvote configure`
// has stored in it, and keeps the last 32 for a host. It takes 7.5 KiB, so make it static.
typedef struct tv_events {
  uint64_t opaque[960];
} tv_events;

// Something that has just happened.
typedef struct tv_event {
  // What happened.
  tv_event_kind kind;
  // The index of the line, zone or region, in the order that `tinyvote inspect` shows, or -1.
  int8_t place;
  // The class that started or ended, or that of the object.
  uint16_t class_id;
  // The object's id, at a line or a zone.
  uint32_t track;
  // The line's crossings in this direction so far, or the objects that are now in the zone.
  uint32_t count;
} tv_event;

// Called with each event, and with the context of `tv_events_init`.
typedef void (*tv_event_handler)(void *context, const struct tv_event *event);

// An object that is being followed.
typedef struct tv_track {
  // Its number, from 1.
  uint32_t id;
  // Where it is, and the score of its last box.
  struct tv_box found;
  // What it is.
  uint16_t class_id;
} tv_track;

// Takes a classifier's inputs for one more state of the ordinary.
typedef struct tv_lesson {
  size_t opaque[8];
} tv_lesson;

// How far a lesson has come.
typedef struct tv_progress {
  // The rows, windows or frames that it has taken.
  uint32_t examples;
  // Those that it still wants. At 0 it has seen enough.
  uint32_t wanted;
} tv_progress;

// Two model slots, updated so that a power cut leaves the old model or the new.
typedef struct tv_store {
  uint64_t opaque[32];
} tv_store;

// Answers the `tinyvote` command on a serial port.
typedef struct tv_link {
  uint64_t opaque[88];
} tv_link;

// What the link asks of the application.
typedef struct tv_board {
  // What `tinyvote device info` shows, in UTF-8. It is not copied.
  const char *name;
  // Passed to the callbacks.
  void *context;
  // Returns the next byte that has arrived or, without waiting, -1. The port should buffer 256.
  int32_t (*read)(void *context);
  // Sends all of `bytes`, and returns whether it could.
  bool (*write)(void *context, const uint8_t *bytes, size_t size);
  // Whether to try the uploaded `file`, given what `tinyvote flash --signature` sent. With a key
  // in the store, only a file whose signature holds gets here. With NULL and no key, whoever
  // reaches the port may replace the model.
  bool (*approve)(void *context,
                  const uint8_t *file,
                  size_t file_size,
                  const uint8_t *signature,
                  size_t signature_size);
  // Captures an upright grey frame into `grey`, sets its width and height, and returns whether it
  // could. NULL if there is no camera.
  bool (*snapshot)(void *context, uint8_t *grey, size_t size, uint16_t *width, uint16_t *height);
} tv_board;

// A score for each patch of a frame, which the patches divide evenly.
typedef struct tv_map {
  // Row by row, each patch's distance beyond the threshold, in 4096ths: above zero is novel. They lie
  // in the classifier's scratch, until its next input.
  const int32_t *scores;
  // The worst patch, in pixels.
  struct tv_rect worst;
  // Its score.
  int32_t worst_score;
  // The patches in a row.
  uint8_t across;
  // The rows.
  uint8_t down;
} tv_map;

// What a model is.
typedef struct tv_model_info {
  // The file's checksum, which tells one model from another.
  uint32_t id;
  // Equal for models with the same inputs, classes and names of regions, in the same order.
  uint32_t fingerprint;
  // The readings in a row, or the outputs of a convolutional or imported network, or a signal's features.
  uint16_t columns;
  // The number of classes.
  uint16_t classes;
  // What it is given.
  tv_kind kind;
  // What it answers.
  tv_task task;
  // The values in each sample of a signal; otherwise 0.
  uint8_t channels;
} tv_model_info;

// The settings of a `tv_presence`, with times in frames. Start from `tv_presence_defaults`.
typedef struct tv_presence_options {
  // Wake when this many frames had a box...
  uint8_t needed;
  // ...of the last so many, at most 32.
  uint8_t window;
  // The least time awake.
  uint16_t hold;
  // The frames in a row without a box that end it.
  uint16_t release;
  // The frames ignored at the start.
  uint16_t settle;
  // The blank frames, or failed captures, in a row that make a fault.
  uint16_t fault_after;
  // The identical frames that make the camera dead; 0 never does.
  uint16_t frozen_after;
  // The most scans to skip in a row while the scene is still; 0 scans every frame.
  uint16_t skip_still;
  // A frame whose blocks span fewer grey levels than this is blank.
  uint8_t blank_below;
  // A scene whose blocks have all changed by fewer grey levels than this is still.
  uint8_t still_below;
} tv_presence_options;

// Turns frames and detections into a steady wake signal.
typedef struct tv_presence {
  uint64_t opaque[40];
} tv_presence;

// Two slots of memory-mapped NOR flash. Offsets count from `mapped`. A callback returns whether it
// succeeded, and only once the change can be read there, so it flushes any cache.
typedef struct tv_flash {
  // Where the first slot can be read.
  const uint8_t *mapped;
  // The size of each slot: whole pages, and a multiple of 256.
  uint32_t slot_size;
  // The size of what `erase` erases.
  uint32_t page_size;
  // Passed to the callbacks.
  void *context;
  // Erases the page that starts at `offset`.
  bool (*erase)(void *context, uint32_t offset);
  // Writes `TV_WRITE_SIZE` bytes, which are aligned to 8, at a multiple of that size. No place
  // is written twice between erases.
  bool (*write)(void *context, uint32_t offset, const uint8_t *bytes);
} tv_flash;

// What a store holds.
typedef struct tv_store_info {
  // The ID of the model that runs, if `has_active`.
  uint32_t active_id;
  // The ID of the one that a rollback would bring back, if `has_previous`.
  uint32_t previous_id;
  // The largest file that a slot holds.
  uint32_t max_model_bytes;
  // Whether there is an active model.
  bool has_active;
  // Whether there is a previous one.
  bool has_previous;
  // Whether a reset would drop the active model.
  bool on_trial;
} tv_store_info;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The value of a numeric column, in the units of the training table. NaN counts as missing.
struct tv_reading tv_number(float number);

// An index into a nominal column's categories. One past them counts as missing.
struct tv_reading tv_category(uint16_t category);

// No value, for a column of either kind.
struct tv_reading tv_missing(void);

// Prepares to run `model`, in a scratch of `tv_scratch_size` bytes.
tv_status tv_classifier_init(struct tv_classifier *classifier,
                             const struct tv_model *model,
                             uint8_t *scratch,
                             size_t size);

// As `tv_self_test`, for firmware that runs no detector and should not link one.
tv_status tv_classifier_self_test(struct tv_classifier *classifier);

// Classifies one row: a reading for each of the model's columns, in order.
tv_status tv_classify(struct tv_classifier *classifier,
                      const struct tv_reading *readings,
                      size_t count,
                      struct tv_decision *decision);

// Classifies one row of numbers where they lie, which is quicker than `tv_classify`.
//
// NaN is missing. A nominal column's number is the index of its category, or else is missing.
tv_status tv_classify_floats(struct tv_classifier *classifier,
                             const float *values,
                             size_t count,
                             struct tv_decision *decision);

// As `tv_classify_floats`, for whole numbers such as an ADC's counts.
tv_status tv_classify_integers(struct tv_classifier *classifier,
                               const int32_t *values,
                               size_t count,
                               struct tv_decision *decision);

// As `tv_classify_integers`, for a byte a column. It is the fastest way into a wide model of bytes.
tv_status tv_classify_bytes(struct tv_classifier *classifier,
                            const uint8_t *bytes,
                            size_t count,
                            struct tv_decision *decision);

// Takes the next sample of a signal: a whole number for each channel, in order. It returns
// `TV_PENDING` until a window is full, and then after each hop gives a decision. Such a model loads
// only if the library was built with `TINYVOTE_SIGNAL`.
tv_status tv_classify_sample(struct tv_classifier *classifier,
                             const int32_t *values,
                             size_t count,
                             struct tv_decision *decision);

// Forgets the samples that are held, as after a gap in the stream.
tv_status tv_classifier_restart(struct tv_classifier *classifier);

// The number that a `decision` of `model` stands for, in the label's own units.
tv_status tv_decision_value(const struct tv_model *model,
                            const struct tv_decision *decision,
                            float *value);

// For a model that finds novelty: how far each column of the input last classified lies outside the
// nearest box of ordinary examples, in 4096ths of its spread. `count` is the model's `columns`.
tv_status tv_classifier_outside(struct tv_classifier *classifier, int32_t *distances, size_t count);

// Resizes `frame` and classifies it, if the model was trained on pictures. A model with regions
// refuses: see `tv_classify_region`.
tv_status tv_classify_frame(struct tv_classifier *classifier,
                            const struct tv_frame *frame,
                            struct tv_decision *decision);

// Classifies the input tensor of a convolutional or imported network: row by row, pixel by pixel,
// and channel by channel. Such a model loads only if the library was built with `TINYVOTE_CONV`.
tv_status tv_classify_tensor(struct tv_classifier *classifier,
                             const int8_t *values,
                             size_t count,
                             struct tv_decision *decision);

// As `tv_classify_frame`, in slices of about `budget` multiplications. Call it with the same frame
// while it returns `TV_PENDING`.
tv_status tv_classify_frame_slice(struct tv_classifier *classifier,
                                  const struct tv_frame *frame,
                                  uint32_t budget,
                                  struct tv_decision *decision);

// As `tv_classify_frame_slice`, for a tensor.
tv_status tv_classify_tensor_slice(struct tv_classifier *classifier,
                                   const int8_t *values,
                                   size_t count,
                                   uint32_t budget,
                                   struct tv_decision *decision);

// Copies the outputs of a convolutional or imported network, for the input last classified. There
// are as many as the `columns` of its `tv_model_info`, and for a model of patches so many for each.
tv_status tv_classifier_outputs(struct tv_classifier *classifier, int8_t *outputs, size_t size);

// Every size, the whole frame, and the model's own threshold.
struct tv_scan_options tv_scan_defaults(void);

// The bytes of scratch that `tv_detector_init` needs. `options` may be NULL, for the defaults.
tv_status tv_detector_scratch_size(const struct tv_model *model,
                                   uint16_t width,
                                   uint16_t height,
                                   const struct tv_scan_options *options,
                                   size_t *size);

// The bytes of scratch that `tv_detector_init_tilted` needs.
tv_status tv_detector_scratch_size_tilted(const struct tv_model *model,
                                          uint16_t width,
                                          uint16_t height,
                                          const struct tv_scan_options *options,
                                          uint8_t tilt,
                                          size_t *size);

// Prepares to run `model` on frames that are `width` by `height` when upright. `options` may be
// NULL, for the defaults.
tv_status tv_detector_init(struct tv_detector *detector,
                           const struct tv_model *model,
                           uint16_t width,
                           uint16_t height,
                           const struct tv_scan_options *options,
                           uint8_t *scratch,
                           size_t size);

// As `tv_detector_init`, to also find objects that are rolled by up to `tilt` degrees, either way.
// More than the model was trained for is `TV_ERROR_OPTIONS`.
tv_status tv_detector_init_tilted(struct tv_detector *detector,
                                  const struct tv_model *model,
                                  uint16_t width,
                                  uint16_t height,
                                  const struct tv_scan_options *options,
                                  uint8_t tilt,
                                  uint8_t *scratch,
                                  size_t size);

// Scans `frame` from the start, in one go, into an array of `capacity` boxes.
tv_status tv_detect(struct tv_detector *detector,
                    const struct tv_frame *frame,
                    struct tv_box *boxes,
                    size_t capacity,
                    struct tv_found *found);

// As `tv_detect`, and gives the class of each box in `classes`, which also holds `capacity`, or is
// NULL. Classes count from 1, as `tv_model_class_name` takes them: 0 is the background.
tv_status tv_detect_classes(struct tv_detector *detector,
                            const struct tv_frame *frame,
                            struct tv_box *boxes,
                            uint16_t *classes,
                            size_t capacity,
                            struct tv_found *found);

// Scans a slice of `frame`: `effort` multiplications or so. Returns `TV_PENDING` until the scan is
// over, and then what `tv_detect` would. The frame must not change meanwhile.
tv_status tv_detect_slice(struct tv_detector *detector,
                          const struct tv_frame *frame,
                          uint32_t effort,
                          struct tv_box *boxes,
                          size_t capacity,
                          struct tv_found *found);

// As `tv_detect_slice`, and then gives what `tv_detect_classes` would.
tv_status tv_detect_classes_slice(struct tv_detector *detector,
                                  const struct tv_frame *frame,
                                  uint32_t effort,
                                  struct tv_box *boxes,
                                  uint16_t *classes,
                                  size_t capacity,
                                  struct tv_found *found);

// Forgets a scan that was left part-way, so that the next slice starts a new one.
tv_status tv_detector_restart(struct tv_detector *detector);

// Starts with nothing seen. `handler` may be NULL, if only a host wants the events.
//
// Each call below takes `now_ms`, a clock in milliseconds that may wrap, such as `millis()`.
tv_status tv_events_init(struct tv_events *events,
                         const struct tv_model *model,
                         tv_event_handler handler,
                         void *context);

// Takes a classifier's next decision. `region` is its index, or -1 for a model without regions.
tv_status tv_events_decided(struct tv_events *events,
                            const struct tv_decision *decision,
                            int8_t region,
                            uint32_t now_ms);

// The bytes of scratch that `tv_events_watch` needs. `options` may be NULL, for the defaults.
tv_status tv_events_scratch_size(const struct tv_model *model,
                                 uint16_t width,
                                 uint16_t height,
                                 const struct tv_scan_options *options,
                                 size_t *size);

// Has a detector scan what needs it of the next `frame`, and tracks and counts what it finds.
// `options` may be NULL. The scratch is free again afterwards.
tv_status tv_events_watch(struct tv_events *events,
                          const struct tv_frame *frame,
                          const struct tv_scan_options *options,
                          uint8_t *scratch,
                          size_t size,
                          uint32_t now_ms);

// As `tv_events_watch`, for `count` boxes that you have found yourself, best first. `classes`
// holds as many, or is NULL if all are of class 1.
tv_status tv_events_detected(struct tv_events *events,
                             const struct tv_box *boxes,
                             const uint16_t *classes,
                             size_t count,
                             uint32_t now_ms);

// Gives the object with this `index` in the last frame, or past the last `TV_ERROR_OPTIONS`.
tv_status tv_events_track(const struct tv_events *events, size_t index, struct tv_track *track);

// Gives the crossings of the line with the index `place`, or the entries and exits of that zone.
tv_status tv_events_count(const struct tv_events *events,
                          size_t place,
                          uint32_t *forward,
                          uint32_t *back);

// Copies the upright picture into `grey`, a byte a pixel, exactly as a model sees it.
tv_status tv_frame_to_grey(const struct tv_frame *frame, uint8_t *grey, size_t size);

// The bytes of memory that a lesson for `model` needs, beside the classifier's scratch.
tv_status tv_lesson_size(const struct tv_model *model, size_t *size);

// Starts a lesson for `model`, which must find novelty. If it starts `afresh`, only the new state will
// be ordinary; otherwise it adds to what the device knows.
tv_status tv_lesson_init(struct tv_lesson *lesson,
                         const struct tv_model *model,
                         bool afresh,
                         uint8_t *memory,
                         size_t size);

// Takes the input that `classifier` last gave a decision on for ordinary.
tv_status tv_lesson_learn(struct tv_lesson *lesson,
                          struct tv_classifier *classifier,
                          struct tv_progress *progress);

// Keeps `lesson` beside the active model, whose file and signature stay as they are. A power cut
// leaves what the device knew before, or all of this. Call `tv_store_model` again afterwards.
tv_status tv_store_keep(struct tv_store *store, const struct tv_lesson *lesson);

// Goes back to the active model as it was shipped. Call `tv_store_model` again afterwards.
tv_status tv_store_forget(struct tv_store *store);

// Listens through `board`, which is copied.
tv_status tv_link_init(struct tv_link *link, const struct tv_board *board);

// Gives things to whoever reaches the port, or to nobody. `snapshots` are frames, readings and the
// whole work buffer, and `downloads` the model's file. A new link gives both to anybody if the
// store has no key, and otherwise only to the key's owner: see `tv_link_random`.
tv_status tv_link_allow(struct tv_link *link, bool snapshots, bool downloads);

// Lets the owner of the store's key unlock the link, with `tinyvote --key`. `random` fills `bytes`
// for the challenge, and returns whether it could; it gets the board's context. The bytes must be
// beyond guessing, also just after a reset, so take them from a hardware generator.
tv_status tv_link_random(struct tv_link *link, bool (*random)(void *context,
                                                              uint8_t *bytes,
                                                              size_t size));

// Lets `tinyvote capture` record `count` sensors. Neither array is copied: the link sends what
// `readings` holds when it is asked. NaN is a missing reading, and the names are UTF-8.
tv_status tv_link_sensors(struct tv_link *link,
                          const char *const *names,
                          const float *readings,
                          size_t count);

// Gives a host the events of `events`, which is not copied and must be for the store's model. They
// carry no picture, so a locked link gives them too.
tv_status tv_link_events(struct tv_link *link, struct tv_events *events);

// Answers the requests that have arrived. `served` is set even after `TV_ERROR_PORT`.
//
// A PC fills and reads `work` over several requests, so pass the same buffer each time, and leave
// it alone until nothing has been served for a second. It holds a model's scratch, and also the
// input for `--device` and the frame for a snapshot. A PC may read all of it, so start it zeroed.
tv_status tv_link_serve(struct tv_link *link,
                        struct tv_store *store,
                        uint8_t *work,
                        size_t size,
                        tv_served *served);

// For a model that finds defects by patches: where the frame last classified is novel. `width` and
// `height` are those of the upright frame, or of the region.
tv_status tv_classifier_map(struct tv_classifier *classifier,
                            uint16_t width,
                            uint16_t height,
                            struct tv_map *map);

// Checks the model at the start of `bytes`, which may go on past it. Nothing is copied.
tv_status tv_model_load(struct tv_model *model, const uint8_t *bytes, size_t size);

// Says what `model` is.
tv_status tv_model_describe(const struct tv_model *model, struct tv_model_info *info);

// Copies the name of a class, in UTF-8 and with a closing zero. 256 bytes hold any name.
tv_status tv_model_class_name(const struct tv_model *model,
                              uint16_t class_id,
                              char *name,
                              size_t size);

// The bytes of scratch for `tv_self_test`, and for a classifier. A detector's frames need more:
// see `tv_detector_scratch_size`.
tv_status tv_scratch_size(const struct tv_model *model, size_t *size);

// Runs the inputs stored in `model`, and compares the answers with those that the trainer got.
tv_status tv_self_test(const struct tv_model *model, uint8_t *scratch, size_t size);

// A score, which is log-odds in 4096ths, as a probability from 0 to 1.
float tv_probability(int32_t score);

// Wakes on two frames of three, and scans every frame.
struct tv_presence_options tv_presence_defaults(void);

// Starts with the object absent. `options` may be NULL, for the defaults.
tv_status tv_presence_init(struct tv_presence *presence, const struct tv_presence_options *options);

// Takes in a new frame. If it sets `scan`, detect and then call `tv_presence_scanned`.
tv_status tv_presence_look(struct tv_presence *presence, const struct tv_frame *frame, bool *scan);

// Counts the scan that `tv_presence_look` asked for: whether it `found` any box.
tv_status tv_presence_scanned(struct tv_presence *presence, bool found);

// Counts a frame that the camera failed to give.
tv_status tv_presence_capture_failed(struct tv_presence *presence);

// What the frames so far amount to.
tv_status tv_presence_scene(const struct tv_presence *presence, tv_scene *scene);

// The number of regions that `model` answers for: at most 64, and 0 if it takes whole frames.
tv_status tv_model_region_count(const struct tv_model *model, size_t *count);

// Gives the place of a region in the upright frame, and copies its name as `tv_model_class_name` does.
tv_status tv_model_region(const struct tv_model *model,
                          size_t index,
                          struct tv_rect *rect,
                          char *name,
                          size_t size);

// Classifies one region of `frame`. `model` is the classifier's own. If the region leaves the frame,
// or was drawn on one of another size, it returns `TV_ERROR_FRAME_SIZE`.
tv_status tv_classify_region(struct tv_classifier *classifier,
                             const struct tv_model *model,
                             const struct tv_frame *frame,
                             size_t index,
                             struct tv_decision *decision);

// As `tv_classify_region`, in slices of about `budget` multiplications. Call it with the same frame
// and region while it returns `TV_PENDING`.
tv_status tv_classify_region_slice(struct tv_classifier *classifier,
                                   const struct tv_model *model,
                                   const struct tv_frame *frame,
                                   size_t index,
                                   uint32_t budget,
                                   struct tv_decision *decision);

// A line of English for a status. It is never NULL.
const char *tv_status_text(int32_t status);

// Finds the newest model that loads, has the `fingerprint` (NULL for any) and passes its self-test.
// Blank or damaged flash gives an empty store. `flash` is copied, and `scratch` is not kept.
tv_status tv_store_open(struct tv_store *store,
                        const struct tv_flash *flash,
                        const uint32_t *fingerprint,
                        uint8_t *scratch,
                        size_t size);

// As `tv_store_open`, for a store that takes only models signed with `key`, the 32 bytes that
// `tinyvote keygen` prints, and numbered `oldest_release` or higher. The key is copied. The
// library must be built with signatures.
tv_status tv_store_open_signed(struct tv_store *store,
                               const struct tv_flash *flash,
                               const uint32_t *fingerprint,
                               const uint8_t *key,
                               uint32_t oldest_release,
                               uint8_t *scratch,
                               size_t size);

// Says what `store` holds.
tv_status tv_store_describe(const struct tv_store *store, struct tv_store_info *info);

// Loads the active model, in place, with what it has learnt. Load it again whenever either changes: a later
// update erases the old one, and whatever was made from that then gives `TV_ERROR_STALE`.
tv_status tv_store_model(const struct tv_store *store,
                         struct tv_model *model);

// Starts an update of `length` bytes. This gives up the previous model, and any that is on trial
// or half written; the confirmed one stays active.
tv_status tv_store_begin(struct tv_store *store, uint32_t length);

// Adds the next piece, of any size, which lies at `offset` in the file. One that is out of order
// changes nothing.
tv_status tv_store_write(struct tv_store *store,
                         uint32_t offset,
                         const uint8_t *bytes,
                         size_t size);

// The uploaded file as it lies in flash. An application may check these bytes in its own way, and
// veto the update by not finishing it.
tv_status tv_store_staged(const struct tv_store *store, const uint8_t **bytes, size_t *size);

// Checks and self-tests the upload, and makes it active until the next reset. If it is refused,
// the old model stays.
tv_status tv_store_finish(struct tv_store *store, uint8_t *scratch, size_t size);

// Keeps the model on trial across resets.
tv_status tv_store_confirm(struct tv_store *store);

// Drops the active model for good, and goes back to the one before it.
tv_status tv_store_rollback(struct tv_store *store);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TINYVOTE_H */
