// Prints the time at which it started, on the clock that Python calls monotonic.
#include <stdio.h>
#include <time.h>

int main(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return printf("%ld.%09ld\n", (long)now.tv_sec, now.tv_nsec) < 0;
}
