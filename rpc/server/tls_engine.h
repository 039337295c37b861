/* OpenSSL as nng's TLS engine. mbedTLS, which nng comes with, is several times slower at handshakes and at ciphers. */
#ifndef RPC_SERVER_TLS_ENGINE_H
#define RPC_SERVER_TLS_ENGINE_H

/* For every TLS configuration made from then on in the whole process, so libbobbin never does this for a program.
 * It starts nng's threads. */
void tls_engine_install(void);

#endif
