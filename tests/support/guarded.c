#include "support/guarded.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "support/check.h"

#ifdef _WIN32
#include <windows.h>

static size_t page_size(void) {
    return 4096;
}

static bool make_usable(void *start, size_t size) {
    return !size || VirtualAlloc(start, size, MEM_COMMIT, PAGE_READWRITE);
}
#else
#include <sys/mman.h>
#include <unistd.h>

static size_t page_size(void) {
    return sysconf(_SC_PAGESIZE);
}

static bool make_usable(void *start, size_t size) {
    return mprotect(start, size, PROT_READ | PROT_WRITE) == 0;
}
#endif

guarded guarded_create(size_t size, bool at_end) {
    size_t page = page_size(), usable = (size + page - 1) / page * page;
    guarded memory = {.size = size, .mapping_size = usable + 2 * page};
    memory.mapping = sfu_addresses_reserve(memory.mapping_size);
    if (!memory.mapping || !make_usable(memory.mapping + page, usable)) {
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
    size_t page = page_size();
    unsigned char *data = memory->data, *end = memory->mapping + memory->mapping_size - page;
    if (!is_fresh(memory->mapping + page, data) || !is_fresh(data + memory->size, end))
        check_failed(__FILE__, __LINE__, "a write went outside its %zu bytes", memory->size);
    sfu_addresses_release(memory->mapping, memory->mapping_size);
    *memory = (guarded){0};
}
