#include "tools/migrate/format.h"

#include <strings.h>

static const struct format *const formats[] = {&format_zookeeper, &format_leveldb, &format_files, &format_jsonl};

enum bobbin_code place_parse(const char *text, const struct options *options, struct place *out,
                             struct bobbin_error *error)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        size_t length = strlen(formats[i]->scheme);
        if (strncasecmp(text, formats[i]->scheme, length) == 0 && text[length] != '\0') {
            *out = (struct place){formats[i], text + length, options};
            return BOBBIN_OK;
        }
    }
    return error_set(error, BOBBIN_MALFORMED, "expected zk://HOST:PORT/PATH, leveldb:DIR, fs:DIR or jsonl:FILE");
}
