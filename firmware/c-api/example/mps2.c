// QEMU's mps2-an386 (Cortex-M4) and mps2-an505 (Cortex-M33): the vector table, and the link on UART 0.
#include "board.h"
#include <stdlib.h>

#if __ARM_ARCH >= 8
enum { UART = 0x50200000, IRQ_WORD = 1 };
#else
enum { UART = 0x40004000, IRQ_WORD = 0 };
#endif

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define UART_DATA REGISTER(UART)
#define UART_STATE REGISTER(UART + 0x04)
#define UART_CONTROL REGISTER(UART + 0x08)
#define UART_CLEAR REGISTER(UART + 0x0C)
#define UART_DIVIDER REGISTER(UART + 0x10)
#define NVIC_ENABLE REGISTER(0xE000E100 + 4 * IRQ_WORD)
#define NVIC_CLEAR REGISTER(0xE000E280 + 4 * IRQ_WORD)
#define CPACR REGISTER(0xE000ED88)
enum { TX_FULL = 1, RX_FULL = 2, TX_AND_RX = 3, RX_INTERRUPT = 8, RX_IRQ = 1 };

// Interrupts stay masked: a pending one ends the sleep, and needs no handler.
void board_wait(void) {
    UART_CLEAR = RX_FULL;
    NVIC_CLEAR = RX_IRQ;
    if (!(UART_STATE & RX_FULL)) __asm volatile("wfi");
}

int32_t board_read(void *context) {
    (void)context;
    return UART_STATE & RX_FULL ? (int32_t)(UART_DATA & 0xFF) : -1;
}

bool board_write(void *context, const uint8_t *bytes, size_t size) {
    (void)context;
    for (size_t i = 0; i < size; i++) {
        while (UART_STATE & TX_FULL) {}
        UART_DATA = bytes[i];
    }
    return true;
}

void _start(void); // The C library's, which calls main.

static void reset(void) {
#ifdef __ARM_FP
    CPACR |= 0xF << 20; // Switches the floating-point unit on.
    __asm volatile("dsb; isb");
#endif
    UART_DIVIDER = 25000000 / 115200;
    __asm volatile("cpsid i");
    UART_CONTROL = TX_AND_RX | RX_INTERRUPT;
    // QEMU listens to a port that is already open only once the data register has been read.
    (void)UART_DATA;
    NVIC_ENABLE = RX_IRQ;
    _start();
}

static void fault(void) { _Exit(102); }

// mps2.ld puts the initial stack pointer before these.
__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {reset, fault, fault};
