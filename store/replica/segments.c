#include "store/replica/segments.h"

#include "base/file.h"
#include "store/advice.h"
#include "store/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define DRAFT_NAME "new"

enum {
    RING_MIN = 2,
    RING_KEPT = 16, /* So that a member which was away for a while need not copy the whole store. */
    NAME_DIGITS = 20,
};

#define NAME_OF(number) name_of(number, (char[NAME_DIGITS + 1]){0})
static char *name_of(uint64_t number, char out[NAME_DIGITS + 1])
{
    snprintf(out, NAME_DIGITS + 1, "%0*" PRIu64, NAME_DIGITS, number);
    return out;
}

static int is_segment(const struct dirent *file)
{
    return strlen(file->d_name) == NAME_DIGITS && strspn(file->d_name, "0123456789") == NAME_DIGITS;
}

/* The whole log */

enum bobbin_code segments_delete(const char *data, struct bobbin_error *error)
{
    const char *directory = PATH_IN(data, STORE_LOG_DIRECTORY);
    DIR *listing = opendir(directory);
    if (listing == NULL)
        return errno == ENOENT ? BOBBIN_OK : error_from_errno(error, "list %s", directory);
    for (struct dirent *file; (file = readdir(listing)) != NULL;) {
        if (is_segment(file) || strcmp(file->d_name, DRAFT_NAME) == 0)
            unlink(PATH_IN(directory, file->d_name));
    }
    closedir(listing);
    return rmdir(directory) == 0 ? file_sync_directory(data, error) : error_from_errno(error, "remove %s", directory);
}

enum bobbin_code segments_create(struct log_site site, struct bobbin_error *error)
{
    const char *directory = PATH_IN(site.data, STORE_LOG_DIRECTORY);
    struct stat parent;
    if (segments_delete(site.data, error) != BOBBIN_OK)
        return error_code(error);
    if (stat(site.data, &parent) != 0 || mkdir(directory, 0700) != 0 ||
        (geteuid() == 0 && chown(directory, parent.st_uid, parent.st_gid) != 0))
        return error_from_errno(error, "create %s", directory);
    for (uint64_t number = 1; number <= RING_MIN; number++) {
        if (journal_create(directory, NAME_OF(number), site.salt, site.segment_bytes, error) != BOBBIN_OK)
            return error_code(error);
    }
    return file_sync_directory(directory, error) == BOBBIN_OK ? file_sync_directory(site.data, error)
                                                              : error_code(error);
}

enum bobbin_code segments_explain_damage(const struct segments *segments, struct bobbin_error *error)
{
    return error_set(error, BOBBIN_DAMAGED, "%s is damaged or incomplete. " ADVICE_TO_REPLACE, segments->directory);
}

static enum bobbin_code go_on_in(struct segments *segments, uint64_t number, struct bobbin_error *error)
{
    journal_close(&segments->newest);
    enum bobbin_code code =
        journal_open(&segments->newest, segments->directory, NAME_OF(number), segments->site.salt, error);
    segments->each = must(reallocarray(segments->each, segments->count + 1, sizeof *segments->each));
    segments->each[segments->count++] = (struct segment){number, segments->newest.header.size, 0};
    segments->last_number = number;
    return code;
}

static struct place next_place(const struct segments *segments)
{
    return (struct place){segments->each[segments->count - 1].number, segments->last_number + 1,
                          segments->newest.offset};
}

static void count_frame(struct segments *segments, const Replica__Frame *frame)
{
    struct segment *newest = &segments->each[segments->count - 1];
    segments->last_frame = ++segments->last_number;
    if (frame->restart != NULL)
        newest->last_index = MAX(newest->last_index, frame->restart->index);
    if (frame->n_entries > 0)
        newest->last_index = MAX(newest->last_index, frame->entries[frame->n_entries - 1]->index);
}

static enum bobbin_code replay(struct segments *segments, uint64_t number, struct frame_visitor visitor,
                               struct bobbin_error *error)
{
    if (segments->count > 0 && number != segments->last_number + 1)
        return BOBBIN_DAMAGED;
    struct arena arena = {0};
    enum bobbin_code code = go_on_in(segments, number, error);
    for (; code == BOBBIN_OK; arena_reset(&arena)) {
        struct place place = next_place(segments);
        bytes body;
        if ((code = journal_read(&segments->newest, place.frame, &body, error)) != BOBBIN_OK)
            break;
        const Replica__Frame *frame = arena_unpack(&arena, &replica__frame__descriptor, body);
        if (frame != NULL && visitor.visit(visitor.context, frame, place))
            count_frame(segments, frame);
        else
            code = BOBBIN_DAMAGED;
    }
    arena_free(&arena);
    return code == BOBBIN_NOT_FOUND ? file_fill_holes(segments->newest.fd, segments->newest.path, error) : code;
}

enum bobbin_code segments_open(struct segments *segments, struct log_site site, struct frame_visitor visitor,
                               struct bobbin_error *error)
{
    *segments = (struct segments){.site = site, .directory = must(strdup(PATH_IN(site.data, STORE_LOG_DIRECTORY)))};
    struct dirent **files;
    int count = scandir(segments->directory, &files, is_segment, alphasort);
    if (count < 0)
        return errno == ENOENT ? segments_explain_damage(segments, error)
                               : error_from_errno(error, "list %s", segments->directory);
    enum bobbin_code code = count < RING_MIN ? BOBBIN_DAMAGED : BOBBIN_OK;
    for (int i = 0; i < count; i++) {
        if (code == BOBBIN_OK)
            code = replay(segments, strtoull(files[i]->d_name, NULL, 10), visitor, error);
        free(files[i]);
    }
    free(files);
    if (code == BOBBIN_OK && segments->newest.header.committed > segments->last_number) /* The next file is lost. */
        code = BOBBIN_DAMAGED;
    if (code != BOBBIN_OK)
        return code == BOBBIN_DAMAGED ? segments_explain_damage(segments, error) : code;
    unlink(PATH_IN(segments->directory, DRAFT_NAME));
    /* A process that was killed may have left a frame or a name that is visible but not yet durable. */
    if (fdatasync(segments->newest.fd) != 0)
        return error_from_errno(error, "flush %s", segments->newest.path);
    return file_sync_directory(segments->directory, error);
}

void segments_close(struct segments *segments)
{
    journal_close(&segments->newest);
    free(segments->each);
    free(segments->directory);
}

/* The ring */

/* The latest frame stays, since it has the term and the vote. */
static bool oldest_is_spent(const struct segments *segments, uint64_t spent_index)
{
    return segments->each[0].last_index <= spent_index &&
           (segments->last_frame == 0 || segments->last_frame > segments->each[1].number);
}

static uint64_t take_oldest(struct segments *segments)
{
    struct segment oldest = segments->each[0];
    segments->erased_index = MAX(segments->erased_index, oldest.last_index);
    memmove(segments->each, segments->each + 1, --segments->count * sizeof *segments->each);
    return oldest.number;
}

/* One at a time and durably, so that a power cut leaves no gap. */
static enum bobbin_code delete_oldest(struct segments *segments, struct bobbin_error *error)
{
    const char *path = PATH_IN(segments->directory, NAME_OF(take_oldest(segments)));
    return unlink(path) == 0 ? file_sync_directory(segments->directory, error)
                             : error_from_errno(error, "remove %s", path);
}

/* Only a start or a lagging member reads a full segment. Its pages are still warm, and so serve the next one best. */
static void leave_cache(const struct journal *segment)
{
    posix_fadvise(segment->fd, JOURNAL_BLOCK, 0, POSIX_FADV_DONTNEED);
}

/* A failure here is never BOBBIN_FULL, since the name may or may not have changed. */
static enum bobbin_code make_newest(struct segments *segments, const char *name, struct bobbin_error *error)
{
    uint64_t number = segments->last_number + 1;
    leave_cache(&segments->newest);
    if (file_rename(segments->directory, name, NAME_OF(number), error) != BOBBIN_OK ||
        journal_mark_continued(&segments->newest, number, error) != BOBBIN_OK ||
        go_on_in(segments, number, error) != BOBBIN_OK)
        return error->code = BOBBIN_FAILED;
    return BOBBIN_OK;
}

static enum bobbin_code grow(struct segments *segments, uint64_t size, struct bobbin_error *error)
{
    struct statvfs disk;
    if (statvfs(segments->directory, &disk) == 0 && (uint64_t)disk.f_bavail * disk.f_frsize < size)
        return error_set(error, BOBBIN_FULL, "the disk of %s is full", segments->directory);
    enum bobbin_code code = journal_create(segments->directory, DRAFT_NAME, segments->site.salt, size, error);
    if (code == BOBBIN_OK)
        return make_newest(segments, DRAFT_NAME, error);
    unlink(PATH_IN(segments->directory, DRAFT_NAME));
    return code;
}

static enum bobbin_code recycle(struct segments *segments, struct bobbin_error *error)
{
    return make_newest(segments, NAME_OF(take_oldest(segments)), error);
}

/* The ring grows while it is short or has nothing spent, and shrinks again to what it keeps. */
static enum bobbin_code roll(struct segments *segments, size_t body_size, uint64_t spent_index,
                             struct bobbin_error *error)
{
    uint64_t size = MAX(segments->site.segment_bytes, journal_size_for(body_size));
    while (segments->count >= RING_KEPT && oldest_is_spent(segments, spent_index)) {
        if (segments->count == RING_KEPT && segments->each[0].size == size)
            return recycle(segments, error);
        if (delete_oldest(segments, error) != BOBBIN_OK)
            return error->code = BOBBIN_FAILED;
    }
    enum bobbin_code code = grow(segments, size, error);
    bool makes_do = code == BOBBIN_FULL && oldest_is_spent(segments, spent_index) && segments->each[0].size >= size;
    return makes_do ? recycle(segments, error) : code;
}

enum bobbin_code segments_append(struct segments *segments, const Replica__Frame *frame, uint64_t spent_index,
                                 const struct chore *chore, struct place *place, struct bobbin_error *error)
{
    size_t size = replica__frame__get_packed_size(frame);
    if (!journal_fits(&segments->newest, size) && roll(segments, size, spent_index, error) != BOBBIN_OK)
        return error_code(error);
    *place = next_place(segments);
    if (journal_append(&segments->newest, place->frame, &frame->base, error) != BOBBIN_OK)
        return error->code = BOBBIN_FAILED;
    if (chore != NULL) {
        journal_begin_flush(&segments->newest);
        chore->run(chore->context);
    }
    if (journal_flush(&segments->newest, place->frame, error) != BOBBIN_OK)
        return error->code = BOBBIN_FAILED;
    count_frame(segments, frame);
    return BOBBIN_OK;
}

enum bobbin_code segments_start_afresh(struct segments *segments, uint64_t *first, struct bobbin_error *error)
{
    *first = segments->last_number + 1;
    enum bobbin_code code = BOBBIN_OK;
    for (size_t i = 0; i < RING_MIN && code == BOBBIN_OK; i++)
        code = grow(segments, segments->site.segment_bytes, error);
    return code;
}

enum bobbin_code segments_erase_before(struct segments *segments, uint64_t first, uint64_t spent_index,
                                       struct bobbin_error *error)
{
    enum bobbin_code code = BOBBIN_OK;
    while (code == BOBBIN_OK && segments->each[0].number < first && oldest_is_spent(segments, spent_index))
        code = delete_oldest(segments, error);
    return code;
}

Replica__Frame *segments_read(struct log_site site, struct place place, struct arena *arena)
{
    struct journal journal;
    struct bobbin_error error;
    bytes body;
    enum bobbin_code code =
        journal_open(&journal, PATH_IN(site.data, STORE_LOG_DIRECTORY), NAME_OF(place.segment), site.salt, &error);
    journal.offset = place.offset;
    if (code == BOBBIN_OK)
        code = journal_read(&journal, place.frame, &body, &error);
    Replica__Frame *frame = code == BOBBIN_OK ? arena_unpack(arena, &replica__frame__descriptor, body) : NULL;
    journal_close(&journal);
    return frame;
}
