#include "support/guarded.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/check.h"

guarded guarded_create(size_t size, bool at_end) {
    size_t page = sysconf(_SC_PAGESIZE), usable = (size + page - 1) / page * page;
    guarded memory = {.size = size, .mapping_size = usable + 2 * page};
    memory.mapping = mmap(NULL, memory.mapping_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory.mapping == MAP_FAILED ||
        mprotect(memory.mapping + page, usable, PROT_READ | PROT_WRITE) != 0) {
        perror("guarded memory");
        abort();
    }
    memset(memory.mapping + page, GUARDED_FILL, usable);
    memory.data = memory.mapping + page + (at_end ? usable - size : 0);
    return memory;
}

static bool is_fresh(const unsigned char *first, const unsigned char *end) {
    return first == end || (*first == GUARDED_FILL && !memcmp(first, first + 1, end - first - 1));
}

void guarded_free(guarded *memory) {
    if (!memory->mapping)
        return;
    size_t page = sysconf(_SC_PAGESIZE);
    unsigned char *data = memory->data, *end = memory->mapping + memory->mapping_size - page;
    if (!is_fresh(memory->mapping + page, data) || !is_fresh(data + memory->size, end))
        check_failed(__FILE__, __LINE__, "a write went outside its %zu bytes", memory->size);
    munmap(memory->mapping, memory->mapping_size);
    *memory = (guarded){0};
}
