/* Shapes the code that every event passes through. */
#ifndef TRACKER_BASE_INLINING_H
#define TRACKER_BASE_INLINING_H

/* Takes in every function that it calls and the compiler can see, except the RARE ones. */
#define HOT __attribute__((flatten))
#define RARE __attribute__((noinline))

#endif
