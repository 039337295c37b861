/* `import` and `export` live in a program of their own, so that the server does not need their libraries. */
#include "base/file.h"
#include "tools/commands.h"

#include <errno.h>
#include <libgen.h>
#include <unistd.h>

static enum bobbin_code delegate(struct job *job, struct bobbin_error *error)
{
    char self[PATH_MAX] = {0};
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return error_from_errno(error, "find this program");
    const char *path = PATH_IN(dirname(self), "bobbin-migrate");
    execv(path, job->command_line);
    if (errno == ENOENT)
        return error_set(error, BOBBIN_NOT_FOUND,
                         "%s needs the program %s, which is missing. `make install` puts it beside bobbin",
                         job->command_line[1], path);
    return error_from_errno(error, "run %s", path);
}

enum bobbin_code command_import(struct job *job, struct bobbin_error *error)
{
    return delegate(job, error);
}

enum bobbin_code command_export(struct job *job, struct bobbin_error *error)
{
    return delegate(job, error);
}
