/* Takes some of the loader's spare room for thread-local variables. */
_Thread_local char room[256] __attribute__((tls_model("initial-exec")));

char *use_room(void)
{
    return room;
}
