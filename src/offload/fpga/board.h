/* A simulated design with its memory, and what a host does to it. docs/fpga.md has the layouts. */
#ifndef TW_OFFLOAD_FPGA_BOARD_H
#define TW_OFFLOAD_FPGA_BOARD_H

#include "offload/fpga/memory.h"

typedef enum tw_register {
    TW_REGISTER_DESCRIPTOR_LOW = 0x00,
    TW_REGISTER_DESCRIPTOR_HIGH = 0x04,
    TW_REGISTER_STATUS = 0x08,
    TW_REGISTER_INTERRUPT = 0x0C,
    TW_REGISTER_CYCLES_LOW = 0x10,
    TW_REGISTER_DESIGN = 0x18
} tw_register;

typedef enum tw_shell_status {
    TW_SHELL_PENDING = 0,
    TW_SHELL_DONE = 1,
    TW_SHELL_BAD_DESCRIPTOR = 2,
    TW_SHELL_UNSUPPORTED = 3,
    TW_SHELL_READ_ERROR = 4,
    TW_SHELL_WRITE_ERROR = 5
} tw_shell_status;

#define TW_SHELL_BUSY 0x80000000U

enum { TW_DESCRIPTOR_MAGIC = 0x31445754, TW_WANTS_INTERRUPT = 1, TW_FFT_INVERSE = 16 };

typedef struct tw_descriptor {
    _Alignas(TW_LINE_BYTES) uint32_t magic;
    uint32_t flags;
    uint64_t source, target, bytes;
    uint32_t status, zeros[3];
    uint32_t size, options;
    uint64_t factor;
} tw_descriptor;

typedef struct tw_board {
    const tw_design *design;
    void *model;
    tw_pins pins;
    tw_memory memory;
} tw_board;

/* Resets it. False if memory runs out. All zeros is a board that can be closed. */
bool tw_board_open(tw_board *self, const tw_design *design, tw_link link);
void tw_board_close(tw_board *self);

void tw_board_tick(tw_board *self);

/* These take the clocks that the bus does. A write returns whether it was accepted. */
bool tw_board_write(tw_board *self, tw_register address, uint32_t value);
uint32_t tw_board_read(tw_board *self, tw_register address);

bool tw_board_start(tw_board *self, const void *descriptor);

/* Clocks until the word is not 0 or there is an interrupt. False if the bus stands still first. */
bool tw_board_watch(tw_board *self, const uint32_t *word);

/* Polls the register until the shell is ready for the next job. TW_SHELL_BUSY if it never is. */
uint32_t tw_board_settle(tw_board *self);

#endif
