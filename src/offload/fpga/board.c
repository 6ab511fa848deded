#include "offload/fpga/board.h"

/* No pipeline is so long that its bus rests for this many clocks. */
enum { PATIENCE = 1 << 16 };

/* The shell clears a RAM after a reset, which would otherwise count as the first job's time. */
enum { WAKING_CLOCKS = TW_MOST_BURSTS + 4 };

bool tw_board_open(tw_board *self, const tw_design *design, tw_link link) {
    *self = (tw_board){design, design->create(), {.reset = true}, {.link = link}};
    if (self->model)
        design->tick(self->model, &self->pins);
    self->pins = (tw_pins){0};
    for (size_t i = 0; self->model && i < WAKING_CLOCKS; i++)
        design->tick(self->model, &self->pins);
    return self->model;
}

void tw_board_close(tw_board *self) {
    if (self->model)
        self->design->destroy(self->model);
    self->model = NULL;
}

void tw_board_tick(tw_board *self) {
    tw_memory_drive(&self->memory, &self->pins);
    self->design->tick(self->model, &self->pins);
    tw_memory_observe(&self->memory, &self->pins);
}

static void tick_until(tw_board *self, const bool *pin) {
    uint64_t limit = self->memory.clocks + self->memory.link.latency + PATIENCE;
    do {
        tw_board_tick(self);
    } while (!*pin && self->memory.clocks < limit);
    if (!*pin)
        self->memory.violation = "a register does not answer";
}

bool tw_board_write(tw_board *self, tw_register address, uint32_t value) {
    self->pins.lite.address = (uint8_t)address;
    self->pins.lite.write_data = value;
    self->pins.lite.writes = true;
    tick_until(self, &self->pins.lite.written);
    self->pins.lite.writes = false;
    tick_until(self, &self->pins.lite.answers);
    return self->pins.lite.response == 0;
}

uint32_t tw_board_read(tw_board *self, tw_register address) {
    self->pins.lite.address = (uint8_t)address;
    self->pins.lite.reads = true;
    tick_until(self, &self->pins.lite.read);
    self->pins.lite.reads = false;
    tick_until(self, &self->pins.lite.gives);
    return self->pins.lite.read_data;
}

bool tw_board_start(tw_board *self, const void *descriptor) {
    uint64_t address = (uintptr_t)descriptor;
    return tw_board_write(self, TW_REGISTER_DESCRIPTOR_LOW, (uint32_t)address) &&
           tw_board_write(self, TW_REGISTER_DESCRIPTOR_HIGH, (uint32_t)(address >> 32));
}

/* `*active` is the last clock with a transfer under way. */
static bool is_stuck(const tw_board *self, uint64_t *active) {
    const tw_memory *memory = &self->memory;
    if (memory->read_count > 0 || memory->answered < memory->filled)
        *active = memory->clocks;
    return memory->clocks - *active > PATIENCE || memory->violation;
}

bool tw_board_watch(tw_board *self, const uint32_t *word) {
    for (uint64_t active = self->memory.clocks; !*word && !self->pins.irq; tw_board_tick(self)) {
        if (is_stuck(self, &active))
            return false;
    }
    return true;
}

uint32_t tw_board_settle(tw_board *self) {
    uint32_t status = TW_SHELL_BUSY;
    for (uint64_t active = self->memory.clocks;
         status == TW_SHELL_BUSY && !is_stuck(self, &active);)
        status = tw_board_read(self, TW_REGISTER_STATUS);
    return status;
}
