// The store and the link, on a strict flash.
#include "checks.h"

enum { SLOT = 8192 };
static uint8_t *cells;
static uint32_t page_size;
// The changes that the flash makes before its power is cut, or -1.
static int power = -1;

static bool powered(void) { return power < 0 || (power > 0 && power--); }

static bool erase_page(void *context, uint32_t offset) {
    CHECK(context == cells && offset % page_size == 0);
    return powered() && memset(cells + offset, 0xFF, page_size);
}

static bool write_word(void *context, uint32_t offset, const uint8_t *bytes) {
    CHECK(context == cells && offset % TV_WRITE_SIZE == 0 && (uintptr_t)bytes % 8 == 0);
    for (size_t i = 0; i < TV_WRITE_SIZE; i++) CHECK(cells[offset + i] == 0xFF);
    return powered() && memcpy(cells + offset, bytes, TV_WRITE_SIZE);
}

// Flash that has never been erased.
tv_flash new_flash(uint32_t page) {
    cells = calloc(2, SLOT), page_size = page;
    return (tv_flash){cells, SLOT, page, cells, erase_page, write_word};
}

static buffer first, second, scratch;

static tv_store *boot(tv_flash flash) {
    tv_store *store = NEW(tv_store);
    OK(tv_store_open(store, &flash, NULL, scratch.bytes, scratch.size));
    return store;
}

tv_status update_with(tv_store *store, buffer file, buffer scratch) {
    tv_status status = tv_store_begin(store, file.size);
    for (size_t at = 0; !status && at < file.size; at += 20) {
        status = tv_store_write(store, at, file.bytes + at, file.size - at < 20 ? file.size - at : 20);
    }
    if (!status) status = tv_store_finish(store, scratch.bytes, scratch.size);
    return status ? status : tv_store_confirm(store);
}

static tv_status update(tv_store *store, buffer file) { return update_with(store, file, scratch); }

static bool runs(const tv_store *store, buffer file) {
    tv_store_info held;
    tv_model_info info;
    OK(tv_store_describe(store, &held));
    OK(tv_model_describe(load(file), &info));
    return held.has_active && !held.on_trial && held.active_id == info.id;
}

static void check_power_cuts(uint32_t page) {
    tv_status status;
    int cut = 0;
    do {
        tv_flash flash = new_flash(page);
        tv_store *store = boot(flash);
        OK(update(store, second));
        OK(update(store, first));
        power = cut++;
        status = update(store, second);
        power = -1;
        CHECK(status == TV_OK || status == TV_ERROR_FLASH);
        CHECK(runs(boot(flash), status == TV_OK ? second : first));
    } while (status != TV_OK);
    CHECK(cut > (int)(second.size / TV_WRITE_SIZE));
}

static void check_store(void) {
    tv_flash flash = new_flash(1024), broken[] = {flash, flash, flash, flash, flash};
    tv_store *store = boot(flash);
    tv_model *model = NEW(tv_model);
    tv_classifier *classifier = NEW(tv_classifier);
    tv_store_info info;
    const uint8_t *staged;
    size_t size;
    GIVES(TV_ERROR_NO_MODEL, tv_store_model(store, model));
    GIVES(TV_ERROR_NO_MODEL, tv_store_rollback(store));
    GIVES(TV_ERROR_SEQUENCE, tv_store_confirm(store));
    GIVES(TV_ERROR_TOO_LARGE, tv_store_begin(store, SLOT));
    OK(tv_store_begin(store, first.size));
    GIVES(TV_ERROR_SEQUENCE, tv_store_write(store, 1, first.bytes, 1));
    OK(tv_store_write(store, 0, first.bytes, first.size));
    OK(tv_store_staged(store, &staged, &size));
    CHECK(size == first.size && memcmp(staged, first.bytes, size) == 0);
    GIVES(TV_ERROR_BUFFER, tv_store_finish(store, scratch.bytes, scratch.size - 1));
    OK(tv_store_finish(store, scratch.bytes, scratch.size));
    OK(tv_store_confirm(store));

    // A model survives the next update, and the one after that erases it.
    OK(tv_store_model(store, model));
    OK(tv_classifier_init(classifier, model, allocate(scratch.size).bytes, scratch.size));
    OK(update(store, second));
    OK(tv_classifier_self_test(classifier));
    OK(tv_store_rollback(store));
    CHECK(runs(store, first));
    OK(update(store, second));
    OK(tv_store_begin(store, 100));
    GIVES(TV_ERROR_STALE, tv_classifier_self_test(classifier));
    GIVES(TV_ERROR_STALE, tv_scratch_size(model, &size));

    REFUSES_NULL(tv_store_describe(NULL, &info));
    REFUSES_NULL(tv_store_describe(store, NULL));
    REFUSES_NULL(tv_store_model(NULL, model));
    REFUSES_NULL(tv_store_model(store, NULL));
    REFUSES_NULL(tv_store_begin(NULL, 1));
    REFUSES_NULL(tv_store_write(NULL, 0, first.bytes, 1));
    REFUSES_NULL(tv_store_write(store, 0, NULL, 1));
    REFUSES_NULL(tv_store_staged(NULL, &staged, &size));
    REFUSES_NULL(tv_store_staged(store, NULL, &size));
    REFUSES_NULL(tv_store_staged(store, &staged, NULL));
    REFUSES_NULL(tv_store_finish(NULL, scratch.bytes, scratch.size));
    REFUSES_NULL(tv_store_finish(store, NULL, scratch.size));
    REFUSES_NULL(tv_store_confirm(NULL));
    REFUSES_NULL(tv_store_rollback(NULL));
    REFUSES_NULL(tv_store_open(NULL, &flash, NULL, scratch.bytes, scratch.size));
    REFUSES_NULL(tv_store_open(store, NULL, NULL, scratch.bytes, scratch.size));
    REFUSES_NULL(tv_store_open(store, &flash, NULL, NULL, scratch.size));
    broken[0].mapped = NULL, broken[1].erase = NULL, broken[2].write = NULL;
    broken[3].page_size = 0, broken[4].page_size = 2 * SLOT;
    for (int i = 0; i < 5; i++) {
        GIVES(i < 3 ? TV_ERROR_NULL : TV_ERROR_GEOMETRY,
              tv_store_open(store, &broken[i], NULL, scratch.bytes, scratch.size));
    }
    OK(tv_store_open(store, &flash, &(uint32_t){1}, scratch.bytes, scratch.size));
    GIVES(TV_ERROR_FINGERPRINT, update(store, first));
}

typedef struct {
    buffer unread;
    const char *signature;
    bool connected;
} line;

static int32_t read_byte(void *context) {
    buffer *unread = &((line *)context)->unread;
    return unread->size ? (unread->size--, *unread->bytes++) : -1;
}

static bool send(void *context, const uint8_t *bytes, size_t size) {
    CHECK(memchr(bytes + 1, 0, size - 1) == bytes + size - 1);
    return ((line *)context)->connected;
}

static bool approve(void *context, const uint8_t *file, size_t size, const uint8_t *signature, size_t length) {
    CHECK(size == first.size && memcmp(file, first.bytes, size) == 0);
    return length == 6 && memcmp(signature, ((line *)context)->signature, length) == 0;
}

static void check_link(void) {
    const buffer requests = read_file("requests.bin");
    line pc = {requests, "forged", false};
    tv_board board = {"checks", &pc, read_byte, send, approve, NULL}, broken[] = {board, board, board};
    tv_store *store = boot(new_flash(4096));
    tv_link *link = NEW(tv_link);
    tv_served served;
    OK(tv_link_init(link, &board));
    GIVES(TV_ERROR_PORT, tv_link_serve(link, store, scratch.bytes, scratch.size, &served));
    pc.connected = true;
    OK(tv_link_serve(link, store, scratch.bytes, scratch.size, &served));
    CHECK(served == TV_SERVED_REQUESTS && pc.unread.size == 0 && !runs(store, first));
    pc = (line){requests, "signed", true};
    OK(tv_link_serve(link, store, scratch.bytes, scratch.size, &served));
    CHECK(served == TV_SERVED_NEW_MODEL && runs(store, first));
    OK(tv_link_serve(link, store, scratch.bytes, scratch.size, &served));
    CHECK(served == TV_SERVED_NOTHING);

    REFUSES_NULL(tv_link_serve(NULL, store, scratch.bytes, scratch.size, &served));
    REFUSES_NULL(tv_link_serve(link, NULL, scratch.bytes, scratch.size, &served));
    REFUSES_NULL(tv_link_serve(link, store, NULL, scratch.size, &served));
    REFUSES_NULL(tv_link_serve(link, store, scratch.bytes, scratch.size, NULL));
    REFUSES_NULL(tv_link_init(NULL, &board));
    REFUSES_NULL(tv_link_init(link, NULL));
    broken[0].name = NULL, broken[1].read = NULL, broken[2].write = NULL;
    for (int i = 0; i < 3; i++) REFUSES_NULL(tv_link_init(link, &broken[i]));
}

static void check_keys(void) {
    const buffer key = read_file("key.bin"), one = read_file("one.tvm"), two = read_file("two.tvm");
    tv_flash flash = new_flash(1024);
    tv_store *store = NEW(tv_store);
    tv_store_info held;
    REFUSES_NULL(tv_store_open_signed(store, &flash, NULL, NULL, 0, scratch.bytes, scratch.size));
    OK(tv_store_open_signed(store, &flash, NULL, key.bytes, 2, scratch.bytes, scratch.size));
    GIVES(TV_ERROR_OLDER, update(store, one));
    OK(tv_store_open_signed(store, &flash, NULL, key.bytes, 0, scratch.bytes, scratch.size));
    OK(update(store, one));
    OK(update(store, two));
    GIVES(TV_ERROR_SIGNATURE, update(store, first));
    GIVES(TV_ERROR_OLDER, tv_store_rollback(store));
    OK(tv_store_describe(store, &held));
    CHECK(runs(store, two) && held.has_previous);
}

static bool never_asked(void *context, uint8_t *grey, size_t size, uint16_t *width, uint16_t *height) {
    (void)context, (void)grey, (void)size, (void)width, (void)height;
    CHECK(!"a snapshot was taken");
    return false;
}

static void check_secrets(void) {
    line pc = {read_file("requests.bin"), "signed", true};
    const tv_board board = {"checks", &pc, read_byte, send, approve, never_asked};
    tv_link *link = NEW(tv_link);
    tv_served served;
    OK(tv_link_init(link, &board));
    OK(tv_link_allow(link, false, true));
    OK(tv_link_serve(link, boot(new_flash(4096)), scratch.bytes, scratch.size, &served));
    CHECK(served == TV_SERVED_NEW_MODEL);
    REFUSES_NULL(tv_link_allow(NULL, true, true));
    REFUSES_NULL(tv_link_random(link, NULL));
    REFUSES_NULL(tv_link_sensors(link, (const char *[]){NULL}, (float[]){0}, 1));
    REFUSES_NULL(tv_link_sensors(link, (const char *[]){"a"}, NULL, 1));
}

void check_updates(void) {
    first = read_file("first.tvm"), second = read_file("second.tvm");
    scratch = scratch_for(load(first));
    for (uint32_t page = 128; page <= SLOT; page *= 4) check_power_cuts(page);
    check_store();
    check_link();
    check_keys();
    check_secrets();
}
