#include "app/image/ranks/grid.h"

#include <string.h>

#include "core/integer.h"

/* A message stays in L2 between its packing and its copy. */
enum { PACKED_BYTES = 256 << 10 };

static size_t pixel_bytes_of(const tw_patch *patch) {
    return patch->channels * tw_pixel_bytes(patch->type);
}

twite_image tw_patch_view(const tw_patch *patch, tw_rectangle part) {
    size_t bytes = pixel_bytes_of(patch);
    size_t first = (part.y - patch->area.y) * patch->area.width + part.x - patch->area.x;
    return (twite_image){
        patch->pixels + first * bytes,          part.width,      part.height, patch->type,
        (ptrdiff_t)(patch->area.width * bytes), (ptrdiff_t)bytes};
}

static size_t length_of(const tw_grid *self, int axis) {
    return axis == TW_DOWN ? self->height : self->width;
}

static size_t tiles_along(const tw_grid *self, int axis) {
    return tw_min((size_t)self->ranks[axis], length_of(self, axis));
}

static size_t tile_start(const tw_grid *self, int axis, int place) {
    size_t tiles = tiles_along(self, axis);
    return (size_t)((uint64_t)length_of(self, axis) * tw_min((size_t)place, tiles) / tiles);
}

tw_rectangle tw_grid_tile(const tw_grid *self, int rank) {
    if (rank == MPI_PROC_NULL)
        return (tw_rectangle){0};
    int place[2];
    MPI_Cart_coords(self->comm, rank, 2, place);
    size_t x = tile_start(self, TW_ACROSS, place[TW_ACROSS]);
    size_t y = tile_start(self, TW_DOWN, place[TW_DOWN]);
    return (tw_rectangle){x, y, tile_start(self, TW_ACROSS, place[TW_ACROSS] + 1) - x,
                          tile_start(self, TW_DOWN, place[TW_DOWN] + 1) - y};
}

void tw_grid_open(tw_grid *self, tw_team *team, tw_arena *arena, size_t width, size_t height) {
    *self =
        (tw_grid){team, .width = width, .height = height,
                  .packed_bytes = tw_max(tw_max(PACKED_BYTES, 3 * width * sizeof(float)), height)};
    MPI_Dims_create(team->size, 2, self->ranks);
    MPI_Cart_create(MPI_COMM_WORLD, 2, self->ranks, (int[]){0, 0}, 0, &self->comm);
    self->tile = tw_grid_tile(self, team->rank);
    for (size_t i = 0; i < TW_COUNT(self->packed); i++)
        self->packed[i] = tw_arena_array(arena, self->packed_bytes, 1);
}

void tw_grid_close(tw_grid *self) {
    MPI_Comm_free(&self->comm);
}

static tw_rectangle common(tw_rectangle a, tw_rectangle b) {
    size_t x = tw_max(a.x, b.x);
    size_t y = tw_max(a.y, b.y);
    size_t right = tw_min(a.x + a.width, b.x + b.width);
    size_t bottom = tw_min(a.y + a.height, b.y + b.height);
    return x < right && y < bottom ? (tw_rectangle){x, y, right - x, bottom - y}
                                   : (tw_rectangle){0};
}

static tw_rectangle widened(const tw_grid *self, tw_rectangle area, size_t across, size_t down) {
    if (tw_is_empty(area))
        return (tw_rectangle){0};
    size_t left = tw_min(area.x, across);
    size_t above = tw_min(area.y, down);
    return common((tw_rectangle){area.x - left, area.y - above, left + area.width + across,
                                 above + area.height + down},
                  (tw_rectangle){0, 0, self->width, self->height});
}

tw_rectangle tw_grid_around(const tw_grid *self, tw_rectangle area, size_t halo) {
    return widened(self, area, halo, halo);
}

/* What the tile of `giver` has for the halo of `taker`, which lies along this axis from it. */
static tw_rectangle halo_part(const tw_grid *self, int axis, size_t halo, int giver, int taker) {
    size_t down = axis == TW_DOWN ? halo : 0;
    return common(widened(self, tw_grid_tile(self, giver), down, 0),
                  widened(self, tw_grid_tile(self, taker), halo, down));
}

void tw_grid_visit_halo(const tw_grid *self, size_t halo, tw_handover_fn *visit, void *context) {
    int own = self->team->rank;
    for (int axis = TW_ACROSS; axis >= TW_DOWN; axis--) {
        size_t tiles = tiles_along(self, axis);
        int hops = (int)tw_min(tw_divide_up(halo, length_of(self, axis) / tiles), tiles - 1);
        for (int hop = -hops; hop <= hops; hop++) {
            if (hop == 0)
                continue;
            tw_handover turn;
            MPI_Cart_shift(self->comm, axis, hop, &turn.from, &turn.to);
            turn.sent = halo_part(self, axis, halo, own, turn.to);
            turn.received = halo_part(self, axis, halo, turn.from, own);
            visit(context, turn);
        }
    }
}

static void copy_area(const tw_patch *source, const tw_patch *target, tw_rectangle area) {
    twite_image from = tw_patch_view(source, area);
    twite_image to = tw_patch_view(target, area);
    for (size_t y = 0; y < area.height && from.pixels != to.pixels; y++)
        memcpy(tw_view_row(&to, y), tw_view_row(&from, y), area.width * pixel_bytes_of(source));
}

/* Cuts the rows of the next message off `rest`. They are in the patch itself if they have no gaps
 * there, and else in `room`. */
static tw_patch next_message(const tw_grid *self, const tw_patch *patch, tw_rectangle *rest,
                             char *room) {
    if (tw_is_empty(*rest))
        return (tw_patch){0};
    tw_rectangle part = *rest;
    part.height = tw_min(part.height, self->packed_bytes / (part.width * pixel_bytes_of(patch)));
    rest->y += part.height;
    rest->height -= part.height;
    return (tw_patch){part.width == patch->area.width ? tw_patch_view(patch, part).pixels : room,
                      part, patch->type, patch->channels};
}

static size_t bytes_of(const tw_patch *patch) {
    return patch->area.width * patch->area.height * pixel_bytes_of(patch);
}

typedef struct transfer {
    const tw_grid *grid;
    const tw_patch *source, *target;
} transfer;

static void hand_over(void *context, tw_handover turn) {
    const transfer *self = context;
    const tw_grid *grid = self->grid;
    while (!tw_is_empty(turn.sent) || !tw_is_empty(turn.received)) {
        tw_patch out = next_message(grid, self->source, &turn.sent, grid->packed[0]);
        tw_patch in = next_message(grid, self->target, &turn.received, grid->packed[1]);
        if (out.pixels == grid->packed[0])
            copy_area(self->source, &out, out.area);
        tw_team_swap(grid->team, out.pixels, bytes_of(&out), turn.to, in.pixels, bytes_of(&in),
                     turn.from);
        if (in.pixels == grid->packed[1])
            copy_area(&in, self->target, in.area);
    }
}

void tw_grid_fill_halo(const tw_grid *self, const tw_patch *patch, size_t halo) {
    double start = tw_team_start_talk(self->team);
    tw_grid_visit_halo(self, halo, hand_over, &(transfer){self, patch, patch});
    tw_team_end_talk(self->team, start);
}

static tw_rectangle tile_of(const void *grid, int rank) {
    return tw_grid_tile(grid, rank);
}

tw_division tw_grid_tiles(const tw_grid *self) {
    return (tw_division){tile_of, self};
}

void tw_grid_deal(const tw_grid *self, const tw_patch *source, tw_division held,
                  const tw_patch *target, tw_division wanted) {
    tw_team *team = self->team;
    double start = tw_team_start_talk(team);
    tw_rectangle has = held.area_of(held.context, team->rank);
    tw_rectangle wants = wanted.area_of(wanted.context, team->rank);
    for (int distance = 1; distance < team->size; distance++) {
        int to = (team->rank + distance) % team->size;
        int from = (team->rank + team->size - distance) % team->size;
        hand_over(&(transfer){self, source, target},
                  (tw_handover){common(has, wanted.area_of(wanted.context, to)),
                                common(held.area_of(held.context, from), wants), to, from});
    }
    if (!tw_is_empty(common(has, wants)))
        copy_area(source, target, common(has, wants));
    tw_team_end_talk(team, start);
}
