# shellcheck shell=bash disable=SC2034
# What the scripts in contrib share. They set `usage` and source this.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
prefix=${SEXTANT_PREFIX:-$top/build/prefix}
program=contrib/$(basename "$0")
PATH=$PATH:/usr/sbin:/sbin
export LC_NUMERIC=C
# shellcheck source=contrib/lib/processes.sh
. "$top/contrib/lib/processes.sh"

say() {
    printf '%s\n' "$*" >&2
}

die() {
    say "$program: $*"
    exit 1
}

wrong_usage() {
    say "$program: $*"
    say "'$program --help' explains."
    exit 2
}

# Answers --help and --version.
standard_options() {
    local argument
    for argument; do
        case $argument in
        -h | --help)
            printf '%s\n' "${usage:-}"
            exit 0
            ;;
        --version)
            echo "$program (Sextant) $(sed -n 's/^AC_INIT(\[Sextant\], \[\([^]]*\)\].*/\1/p' "$top/configure.ac")"
            exit 0
            ;;
        esac
    done
}

# Runs a command until it succeeds, for at most so many seconds.
await() {
    local deadline=$((SECONDS + $1))
    shift
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.1
    done
}
