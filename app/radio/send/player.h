/* Plays a reader's samples through a packer onto a wire, in real time or at a multiple of it. */
#ifndef TW_APP_RADIO_SEND_PLAYER_H
#define TW_APP_RADIO_SEND_PLAYER_H

#include "app/cli/progress.h"
#include "app/radio/send/packer.h"
#include "app/radio/send/wire.h"

/* The caller sets the fields up to `observer`, and the rest to zeros. It frees the arena. */
typedef struct tw_player {
    tw_reader *reader;
    tw_packer *packer;
    tw_wire *wire;
    double speed;
    bool loops;
    uint64_t most_steps;
    tw_observer observer;

    tw_arena arena;
    twite_planes planes;   /* Of a batch of slots. */
    bool *is_lost;         /* By slot of the batch, then stream. */
    size_t filled;         /* The batch's steps before those that are being fetched. */
    uint64_t slots;        /* That have been played. */
    uint64_t unsent_steps; /* At the end, where they filled no packet. */
    double seconds;
} tw_player;

/* Until the samples end, or it is cancelled. Packets with a lost sample are not sent. */
twite_status tw_play(tw_player *self);

#endif
