/* A library that asks a sanitizer to call it before the process dies, as a crash reporter does. */
#include <stdio.h>

void __sanitizer_set_death_callback(void (*callback)(void));

static void speak(void)
{
    fputs("last words\n", stderr);
}

__attribute__((constructor)) static void on_load(void)
{
    __sanitizer_set_death_callback(speak);
}
