#include "rpc/dashboard/search.h"

#include <ctype.h>
#include <stdlib.h>
#include <unicase.h>

static bytes folded_fully(bytes text, struct arena *arena)
{
    size_t length = 0;
    uint8_t *made = must(u8_casefold(text.data, text.len, NULL, UNINORM_NFC, NULL, &length));
    bytes kept = arena_bytes(arena, bytes_of(made, length));
    free(made);
    return kept;
}

/* Most text is ASCII, which folds far more cheaply. */
static bytes folded(bytes text, struct arena *arena)
{
    uint8_t *lower = arena_alloc(arena, text.len);
    for (size_t i = 0; i < text.len; i++) {
        if (!isascii(text.data[i]))
            return folded_fully(text, arena);
        lower[i] = (uint8_t)tolower(text.data[i]);
    }
    return bytes_of(lower, text.len);
}

struct words search_words(bytes text, struct arena *arena)
{
    struct words words = {0};
    bytes all = folded(text, arena);
    for (size_t i = 0; i < all.len; i++)
        all.data[i] = all.data[i] == ' ' ? ',' : all.data[i];
    words_add(&words, all, arena);
    return words;
}

static bool occurs_in(const bytes *texts, size_t count, bytes word, struct arena *scratch)
{
    for (size_t i = 0; i < count; i++) {
        bytes text = folded(texts[i], scratch);
        if (memmem(text.data, text.len, word.data, word.len) != NULL)
            return true;
    }
    return false;
}

bool search_finds(struct words words, const Summary__App *app, struct arena *scratch)
{
    struct record_id id = summary_id(app);
    const bytes texts[] = {bytes_of_text(RECORD_ID_SHOWN(&id)), app->name, app->user, app->queue, app->type};
    for (size_t i = 0; i < words.count; i++) {
        if (!occurs_in(texts, COUNT_OF(texts), words.each[i], scratch) &&
            !occurs_in(app->tags, app->n_tags, words.each[i], scratch))
            return false;
    }
    return true;
}
