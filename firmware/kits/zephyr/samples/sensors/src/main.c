// Keeps models in the storage partition, and answers the `tinyvote` command on the console's UART.
#include <sensors.h>
#include <tinyvote_zephyr.h>
#include <zephyr/kernel.h>
#include <zephyr/storage/flash_map.h>

// Its name in older releases of Zephyr.
#ifndef PARTITION_ID
#define PARTITION_ID FIXED_PARTITION_ID
#endif

// Read your own sensors here. The time since the reset stands in for one.
static const char *const names[] = {"sensor"};
static float readings[1];

int main(void) {
    tv_flash flash;
    tv_board board = {.name = "zephyr"};
    if (tv_zephyr_flash(PARTITION_ID(storage_partition), &flash) != 0 ||
        tv_zephyr_uart(DEVICE_DT_GET(DT_CHOSEN(zephyr_console)), &board) != 0 ||
        sensors_start(&flash, &board, names, readings, 1) != TV_OK) {
        printk("cannot open the partition or the UART\n");
        return 1;
    }
    for (;;) {
        readings[0] = k_uptime_get_32() / 1000.0f;
        const char *answer = sensors_step(readings, 1);
        if (answer) printk("%s\n", answer);
        k_msleep(1);
    }
}
