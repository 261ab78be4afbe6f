#include "common/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "common/error.h"

static int unpack(gzFile in, FILE *out, size_t limit, struct sx_error *err)
{
    static const char order_mark[] = "\xef\xbb\xbf";
    char chunk[1 << 16];
    size_t total = 0;
    int got, code;

    while ((got = gzread(in, chunk, sizeof(chunk))) > 0) {
        size_t skip = total == 0 && got >= 3 && !memcmp(chunk, order_mark, 3) ? 3 : 0;

        total += got;
        if (total > limit)
            return sx_fail(err, EFBIG, "larger than the limit of %zu MiB", limit >> 20);
        if (memchr(chunk, '\0', got))
            return sx_fail(err, EILSEQ, "not UTF-8 text (if it is UTF-16, save it as UTF-8)");
        if (fwrite(chunk + skip, 1, got - skip, out) != got - skip)
            return sx_fail_memory(err);
    }
    gzerror(in, &code);
    if (code == Z_ERRNO)
        return sx_fail(err, errno, "%s", strerror(errno));
    return code == Z_OK ? 0 : sx_fail(err, EIO, "the compressed data is damaged or cut short");
}

char *sx_file_read(const char *path, size_t limit, struct sx_error *err)
{
    gzFile in = strcmp(path, "-") ? gzopen(path, "rbe") : gzdopen(dup(STDIN_FILENO), "rb");
    char *text = NULL;
    size_t size;

    if (!in) {
        sx_error_set(err, errno, "%s: %s", path, strerror(errno));
        return NULL;
    }

    FILE *out = open_memstream(&text, &size);
    int rc = out ? unpack(in, out, limit, err) : sx_fail_memory(err), cause = errno;

    gzclose(in);
    if (out)
        fclose(out);
    if (rc == 0)
        return text;
    free(text);
    sx_error_set(err, cause, "%s: %s", path, err ? err->text : "");
    return NULL;
}
