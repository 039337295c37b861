/* The certificate authority of the ResourceManager's web proxy, in the forms that Hadoop can load. */
#ifndef RECORDS_PROXY_H
#define RECORDS_PROXY_H

#include "base/bytes.h"

bool proxy_is_certificate(bytes der); /* X.509 */
bool proxy_is_key(bytes der);         /* RSA, in unencrypted PKCS#8 */

#endif
