// A POSIX PC as the board, for a debugger or valgrind: the link is standard input and output.
#include "board.h"
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

static struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};

void board_wait(void) { poll(&input, 1, -1); }

int32_t board_read(void *context) {
    (void)context;
    uint8_t byte;
    if (poll(&input, 1, 0) < 1) return -1;
    if (read(STDIN_FILENO, &byte, 1) < 1) exit(0);
    return byte;
}

bool board_write(void *context, const uint8_t *bytes, size_t size) {
    (void)context;
    return write(STDOUT_FILENO, bytes, size) == (ssize_t)size;
}
