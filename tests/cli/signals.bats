#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016
# Signals, in a process where a library has started a thread before main(), as OpenBLAS does.

load ../common

setup_file() {
    cc -shared -fPIC -pthread -x c -o "$BATS_FILE_TMPDIR/thread.so" - <<'END'
#include <pthread.h>
#include <unistd.h>

static void *idle(void *unused)
{
    for (;;)
        pause();
    return unused;
}

__attribute__((constructor)) static void start(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, idle, NULL);
}
END
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export SEXTANT_CONF=$PWD/sextant.conf
    printf '%s\n' "state_dir = $PWD/state" "socket = $PWD/socket" 'accounting = no' \
        'listen = 127.0.0.1' "port = $((7000 + $$ % 1000))" >sextant.conf
    threaded=(env "LD_PRELOAD=$BATS_FILE_TMPDIR/thread.so"
        "ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0")
}

# terminate FILE COMMAND...: sends SIGTERM once the file is there, and sets status and output.
terminate() {
    local pid deadline=$((SECONDS + 60))
    "${threaded[@]}" "${@:2}" &>said 3>&- &
    pid=$!
    until [[ -e $1 ]] || ((SECONDS > deadline)); do
        sleep 0.1
    done
    kill -TERM "$pid"
    status=0
    wait "$pid" || status=$?
    output=$(cat said)
}

@test "the daemon stops in good order" {
    terminate socket sextantd
    equal "$status" 0
    contains "$output" stopped
}

@test "balance stops its commands, and says what is done" {
    printf 'item\t1\n' >items
    terminate started sextant balance --jobs 1 --items items -- sh -c 'touch started; exec sleep 100 # {}'
    contains "$output" "with 0 of 1 items done"
}
