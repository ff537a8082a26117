#include "checks.h"

void fail(const char *file, int line, const char *what) {
    fprintf(stderr, "%s:%d: %s\n", file, line, what);
    exit(EXIT_FAILURE);
}

void expect(const char *file, int line, tv_status expected, tv_status status) {
    if (status != expected) fail(file, line, tv_status_text(status));
}

// At an odd address, which is the worst for a scratch.
buffer allocate(size_t size) { return (buffer){(uint8_t *)malloc(size + 1) + 1, size}; }

buffer read_file(const char *name) {
    FILE *file = fopen(name, "rb");
    CHECK(file && fseek(file, 0, SEEK_END) == 0);
    buffer all = allocate((size_t)ftell(file));
    rewind(file);
    CHECK(fread(all.bytes, all.size, 1, file) == 1 && fclose(file) == 0);
    return all;
}

tv_model *load(buffer file) {
    tv_model *model = NEW(tv_model);
    OK(tv_model_load(model, file.bytes, file.size));
    return model;
}

buffer scratch_for(const tv_model *model) {
    size_t size;
    OK(tv_scratch_size(model, &size));
    return allocate(size);
}

int main(void) {
    CHECK(strstr(tv_status_text(TV_ERROR_NULL), "NULL") && strstr(tv_status_text(-99), "unknown"));
    check_inference();
    check_signals();
    check_trunks();
    check_updates();
    check_lessons();
    check_events();
}
