/* Valid packed records for tests. The same arguments always give the same bytes. */
#ifndef TESTS_SUPPORT_SAMPLES_H
#define TESTS_SUPPORT_SAMPLES_H

#include "records/record.h"

/* Every secret in a sample holds this text, except the proxy key. */
#define SAMPLE_SECRET "hunter2"

/* Of user "ann" in queue "default". `padding` incompressible bytes are added to the launch context's tokens. */
bytes sample_app(struct arena *arena, const struct record_id *id, bool live, size_t padding);
/* Of any kind. An app is live; a reservation holds no id, and 2,048 MiB and 2 vcores from time 1,000 to 2,000. */
bytes sample_record(struct arena *arena, const struct record_id *id);

#endif
