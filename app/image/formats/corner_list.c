#include "app/image/formats/corner_list.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"

static twite_status write_text(const tw_corner_list *list, const char *text) {
    return tw_output_write(list->file, text, strlen(text));
}

static twite_status write_corner(const tw_corner_list *list, twite_corner corner) {
    char score[32] = "null";
    if (!list->json || isfinite(corner.score))
        snprintf(score, sizeof score, "%.9g", corner.score);
    char frame[48] = "";
    if (list->numbers_frames)
        snprintf(frame, sizeof frame, "%s%" PRIu64, list->json ? ", \"frame\": " : ",",
                 list->frames);
    char line[160];
    if (list->json)
        snprintf(line, sizeof line,
                 "%s\n  {\"x\": %" PRIu32 ", \"y\": %" PRIu32 ", \"score\": %s%s}",
                 list->corners ? "," : "", corner.x, corner.y, score, frame);
    else
        snprintf(line, sizeof line, "%" PRIu32 ",%" PRIu32 ",%s%s\n", corner.x, corner.y, score,
                 frame);
    return write_text(list, line);
}

twite_status tw_corner_list_add(tw_corner_list *list, const twite_corner *corners, size_t count) {
    const char *columns = list->numbers_frames ? "x,y,score,frame\n" : "x,y,score\n";
    if (list->frames == 0)
        TW_TRY(write_text(list, list->json ? "{\"corners\": [" : columns));
    for (size_t i = 0; i < count; i++, list->corners++)
        TW_TRY(write_corner(list, corners[i]));
    list->frames++;
    return tw_output_flush(list->file);
}

twite_status tw_corner_list_end(tw_corner_list *list) {
    char end[48];
    snprintf(end, sizeof end, "\n], \"frames\": %" PRIu64 "}\n", list->frames);
    return list->json ? write_text(list, end) : TWITE_OK;
}
