#include "proto/auth.h"

#include <inttypes.h>
#include <munge.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/error.h"
#include "proto/wire.h"

/* A credential's payload is one of these and the client's nonce. So one that was made for
 * another purpose, such as Slurm's, or for another connection, is of no use here. */
#define FROM_CLIENT "sextant client "
#define FROM_DAEMON "sextant daemon "
enum {
    NONCE_SIZE = 17,
    CREDENTIAL_TTL_S = 60
};

static munge_ctx_t open_munge(const struct sx_config *config)
{
    munge_ctx_t munge = munge_ctx_create();

    if (munge && *config->munge_socket)
        munge_ctx_set(munge, MUNGE_OPT_SOCKET, config->munge_socket);
    return munge;
}

static int close_munge(munge_ctx_t munge, munge_err_t code, struct sx_error *err)
{
    const char *detail = munge ? munge_ctx_strerror(munge) : NULL;

    if (code != EMUNGE_SUCCESS)
        sx_error_set(err, EACCES, "munge: %s", detail ? detail : munge_strerror(code));
    munge_ctx_destroy(munge);
    return code == EMUNGE_SUCCESS ? 0 : -1;
}

/* Adds a credential that only the reader can decode. */
static int encode_credential(const struct sx_config *config, const char *role, const char *nonce,
                             uid_t reader, json_object *message, struct sx_error *err)
{
    munge_ctx_t munge = open_munge(config);
    munge_err_t code = EMUNGE_NO_MEMORY;
    char payload[64], *credential = NULL;

    if (munge) {
        munge_ctx_set(munge, MUNGE_OPT_TTL, CREDENTIAL_TTL_S);
        munge_ctx_set(munge, MUNGE_OPT_UID_RESTRICTION, reader);
        code = munge_encode(&credential, munge, payload,
                            snprintf(payload, sizeof(payload), "%s%s", role, nonce));
    }
    sx_json_set_string(message, "credential", credential);
    free(credential);
    return close_munge(munge, code, err);
}

static int decode_credential(const struct sx_config *config, const char *role, json_object *message,
                             time_t since, char *nonce, uid_t *uid, struct sx_error *err)
{
    munge_ctx_t munge = open_munge(config);
    void *payload = NULL;
    int length = 0, prefix = (int)strlen(role);
    munge_err_t code = munge ? munge_decode(sx_json_string(message, "credential", "none"), munge,
                                            &payload, &length, uid, NULL)
                             : EMUNGE_NO_MEMORY;
    time_t encoded_at = 0;

    if (code == EMUNGE_SUCCESS)
        munge_ctx_get(munge, MUNGE_OPT_ENCODE_TIME, &encoded_at);

    int rc = close_munge(munge, code, err);

    if (rc == 0 && (length != prefix + NONCE_SIZE - 1 || memcmp(payload, role, prefix) != 0))
        rc = sx_fail(err, EACCES, "the credential was not made for Sextant");
    if (rc == 0 && encoded_at < since)
        rc = sx_fail(err, EACCES, "the credential is older than this run of sextantd; try again");
    if (rc == 0)
        snprintf(nonce, NONCE_SIZE, "%.*s", NONCE_SIZE - 1, (char *)payload + prefix);
    free(payload);
    return rc;
}

static int greet(const struct sx_config *config, int fd, double deadline, struct sx_error *err)
{
    json_object *greeting = sx_wire_request("hello"), *answer = NULL;
    uid_t expected = sx_config_uid(config->user), daemon;
    char nonce[NONCE_SIZE], echo[NONCE_SIZE];
    uint64_t random = 0;
    int rc = -1;

    if (expected == (uid_t)-1) {
        sx_error_set(err, EINVAL, "sextant.conf's user '%s' does not exist here", config->user);
    } else if (getrandom(&random, sizeof(random), 0) < 0) {
        sx_error_set(err, errno, "getrandom: %s", strerror(errno));
    } else {
        snprintf(nonce, sizeof(nonce), "%016" PRIx64, random);
        if (encode_credential(config, FROM_CLIENT, nonce, expected, greeting, err) == 0 &&
            (answer = sx_wire_call(fd, greeting, deadline, err)))
            rc = decode_credential(config, FROM_DAEMON, answer, 0, echo, &daemon, err);
    }
    if (rc == 0 && (daemon != expected || strcmp(nonce, echo) != 0))
        rc = sx_fail(err, EACCES, "what answered is not run by user %s", config->user);
    json_object_put(greeting);
    json_object_put(answer);
    return rc;
}

int sx_auth_connect(const struct sx_config *config, double deadline, struct sx_error *err)
{
    int fd = sx_socket_connect(config->host, (int)config->port, deadline, err);

    if (fd >= 0 && greet(config, fd, deadline, err) == 0)
        return fd;
    if (fd >= 0)
        close(fd);
    return sx_fail(err, ECONNREFUSED, "cannot reach sextantd at %s:%d: %s%s", config->host,
                   (int)config->port, err ? err->text : "",
                   *config->path ? "" : " (no sextant.conf was found)");
}

json_object *sx_auth_answer(const struct sx_config *config, json_object *greeting, double since,
                            uid_t *uid, struct sx_error *err)
{
    json_object *answer = json_object_new_object();
    char nonce[NONCE_SIZE];

    if (decode_credential(config, FROM_CLIENT, greeting, (time_t)since, nonce, uid, err) == 0 &&
        encode_credential(config, FROM_DAEMON, nonce, *uid, answer, err) == 0)
        return answer;
    json_object_put(answer);
    return NULL;
}
