/* An image cut into tiles on a Cartesian grid of ranks, and the ways its pixels move among them. */
#ifndef TW_APP_IMAGE_RANKS_GRID_H
#define TW_APP_IMAGE_RANKS_GRID_H

#include "app/ranks/team.h"
#include "core/memory.h"
#include "image/view.h"

enum { TW_DOWN, TW_ACROSS };

/* The pixels that a rank holds of an area of the image, in packed rows. */
typedef struct tw_patch {
    char *pixels;
    tw_rectangle area;
    twite_pixel_type type;
    size_t channels;
} tw_patch;

/* `part` lies in the patch. */
twite_image tw_patch_view(const tw_patch *patch, tw_rectangle part);

static inline bool tw_is_empty(tw_rectangle area) {
    return area.width == 0 || area.height == 0;
}

/* Where an image has fewer pixels along an axis than the grid has ranks, the last tiles are empty.
 */
typedef struct tw_grid {
    tw_team *team;
    MPI_Comm comm; /* Its ranks are the team's. */
    size_t width, height;
    int ranks[2]; /* Along each axis. */
    tw_rectangle tile;
    char *packed[2];
    size_t packed_bytes; /* Enough for a row of three floats a pixel, or a column of bytes. */
} tw_grid;

/* All ranks call both. It sets `arena->failed` if memory runs out. */
void tw_grid_open(tw_grid *self, tw_team *team, tw_arena *arena, size_t width, size_t height);
void tw_grid_close(tw_grid *self);

tw_rectangle tw_grid_tile(const tw_grid *self, int rank);

/* With so many pixels on each side, as far as the image has them. An empty area stays so. */
tw_rectangle tw_grid_around(const tw_grid *self, tw_rectangle area, size_t halo);

/* One turn of a rank: it sends an area to one rank, and receives another from a second. */
typedef struct tw_handover {
    tw_rectangle sent, received;
    int to, from;
} tw_handover;

typedef void tw_handover_fn(void *context, tw_handover handover);

/* Goes through the turns that fill each tile's halo, which may be wider than a tile. They go across
 * first and then down, so that the corners need none of their own. All ranks call it. */
void tw_grid_visit_halo(const tw_grid *self, size_t halo, tw_handover_fn *visit, void *context);

/* The patch holds the tile, and has room for the halo. All ranks call it. */
void tw_grid_fill_halo(const tw_grid *self, const tw_patch *patch, size_t halo);

/* An area for each rank. */
typedef struct tw_division {
    tw_rectangle (*area_of)(const void *context, int rank);
    const void *context;
} tw_division;

tw_division tw_grid_tiles(const tw_grid *self);

/* Each rank gets the pixels of its `wanted` area that any has in its `held` one. All ranks call it.
 */
void tw_grid_deal(const tw_grid *self, const tw_patch *source, tw_division held,
                  const tw_patch *target, tw_division wanted);

#endif
