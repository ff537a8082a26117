// Events, from frames to a handler, and over the link to the host's reader in kits/host.
#include "../example/board.h"
#include "checks.h"
#include <tinyvote_host.h>

enum { WIDTH = 160, HEIGHT = 120, MOST = 64 };

static tv_event handled[MOST];
static tv_host_event heard[MOST];
static int handled_count, heard_count;

static void handle(void *context, const tv_event *event) {
    CHECK(context == handled && handled_count < MOST);
    handled[handled_count++] = *event;
}

static void hear(void *context, const tv_host_event *event) {
    CHECK(context == heard && heard_count < MOST);
    const char *places[] = {"", "door", "hall", ""};
    CHECK(strcmp(event->place, places[event->kind / 2]) == 0);
    CHECK(strcmp(event->class_name, event->kind < TV_HOST_LOST ? "face" : "") == 0);
    heard[heard_count++] = *event;
}

static tv_host host;
static uint8_t request[TV_HOST_REQUEST_SIZE];
static size_t request_size, request_read, replies;
static int told;

static int32_t read_request(void *context) {
    (void)context;
    return request_read < request_size ? request[request_read++] : -1;
}

// Every third reply is damaged at another place, and every other one comes twice.
static bool send_reply(void *context, const uint8_t *bytes, size_t size) {
    (void)context;
    size_t damaged = ++replies % 3 == 0 ? 1 + replies % (size - 2) : size;
    for (size_t at = 0; at < size * (1 + replies % 2); at++) {
        int count = tv_host_receive(&host, bytes[at % size] ^ (at % size == damaged ? 0x5A : 0), hear, heard);
        if (count >= 0) told = count;
    }
    return true;
}

static void drain(tv_link *link, tv_store *store, buffer work) {
    heard_count = 0;
    do {
        tv_served served;
        told = -1, request_read = 0, request_size = tv_host_request(&host, request);
        OK(tv_link_serve(link, store, work.bytes, work.size, &served));
        CHECK(served == TV_SERVED_REQUESTS && replies < 100);
    } while (told != 0);
}

// Prints each event's kind, place, track and count, for the test to compare with the PC's.
static void watch(tv_events *events, buffer scratch) {
    buffer frames = read_file("door.grey");
    // The clock wraps on the way.
    uint32_t now_ms = UINT32_MAX - 1000, forward, back;
    int tracked = 0;
    for (size_t at = 0; at < frames.size; at += WIDTH * HEIGHT, now_ms += 200) {
        tv_frame frame = {.pixels = frames.bytes + at, .size = WIDTH * HEIGHT, WIDTH, HEIGHT, TV_GREY};
        tv_track track;
        OK(tv_events_watch(events, &frame, NULL, scratch.bytes, scratch.size, now_ms));
        if (tv_events_track(events, 0, &track) == TV_OK) tracked += track.id == 1 && track.class_id == 1;
        GIVES(TV_ERROR_OPTIONS, tv_events_track(events, 1, &track));
    }
    OK(tv_events_count(events, 0, &forward, &back));
    CHECK(tracked > 15 && forward == 1 && back == 1);
    GIVES(TV_ERROR_OPTIONS, tv_events_count(events, 2, &forward, &back));
    for (const tv_event *it = handled; it < handled + handled_count; it++) {
        printf("\n%d %d %u %u", it->kind, it->place, (unsigned)it->track, (unsigned)it->count);
    }
}

void check_events(void) {
    buffer file = read_file("door.tvm"), work = {calloc(1, 1 << 16), 1 << 16};
    tv_flash flash = board_flash();
    tv_store *store = NEW(tv_store);
    tv_model *model = NEW(tv_model);
    tv_events *events = NEW(tv_events);
    tv_link *link = NEW(tv_link);
    size_t size;
    OK(tv_store_open(store, &flash, NULL, work.bytes, work.size));
    OK(tv_store_begin(store, file.size));
    OK(tv_store_write(store, 0, file.bytes, file.size));
    OK(tv_store_finish(store, work.bytes, work.size));
    OK(tv_store_model(store, model));
    OK(tv_link_init(link, &(tv_board){.name = "door", .read = read_request, .write = send_reply}));
    OK(tv_link_allow(link, false, false));
    OK(tv_link_events(link, events));
    OK(tv_events_scratch_size(model, WIDTH, HEIGHT, NULL, &size));
    OK(tv_events_init(events, model, handle, handled));
    watch(events, allocate(size));

    drain(link, store, work);
    CHECK(heard_count == handled_count && heard[0].has_time && heard[0].seconds >= UINT32_MAX / 1000 - 1);
    for (int at = 0; at < heard_count; at++) {
        CHECK((int)heard[at].kind == (int)handled[at].kind && heard[at].count == handled[at].count);
        CHECK(heard[at].track == handled[at].track && heard[at].seconds >= heard[0].seconds);
    }

    // After a reset, 20 starts and ends overflow the queue.
    OK(tv_events_init(events, model, NULL, NULL));
    const tv_box box = {{0, 0, 30, 40}, 0};
    for (uint32_t frame = 0; frame < 100; frame++) {
        OK(tv_events_detected(events, &box, NULL, frame % 6 < 3, 200 * frame));
    }
    for (uint32_t answer = 100; answer < 121; answer++) {
        const tv_decision decision = {.class_id = 1, .unsure = answer % 6 >= 3};
        OK(tv_events_decided(events, &decision, -1, 200 * answer));
    }
    drain(link, store, work);
    CHECK(heard_count == 34 && heard[0].kind == TV_HOST_RESET && heard[1].kind == TV_HOST_LOST);
    CHECK(heard[1].count == 8 && heard[33].kind == TV_HOST_END && heard[33].millis == 800);

    REFUSES_NULL(tv_link_events(link, NULL));
    REFUSES_NULL(tv_events_decided(events, NULL, -1, 0));
    REFUSES_NULL(tv_events_detected(events, NULL, NULL, 1, 0));
    REFUSES_NULL(tv_events_init(events, NULL, NULL, NULL));
    GIVES(TV_ERROR_UNINITIALISED, tv_events_detected(events, &box, NULL, 1, 0));
}
