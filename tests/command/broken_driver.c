/* A library that crashes whoever loads it. With -DHANG it never returns instead, and with
 * -DCALL=NAME it waits to be called by that name. */
#include <signal.h>
#include <unistd.h>

#ifdef CALL
void CALL(void)
#else
__attribute__((constructor)) static void misbehave(void)
#endif
{
#ifdef HANG
    for (;;)
        pause();
#else
    signal(SIGSEGV, SIG_DFL);
    raise(SIGSEGV);
#endif
}
