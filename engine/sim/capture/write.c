/* What a launch can reach is found as a conservative garbage collector would: from its arguments
 * and its module's variables, through any eight bytes that point into a region or near one. Pages
 * that nothing has touched are not even read. */
#include "engine/sim/capture/write.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/model/each.h"
#include "engine/report/sentences/simulator.h"
#include "engine/sim/capture/format.h"
#include "engine/sim/finish.h"
#include "engine/sim/known.h"
#include "engine/sim/ptx/variables.h"
#include "engine/sim/report.h"
#include "engine/sim/texture.h"

enum {
    MOST_SOUGHT_BYTES = 256 << 20,
    CHUNK_PAGES = 4096,
    CHUNK = CHUNK_PAGES * CAPTURE_PAGE,
    PAGE_STATE_SHIFT = 62, /* in the kernel's map of pages: "swapped" and "present" */
};

typedef struct {
    Device *device;
    FILE *file;
    int page_map;    /* or -1 */
    Interval span;   /* the addresses of all regions, and some more */
    GHashTable *met; /* regions, functions and textures */
    GQueue regions;  /* Region: met, and still to be written */
    GPtrArray *functions, *textures;
} Writer;

static void meet_region(Writer *writer, const Region *region)
{
    if (region && g_hash_table_add(writer->met, (void *)region))
        g_queue_push_tail(&writer->regions, (void *)region);
}

static void follow(Writer *writer, const uint8_t *bytes, size_t size)
{
    Device *device = writer->device;
    const bool has_textures = g_hash_table_size(device->textures) > 0;
    for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        const uint64_t word = load_bytes(bytes + at, sizeof word);
        Function *function =
            word - FUNCTION_WINDOW < WINDOW_SIZE ? loader_function_at(device->loader, word) : NULL;
        Texture *texture =
            has_textures ? g_hash_table_lookup(device->textures, GSIZE_TO_POINTER(word)) : NULL;
        if (function && g_hash_table_add(writer->met, function))
            g_ptr_array_add(writer->functions, function);
        if (texture && g_hash_table_add(writer->met, texture)) {
            g_ptr_array_add(writer->textures, texture);
            meet_region(writer, memory_find(&device->memory, (uintptr_t)texture->image.data));
        }
        if (word >= writer->span.start && word < writer->span.end)
            meet_region(writer, memory_find_near(&device->memory, word));
    }
}

/* Sets the flag of each of a chunk's pages that may hold anything but zeros. */
static void find_touched(const Writer *writer, const uint8_t *bytes, size_t size, bool *touched)
{
    uint64_t states[CHUNK_PAGES + 1];
    const uint64_t page_size = memory_page_size(), first = (uintptr_t)bytes / page_size;
    const size_t length = (((uintptr_t)bytes + size - 1) / page_size - first + 1) * sizeof *states;
    const bool is_told =
        pread(writer->page_map, states, length, (off_t)(first * sizeof *states)) == (ssize_t)length;
    for (size_t at = 0; at < size; at += CAPTURE_PAGE) {
        const uint64_t start = (uintptr_t)bytes + at,
                       last = start + MIN(size - at, CAPTURE_PAGE) - 1;
        touched[at / CAPTURE_PAGE] |=
            !is_told || (states[start / page_size - first] | states[last / page_size - first]) >>
                            PAGE_STATE_SHIFT;
    }
}

/* Bytes with unknown bits still hold something, and that is kept too. */
static void write_run(Writer *writer, const Region *region, uint64_t offset, size_t size)
{
    capture_put_contents(writer->file, region->address, offset, region->data + offset, size);
    follow(writer, region->data + offset, size);
    for (const uint64_t end = offset + size; region->known && offset < end;
         offset += CAPTURE_PAGE) {
        const size_t length = MIN(end - offset, CAPTURE_PAGE);
        if (!capture_is_all(region->known + offset, length, UINT8_MAX))
            capture_put(writer->file,
                        (CapturePart){CAPTURE_MASK, .address = region->address + offset,
                                      .size = length, .length = length},
                        region->known + offset);
    }
}

static bool page_is_blank(const Region *region, uint64_t offset)
{
    const size_t length = MIN(region->size - offset, CAPTURE_PAGE);
    return capture_is_all(region->data + offset, length, 0) &&
           (!region->known || capture_is_all(region->known + offset, length, 0));
}

static void write_chunk(Writer *writer, const Region *region, uint64_t offset)
{
    const size_t size = MIN(region->size - offset, CHUNK);
    bool touched[CHUNK_PAGES];
    memset(touched, region->kind == REGION_REGISTERED, sizeof touched); /* it may be a file's */
    find_touched(writer, region->data + offset, size, touched);
    if (region->known)
        find_touched(writer, region->known + offset, size, touched);
    for (size_t start = 0, end = 0; start < size; start = end += CAPTURE_PAGE) {
        while (end < size && touched[end / CAPTURE_PAGE] && !page_is_blank(region, offset + end))
            end += CAPTURE_PAGE;
        if (end > start)
            write_run(writer, region, offset + start, MIN(end, size) - start);
    }
}

static void put_region(Writer *writer, const Region *region, CapturedRest rest)
{
    const CapturedMemory memory = region->kind == REGION_HEAP      ? CAPTURED_HEAP
                                  : region->kind == REGION_MANAGED ? CAPTURED_MANAGED
                                  : region_is_exposed(region)      ? CAPTURED_HOST
                                                                   : CAPTURED_DEVICE;
    capture_put_text(writer->file,
                     (CapturePart){CAPTURE_REGION, memory, rest, .address = region->address,
                                   .size = region->size},
                     region->symbol);
}

static void write_region(Writer *writer, const Region *region)
{
    if (region_is_gone(region, &writer->device->horizons))
        return;
    const bool is_lost = known_has_skipped(region, (Interval){0, region->size});
    put_region(writer, region, !region->known ? REST_ZEROS : is_lost ? REST_UNKNOWN : REST_UNSET);
    for (uint64_t offset = 0; offset < region->size; offset += CHUNK)
        write_chunk(writer, region, offset);
}

/* A variable that still has its first value, such as a string or a table of functions, is left to
 * the version that is replayed. */
static void write_variables(Writer *writer, const Module *module)
{
    g_autoptr(GPtrArray) regions = g_ptr_array_new();
    FOR_EACH (Unit, unit, module->units)
        FOR_EACH (const Variable, variable, unit->variables) {
            Region *region = variable->space == STATE_SHARED
                                 ? NULL
                                 : memory_find(&writer->device->memory, variable->address);
            if (region && !region->known &&
                variable_is_as_initialized(unit, variable, region->data)) {
                g_hash_table_add(writer->met, region);
                put_region(writer, region, REST_INITIAL);
            } else if (region) {
                g_ptr_array_add(regions, region);
            }
        }
    FOR_EACH (const Region, region, regions)
        meet_region(writer, region);
}

static void write_memory(Writer *writer, const Job *job)
{
    g_autoptr(GPtrArray) all = memory_list(&writer->device->memory);
    if (all->len > 0)
        writer->span =
            (Interval){((Region *)all->pdata[0])->address - WINDOW_SIZE,
                       ((Region *)all->pdata[all->len - 1])->address + MEMORY_CAPACITY * 2};
    write_variables(writer, job->kernel->unit->module);
    follow(writer, (const uint8_t *)job->parameters, job->parameter_rows * sizeof(uint64_t));
    while (writer->regions.length > 0)
        write_region(writer, g_queue_pop_head(&writer->regions));
    FOR_EACH (const Region, region, all)
        if (!g_hash_table_contains(writer->met, region) &&
            !region_is_gone(region, &writer->device->horizons))
            put_region(writer, &(Region){region->address, region->size, .kind = region->kind},
                       REST_UNKNOWN);
    FOR_EACH (const Function, function, writer->functions)
        capture_put_text(writer->file,
                         (CapturePart){CAPTURE_FUNCTION, .address = function->address},
                         function->name);
    FOR_EACH (const Texture, texture, writer->textures)
        capture_put(writer->file,
                    (CapturePart){CAPTURE_TEXTURE, .address = (uintptr_t)texture,
                                  .length = sizeof *texture},
                    texture);
}

bool capture_write(Device *device, const Job *job, unsigned launch, const char *path)
{
    const Index3 grid = job->grid_size, block = job->block_size, cluster = job->cluster_size;
    FILE *file =
        capture_create(path,
                       (CaptureHeader){.grid = {grid.x, grid.y, grid.z},
                                       .block = {block.x, block.y, block.z},
                                       .cluster = {cluster.x, cluster.y, cluster.z},
                                       .dynamic_size = job->dynamic_size,
                                       .launch = launch,
                                       .flags = job->is_cooperative * CAPTURE_IS_COOPERATIVE},
                       job->kernel->name);
    if (!file)
        return false;
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    capture_put_text(file, (CapturePart){.kind = CAPTURE_BINARY},
                     program ? strrchr(program, '/') + 1 : NULL);
    FOR_EACH_VALUE (const Slot, slot, job->kernel->parameters)
        capture_put(file, (CapturePart){CAPTURE_ARGUMENT, .length = slot->size},
                    job->parameters + slot->start.row);
    g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) functions = g_ptr_array_new(), textures = g_ptr_array_new();
    Writer writer = {device,
                     file,
                     open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC),
                     .met = met,
                     .functions = functions,
                     .textures = textures};
    write_memory(&writer, job);
    if (writer.page_map >= 0)
        close(writer.page_map);
    return capture_close(file);
}

/* Other processes of the program may have made launches before this one's. */
static unsigned count_launches(const char *records)
{
    FILE *file = records ? fopen(records, "rbe") : NULL;
    unsigned count = 0;
    for (RecordHeader header; file && fread(&header, sizeof header, 1, file) == 1 &&
                              fseeko(file, (off_t)round_up(header.size, 8), SEEK_CUR) == 0;)
        count += header.kind == RECORD_BEGIN;
    if (file)
        fclose(file);
    return count;
}

static void capture(const Grid *grid, unsigned number, const char *path)
{
    if (!capture_write(grid->device, grid->job, number, path))
        report_host_fault(grid->device->report, FAULT_LIMIT, NULL, grid->name,
                          SAY_SIM_CAPTURE_UNWRITTEN, g_strerror(errno));
}

static void seek(const Grid *grid, unsigned number, const char *path, const char *sought)
{
    static uint64_t count, bytes;
    FILE *latest = fopen(path, "we");
    if (latest) {
        fprintf(latest, "%u", number);
        fclose(latest);
    }
    g_auto(GStrv) words = g_strsplit(sought, ",", -1);
    if (!g_strv_contains((const char **)words, grid->name) &&
        !g_strv_contains((const char **)words, "*"))
        return;
    g_autofree char *own = g_strdup_printf("%s-%u", path, number);
    capture(grid, number, own);
    struct stat about;
    bytes += stat(own, &about) == 0 ? about.st_size : 0;
    if (++count >= g_ascii_strtoull(sought, NULL, 10) || bytes > MOST_SOUGHT_BYTES)
        device_cut_off(grid->device);
}

void capture_if_asked(const Grid *grid)
{
    static unsigned first = UINT_MAX; /* the number of this process's first launch */
    const char *setting = g_getenv(SIM_ENV_CAPTURE), *sought = g_getenv(SIM_ENV_CAPTURE_SOUGHT);
    if (!setting)
        return;
    if (first == UINT_MAX)
        first = count_launches(g_getenv(SIM_ENV_RECORDS)) - grid->number;
    char *path;
    const unsigned wanted = g_ascii_strtoull(setting, &path, 10), number = first + grid->number;
    if (number < wanted || *path++ != ',')
        return;
    if (sought) {
        seek(grid, number, path, sought);
    } else if (number == wanted) {
        capture(grid, number, path);
        if (g_getenv(SIM_ENV_CAPTURE_ONLY))
            device_cut_off(grid->device);
    }
}
