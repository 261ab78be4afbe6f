# shellcheck shell=bash
# Trees of processes, for the scripts and the tests.

# A process's id, after those of all below it.
descendants() {
    local child
    for child in $(ps -o pid= --ppid "$1"); do
        descendants "$child"
    done
    echo "$1"
}

# Ends what this shell has started in the background, and waits for it to clean up.
stop_children() {
    local job
    for job in $(jobs -rp); do
        # shellcheck disable=SC2046
        kill $(descendants "$job") 2>/dev/null || true
    done
    wait
}
