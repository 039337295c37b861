#include "records/local_resource.h"

#include "records/decimal.h"
#include "records/message.h"

#include <ctype.h>
#include <stdio.h>
#include <uriparser/Uri.h>

/* Java's URIs may hold characters beyond ASCII as they are; those of RFC 3986 may not. */
static char *escape_non_ascii(struct arena *arena, const char *uri)
{
    char *escaped = arena_alloc(arena, 3 * strlen(uri) + 1), *end = escaped;
    *end = '\0';
    for (const uint8_t *at = (const uint8_t *)uri; *at != 0; at++)
        end += sprintf(end, *at < 0x80 ? "%c" : "%%%02X", *at);
    return escaped;
}

static bytes between(const char *first, const char *after_last)
{
    return bytes_of(first, after_last - first);
}

static bytes unescaped(struct arena *arena, bytes text)
{
    char *copy = arena_text(arena, text);
    return between(copy, uriUnescapeInPlaceA(copy));
}

/* Labels of letters, digits and inner hyphens. Of several, the last starts with a letter. */
static bool is_host_name(bytes host)
{
    size_t last_label = 0;
    for (size_t i = 0; i < host.len; i++) {
        bool starts = i == 0 || host.data[i - 1] == '.', ends = i + 1 == host.len || host.data[i + 1] == '.';
        if (host.data[i] == '.' ? starts : !isalnum(host.data[i]) && (host.data[i] != '-' || starts || ends))
            return false;
        last_label = starts ? i : last_label;
    }
    return host.len > 0 && (last_label == 0 || isalpha(host.data[last_label]));
}

/* Where the authority is not a server's, as with an underscore in the name, Java gives no host, user or port. */
static void set_authority(struct arena *arena, const UriUriA *uri, Yarn__URL *url)
{
    bytes host = between(uri->hostText.first, uri->hostText.afterLast);
    bytes port_text = between(uri->portText.first, uri->portText.afterLast);
    int64_t port = -1;
    MESSAGE_SET(url, port, -1);
    if (uri->hostData.ip6 != NULL)
        host = bytes_of(host.data - 1, host.len + 2); /* With its brackets. */
    else if (uri->hostData.ip4 == NULL && !is_host_name(host))
        return;
    if (port_text.len > 0 && !decimal_parse(port_text, INT32_MAX, &port))
        return;
    MESSAGE_SET(url, host, host);
    url->port = (int32_t)port;
    if (uri->userInfo.first != NULL)
        MESSAGE_SET(url, userinfo, unescaped(arena, between(uri->userInfo.first, uri->userInfo.afterLast)));
}

/* `rest` follows the scheme. The parser offers the path only in segments. */
static bytes path_of(const char *rest)
{
    if (strncmp(rest, "//", 2) == 0)
        rest += 2 + strcspn(rest + 2, "/?#");
    return bytes_of(rest, strcspn(rest, "?#"));
}

static Yarn__URL *url_new(struct arena *arena, const UriUriA *uri, const char *text)
{
    Yarn__URL *url = message_new(arena, &yarn__url__descriptor);
    set_authority(arena, uri, url);
    if (uri->scheme.first != NULL) {
        MESSAGE_SET(url, scheme, between(uri->scheme.first, uri->scheme.afterLast));
        text = uri->scheme.afterLast + 1;
    }
    bool opaque = url->has_scheme && *text != '/';
    if (!opaque)
        MESSAGE_SET(url, file, unescaped(arena, path_of(text)));
    return url;
}

/* RFC 3986 lets a URI end after its scheme or its "//"; Java does not. */
static bool ends_early(const char *text)
{
    size_t scheme = strcspn(text, ":/?#");
    const char *rest = text[scheme] == ':' ? text + scheme + 1 : text;
    return strcmp(rest, "//") == 0 || (rest != text && strcspn(rest, "#") == 0);
}

enum bobbin_code local_resource_new(struct arena *arena, const struct local_resource_parts *parts,
                                    Yarn__LocalResource **out, struct bobbin_error *error)
{
    const char *text = escape_non_ascii(arena, parts->uri);
    UriUriA uri;
    if (ends_early(text) || uriParseSingleUriA(&uri, text, NULL) != URI_SUCCESS)
        return error_set(error, BOBBIN_MALFORMED, "the URI of a local resource is not valid");
    Yarn__LocalResource *resource = message_new(arena, &yarn__local_resource__descriptor);
    resource->resource = url_new(arena, &uri, text);
    uriFreeUriMembersA(&uri);
    MESSAGE_SET(resource, type, parts->type);
    MESSAGE_SET(resource, visibility, parts->visibility);
    MESSAGE_SET(resource, size, parts->size);
    MESSAGE_SET(resource, timestamp, parts->timestamp);
    MESSAGE_SET(resource, should_be_uploaded_to_shared_cache, parts->upload_to_shared_cache);
    *out = resource;
    return BOBBIN_OK;
}
