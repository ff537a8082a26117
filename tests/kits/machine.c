// QEMU's mps2-an386 or RISC-V virt, with no C library.
#include "machine.h"

enum { OPEN = 1, WRITE0 = 4, WRITE = 5, READ = 6, EXIT = 0x18, FINISHED = 0x20026 };

static intptr_t semihost(intptr_t operation, const void *arguments) {
#ifdef __riscv
    register intptr_t first __asm("a0") = operation;
    register const void *second __asm("a1") = arguments;
    __asm volatile(".balign 16\n.option push\n.option norvc\nslli x0, x0, 31\nebreak\nsrai x0, x0, 7\n.option pop"
                   : "+r"(first) : "r"(second) : "memory");
#else
    register intptr_t first __asm("r0") = operation;
    register const void *second __asm("r1") = arguments;
    __asm volatile("bkpt 0xAB" : "+r"(first) : "r"(second) : "memory");
#endif
    return first;
}

#define CALL(operation, ...) semihost(operation, (intptr_t[]){__VA_ARGS__})

static intptr_t input, output;
static uint8_t received[128];
static size_t next, end;
uint8_t machine_flash[FLASH_SIZE] __attribute__((aligned(4)));

int machine_read(void) { return next < end ? received[next++] : -1; }

void machine_wait(void) {
    if (next < end) return;
    next = 0;
    end = sizeof received - CALL(READ, input, (intptr_t)received, sizeof received);
    if (end == 0) machine_exit();
}

void machine_write(const void *bytes, size_t size) { CALL(WRITE, output, (intptr_t)bytes, size); }
void machine_say(const char *text) { semihost(WRITE0, text); }
void machine_exit(void) { semihost(EXIT, (void *)FINISHED); }

int machine_sensor(void) {
    static int calls;
    return 20 * (calls++ % 50);
}

bool machine_erase(size_t at, size_t size) {
    return at % FLASH_PAGE == 0 && size == FLASH_PAGE && at < FLASH_SIZE && memset(machine_flash + at, 0xFF, size);
}

bool machine_program(size_t at, const void *bytes, size_t size) {
    for (size_t i = at; i < at + size; i++) {
        if (i >= FLASH_SIZE || machine_flash[i] != 0xFF) return false;
    }
    return memcpy(machine_flash + at, bytes, size);
}

__attribute__((used)) void *memset(void *to, int byte, size_t size) {
    while (size--) ((volatile uint8_t *)to)[size] = byte;
    return to;
}

__attribute__((used)) void *memcpy(void *to, const void *from, size_t size) {
    while (size--) ((volatile uint8_t *)to)[size] = ((const uint8_t *)from)[size];
    return to;
}

int main(void);
extern void (*constructors[])(void), (*constructors_end[])(void), stack_top(void);

__attribute__((used)) void boot(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 |= 0xF << 20;
#endif
    input = CALL(OPEN, (intptr_t)":tt", 0, 3);
    output = CALL(OPEN, (intptr_t)":tt", 4, 3);
    for (void (**each)(void) = constructors; each < constructors_end; each++) (*each)();
    main();
    machine_exit();
}

#ifdef __riscv
// The store to mstatus switches the floating-point unit on.
__asm(".pushsection .start, \"ax\"\n.globl start\nstart: la sp, stack_top\nli t0, 0x2000\n"
      ".insn i 0x73, 2, x0, t0, 0x300\nj boot\n.popsection");
#else
__attribute__((section(".start"))) void (*const start[])(void) = {stack_top, boot, machine_exit, machine_exit};
#endif
