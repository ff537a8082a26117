// Reads a tinyvote device's events on another microcontroller, over a UART. It needs nothing but
// tinyvote_host.c. docs/events.md shows how to use it.
#ifndef TINYVOTE_HOST_H
#define TINYVOTE_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The longest request, in bytes.
#define TV_HOST_REQUEST_SIZE 24

typedef enum {
    TV_HOST_START,    // A class has come.
    TV_HOST_END,      // It has gone.
    TV_HOST_FORWARD,  // An object has crossed a line, from left to right if that runs downwards.
    TV_HOST_BACK,     // It has crossed the other way.
    TV_HOST_ENTER,    // An object has come into a zone.
    TV_HOST_EXIT,     // It has left the zone.
    TV_HOST_LOST,     // The device had no room for `count` events.
    TV_HOST_RESET,    // It has started again, and so have its clock and its counts.
} tv_host_kind;

typedef struct {
    tv_host_kind kind;
    // When, since the device started, if it has a clock.
    bool has_time;
    uint32_t seconds, millis;
    // The names of the class and of the line, zone or region, or "". They last until the handler returns.
    const char *class_name, *place;
    // The object's number, at a line or a zone.
    uint32_t track;
    // The line's crossings this way so far, the objects now in the zone, or the events lost.
    uint32_t count;
} tv_host_event;

typedef void (*tv_host_handler)(void *context, const tv_host_event *event);

// Set `sequence` to a number that differs from start to start, if you have one, and the rest to zero.
typedef struct {
    uint32_t sequence, run, received;
    bool has_run, is_waiting;
    uint8_t packet[152];
    size_t filled;
} tv_host;

// Writes a request and returns its length. Send one whenever you want events, and a new one if no
// reply has come within a second or so. No event is then lost or told twice.
size_t tv_host_request(tv_host *host, uint8_t request[TV_HOST_REQUEST_SIZE]);

// Takes a byte from the UART. When that ends the reply, it calls `handler` with each event and returns
// their number; after one or more, ask again at once. Until then it returns -1.
int tv_host_receive(tv_host *host, uint8_t byte, tv_host_handler handler, void *context);

#ifdef __cplusplus
}
#endif
#endif
