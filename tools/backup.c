#include "store/backup/backup.h"

#include "base/file.h"
#include "base/log.h"
#include "base/system.h"
#include "base/text.h"
#include "store/key.h"
#include "tools/commands.h"
#include "tools/shared/output.h"
#include "tools/shared/snapshot_reader.h"
#include "tools/shared/times.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PARTIAL ".partial-"

struct backup {
    struct job *job;
    struct backup_writer writer;
    uint64_t rows, set_aside, summaries;
};

static enum bobbin_code add_sound(void *context, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    struct backup *backup = context;
    backup->summaries += id->kind == KIND_SUMMARY;
    return backup_add(&backup->writer, id, value, false, error);
}

static enum bobbin_code add_damaged(void *context, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    struct backup *backup = context;
    if (id->kind == KIND_SUMMARY) {
        log_line(LOG_WARNING, "%s is damaged, and is left out", KEY_SHOWN(key_encode(id, &(struct key){0})));
        return BOBBIN_OK;
    }
    backup->set_aside++;
    return backup_add(&backup->writer, id, value, true, error);
}

static enum bobbin_code write_snapshot(struct backup *backup, FILE *file, const char *name, struct bobbin_error *error)
{
    struct snapshot_reader reader;
    if (snapshot_reader_open(&reader, backup->job->client, SNAPSHOT_WITH_HISTORY, error) != BOBBIN_OK)
        return error_code(error);
    backup->rows = reader.facts.rows - reader.facts.summaries;
    backup->writer.blocks = (struct blocks){.file = file, .name = name};
    enum bobbin_code code = backup_begin(&backup->writer, reader.facts, time_now_ms(), error);
    if (code == BOBBIN_OK)
        code = snapshot_reader_visit(&reader, "backing up", (struct store_visitor){add_sound, backup},
                                     (struct store_visitor){add_damaged, backup}, error);
    snapshot_reader_close(&reader);
    if (code == BOBBIN_OK)
        code = backup_end(&backup->writer, error);
    backup_writer_free(&backup->writer);
    return code;
}

static enum bobbin_code check_target(const char *path, bool force, struct bobbin_error *error)
{
    struct stat existing;
    if (lstat(path, &existing) != 0)
        return BOBBIN_OK;
    if (!S_ISREG(existing.st_mode))
        return error_set(error, BOBBIN_MALFORMED, "%s is not a plain file. Name a new file, or - for stdout", path);
    if (store_owns_file(path))
        return error_set(error, BOBBIN_MALFORMED, "%s is part of a store. Choose another name", path);
    return force ? BOBBIN_OK
                 : error_set(error, BOBBIN_MALFORMED, "%s already exists. Choose another name, or give --force", path);
}

static char *directory_of(const char *path, struct arena *arena)
{
    return dirname(arena_text(arena, bytes_of_text(path)));
}

/* NFS cannot rename without replacing, so there the check alone must do. */
static enum bobbin_code give_name(struct job *job, const char *partial, const char *path, struct bobbin_error *error)
{
    if (check_target(path, job->options.force, error) != BOBBIN_OK)
        return error_code(error);
    if (renameat2(AT_FDCWD, partial, AT_FDCWD, path, job->options.force ? 0 : RENAME_NOREPLACE) != 0 &&
        (errno != EINVAL || rename(partial, path) != 0))
        return error_from_errno(error, "rename %s to %s", partial, path);
    return file_sync_directory(directory_of(path, &job->arena), error);
}

/* A backup that was killed has left secrets behind, most likely under another date. One that is under way locks its
 * file before it writes the signature. */
static void delete_abandoned(const char *directory)
{
    DIR *listing = opendir(directory);
    if (listing == NULL)
        return;
    for (struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        if (fnmatch("*" PARTIAL "????????", entry->d_name, 0) != 0)
            continue;
        int fd = openat(dirfd(listing), entry->d_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (fd < 0)
            continue;
        if (blocks_are_in(fd) && flock(fd, LOCK_SH | LOCK_NB) == 0 && unlinkat(dirfd(listing), entry->d_name, 0) == 0)
            log_line(LOG_WARNING, "deleted %s/%s, which an interrupted backup had left", directory, entry->d_name);
        close(fd);
    }
    closedir(listing);
}

static enum bobbin_code write_file(struct backup *backup, const char *path, struct bobbin_error *error)
{
    delete_abandoned(directory_of(path, &backup->job->arena));
    const char *partial = arena_printf(&backup->job->arena, "%s" PARTIAL "%08x", path, (uint32_t)system_random());
    int fd = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_from_errno(error, "create %s", path);
    flock(fd, LOCK_EX);
    FILE *file = must(fdopen(fd, "wb"));
    enum bobbin_code code = write_snapshot(backup, file, path, error);
    if (code == BOBBIN_OK && fsync(fd) != 0)
        code = error_from_errno(error, "write %s", path);
    if (code == BOBBIN_OK)
        code = give_name(backup->job, partial, path, error);
    if (code != BOBBIN_OK)
        unlink(partial);
    fclose(file);
    return code;
}

static void report(const struct backup *backup, FILE *out)
{
    uint64_t size = backup->writer.blocks.offset;
    if (backup->set_aside > 0)
        log_line(LOG_WARNING,
                 "%" PRIu64 " record(s) are damaged or set aside, and a restore brings them back set aside. "
                 "`bobbin verify` names them",
                 backup->set_aside);
    if (backup->job->options.json)
        output_json(json_pack("{sI sI sI}", "records", (json_int_t)backup->rows, "set_aside",
                              (json_int_t)backup->set_aside, "bytes", (json_int_t)size));
    else if (backup->summaries > 0)
        fprintf(out, "Backed up %" PRIu64 " record(s) and the history of %" PRIu64 " app(s) in %s.\n", backup->rows,
                backup->summaries, SIZE_SHOWN(size));
    else
        fprintf(out, "Backed up %" PRIu64 " record(s) in %s.\n", backup->rows, SIZE_SHOWN(size));
}

enum bobbin_code command_backup(struct job *job, struct bobbin_error *error)
{
    const char *path = job->options.operands[0];
    bool to_stdout = strcmp(path, "-") == 0;
    if (to_stdout && (job->options.json || isatty(STDOUT_FILENO)))
        return usage_error(job, error, "a backup to stdout goes without --json, and not to a terminal");
    struct backup backup = {.job = job};
    enum bobbin_code code = to_stdout ? BOBBIN_OK : check_target(path, job->options.force, error);
    if (code == BOBBIN_OK)
        code = job_connect(job, WITHOUT_RECOVERY, error);
    if (code == BOBBIN_OK)
        code = to_stdout ? write_snapshot(&backup, stdout, "stdout", error) : write_file(&backup, path, error);
    if (code == BOBBIN_OK)
        report(&backup, to_stdout ? stderr : stdout);
    return code;
}
