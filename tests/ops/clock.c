/* Preloaded, it moves a process's date by the seconds that the file CLOCK_OFFSET names now, as setting the clock would.
   libfaketime 0.9.10 makes Python's sleep fail unless it moves the monotonic clock too. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now) {
    int result = syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_REALTIME) {
        char text[32] = "";
        int file = open(getenv("CLOCK_OFFSET"), O_RDONLY);
        if (read(file, text, sizeof text - 1) > 0) now->tv_sec += atol(text);
        close(file);
    }
    return result;
}
