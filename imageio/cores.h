#ifndef IO_CORES_H
#define IO_CORES_H

/* How many cores this process may use: at least one. */
int io_count_cores(void);

#endif
