/* The image job on ranks. The leader runs the usual job, with this as its engine, and the others
 * follow its orders frame by frame. */
#include <string.h>
#include <sys/stat.h>

#include "app/image/job.h"
#include "app/image/ranks/tiles.h"
#include "core/error.h"
#include "core/integer.h"

enum { STRIP_BYTES = 256 << 10 };

/* After a failure, ranks go on dealing strips until they next agree. */
enum { TURNS_BETWEEN_AGREEMENTS = 32 };

typedef struct order {
    tw_image_shape shape; /* All zeros once there are no more frames. */
    bool all_read;        /* Each rank reads its own rows. */
    uint64_t file_bytes;
    twite_image_step steps[TWITE_IMAGE_MAX_STEPS];
    size_t step_count;
    bool follows_span; /* A default depends on the range of the pixels. */
} order;

typedef struct rank_job {
    tw_team *team;
    const tw_image_request *request;
    tw_image_frame *frame; /* The leader's. */
    order order;
    tw_notes notes;

    /* These are kept while frames have the same shape. */
    tw_image_shape shape;
    tw_tiles tiles;
    bool equipped;
    tw_arena arena;
    char *strip;
    size_t strip_rows;
    size_t turn; /* The number of the strip that is being dealt. */
} rank_job;

static twite_status agree(const rank_job *self, twite_status status) {
    return tw_team_agree_to_go_on(self->team, status);
}

/* They may be drawn on the source. */
static bool finds_corners(const rank_job *self) {
    size_t count = self->order.step_count;
    return count > 0 && self->order.steps[count - 1].operation == TWITE_IMAGE_CORNERS;
}

/* Rows that the rank's own patch has whole need no copy. */
static tw_patch place_strip(const rank_job *self, const tw_patch *patch, tw_rectangle area) {
    tw_rectangle tile = self->tiles.grid.tile;
    bool held = tile.width == area.width && area.y >= tile.y &&
                area.y + area.height <= tile.y + tile.height;
    return (tw_patch){held ? tw_patch_view(patch, area).pixels : self->strip, area, patch->type,
                      patch->channels};
}

static tw_rectangle strip_of(const rank_job *self, size_t first, size_t end) {
    size_t y = tw_min(first + self->turn * self->strip_rows, end);
    return (tw_rectangle){0, y, self->shape.width, tw_min(self->strip_rows, end - y)};
}

static tw_rectangle leaders_strip(const void *context, int rank) {
    const rank_job *self = context;
    return strip_of(self, 0, rank == 0 ? self->shape.height : 0);
}

/* A rank reads whole rows, so the ranks of one row of the grid share out theirs. */
static tw_rectangle own_strip(const void *context, int rank) {
    const rank_job *self = context;
    tw_rectangle tile = tw_grid_tile(&self->tiles.grid, rank);
    size_t parts = (size_t)self->tiles.grid.ranks[TW_ACROSS];
    size_t part = (size_t)rank % parts;
    return strip_of(self, tile.y + tile.height * part / parts,
                    tile.y + tile.height * (part + 1) / parts);
}

static twite_status read_strip(tw_image_reader *reader, const tw_patch *strip) {
    if (tw_is_empty(strip->area))
        return TWITE_OK;
    TW_TRY(tw_image_seek(reader, strip->area.y));
    return tw_image_read(reader, strip->pixels, strip->area.height);
}

static twite_status read_tiles(rank_job *self, tw_image_reader *reader) {
    tw_team *team = self->team;
    tw_division strips = {self->order.all_read ? own_strip : leaders_strip, self};
    size_t readers = self->order.all_read ? (size_t)team->size : 1;
    size_t most_rows = tw_divide_up(self->shape.height, readers);
    twite_status status = TWITE_OK;
    for (self->turn = 0; self->turn * self->strip_rows < most_rows; self->turn++) {
        tw_patch strip = place_strip(self, &self->tiles.source, strips.area_of(self, team->rank));
        if (self->turn % TURNS_BETWEEN_AGREEMENTS == 1)
            TW_TRY(agree(self, status));
        if (status == TWITE_OK)
            status = read_strip(reader, &strip);
        tw_grid_deal(&self->tiles.grid, &strip, strips, &self->tiles.source,
                     tw_grid_tiles(&self->tiles.grid));
        if (self->frame)
            self->frame->report(self->frame->context,
                                tw_min(self->turn * self->strip_rows * readers, self->shape.height),
                                0);
    }
    return agree(self, status);
}

static twite_status open_again(rank_job *self, tw_image_reader *reader) {
    const tw_image_request *request = self->request;
    twite_status status = tw_image_open(reader, request->input, request->input_format,
                                        self->shape.channels > 1, &self->notes);
    if (status != TWITE_OK)
        return TW_FAIL(status, "%s; every rank must see this file", twite_error_message());
    if (reader->source.file.size != self->order.file_bytes ||
        !tw_same_shape(reader->shape, self->shape))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is not the file that rank 0 has; every rank must see the same one",
                       request->input);
    return TWITE_OK;
}

static twite_status load(rank_job *self) {
    if (!self->order.all_read)
        return read_tiles(self, self->frame ? self->frame->reader : NULL);
    tw_image_reader own = {0};
    tw_image_reader *reader = self->frame ? self->frame->reader : &own;
    twite_status status = agree(self, self->frame ? TWITE_OK : open_again(self, &own));
    if (status == TWITE_OK)
        status = read_tiles(self, reader);
    tw_image_close(&own);
    TW_TRY(status);
    /* The last row takes the leader's reader to whatever follows the image. */
    tw_patch last = {self->strip,
                     {0, self->shape.height - 1, self->shape.width, 1},
                     self->shape.type,
                     self->shape.channels};
    return agree(self, self->frame && reader->row < self->shape.height ? read_strip(reader, &last)
                                                                       : TWITE_OK);
}

static twite_status write_tiles(rank_job *self, const tw_patch *tiles) {
    tw_image_frame *frame = self->frame;
    tw_image_shape shape = {self->shape.width, self->shape.height, tiles->type, tiles->channels};
    twite_status status =
        frame ? tw_image_output_begin(frame->output, shape, frame->reader->cards) : TWITE_OK;
    bool wanted = tw_team_any(self->team, frame && frame->output->format);
    for (self->turn = 0; wanted && self->turn * self->strip_rows < shape.height; self->turn++) {
        if (self->turn % TURNS_BETWEEN_AGREEMENTS == 0)
            TW_TRY(agree(self, status));
        tw_patch strip = place_strip(self, tiles, leaders_strip(self, self->team->rank));
        tw_grid_deal(&self->tiles.grid, tiles, tw_grid_tiles(&self->tiles.grid), &strip,
                     (tw_division){leaders_strip, self});
        if (!frame || status != TWITE_OK)
            continue;
        status = tw_image_output_add(frame->output, strip.pixels, strip.area.height);
        frame->report(frame->context, shape.height, strip.area.y + strip.area.height);
    }
    return tw_team_agree(self->team, status);
}

/* The leader's tile stands for the others, which differ by a pixel and a halo at most. */
static twite_status check_memory(const rank_job *self, twite_status made) {
    const tw_image_reader *reader = self->frame ? self->frame->reader : NULL;
    if (made != TWITE_OK)
        return TW_FAIL(made, "%s: these steps on %zu x %zu pixels: %s",
                       tw_input_name(self->request->input), self->shape.width, self->shape.height,
                       twite_error_message());
    bool shared = self->team->shares_process;
    size_t bytes = tw_saturating_product(self->tiles.memory, shared ? (size_t)self->team->size : 1);
    twite_status status = reader ? tw_image_check_memory(reader, bytes) : TWITE_OK;
    if (status != TWITE_OK)
        status = TW_FAIL(status, "%s, or %s", twite_error_message(),
                         shared ? "leave out --ranks, which holds the whole image"
                                : "use more machines");
    return tw_team_agree(self->team, status);
}

static void release_tiles(rank_job *self) {
    if (self->shape.width > 0)
        tw_tiles_close(&self->tiles);
    tw_arena_free(&self->arena);
    self->equipped = false;
}

static twite_status adopt_shape(rank_job *self) {
    release_tiles(self);
    tw_image_shape shape = self->shape = self->order.shape;
    twite_pipeline_options options = {sizeof options,
                                      shape.width,
                                      shape.height,
                                      shape.type,
                                      self->order.steps,
                                      self->order.step_count,
                                      tw_max(self->request->threads, 1),
                                      shape.channels};
    TW_TRY(
        check_memory(self, tw_tiles_open(&self->tiles, self->team, &options, finds_corners(self))));
    size_t pixel_bytes = shape.channels * tw_max(tw_pixel_bytes(shape.type),
                                                 tw_pixel_bytes(self->tiles.result.type));
    self->strip_rows = tw_clamp(STRIP_BYTES / (shape.width * pixel_bytes), 1, shape.height);
    self->strip = tw_arena_array(&self->arena, self->strip_rows, shape.width * pixel_bytes);
    return tw_team_agree(self->team, self->strip ? TWITE_OK : TWITE_ERROR_MEMORY);
}

static void join_range(tw_team *team, tw_range *range) {
    tw_team_reduce(team, &range->low, MPI_FLOAT, MPI_MIN);
    tw_team_reduce(team, &range->high, MPI_FLOAT, MPI_MAX);
}

/* Each rank measures its tile with a rim of one pixel, for which the patches have room. */
static twite_status follow_span(rank_job *self) {
    tw_tiles *tiles = &self->tiles;
    tw_grid_fill_halo(&tiles->grid, &tiles->source, 1);
    twite_image view = {0};
    if (!tw_is_empty(tiles->grid.tile))
        view = tw_patch_view(&tiles->source, tw_grid_around(&tiles->grid, tiles->grid.tile, 1));
    tw_image_ranges ranges;
    TW_TRY(agree(self, tw_ranges_of_view(&view, &ranges)));
    join_range(self->team, &ranges.finite);
    join_range(self->team, &ranges.all);
    join_range(self->team, &ranges.shared);
    if (!tw_is_empty(tiles->grid.tile))
        view = tw_patch_view(&tiles->source, tiles->grid.tile);
    tw_image_ranges own;
    TW_TRY(agree(self, tw_ranges_of_view(&view, &own)));
    ranges.octaves = own.octaves;
    tw_team_reduce_array(self->team, ranges.octaves.counts, TW_OCTAVES, MPI_DOUBLE, MPI_SUM);
    tw_team_reduce_array(self->team, ranges.octaves.lows, TW_OCTAVES, MPI_FLOAT, MPI_MIN);
    tw_team_reduce_array(self->team, ranges.octaves.highs, TW_OCTAVES, MPI_FLOAT, MPI_MAX);
    tw_sample_start(&ranges.sample, self->shape);
    tw_sample_take(&ranges.sample, &view, tiles->grid.tile.x, tiles->grid.tile.y);
    tw_team_reduce_array(self->team, ranges.sample.pixels, 2 * TW_SAMPLE_PAIRS, MPI_FLOAT, MPI_MAX);
    tw_range limits = {0};
    if (self->frame)
        limits = self->frame->take_ranges(self->frame->context, &ranges, self->order.steps);
    tw_team_broadcast(self->team, &limits, sizeof limits, 0);
    tw_clip_view(&view, limits);
    tw_team_broadcast(self->team, self->order.steps, sizeof self->order.steps, 0);
    if (tw_tiles_set_scales(tiles, self->order.steps, self->order.step_count))
        self->equipped = false;
    return TWITE_OK;
}

/* A header alone must not cost much, so the pipelines are made once the pixels are there. */
static twite_status pass_frame(rank_job *self) {
    const order *next = &self->order;
    if (!tw_same_shape(next->shape, self->shape))
        TW_TRY(adopt_shape(self));
    TW_TRY(load(self));
    if (next->follows_span)
        TW_TRY(follow_span(self));
    if (!self->equipped)
        TW_TRY(check_memory(self, tw_tiles_equip(&self->tiles)));
    self->equipped = true;
    TW_TRY(agree(self, tw_tiles_run(&self->tiles)));
    bool corners = finds_corners(self);
    TW_TRY(write_tiles(self, corners ? &self->tiles.source : &self->tiles.result));
    if (self->frame && corners)
        self->frame->corners = tw_tiles_corners(&self->tiles, &self->frame->corner_count);
    if (next->all_read)
        tw_team_gather_notes(self->team, self->frame ? self->frame->reader->notes : &self->notes);
    return TWITE_OK;
}

static bool can_all_read(const rank_job *self, const tw_image_reader *reader) {
    struct stat named;
    return reader->frame == 0 && tw_image_reads_in_parts(reader) &&
           !(reader->forks && self->team->shares_process) &&
           strcmp(self->request->input, "-") != 0 && stat(self->request->input, &named) == 0 &&
           S_ISREG(named.st_mode);
}

static twite_status lead_frame(void *context, tw_image_frame *frame) {
    rank_job *self = context;
    const tw_image_reader *reader = frame->reader;
    self->frame = frame;
    self->order = (order){reader->shape, can_all_read(self, reader), reader->source.file.size,
                          .step_count = self->request->step_count,
                          .follows_span = frame->take_ranges != NULL};
    memcpy(self->order.steps, frame->steps, self->order.step_count * sizeof *frame->steps);
    tw_team_broadcast(self->team, &self->order, sizeof self->order, 0);
    TW_TRY(pass_frame(self));
    frame->threads = self->tiles.threads;
    return TWITE_OK;
}

typedef struct task {
    const tw_image_request *request;
    tw_image_result *result;
    tw_notes *notes;
} task;

static twite_status run_rank(tw_team *team, void *context) {
    const task *given = context;
    rank_job self = {team, .request = given->request};
    twite_status status = TWITE_OK;
    if (team->rank == 0) {
        tw_image_request request = *given->request;
        request.engine = (tw_image_engine){lead_frame, &self};
        status = tw_image_run(&request, given->result, given->notes);
    }
    for (bool more = true; more;) {
        self.order = (order){0};
        tw_team_broadcast(team, &self.order, sizeof self.order, 0);
        more = self.order.shape.width > 0;
        if (more)
            pass_frame(&self);
    }
    release_tiles(&self);
    return status;
}

twite_status tw_image_on_ranks(const tw_image_request *request, tw_image_result *result,
                               tw_notes *notes) {
    return tw_team_run(request->ranks, run_rank, &(task){request, result, notes});
}
