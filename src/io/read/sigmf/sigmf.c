/* Finds the metadata and the dataset of a SigMF recording, given either or their archive. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "io/file/archive.h"
#include "io/read/sigmf/meta.h"

typedef struct opener {
    tw_radio_file *file; /* Its input ends up as the dataset, if there is one. */
    tw_input_file meta_file;
    tw_sigmf_meta meta;
    uint64_t offset; /* Of the dataset in the input. */
    tw_interleaved layout;
} opener;

static bool looks_like_meta(const char *head) {
    const char *key = strstr(head, "\"core:");
    return key && memchr(head, '{', (size_t)(key - head));
}

/* `path` up to `stem`, then `ending`. It lasts as long as the file. */
static twite_status join(opener *self, const char *path, const char *stem, const char *ending,
                         char **joined) {
    size_t bytes = (size_t)(stem - path) + strlen(ending) + 1;
    *joined = tw_arena_array(&self->file->arena, bytes, 1);
    if (!*joined)
        return TWITE_ERROR_MEMORY;
    snprintf(*joined, bytes, "%.*s%s", (int)(stem - path), path, ending);
    return TWITE_OK;
}

/* `path` with another extension, which is in capitals if its own is. */
static twite_status sibling(opener *self, const char *path, const char *extension, char **name) {
    const char *dot = strrchr(tw_base_name(path), '.');
    const char *stem = dot ? dot : path + strlen(path);
    TW_TRY(join(self, path, stem, extension, name));
    bool capitals = dot && isupper((unsigned char)path[strlen(path) - 1]);
    for (char *at = *name + (stem - path); capitals && *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return TWITE_OK;
}

static twite_status dataset_path(opener *self, const char *meta_path, char **path) {
    json_object *value = tw_sigmf_find(self->meta.global, "core:dataset");
    if (!value)
        return sibling(self, meta_path, ".sigmf-data", path);
    const char *name = tw_sigmf_text(value);
    if (!name || !*name || strpbrk(name, "/\\") || strcmp(name, "-") == 0)
        return tw_sigmf_refuse(&self->meta, self->meta.global, "core:dataset",
                               "the name of a file in the same folder", NULL);
    return join(self, meta_path, tw_base_name(meta_path), name, path);
}

/* The metadata can still be shown. */
static void lack_dataset(opener *self, const char *path) {
    tw_radio_file *file = self->file;
    json_object *only = tw_sigmf_find(self->meta.global, "core:metadata_only");
    if (json_object_is_type(only, json_type_boolean) && json_object_get_boolean(only))
        tw_radio_unsupported(file, TWITE_ERROR_DATA,
                             "has no samples (core:metadata_only); give a recording that has");
    else if (path)
        tw_radio_unsupported(file, TWITE_ERROR_DATA,
                             "its samples are missing; put %.200s beside the metadata",
                             tw_base_name(path));
    else
        tw_radio_unsupported(
            file, TWITE_ERROR_DATA,
            "is SigMF metadata with no samples beside it; give the path of the file");
}

static twite_status check_meta_size(const char *name, uint64_t bytes) {
    return bytes <= TW_SIGMF_MOST_META_BYTES
               ? TWITE_OK
               : TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                         "%s: the metadata is above the limit of %d MiB; remove annotations", name,
                         TW_SIGMF_MOST_META_BYTES >> 20);
}

static twite_status load_meta(opener *self, tw_input_file *input) {
    TW_TRY(check_meta_size(input->name, input->size));
    TW_TRY(tw_input_peek(input,
                         (input->seekable ? (size_t)input->size : TW_SIGMF_MOST_META_BYTES) + 1));
    TW_TRY(check_meta_size(input->name, input->buffered));
    return tw_sigmf_parse(&self->meta, input->name, input->buffer, input->buffered);
}

static twite_status open_beside(opener *self, tw_input_file *input, const char *path) {
    TW_TRY(tw_input_open(input, path));
    return tw_claims_add(self->file->claims, &input->identity, false);
}

static bool is_standard_input(const tw_input_file *input) {
    return input->name == tw_input_name("-");
}

static twite_status open_from_meta(opener *self) {
    tw_input_file *input = &self->file->input;
    TW_TRY(load_meta(self, input));
    char *path = NULL;
    if (!is_standard_input(input))
        TW_TRY(dataset_path(self, input->name, &path));
    if (!path || access(path, F_OK) != 0) {
        lack_dataset(self, path);
        return TWITE_OK;
    }
    tw_input_close(input);
    return open_beside(self, input, path);
}

static bool is_meta(const char *path) {
    /* macOS keeps a file's attributes in a second member, with this before its name. */
    return tw_has_extension(path, "sigmf-meta") && strncmp(tw_base_name(path), "._", 2) != 0;
}

static twite_status check_archive(const tw_input_file *input) {
    return input->seekable &&
                   !(is_standard_input(input) && tw_is_compressed(input->buffer, input->buffered))
               ? TWITE_OK
               : TW_FAIL(TWITE_ERROR_ARGUMENT,
                         "%s: is compressed or an archive, whose metadata may come last; give it "
                         "as a file, or unpack it",
                         input->name);
}

/* `text` is the first of the `count` members that hold metadata. */
static twite_status parse_member(opener *self, const tw_archive_member *member, size_t count,
                                 const char *text) {
    const tw_input_file *input = &self->file->input;
    if (count != 1)
        return TW_FAIL(
            TWITE_ERROR_DATA,
            "%s: is %s of %zu SigMF recordings; unpack it, and give one recording", input->name,
            tw_is_tar(input->buffer, input->buffered) ? "an archive" : "a compressed file", count);
    TW_TRY(check_meta_size(input->name, member->bytes));
    if (!text)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: is cut inside its metadata; copy it again",
                       input->name);
    return tw_sigmf_parse(&self->meta, input->name, text, (size_t)member->bytes);
}

/* A compressed dataset is unpacked as it is read, like a pipe. */
static twite_status open_from_archive(opener *self) {
    tw_input_file *input = &self->file->input;
    tw_archive_member member;
    size_t count = 0;
    char *text = NULL;
    TW_TRY(check_archive(input));
    twite_status status =
        tw_archive_find(input, is_meta, TW_SIGMF_MOST_META_BYTES, &member, &count, &text);
    if (status == TWITE_OK)
        status = parse_member(self, &member, count, text);
    free(text);
    TW_TRY(status);
    char *path = NULL;
    TW_TRY(dataset_path(self, member.path, &path));
    TW_TRY(tw_archive_select(input, path, &member));
    if (!member.path[0]) {
        lack_dataset(self, path);
        return TWITE_OK;
    }
    self->offset = member.offset;
    self->layout.end = member.offset + member.bytes;
    if (self->layout.end > input->size)
        tw_radio_note(self->file, "is cut inside its dataset");
    return TWITE_OK;
}

/* A dataset that is cut has lost its trailing bytes first. */
static twite_status find_end(opener *self) {
    const tw_input_file *input = &self->file->input;
    uint64_t *end = &self->layout.end;
    uint64_t trailing = 0;
    TW_TRY(tw_sigmf_count(&self->meta, self->meta.global, "core:trailing_bytes", &trailing));
    if (self->file->unsupported[0])
        return TWITE_OK;
    if (!input->seekable && !input->decoder.read)
        return trailing == 0 ? TWITE_OK
                             : TW_FAIL(TWITE_ERROR_ARGUMENT,
                                       "%s: is a pipe or empty, so core:trailing_bytes cannot be "
                                       "left out; give the dataset as a file",
                                       input->name);
    *end = *end == TW_END_OF_FILE ? input->size : *end;
    if (trailing > *end - self->offset)
        return tw_sigmf_refuse(&self->meta, self->meta.global, "core:trailing_bytes",
                               "within the dataset", NULL);
    *end = tw_lesser(*end - trailing, input->size);
    return TWITE_OK;
}

static twite_status describe(opener *self) {
    tw_radio_file *file = self->file;
    TW_TRY(tw_sigmf_describe(&self->meta, &file->recording));
    const char *extension = tw_sigmf_needed_extension(&self->meta);
    char name[TW_NAME_BYTES];
    if (extension)
        tw_radio_unsupported(file, TWITE_ERROR_UNSUPPORTED,
                             "needs the extension '%s' (core:extensions), which is not supported; "
                             "if that leaves the samples as they are, mark it optional",
                             tw_clean_text(name, sizeof name, extension));
    TW_TRY(find_end(self));
    TW_TRY(tw_sigmf_read_captures(&self->meta, file, self->offset, &self->layout));
    return file->unsupported[0] ? TWITE_OK : tw_interleaved_open(file, self->layout);
}

static twite_status open_from_dataset(opener *self) {
    tw_radio_file *file = self->file;
    char *path = NULL;
    TW_TRY(sibling(self, file->input.name, ".sigmf-meta", &path));
    if (access(path, F_OK) == 0) {
        TW_TRY(open_beside(self, &self->meta_file, path));
        TW_TRY(load_meta(self, &self->meta_file));
        return describe(self);
    }
    if (!file->recording.origins.dtype)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: has no %s beside it; put that there, or give `dtype` and `rate`",
                       file->input.name, tw_base_name(path));
    file->format = &tw_raw_format;
    file->format_origin = "default";
    return tw_raw_format.open(file);
}

static twite_status open_any(opener *self) {
    const tw_input_file *input = &self->file->input;
    if (tw_is_tar(input->buffer, input->buffered) ||
        (tw_is_compressed(input->buffer, input->buffered) &&
         !tw_has_extension(input->name, "sigmf-data")))
        TW_TRY(open_from_archive(self));
    else if (looks_like_meta(input->buffer) || tw_has_extension(input->name, "sigmf-meta"))
        TW_TRY(open_from_meta(self));
    else if (tw_has_extension(input->name, "sigmf"))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is not a tar archive; copy it again, or give the .sigmf-meta",
                       input->name);
    else
        return open_from_dataset(self);
    return describe(self);
}

static twite_status open_file(tw_radio_file *file) {
    opener self = {file, .layout = {.end = TW_END_OF_FILE}};
    twite_status status = open_any(&self);
    json_object_put(self.meta.root);
    tw_input_close(&self.meta_file);
    return status;
}

static bool recognise(const char *head, size_t bytes) {
    return tw_is_tar(head, bytes) || tw_is_compressed(head, bytes) || looks_like_meta(head);
}

const tw_radio_format tw_sigmf_format = {
    .name = "sigmf",
    .extensions = (const char *const[]){"sigmf-meta", "sigmf-data", "sigmf", NULL},
    .recognise = recognise,
    .open = open_file,
    .next = tw_interleaved_next,
    .fetch = tw_interleaved_fetch};
