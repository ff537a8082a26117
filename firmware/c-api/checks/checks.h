// Every object and buffer comes from malloc, uninitialised and of its exact size, so that valgrind
// sees any byte that is read too early or lies past the end.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tinyvote.h>

#define CHECK(holds) ((holds) ? (void)0 : fail(__FILE__, __LINE__, #holds))
#define GIVES(expected, call) expect(__FILE__, __LINE__, expected, call)
#define OK(call) GIVES(TV_OK, call)
#define REFUSES_NULL(call) GIVES(TV_ERROR_NULL, call)
#define NEW(type) ((type *)malloc(sizeof(type)))

typedef struct {
    uint8_t *bytes;
    size_t size;
} buffer;

void fail(const char *file, int line, const char *what);
void expect(const char *file, int line, tv_status expected, tv_status status);
buffer allocate(size_t size);
buffer read_file(const char *name);
tv_model *load(buffer file);
buffer scratch_for(const tv_model *model);

// Flash of two slots that has never been erased, and an update of a store to the model in `file`.
tv_flash new_flash(uint32_t page);
tv_status update_with(tv_store *store, buffer file, buffer scratch);

void check_events(void);
void check_inference(void);
void check_lessons(void);
void check_signals(void);
void check_trunks(void);
void check_updates(void);
