/* A library that takes down whoever loads it: it crashes, or with -DHANG never returns. */
#include <signal.h>
#include <unistd.h>

__attribute__((constructor)) static void misbehave(void)
{
#ifdef HANG
    for (;;)
        pause();
#else
    signal(SIGSEGV, SIG_DFL);
    raise(SIGSEGV);
#endif
}
