/* Kerberos names. Hadoop parses a token's renewer as one while it loads the token, and throws if it cannot. */
#ifndef RECORDS_PRINCIPAL_H
#define RECORDS_PRINCIPAL_H

#include "base/bytes.h"

/* Anything without an "@" passes; otherwise it must be user@realm or service/host@realm. */
bool principal_is_valid(bytes name);

#endif
