/* The other definition of `whoami`. */

const char *whoami(void)
{
    return "B";
}
