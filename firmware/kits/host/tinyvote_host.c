// A packet is 00 | COBS(sequence | message | CRC-32) | 00, and its numbers are LEB128 varints.
#include "tinyvote_host.h"

#include <string.h>

// The places of `Events` among the link's requests and replies.
enum { REQUEST_EVENTS = 18, REPLY_EVENTS = 8 };

// Bytes that are being read. Past their end, `at` is NULL.
typedef struct {
    uint8_t *at, *end;
} reader;

static uint32_t crc32(const uint8_t *bytes, size_t size) {
    uint32_t crc = 0xFFFFFFFFu;
    for (size_t index = 0; index < size; index++) {
        crc ^= bytes[index];
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320u : 0);
    }
    return ~crc;
}

static uint8_t *put_number(uint8_t *at, uint32_t value) {
    for (; value > 127; value >>= 7) *at++ = (uint8_t)(value | 128);
    *at = (uint8_t)value;
    return at + 1;
}

static uint32_t take_number(reader *from) {
    uint32_t value = 0;
    for (int shift = 0; shift < 32 && from->at && from->at < from->end; shift += 7) {
        value |= (uint32_t)(*from->at & 127) << shift;
        if (*from->at++ < 128) return value;
    }
    from->at = NULL;
    return 0;
}

// Moves the text over its length, which makes room for a closing zero.
static const char *take_text(reader *from) {
    uint8_t *text = from->at;
    uint32_t length = take_number(from);
    if (!from->at || length > (size_t)(from->end - from->at)) {
        from->at = NULL;
        return "";
    }
    memmove(text, from->at, length);
    text[length] = 0;
    from->at += length;
    return (const char *)text;
}

size_t tv_host_request(tv_host *host, uint8_t request[TV_HOST_REQUEST_SIZE]) {
    uint8_t *content = request + 2, *end = put_number(content, ++host->sequence);
    end = put_number(put_number(put_number(end, REQUEST_EVENTS), host->run), host->received);
    uint32_t crc = crc32(content, (size_t)(end - content));
    for (int shift = 0; shift < 32; shift += 8) *end++ = (uint8_t)(crc >> shift);
    // Each zero, and a byte in front, give the distance to the next.
    uint8_t *next = end;
    request[0] = request[1] = *end = 0;
    for (uint8_t *at = end - 1; at > request; at--) {
        if (*at == 0) {
            *at = (uint8_t)(next - at);
            next = at;
        }
    }
    host->is_waiting = true;
    return (size_t)(end + 1 - request);
}

// The content of a packet of `size` bytes, or no bytes if it is damaged.
static reader unpack(uint8_t *packet, size_t size) {
    size_t at = 0;
    while (at < size) {
        uint8_t distance = packet[at];
        packet[at] = 0;
        at += distance;
    }
    reader content = {NULL, NULL};
    if (at != size || size < 5) return content;
    uint32_t crc = 0;
    for (size_t index = 1; index <= 4; index++) crc = crc << 8 | packet[size - index];
    if (crc == crc32(packet + 1, size - 5)) {
        content.at = packet + 1;
        content.end = packet + size - 4;
    }
    return content;
}

static bool take_event(reader *from, tv_host_event *event) {
    event->kind = (tv_host_kind)take_number(from);
    event->has_time = take_number(from) != 0;
    event->seconds = event->has_time ? take_number(from) : 0;
    event->millis = event->has_time ? take_number(from) : 0;
    event->class_name = take_text(from);
    event->place = take_text(from);
    event->track = take_number(from);
    event->count = take_number(from);
    return from->at != NULL;
}

int tv_host_receive(tv_host *host, uint8_t byte, tv_host_handler handler, void *context) {
    size_t size = host->filled;
    if (byte != 0) {
        if (size < sizeof host->packet) host->packet[host->filled++] = byte;
        return -1;
    }
    host->filled = 0;
    reader reply = unpack(host->packet, size);
    // A refusal has 1 in the place of the 0.
    if (take_number(&reply) != host->sequence || take_number(&reply) != 0) return -1;
    if (take_number(&reply) != REPLY_EVENTS) return -1;
    uint32_t run = take_number(&reply), next = take_number(&reply);
    take_number(&reply);  // The length of the rest.
    if (!reply.at || !host->is_waiting) return -1;

    tv_host_event event = {TV_HOST_RESET, false, 0, 0, "", "", 0, 0};
    int told = host->has_run && host->run != run;
    host->run = run;
    host->received = next;
    host->has_run = true;
    host->is_waiting = false;
    if (told) handler(context, &event);
    for (; take_event(&reply, &event); told++) handler(context, &event);
    return told;
}
