/* Builds a separable sorting network (Adams 2021). The samples that all of a column of outputs
 * share are sorted once, and those that can no longer have a wanted rank are dropped. Then each
 * half of the column merges in what it shares besides, and so on down to single outputs. */
#include "cpu/median/network_program.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_LIST = SFU_NETWORK_MOST_AREA / SFU_SMALLEST_BLOCK };

/* A wire is the number of a block: step i makes 2i + 1 and 2i + 2. */
typedef uint32_t wire;

/* Sorted samples. The largest key fills up the last block. */
typedef struct list {
    int32_t count;
    wire blocks[LONGEST_LIST + 1];
} list;

typedef struct builder {
    sfu_selection selection;
    int32_t block;
    sfu_network *network; /* its steps hold wires until they are given memory */
    size_t step_capacity, operand_capacity, operand_count;
    bool has_failed;
    int32_t width, input_rows, inputs; /* a row here is that row of all slices */
    uint64_t *outputs_of; /* for each input sample, a bit for each output whose window has it */
    list **sorted_rows;   /* for each first row and number of rows, once they are sorted */
} builder, *circuit;

/* Returns `array` with room for one more than `count`, unless the builder has failed. */
static void *make_room(builder *build, void *array, size_t count, size_t *capacity, size_t size) {
    if (count < *capacity || build->has_failed)
        return array;
    *capacity = SFU_MAX(2 * count, 256);
    void *grown = realloc(array, *capacity * size);
    build->has_failed = !grown;
    return grown ? grown : array;
}

static void add_operand(builder *build, uint32_t operand) {
    sfu_network *network = build->network;
    network->operands = make_room(build, network->operands, build->operand_count,
                                  &build->operand_capacity, sizeof operand);
    if (!build->has_failed)
        network->operands[build->operand_count++] = operand;
}

/* Returns the wire of its first result. */
static wire add_step(builder *build, sfu_step_kind kind, uint32_t first, uint32_t second) {
    sfu_network *network = build->network;
    wire result = 2 * (wire)network->count + 1;
    network->steps = make_room(build, network->steps, network->count, &build->step_capacity,
                               sizeof *network->steps);
    if (!build->has_failed)
        network->steps[network->count++] =
            (sfu_network_step){kind, first, second, result, result + 1};
    return result;
}

static void exchange(builder *build, wire *lesser, wire *greater) {
    *lesser = add_step(build, SFU_STEP_MERGE, *lesser, *greater);
    *greater = *lesser + 1;
}

#define MERGE_FUNCTION static
#define MERGE_LOOP
#include "cpu/median/merge.h"

static int32_t blocks_for(const builder *build, int32_t count) {
    return (count + build->block - 1) / build->block;
}

static void merge_into(builder *build, list *to, const list *other) {
    if (other->count)
        merge(build, to->blocks, to->blocks, blocks_for(build, to->count), other->blocks,
              blocks_for(build, other->count));
    to->count += other->count;
}

/* Sorts input samples, which are numbered row by row. */
static list sort(builder *build, const int32_t inputs[], int32_t count) {
    if (count > build->block) {
        int32_t half = blocks_for(build, count) / 2 * build->block;
        list sorted = sort(build, inputs, half), rest = sort(build, inputs + half, count - half);
        merge_into(build, &sorted, &rest);
        return sorted;
    }
    if (count == 0)
        return (list){0};
    wire block = add_step(build, SFU_STEP_SORT, (uint32_t)build->operand_count, (uint32_t)count);
    int32_t columns = build->selection.footprint->bounds.width;
    for (int32_t i = 0; i < count; i++)
        add_operand(build,
                    (uint32_t)(inputs[i] / columns * SFU_NETWORK_COLUMNS + inputs[i] % columns));
    return (list){count, {block}};
}

/* Until it is given memory, one key of a list is a wire times SFU_LARGEST_BLOCK, plus a place in
 * that block. */
static uint32_t key_at(const builder *build, const list *keys, int32_t index) {
    return keys->blocks[index / build->block] * SFU_LARGEST_BLOCK +
           (uint32_t)(index % build->block);
}

/* One rank of two lists needs no merge. Of all the ways to take rank + 1 keys from their starts,
 * the right one has the least maximum. */
static void select_key(builder *build, int32_t row, const list *a, const list *b, int32_t rank) {
    int32_t fewest = SFU_MAX(rank + 1 - b->count, 0), most = SFU_MIN(rank + 1, a->count);
    add_step(build, SFU_STEP_SELECT, (uint32_t)build->operand_count, (uint32_t)(most - fewest + 1));
    if (!build->has_failed)
        build->network->steps[build->network->count - 1].lesser = (uint32_t)row;
    for (int32_t from_a = fewest; from_a <= most; from_a++) {
        add_operand(build, from_a > 0 ? key_at(build, a, from_a - 1) : key_at(build, b, rank));
        add_operand(build,
                    from_a <= rank ? key_at(build, b, rank - from_a) : key_at(build, a, rank));
    }
}

/* Sorts whole rows of a rectangle. They are split on a grid of powers of two, so that different
 * outputs ask for the same parts, and each part is sorted only once. */
static list sort_rows(builder *build, const int32_t inputs[], int32_t rows) {
    int32_t first = inputs[0] / build->width;
    list **known = &build->sorted_rows[first * build->input_rows + rows - 1], sorted;
    if (*known)
        return **known;
    if (rows == 1 || rows * build->width <= build->block) {
        sorted = sort(build, inputs, rows * build->width);
    } else {
        int32_t grid = 1 << (31 - __builtin_clz((unsigned)((first + 1) ^ (first + rows))));
        int32_t above = (first + rows) / grid * grid - (first + 1);
        sorted = sort_rows(build, inputs, above);
        list rest = sort_rows(build, inputs + above * build->width, rows - above);
        merge_into(build, &sorted, &rest);
    }
    *known = malloc(sizeof sorted);
    if (*known)
        **known = sorted;
    build->has_failed |= !*known;
    return sorted;
}

/* Sorts the samples that `outputs` all share, but `before` do not. Each has a bit for an output. */
static list sort_shared(builder *build, uint64_t outputs, uint64_t before) {
    int32_t inputs[SFU_NETWORK_MOST_AREA] = {0}, count = 0;
    for (int32_t input = 0; input < build->inputs; input++) {
        uint64_t users = build->outputs_of[input];
        if ((users & outputs) == outputs && !(before && (users & before) == before))
            inputs[count++] = input;
    }
    return count && sfu_footprint_is_rectangle(build->selection.footprint)
               ? sort_rows(build, inputs, count / build->width)
               : sort(build, inputs, count);
}

/* Those of the samples that some outputs share which can still have a wanted rank. */
typedef struct candidates {
    uint64_t outputs; /* 0 before any sample is merged */
    int32_t merged;   /* samples so far, including those dropped */
    int32_t dropped;  /* from below */
    list kept;
} candidates;

/* Each sample that is still to come can raise a rank by one. */
static void drop_blocks(const builder *build, candidates *shared) {
    sfu_selection wanted = build->selection;
    list *kept = &shared->kept;
    int32_t lowest = wanted.keeps_lower_ranks ? 0 : wanted.rank;
    int32_t to_come = wanted.footprint->area - shared->merged;
    int32_t first = SFU_MAX(lowest - to_come - shared->dropped, 0) / build->block;
    int32_t end = blocks_for(build, SFU_MIN(wanted.rank + 1 - shared->dropped, kept->count));
    memmove(kept->blocks, kept->blocks + first, (size_t)(end - first) * sizeof(wire));
    kept->count = SFU_MIN(kept->count, end * build->block) - first * build->block;
    shared->dropped += first * build->block;
}

static void select_ranks(builder *build, candidates shared, int32_t first_row, int32_t rows) {
    sfu_selection wanted = build->selection;
    uint64_t outputs = UINT64_MAX >> (64 - rows) << first_row;
    list added = sort_shared(build, outputs, shared.outputs);
    if (rows == 1 && !wanted.keeps_lower_ranks) {
        select_key(build, first_row, &shared.kept, &added, wanted.rank - shared.dropped);
        return;
    }
    merge_into(build, &shared.kept, &added);
    shared.outputs = outputs;
    shared.merged += added.count;
    drop_blocks(build, &shared);
    if (rows > 1) {
        select_ranks(build, shared, first_row, rows / 2);
        select_ranks(build, shared, first_row + rows / 2, rows / 2);
        return;
    }
    for (int32_t i = 0; i <= wanted.rank; i++)
        build->network->ranks[first_row * (wanted.rank + 1) + i] = key_at(build, &shared.kept, i);
}

static void find_outputs(builder *build) {
    const sfu_footprint *footprint = build->selection.footprint;
    for (int32_t i = 0; i < footprint->chord_count; i++) {
        sfu_chord chord = footprint->chords[i];
        int32_t first = sfu_chord_row(footprint, chord) * footprint->bounds.width + chord.x -
                        footprint->bounds.x;
        for (int32_t row = 0; row < build->selection.rows; row++)
            for (int32_t x = 0; x < chord.length; x++)
                build->outputs_of[first + row * build->width + x] |= UINT64_C(1) << row;
    }
}

/* ---- Memory ---- */

typedef struct places {
    uint32_t *offset_of; /* each wire; 0 if it has none */
    uint32_t *free, free_count;
} places;

static uint32_t place(sfu_network *network, places *pool, wire block) {
    uint32_t *offset = &pool->offset_of[block];
    if (!*offset && pool->free_count) {
        *offset = pool->free[--pool->free_count];
    } else if (!*offset) {
        *offset = (uint32_t)network->bytes;
        network->bytes += (size_t)network->block * SFU_NETWORK_CHUNK;
    }
    return *offset;
}

static void place_keys(sfu_network *network, places *pool, uint32_t keys[], size_t count) {
    for (size_t i = 0; i < count; i++)
        keys[i] = place(network, pool, keys[i] / SFU_LARGEST_BLOCK) +
                  keys[i] % SFU_LARGEST_BLOCK * SFU_NETWORK_CHUNK;
}

static uint32_t vacate(places *pool, wire block) {
    uint32_t offset = pool->offset_of[block];
    if (offset)
        pool->free[pool->free_count++] = offset;
    return offset;
}

/* Walks back from the results. A block gets its place at its last use, and gives it up where it is
 * computed. Steps whose results are both unused are removed. */
static bool lay_out(sfu_network *network, size_t kept_ranks) {
    size_t wires = 2 * network->count + 1, first_kept = network->count;
    uint32_t *lists = calloc(2 * wires, sizeof *lists);
    if (!lists)
        return false;
    places pool = {lists, lists + wires, 0};
    place_keys(network, &pool, network->ranks, kept_ranks);

    for (size_t i = network->count; i-- > 0;) {
        sfu_network_step step = network->steps[i];
        if (step.kind == SFU_STEP_SELECT) {
            place_keys(network, &pool, network->operands + step.first, 2 * (size_t)step.second);
        } else {
            step.greater = vacate(&pool, step.greater);
            step.lesser = vacate(&pool, step.lesser);
            if (!step.lesser && !step.greater)
                continue;
        }
        if (step.kind == SFU_STEP_MERGE) {
            step.first = place(network, &pool, step.first);
            step.second = place(network, &pool, step.second);
        }
        network->steps[--first_kept] = step;
    }
    network->count -= first_kept;
    memmove(network->steps, network->steps + first_kept, network->count * sizeof *network->steps);
    free(lists);
    return true;
}

/* ---- Building ---- */

#define AS_ELEMENT(size, unused) size,

/* For a rectangle, the size that leaves the least padding in a row. */
static int32_t block_for(const sfu_footprint *footprint) {
    static const int32_t sizes[] = {SFU_EACH_BLOCK_SIZE(AS_ELEMENT, )};
    int32_t row = footprint->bounds.width * footprint->depth, best = SFU_SMALLEST_BLOCK;
    if (row <= best || !sfu_footprint_is_rectangle(footprint))
        return best;
    for (size_t i = 0; i < SFU_COUNT(sizes); i++)
        if (sfu_round_up(row, sizes[i]) < sfu_round_up(row, best))
            best = sizes[i];
    return best;
}

bool sfu_network_create(sfu_network *network, sfu_selection selection) {
    sfu_rect bounds = selection.footprint->bounds;
    size_t ranks = (size_t)selection.rows * (size_t)(selection.rank + 1);
    *network = (sfu_network){selection, block_for(selection.footprint), .bytes = SFU_NETWORK_CHUNK,
                             .ranks = calloc(ranks, sizeof *network->ranks)};
    builder build = {selection, network->block, network,
                     .width = bounds.width * selection.footprint->depth,
                     .input_rows = bounds.height + selection.rows - 1};
    build.inputs = build.width * build.input_rows;
    size_t row_ranges = (size_t)build.input_rows * (size_t)build.input_rows;
    build.outputs_of = calloc((size_t)build.inputs, sizeof *build.outputs_of);
    build.sorted_rows = calloc(row_ranges, sizeof(list *));

    bool has_memory = network->ranks && build.outputs_of && build.sorted_rows;
    if (has_memory) {
        find_outputs(&build);
        select_ranks(&build, (candidates){0}, 0, selection.rows);
    }
    for (size_t i = 0; build.sorted_rows && i < row_ranges; i++)
        free(build.sorted_rows[i]);
    free(build.sorted_rows);
    free(build.outputs_of);
    return has_memory && !build.has_failed &&
           lay_out(network, selection.keeps_lower_ranks ? ranks : 0);
}

void sfu_network_free(sfu_network *network) {
    free(network->steps);
    free(network->operands);
    free(network->ranks);
}
