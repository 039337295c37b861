/* Takes the place of engine.c in a build without libraft. Nothing gets past the first call. */
#include "store/replica/engine.h"

#include <stdlib.h>

enum bobbin_code engine_check_support(struct bobbin_error *error)
{
    return error_set(error, BOBBIN_UNSUPPORTED,
                     "this bobbin was built without libraft 0.22.1 or later, which a cluster needs. Install "
                     "libraft-dev with `tools/setup/install-packages cluster`, and run `make` again");
}

void engine_close(struct engine *engine)
{
    (void)engine;
}

static void unreachable(void)
{
    abort();
}

#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wattribute-alias"
#define ABSENT(name) __typeof__(name)(name) __attribute__((alias("unreachable")))
ABSENT(engine_open);
ABSENT(engine_tick);
ABSENT(engine_receive);
ABSENT(engine_note_flushed);
ABSENT(engine_mark);
ABSENT(engine_submit);
ABSENT(engine_hand_over);
ABSENT(engine_matched);
ABSENT(engine_standing);
