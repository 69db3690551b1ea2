/* The driver's calls that launch a kernel. C functions stand in for the PTX, thread by thread, so the grid, the
 * parameters and the copies are tested and the PTX itself is not.
 *
 * SIM_LAUNCH is what goes wrong on card SIM_BAD_CARD: wrong, nothing, hang, crash, stuck-bit, aliased, or the name of a
 * call, which then returns SIM_CODE. SIM_PEAK names a file that gets the most MiB ever held.
 */
#define ARGUMENT(type, index) (*(type *)arguments[index])
static int current;
static size_t held, peak;

static int goes(const char *how) {
    return getenv("SIM_LAUNCH") && !strcmp(getenv("SIM_LAUNCH"), how) && current == number("SIM_BAD_CARD");
}
#define MAY_FAIL if (goes(__func__)) return number("SIM_CODE")

static size_t free_bytes(void) { return ((size_t)(card(current).mib - card(current).used) << 20) - held; }

int cuDevicePrimaryCtxRetain(void **context, int d) { current = d; MAY_FAIL; *context = (void *)(size_t)(d + 1); return 0; }
int cuDevicePrimaryCtxRelease(int d) { held = 0; return 0; }
int cuCtxSetCurrent(void *context) { current = (size_t)context - 1; return 0; }
int cuCtxSynchronize(void) { MAY_FAIL; if (goes("hang")) sleep(120); return 0; }
int cuModuleLoadDataEx(void **module, const char *image, unsigned n, int *options, void **values) {
    MAY_FAIL; *module = strdup(image); return 0;
}
int cuModuleGetFunction(void **function, const char *module, const char *name) {
    char entry[64];
    snprintf(entry, sizeof entry, ".entry %s(", name);
    *function = (void *)(size_t)name[0];
    return strstr(module, entry) ? 0 : 500;
}
int cuMemGetInfo_v2(size_t *available, size_t *all) { *available = free_bytes(); *all = (size_t)card(current).mib << 20; return 0; }
int cuMemAlloc_v2(size_t **address, size_t size) {
    MAY_FAIL;
    if (size > free_bytes()) return 2;
    size_t *block = malloc(size + 16);
    block[0] = size; held += size; *address = block + 2;
    if (held > peak && getenv("SIM_PEAK")) {
        FILE *file = fopen(getenv("SIM_PEAK"), "w"); fprintf(file, "%zu", (peak = held) >> 20); fclose(file);
    }
    return 0;
}
int cuMemFree_v2(size_t *address) { held -= address[-2]; free(address - 2); return 0; }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return 0; }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return 0; }

static void multiply(unsigned columns, unsigned rows, void **arguments) {
    const float *a = ARGUMENT(float *, 0), *b = ARGUMENT(float *, 1);
    float *c = ARGUMENT(float *, 2);
    size_t n = ARGUMENT(unsigned, 3), first_row = ARGUMENT(unsigned, 4);
    for (size_t row = first_row; row < first_row + rows && row < n; row++)
        for (size_t column = 0; column < columns && column < n; column++) {
            float sum = 0;
            for (size_t k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
            c[row * n + column] = sum;
        }
    if (goes("wrong")) c[n * n - 1] += 1;
}

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                   unsigned block_z, unsigned shared, void *stream, void **arguments, void **extra) {
    MAY_FAIL;
    if (goes("crash")) *(volatile int *)0 = 0;
    if (grid_x > 65535 || grid_y > 65535 || block_x * block_y > 1024 || grid_z * block_z != 1) return 1; /* Fermi's limits */
    if (goes("nothing")) return 0;
    if ((size_t)function == 'm') { multiply(grid_x * block_x, grid_y * block_y, arguments); return 0; }
    unsigned *words = ARGUMENT(unsigned *, 0), first = ARGUMENT(unsigned, 1), step = ARGUMENT(unsigned, 2);
    unsigned threads = grid_x * block_x, mask = goes("aliased") ? ~4096u : ~0u;
    if ((size_t)function == 'f') {
        for (unsigned i = 0; i < threads; i++) words[i & mask] = first + i * step;
        if (goes("stuck-bit")) words[threads - 1] |= 4;
    } else {
        for (unsigned i = 0; i < threads; i++) *ARGUMENT(unsigned long long *, 3) += words[i & mask] != first + i * step;
    }
    return 0;
}
