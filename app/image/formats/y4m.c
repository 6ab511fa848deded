/* YUV4MPEG2 video of 8 bits. A line of tags starts the stream, and a line "FRAME" each frame. Then
 * come its planes: luma, and two of chroma, whose samples may each stand for a block of pixels. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "app/image/formats/reader.h"
#include "app/image/formats/writer.h"
#include "core/error.h"
#include "core/integer.h"

typedef struct layout {
    uint64_t width, height;
    bool is_mono;
    bool is_full_range;        /* Or else luma runs from 16 to 235, and chroma from 16 to 240. */
    unsigned x_shift, y_shift; /* From a pixel's place to that of its chroma. */
    size_t chroma_width, chroma_bytes; /* Of one plane. */
} layout;

typedef struct codec {
    layout video;
    uint8_t *planes; /* For reading. */
    uint16_t *sums;  /* For writing: the chroma of each block's pixels, in two planes. */
    size_t row;
} codec;

static const struct sampling {
    const char *name;
    unsigned x_shift, y_shift;
} samplings[] = {{"420jpeg", 1, 1}, {"420mpeg2", 1, 1}, {"420paldv", 1, 1}, {"420", 1, 1},
                 {"422", 1, 0},     {"411", 2, 0},      {"444", 0, 0},      {"mono", 0, 0}};

/* What follows the start of a tag, which has its blank in front; or `otherwise`. */
static const char *tag_of(const char *header, const char *start, const char *otherwise) {
    const char *found = strstr(header, start);
    return found ? found + strlen(start) : otherwise;
}

static int length_of(const char *tag) {
    return (int)strcspn(tag, " ");
}

static bool tag_is(const char *tag, const char *word) {
    return (size_t)length_of(tag) == strlen(word) && strncmp(tag, word, strlen(word)) == 0;
}

/* 0 if it is not a whole number. */
static uint64_t side_of(const char *header, const char *start) {
    const char *tag = tag_of(header, start, "");
    return strspn(tag, "0123456789") == (size_t)length_of(tag) ? strtoull(tag, NULL, 10) : 0;
}

/* False if the samples are of an unknown kind. */
static bool parse_header(const char *header, layout *video) {
    const char *name = tag_of(header, " C", "420jpeg");
    const struct sampling *kind = samplings;
    while (kind < samplings + TW_COUNT(samplings) && !tag_is(name, kind->name))
        kind++;
    if (kind == samplings + TW_COUNT(samplings))
        return false;
    bool is_mono = tag_is(name, "mono");
    *video = (layout){side_of(header, " W"),
                      side_of(header, " H"),
                      is_mono,
                      tag_is(tag_of(header, " XCOLORRANGE=", is_mono ? "FULL" : ""), "FULL"),
                      kind->x_shift,
                      .y_shift = kind->y_shift};
    video->chroma_width = tw_divide_up((size_t)video->width, (size_t)1 << kind->x_shift);
    if (!is_mono)
        video->chroma_bytes =
            video->chroma_width * tw_divide_up((size_t)video->height, (size_t)1 << kind->y_shift);
    return true;
}

/* `line` has TW_STREAM_HEADER_BYTES. It gets no newline. */
static twite_status read_line(tw_image_reader *reader, char *line) {
    for (size_t i = 0; i < TW_STREAM_HEADER_BYTES; i++) {
        TW_TRY(tw_source_read(&reader->source, &line[i], 1));
        if (line[i] == '\n') {
            line[i] = '\0';
            return TWITE_OK;
        }
    }
    return tw_image_damaged(reader, "a header's line does not end");
}

static twite_status open_y4m(tw_image_reader *reader) {
    codec *self = reader->state;
    layout *video = &self->video;
    if (reader->frame == 0)
        TW_TRY(read_line(reader, reader->stream_header));
    if (!parse_header(reader->stream_header, video)) {
        const char *name = tag_of(reader->stream_header, " C", "");
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "%s: has samples of the kind C%.*s, and only those of 8 bits without alpha "
                       "are read; give ffmpeg -pix_fmt yuv420p",
                       reader->source.file.name, length_of(name), name);
    }
    TW_TRY(tw_image_set_shape(reader, video->width, video->height, tw_pixel_number(TWITE_PIXEL_U8),
                              !video->is_mono));
    char line[TW_STREAM_HEADER_BYTES];
    TW_TRY(read_line(reader, line));
    if (!tag_is(line, "FRAME"))
        return tw_image_damaged(reader, "it does not start with FRAME");
    uint64_t bytes = video->width * video->height + 2 * (uint64_t)video->chroma_bytes;
    TW_TRY(tw_source_check_size(&reader->source, tw_source_offset(&reader->source) + bytes));
    if (tag_is(tag_of(reader->stream_header, " I", ""), "m"))
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "%s: its interlacing changes from frame to frame; deinterlace it first",
                       reader->source.file.name);
    reader->cards = reader->stream_header;
    reader->seeks = reader->loads_all = true;
    self->planes = tw_image_hold(reader, bytes, 1);
    return self->planes ? tw_source_read(&reader->source, self->planes, (size_t)bytes)
                        : TWITE_ERROR_MEMORY;
}

static uint8_t to_byte(float value) {
    return (uint8_t)(value < 0 ? 0 : value > UINT8_MAX ? UINT8_MAX : value + 0.5F);
}

/* The shares of red and blue in luma, by ITU-R BT.601. Y4M has no tag for another matrix. */
static const float red_share = 0.299F, blue_share = 0.114F, green_share = 0.587F;

static float full_luma(const layout *video, uint8_t luma) {
    return video->is_full_range ? (float)luma : (float)(luma - 16) * (255.0F / 219);
}

static void to_rgb(const layout *video, uint8_t *pixel) {
    float luma = full_luma(video, pixel[0]);
    float gain = video->is_full_range ? 2 : 2 * 255.0F / 224;
    float blue_excess = (float)(pixel[1] - 128) * gain * (1 - blue_share);
    float red_excess = (float)(pixel[2] - 128) * gain * (1 - red_share);
    pixel[0] = to_byte(luma + red_excess);
    pixel[1] = to_byte(luma - (red_share * red_excess + blue_share * blue_excess) / green_share);
    pixel[2] = to_byte(luma + blue_excess);
}

static void from_rgb(const layout *video, uint8_t *pixel) {
    float red = pixel[0];
    float blue = pixel[2];
    float luma = red_share * red + green_share * (float)pixel[1] + blue_share * blue;
    float gain = video->is_full_range ? 0.5F : 112.0F / 255;
    pixel[0] = to_byte(video->is_full_range ? luma : 16 + luma * (219.0F / 255));
    pixel[1] = to_byte(128 + (blue - luma) * gain / (1 - blue_share));
    pixel[2] = to_byte(128 + (red - luma) * gain / (1 - red_share));
}

static twite_status read_row(tw_image_reader *reader, size_t y, void *row) {
    const codec *self = reader->state;
    const layout video = self->video;
    size_t width = reader->stored.width;
    const uint8_t *luma = self->planes + y * width;
    uint8_t *pixel = row;
    if (reader->stored.channels == 1) {
        for (size_t x = 0; x < width; x++)
            pixel[x] = to_byte(full_luma(&video, luma[x]));
        return TWITE_OK;
    }
    const uint8_t *chroma =
        self->planes + width * reader->stored.height + (y >> video.y_shift) * video.chroma_width;
    bool converts = !reader->keeps_luma;
    for (size_t x = 0; x < width; x++, pixel += 3) {
        pixel[0] = luma[x];
        pixel[1] = chroma[x >> video.x_shift];
        pixel[2] = chroma[video.chroma_bytes + (x >> video.x_shift)];
        if (converts)
            to_rgb(&video, pixel);
    }
    return TWITE_OK;
}

static twite_status find_frame(tw_image_reader *reader, bool *found) {
    TW_TRY(tw_source_peek(&reader->source, 1));
    *found = tw_source_ready(&reader->source) > 0;
    return TWITE_OK;
}

/* A video that keeps its colour keeps its whole header. Any other keeps its rate, its interlacing
 * and the shape of its pixels. */
static void make_header(const tw_image_writer *writer, char *header, size_t size) {
    const char *given = writer->cards ? writer->cards : "";
    bool is_colour = writer->shape.channels > 1;
    const char *rate = tag_of(given, " F", "25:1");
    const char *fields = tag_of(given, " I", "p");
    const char *aspect = tag_of(given, " A", "1:1");
    if (writer->cards && is_colour)
        snprintf(header, size, "%s", given);
    else
        snprintf(header, size, "YUV4MPEG2 W%zu H%zu F%.*s I%.*s A%.*s %s", writer->shape.width,
                 writer->shape.height, length_of(rate), rate, length_of(fields), fields,
                 length_of(aspect), aspect,
                 is_colour ? "C444 XCOLORRANGE=LIMITED" : "Cmono XCOLORRANGE=FULL");
}

static twite_status begin(tw_image_writer *writer) {
    codec *self = writer->state;
    char header[2 * TW_STREAM_HEADER_BYTES];
    make_header(writer, header, sizeof header);
    parse_header(header, &self->video);
    self->sums = tw_arena_array(&writer->arena, 2 * self->video.chroma_bytes, sizeof *self->sums);
    if (!self->sums)
        return TWITE_ERROR_MEMORY;
    if (!writer->continues)
        TW_TRY(tw_output_write(writer->file, header, strlen(header)));
    const char *start = writer->continues ? "FRAME\n" : "\nFRAME\n";
    return tw_output_write(writer->file, start, strlen(start));
}

static twite_status write_row(tw_image_writer *writer, const void *row) {
    codec *self = writer->state;
    const layout video = self->video;
    if (video.is_mono)
        return tw_image_write_native(writer, row);
    uint8_t *luma = writer->scratch;
    uint16_t *sums = self->sums + (self->row++ >> video.y_shift) * video.chroma_width;
    bool converts = !writer->has_luma;
    size_t width = writer->shape.width;
    for (size_t x = 0; x < width; x++) {
        uint8_t pixel[3];
        memcpy(pixel, (const uint8_t *)row + 3 * x, sizeof pixel);
        if (converts)
            from_rgb(&video, pixel);
        luma[x] = pixel[0];
        sums[x >> video.x_shift] += pixel[1];
        sums[video.chroma_bytes + (x >> video.x_shift)] += pixel[2];
    }
    return tw_output_write(writer->file, luma, width);
}

/* The pixels of a block along one side. The last block may be cut. */
static unsigned block_side(size_t index, unsigned shift, size_t pixels) {
    return (unsigned)tw_min((size_t)1 << shift, pixels - (index << shift));
}

static twite_status end(tw_image_writer *writer) {
    const codec *self = writer->state;
    const layout video = self->video;
    size_t rows = video.chroma_bytes / video.chroma_width;
    uint8_t *means = writer->scratch;
    for (size_t row = 0; row < 2 * rows; row++) {
        const uint16_t *sums = self->sums + row * video.chroma_width;
        unsigned height = block_side(row % rows, video.y_shift, writer->shape.height);
        for (size_t x = 0; x < video.chroma_width; x++) {
            unsigned count = height * block_side(x, video.x_shift, writer->shape.width);
            means[x] = (uint8_t)((float)sums[x] / (float)count + 0.5F);
        }
        TW_TRY(tw_output_write(writer->file, means, video.chroma_width));
    }
    return TWITE_OK;
}

const tw_image_format tw_y4m_format = {
    "Y4M",
    {"y4m", NULL},
    {sizeof(codec), "YUV4MPEG", .open = open_y4m, read_row, .find_frame = find_frame},
    {sizeof(codec), .begin = begin, write_row, end, .has_one_shape = true}};
