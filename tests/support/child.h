/* Forks for tests on Linux, in C and C++. */
#pragma once

#ifdef __linux__

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTBEGIN: this is C.

#ifdef __cplusplus
extern "C"
#endif
    __attribute__((weak)) void
    __asan_init(void);

/* Of this process, the caller among them. */
static inline int threads_awake(void) {
  glob_t threads;
  int awake = 0;
  if (glob("/proc/self/task/*/stat", 0, NULL, &threads) != 0) return 1;
  for (size_t i = 0; i < threads.gl_pathc; ++i) {
    char line[128] = "";
    FILE* file = fopen(threads.gl_pathv[i], "r");
    if (file == NULL) continue;
    if (fgets(line, sizeof line, file) != NULL && strstr(line, ") S ") == NULL) ++awake;
    fclose(file);
  }
  globfree(&threads);
  return awake;
}

/* As fork(), but a child that hangs dies of SIGALRM within a minute.
 *
 * Clang 14's AddressSanitizer holds none of its locks across a fork, so a child could inherit one
 * that another thread has taken, as each does while it starts. Under it they first fall asleep. */
static inline pid_t fork_child(void) {
  for (int waits = 0; __asan_init != NULL && waits < 5000 && threads_awake() > 1; ++waits)
    usleep(1000);
  const pid_t child = fork();
  if (child == 0) alarm(60);
  return child;
}

// NOLINTEND

#endif
