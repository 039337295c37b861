/* JSON Lines: a file or pipe with a record on each line. */
#include "base/text.h"
#include "tools/migrate/folder.h"
#include "tools/migrate/format.h"
#include "tools/migrate/line.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TEXT_MAX = 64 << 20 }; /* Of a line. */

static bool is_standard_stream(const struct place *place)
{
    return strcmp(place->address, "-") == 0;
}

/* Reading */

struct source {
    const char *name;
    FILE *file;
    struct intake *intake;
    bytes text; /* The latest line. Its room takes memory only as far as it is used. */
    int number;
    uint64_t bytes_read, records, promised;
    struct arena arena;
};

/* False at the end of the file. It stops one byte past the limit. */
static bool next_line(struct source *source)
{
    size_t length = 0;
    int next;
    while ((next = getc_unlocked(source->file)) != EOF && next != '\n' && next != '\r' && length <= TEXT_MAX)
        source->text.data[length++] = (uint8_t)next;
    if (next == '\r' && (next = getc_unlocked(source->file)) != '\n')
        ungetc(next, source->file);
    source->text.len = length;
    source->bytes_read += length + 1;
    source->number++;
    return next != EOF || length > 0;
}

static enum bobbin_code refuse_file(const struct source *source, struct bobbin_error *error)
{
    if (bytes_start_with(source->text, bytes_of_text("\x1f\x8b")))
        return error_set(error, BOBBIN_MALFORMED, "%s is compressed. Pipe it through zcat to jsonl:-", source->name);
    if (bytes_start_with(source->text, bytes_of_text("\xff\xfe")) ||
        bytes_start_with(source->text, bytes_of_text("\xfe\xff")))
        return error_set(error, BOBBIN_MALFORMED, "%s is in UTF-16. Save it as UTF-8", source->name);
    return error_prefix(error, "%s does not have a JSON object on each line", source->name);
}

static enum bobbin_code read_line(struct source *source, struct bobbin_error *error)
{
    if (source->text.len > TEXT_MAX)
        return error_set(error, BOBBIN_TOO_LARGE, "line %d of %s is over the limit of %s", source->number, source->name,
                         SIZE_SHOWN(TEXT_MAX));
    bytes text = text_without_bom(source->text);
    if (text_trimmed(text).len == 0)
        return BOBBIN_OK;
    struct line line;
    arena_reset(&source->arena);
    enum bobbin_code code = line_parse(text, source->number, &source->arena, &line, error);
    if (source->records++ == 0 && code == BOBBIN_UNSUPPORTED)
        return refuse_file(source, error);
    source->promised += line.records_in_file;
    if (code == BOBBIN_OK)
        return intake_record(source->intake, &line.id, line.value, error);
    if (line.id.kind != BOBBIN_ANY_KIND)
        intake_lose(source->intake, &line.id, error->message);
    else
        intake_skip(source->intake, SKIP_LOSS, bytes_of_text("a line"), error->message);
    return BOBBIN_OK;
}

static enum bobbin_code read_lines(struct source *source, struct bobbin_error *error)
{
    struct stat before, after;
    if (fstat(fileno(source->file), &before) != 0)
        return error_from_errno(error, "read %s", source->name);
    while (next_line(source)) {
        if (read_line(source, error) != BOBBIN_OK)
            return error_code(error);
        if (S_ISREG(before.st_mode))
            intake_progress(source->intake, source->bytes_read, before.st_size);
        else
            intake_progress(source->intake, source->records, source->promised);
    }
    if (ferror(source->file) || fstat(fileno(source->file), &after) != 0)
        return error_from_errno(error, "read %s", source->name);
    if (S_ISREG(before.st_mode) && memcmp(&before.st_mtim, &after.st_mtim, sizeof after.st_mtim) != 0)
        return error_set(error, BOBBIN_HELD, "%s changed while it was read", source->name);
    intake_vouch(source->intake);
    if (source->records < source->promised)
        intake_skip(source->intake, SKIP_LOSS, bytes_of_text("missing lines"),
                    arena_printf(&source->arena, "the file was written with %" PRIu64 " records, and has %" PRIu64,
                                 source->promised, source->records));
    return BOBBIN_OK;
}

static enum bobbin_code jsonl_read(const struct place *place, struct intake *intake, struct bobbin_error *error)
{
    struct source source = {.name = is_standard_stream(place) ? "the input" : place->address, .intake = intake};
    source.file = is_standard_stream(place) ? stdin : fopen(place->address, "rbe");
    if (source.file == NULL)
        return error_from_errno(error, "read %s", source.name);
    source.text.data = must(malloc(TEXT_MAX + 1));
    enum bobbin_code code = read_lines(&source, error);
    free(source.text.data);
    arena_free(&source.arena);
    fclose(source.file);
    return code;
}

/* Writing */

struct target {
    const char *path; /* NULL for stdout. */
    char draft[PATH_MAX];
    int fd;
    uint64_t records_to_tell;
    struct arena arena;
};

static enum bobbin_code check_empty(const char *path, struct bobbin_error *error)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return errno == ENOENT ? BOBBIN_OK : error_from_errno(error, "create %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, BOBBIN_MALFORMED, "%s is not a plain file. Name a new one, or - for stdout", path);
    return status.st_size == 0 ? BOBBIN_OK
                               : error_set(error, BOBBIN_MALFORMED, "%s is not empty. Name a new file", path);
}

/* One that an interrupted export left behind is replaced rather than reused, since its mode is unknown. */
static enum bobbin_code create_draft(struct target *target, struct bobbin_error *error)
{
    if (check_empty(target->path, error) != BOBBIN_OK)
        return error_code(error);
    snprintf(target->draft, sizeof target->draft, "%s" PARTIAL, target->path);
    int old = open(target->draft, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (old >= 0 && flock(old, LOCK_EX | LOCK_NB) == 0)
        unlink(target->draft);
    if (old >= 0)
        close(old);
    target->fd = open(target->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (target->fd < 0)
        return errno == EEXIST ? error_set(error, BOBBIN_HELD, "another command is writing %s", target->draft)
                               : error_from_errno(error, "create %s", target->draft);
    flock(target->fd, LOCK_EX);
    return BOBBIN_OK;
}

/* The records get stdout to themselves, and what else is printed goes to stderr. */
static enum bobbin_code take_stdout(struct target *target, struct bobbin_error *error)
{
    snprintf(target->draft, sizeof target->draft, "the output");
    target->fd = dup(STDOUT_FILENO);
    if (target->fd < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        return error_from_errno(error, "write the output");
    return BOBBIN_OK;
}

static enum bobbin_code jsonl_open(const struct place *place, void **out, struct bobbin_error *error)
{
    struct target target = {.path = is_standard_stream(place) ? NULL : place->address};
    if ((target.path == NULL ? take_stdout(&target, error) : create_draft(&target, error)) != BOBBIN_OK)
        return error_code(error);
    *out = memcpy(must(malloc(sizeof target)), &target, sizeof target);
    return BOBBIN_OK;
}

/* The first line tells it, so that a file which is cut between two lines does not pass for whole. */
static void jsonl_expect(void *target, uint64_t records)
{
    ((struct target *)target)->records_to_tell = records;
}

static enum bobbin_code jsonl_write(void *context, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    struct target *target = context;
    arena_reset(&target->arena);
    bytes text = line_print(&(struct line){*id, value, target->records_to_tell}, &target->arena);
    target->records_to_tell = 0;
    for (ssize_t done = 0, written; (size_t)done < text.len; done += written) {
        written = write(target->fd, text.data + done, text.len - done);
        if (written < 0)
            return error_from_errno(error, "write %s", target->draft);
    }
    return BOBBIN_OK;
}

static enum bobbin_code jsonl_finish(void *context, struct bobbin_error *error)
{
    struct target *target = context;
    if (target->path == NULL)
        return BOBBIN_OK;
    if (fsync(target->fd) != 0)
        return error_from_errno(error, "sync %s", target->draft);
    if (check_empty(target->path, error) != BOBBIN_OK)
        return error_code(error);
    if (rename(target->draft, target->path) != 0)
        return error_from_errno(error, "rename %s", target->draft);
    return file_sync_directory(dirname(arena_text(&target->arena, bytes_of_text(target->path))), error);
}

static void jsonl_close(void *context)
{
    struct target *target = context;
    if (target->path != NULL)
        unlink(target->draft);
    close(target->fd);
    arena_free(&target->arena);
    free(target);
}

const struct format format_jsonl = {
    .scheme = "jsonl:",
    .read = jsonl_read,
    .open = jsonl_open,
    .expect = jsonl_expect,
    .write = jsonl_write,
    .finish = jsonl_finish,
    .close = jsonl_close,
};
