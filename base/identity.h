/* What one end of a TLS connection shows, and whom it trusts. */
#ifndef BASE_IDENTITY_H
#define BASE_IDENTITY_H

#define IDENTITY_MEMBER_NAME "bobbin member"      /* On the certificates with which the members of a cluster talk. */
#define IDENTITY_MEMBER_FILE "member.credentials" /* In its data directory. */

/* In PEM. */
struct identity {
    const char *authority, *certificate, *key;
};

#endif
