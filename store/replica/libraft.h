/* The Makefile builds a cluster only if this compiles. */
#ifndef STORE_REPLICA_LIBRAFT_H
#define STORE_REPLICA_LIBRAFT_H

#include <raft.h>

#if RAFT_VERSION_NUMBER < 2201
#error "libraft before 0.22.1 loses acknowledged writes"
#endif

#endif
