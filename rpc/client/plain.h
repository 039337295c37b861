/* Between the plain structs of bobbin_cluster.h and messages. Results live in `arena`, and may borrow their arguments.
 * A message that is NULL reads as an empty one. */
#ifndef RPC_CLIENT_PLAIN_H
#define RPC_CLIENT_PLAIN_H

#include "base/error.h"
#include "records/ids.h"
#include "records/message.h"
#include "scheduler/calls.pb-c.h"

/* Sets a field of bytes, unless the text is NULL. */
#define MESSAGE_SET_TEXT(message, field, text)                                                                         \
    ((text) == NULL ? (void)0 : (void)MESSAGE_SET(message, field, bytes_of_text(text)))

/* To messages */

enum bobbin_code app_id_from_text(struct arena *arena, const char *text, Yarn__ApplicationId **out,
                                  struct bobbin_error *error);
enum bobbin_code attempt_id_from_text(struct arena *arena, const char *text, Yarn__ApplicationAttemptId **out,
                                      struct bobbin_error *error);
enum bobbin_code container_id_from_text(struct arena *arena, const char *text, Yarn__ContainerId **out,
                                        struct bobbin_error *error);
enum bobbin_code reservation_id_from_text(struct arena *arena, const char *text, Yarn__ReservationId **out,
                                          struct bobbin_error *error);
enum bobbin_code node_id_from_text(struct arena *arena, const char *text, Yarn__NodeId **out,
                                   struct bobbin_error *error);
/* Adds to a repeated field of bytes. `texts` may be NULL. */
void texts_append(struct arena *arena, const char *const *texts, bytes **field, size_t *count);
Yarn__Resource *resource_from_plain(struct arena *arena, struct bobbin_resource resource);

/* From messages */

/* A part of a report that may be absent, and then reads as empty. */
#define PLAIN_PART(arena, part, type) ((part) != NULL ? (part) : message_new(arena, &type##__descriptor))

const char *plain_id(struct arena *arena, const void *id);
const char *const *plain_ids(struct arena *arena, void *const *ids, size_t count);
const char *const *plain_texts(struct arena *arena, const bytes *texts, size_t count);
/* Without the prefix that keeps it apart from other enums' names. */
const char *plain_enum(const ProtobufCEnumDescriptor *type, int number);
struct bobbin_resource plain_resource(struct arena *arena, const Yarn__Resource *resource);
struct bobbin_container plain_container(struct arena *arena, const Yarn__Container *container);

#endif
