/* The store of FileSystemRMStateStore, in a local directory. */
#include "records/codec.h"
#include "records/decimal.h"
#include "records/security.pb-c.h"
#include "records/writable.h"
#include "tools/migrate/folder.h"
#include "tools/migrate/format.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <isa-l/crc.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROOT "FSRMStateRoot"
#define UPDATE ".new"    /* Whole, and about to replace the file without this ending. */
#define CHECKSUMS ".crc" /* Those of X are in .X.crc. */

enum { DEPTH_MAX = 2 }; /* Of folders below the root. */

/* Reading */

struct walk {
    struct intake *intake;
    char path[PATH_MAX];
    size_t root_length, depth;
    uint64_t folders_done, folders; /* Those of apps and plans. */
    bool has_checksums, has_sequence;
    int64_t sequence;
    struct arena arena;
};

static bytes below_root(const struct walk *walk)
{
    return bytes_of_text(walk->path + walk->root_length + 1);
}

/* Each restart of an RM leaves one more of these files, and the highest counts. */
static void read_sequence(struct walk *walk, bytes digits)
{
    int64_t number;
    if (!decimal_parse(digits, INT32_MAX, &number)) {
        intake_skip(walk->intake, SKIP_LOSS, below_root(walk), "its name does not end in a sequence number");
        return;
    }
    if (walk->has_sequence) {
        char *lower = arena_printf(&walk->arena, NAME_SEQUENCE_FILE "%d", (int)MIN(number, walk->sequence));
        intake_skip(walk->intake, SKIP_HARMLESS, bytes_of_text(lower), "there is a higher sequence number");
    }
    walk->sequence = walk->has_sequence ? MAX(number, walk->sequence) : number;
    walk->has_sequence = true;
}

static uint32_t number_at(bytes file, size_t place)
{
    uint32_t number;
    memcpy(&number, file.data + place * sizeof number, sizeof number);
    return be32toh(number);
}

/* Hadoop keeps a signature, the size of a chunk and each chunk's CRC32. It ignores a file that does not start so. */
static bool fits_checksums(bytes value, bytes sums)
{
    enum { SIGNATURE = 'c' << 24 | 'r' << 16 | 'c' << 8 };
    size_t count = sums.len / sizeof(uint32_t), place = 2;
    if (count < place || number_at(sums, 0) != SIGNATURE)
        return true;
    size_t chunk = number_at(sums, 1);
    for (size_t done = 0; done < value.len; done += chunk, place++) {
        if (place == count ||
            crc32_gzip_refl(0, value.data + done, MIN(chunk, value.len - done)) != number_at(sums, place))
            return false;
    }
    return place == count;
}

/* BOBBIN_DAMAGED if an RM would refuse the file. */
static enum bobbin_code check_checksums(struct walk *walk, bytes value, struct bobbin_error *error)
{
    const char *name = strrchr(walk->path, '/') + 1;
    const char *path = arena_printf(&walk->arena, "%.*s.%s" CHECKSUMS, (int)(name - walk->path), walk->path, name);
    bytes sums = {0};
    enum bobbin_code code = file_read(path, BOBBIN_RECORD_MAX, &walk->arena, &sums, error);
    if (code != BOBBIN_OK)
        return code == BOBBIN_NOT_FOUND ? BOBBIN_OK : code;
    if (fits_checksums(value, sums))
        return BOBBIN_OK;
    return error_set(error, BOBBIN_DAMAGED, "it fails its checksum. If it was changed on purpose, delete .%s" CHECKSUMS,
                     name);
}

static enum bobbin_code read_record(struct walk *walk, const struct stat *status, struct bobbin_error *error)
{
    bytes name = below_root(walk), value;
    struct record_id id;
    name.len -= name_ends_with(walk->path, UPDATE) ? strlen(UPDATE) : 0;
    if (prefix_take(&name, NAME_SEQUENCE_FILE)) {
        read_sequence(walk, name);
        return BOBBIN_OK;
    }
    if (!intake_name(walk->intake, LAYOUT_FILES, name, &id))
        return BOBBIN_OK;
    if (!S_ISREG(status->st_mode) || status->st_size > BOBBIN_RECORD_MAX) {
        intake_lose(walk->intake, &id, S_ISREG(status->st_mode) ? "it is over the limit of 32 MiB" : "it is no file");
        return BOBBIN_OK;
    }
    if (file_read(walk->path, BOBBIN_RECORD_MAX, &walk->arena, &value, error) != BOBBIN_OK)
        return error_code(error);
    enum bobbin_code code = check_checksums(walk, value, error);
    if (code != BOBBIN_DAMAGED)
        return code == BOBBIN_OK ? intake_record(walk->intake, &id, value, error) : code;
    intake_lose(walk->intake, &id, error->message);
    return BOBBIN_OK;
}

static enum bobbin_code read_file(struct walk *walk, const struct stat *status, struct bobbin_error *error)
{
    arena_reset(&walk->arena);
    if (name_ends_with(walk->path, ".tmp"))
        intake_skip(walk->intake, SKIP_HARMLESS, below_root(walk), "it is an unfinished write");
    else if (access(arena_printf(&walk->arena, "%s" UPDATE, walk->path), F_OK) == 0)
        intake_skip(walk->intake, SKIP_HARMLESS, below_root(walk), "the " UPDATE " file beside it is newer");
    else
        return read_record(walk, status, error);
    return BOBBIN_OK;
}

static file_visitor read_entry;

static enum bobbin_code read_folder(struct walk *walk, struct bobbin_error *error)
{
    if (++walk->depth == DEPTH_MAX)
        intake_progress(walk->intake, walk->folders_done++, walk->folders);
    enum bobbin_code code = file_list(walk->path, read_entry, walk, error);
    walk->depth--;
    return code;
}

static enum bobbin_code read_entry(void *context, const char *name, struct bobbin_error *error)
{
    struct walk *walk = context;
    if (name[0] == '.' && name_ends_with(name, CHECKSUMS)) {
        walk->has_checksums = true;
        return BOBBIN_OK;
    }
    size_t length = strlen(walk->path);
    snprintf(walk->path + length, sizeof walk->path - length, "/%s", name);
    struct stat status;
    enum bobbin_code code = stat(walk->path, &status) != 0 ? error_from_errno(error, "read %s", walk->path)
                            : S_ISDIR(status.st_mode) && walk->depth < DEPTH_MAX ? read_folder(walk, error)
                                                                                 : read_file(walk, &status, error);
    walk->path[length] = '\0';
    return code;
}

static enum bobbin_code count_entry(void *count, const char *name, struct bobbin_error *error)
{
    (void)name, (void)error;
    ++*(uint64_t *)count;
    return BOBBIN_OK;
}

static enum bobbin_code take_sequence(struct walk *walk, struct bobbin_error *error)
{
    Yarn__TokenSequence sequence = YARN__TOKEN_SEQUENCE__INIT;
    sequence.sequence_number = (int32_t)walk->sequence;
    return intake_record(walk->intake, &(struct record_id){.kind = BOBBIN_TOKEN_SEQUENCE},
                         writable_pack_sequence(&walk->arena, &sequence.base), error);
}

static enum bobbin_code files_read(const struct place *source, struct intake *intake, struct bobbin_error *error)
{
    struct walk walk = {.intake = intake};
    if (folder_find(source->address, ROOT, NAME_VERSION, walk.path, error) != BOBBIN_OK)
        return error_code(error);
    file_list(PATH_IN(walk.path, NAME_APPS), count_entry, &walk.folders, error); /* Only for the progress bar. */
    walk.root_length = strlen(walk.path);
    enum bobbin_code code = file_list(walk.path, read_entry, &walk, error);
    if (code == BOBBIN_OK && walk.has_checksums)
        intake_skip(intake, SKIP_HARMLESS, bytes_of_text(".*.crc"), "these are the checksums of Hadoop's file system");
    if (code == BOBBIN_OK && walk.has_sequence)
        code = take_sequence(&walk, error);
    arena_free(&walk.arena);
    return code;
}

/* Writing */

static enum bobbin_code files_open(const struct place *place, void **target, struct bobbin_error *error)
{
    struct new_root root;
    if (new_root_open(&root, place->address, ROOT, error) != BOBBIN_OK)
        return error_code(error);
    *target = memcpy(must(malloc(sizeof root)), &root, sizeof root);
    return BOBBIN_OK;
}

/* Hadoop's Path takes a colon for the end of a scheme, and its listings hide what looks like a checksum. */
static enum bobbin_code files_can_hold(void *target, const struct record_id *id, bytes value,
                                       struct bobbin_error *error)
{
    (void)target, (void)value;
    char plan[RECORD_PLAN_MAX + 1];
    snprintf(plan, sizeof plan, "%.*s", (int)id->plan.len, id->plan.len > 0 ? (const char *)id->plan.data : "");
    if (id->plan.len > NAME_MAX || strchr(plan, ':') != NULL || (plan[0] == '.' && name_ends_with(plan, ".crc")))
        return error_set(error, BOBBIN_MALFORMED, "the name of its plan cannot be that of a directory in Hadoop");
    return name_check_plan(id, error);
}

static enum bobbin_code make_folders(char *path, size_t from, struct bobbin_error *error)
{
    for (char *slash = path + from; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        if (mkdir(path, 0700) != 0 && errno != EEXIST)
            return error_from_errno(error, "create %s", path);
    }
    return BOBBIN_OK;
}

static enum bobbin_code write_file(const struct new_root *root, const char *name, bytes contents,
                                   struct bobbin_error *error)
{
    char *path = PATH_IN(root->draft, name);
    if (make_folders(path, strlen(root->draft), error) != BOBBIN_OK)
        return error_code(error);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_from_errno(error, "create %s", path);
    enum bobbin_code code = file_write_at(fd, contents, 0) ? BOBBIN_OK : error_from_errno(error, "write %s", path);
    return close(fd) == 0 || code != BOBBIN_OK ? code : error_from_errno(error, "write %s", path);
}

static enum bobbin_code write_sequence(const struct new_root *root, bytes value, struct bobbin_error *error)
{
    struct arena arena = {0};
    ProtobufCMessage *record;
    enum bobbin_code code = record_unpack(BOBBIN_TOKEN_SEQUENCE, value, &arena, &record, error);
    if (code == BOBBIN_OK) {
        int32_t number = ((const Yarn__TokenSequence *)record)->sequence_number;
        code = write_file(root, arena_printf(&arena, NAME_SEQUENCE_FILE "%d", number), (bytes){0}, error);
    }
    arena_free(&arena);
    return code;
}

static enum bobbin_code files_write(void *target, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    return id->kind == BOBBIN_TOKEN_SEQUENCE ? write_sequence(target, value, error)
                                             : write_file(target, NAME_OF(LAYOUT_FILES, id), value, error);
}

static enum bobbin_code files_finish(void *target, struct bobbin_error *error)
{
    return new_root_install(target, error);
}

static void files_close(void *target)
{
    new_root_close(target);
    free(target);
}

const struct format format_files = {
    .scheme = "fs:",
    .major = 1,
    .minor = 3,
    .read = files_read,
    .open = files_open,
    .can_hold = files_can_hold,
    .write = files_write,
    .finish = files_finish,
    .close = files_close,
};
