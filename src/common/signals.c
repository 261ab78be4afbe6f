#include "common/signals.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A library may start threads before main(), as OpenBLAS does. They block nothing, so the kernel
 * gives them the signal. The main thread gets here only in a child that has unblocked it to exec.
 */
static void forward(int number)
{
    int cause = errno;
    pid_t process = getpid();

    if (syscall(SYS_gettid) == process)
        signal(number, SIG_DFL);
    syscall(SYS_tgkill, process, process, number);
    errno = cause;
}

int sx_signals_catch(const sigset_t *signals)
{
    struct sigaction action = {.sa_handler = forward, .sa_flags = SA_RESTART};

    sigprocmask(SIG_BLOCK, signals, NULL);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(signals, number) == 1 && sigaction(number, &action, NULL) < 0)
            return -1;
    return signalfd(-1, signals, SFD_CLOEXEC | SFD_NONBLOCK);
}
