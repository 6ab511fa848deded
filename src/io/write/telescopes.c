#include "io/write/telescopes.h"

#include "core/integer.h"
#include "io/text/text.h"

static const struct {
    size_t id;
    const char *names[7];
} known[] = {{1, {"Arecibo", "AO"}},
             {2, {"Ooty", "ORT"}},
             {3, {"Nancay", "Nan\u00e7ay", "NRT", "NCY"}},
             {4, {"Parkes", "PKS", "Murriyang"}},
             {5, {"Jodrell", "Jodrell Bank", "JBO", "JB", "Lovell"}},
             {6, {"GBT", "Green Bank", "GreenBank", "GB"}},
             {7, {"GMRT", "uGMRT"}},
             {8, {"Effelsberg", "EFF"}},
             {9, {"ATA"}},
             {10, {"SRT", "Sardinia"}},
             {11, {"LOFAR"}},
             {12, {"VLA", "EVLA", "JVLA"}},
             {20, {"CHIME"}},
             {21, {"FAST"}},
             {30, {"MWA"}},
             {64, {"MeerKAT"}},
             {65, {"KAT-7", "KAT7"}}};

size_t tw_telescope_id(const char *name) {
    for (size_t i = 0; i < TW_COUNT(known); i++) {
        if (tw_find_word(known[i].names, name) >= 0)
            return known[i].id;
    }
    return 0;
}

const char *tw_telescope_name(size_t id) {
    for (size_t i = 0; i < TW_COUNT(known); i++) {
        if (known[i].id == id)
            return known[i].names[0];
    }
    return "";
}
