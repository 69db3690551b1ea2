/* A simulated NVIDIA driver, built as libcuda and as libnvidia-ml. It lists cards, and computes only
 * where compute.c is built in.
 *
 * SIM_CARDS is "name,device,major,minor,MiB,used MiB,MIG instances or -1;" for each card. Like driver 470, it
 * lacks most of the symbols that pynvml names.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct card { char name[96]; int device, major, minor, mib, used, mig; };

static int number(const char *name) { return getenv(name) ? atoi(getenv(name)) : 0; }
static int fault(const char *name) { return getenv("SIM_FAULT") && !strcmp(getenv("SIM_FAULT"), name); }

static int count(void) {
    int n = 0;
    for (const char *at = getenv("SIM_CARDS"); at && *at; at++) n += *at == ';';
    return n;
}

static struct card card(size_t index) {
    struct card c;
    const char *at = getenv("SIM_CARDS");
    while (index--) at = strchr(at, ';') + 1;
    sscanf(at, "%95[^,],%d,%d,%d,%d,%d,%d", c.name, &c.device, &c.major, &c.minor, &c.mib, &c.used, &c.mig);
    return c;
}

static int start(const char *error) {
    if (getenv("SIM_CALLS")) { FILE *log = fopen(getenv("SIM_CALLS"), "a"); fputs("start\n", log); fclose(log); }
    if (fault("hang")) sleep(120);
    usleep(1000 * number("SIM_START_MS") * count());
    if (fault("crash")) *(volatile int *)0 = 0;
    return number(error);
}

#ifdef NVML
#define INDEX(handle) ((size_t)(handle) - 1)
struct pci { char legacy[16]; unsigned domain, bus, device, id, subsystem; char bus_id[32]; };
struct process { unsigned pid; unsigned long long used; unsigned gpu_instance, compute_instance; };

int nvmlInitWithFlags(unsigned flags) { return start("SIM_NVML_ERROR"); }
int nvmlInit_v2(void) { return start("SIM_NVML_ERROR"); }
int nvmlShutdown(void) { return 0; }
int nvmlSystemGetDriverVersion(char *s, unsigned n) { snprintf(s, n, "%s", getenv("SIM_DRIVER")); return 0; }
int nvmlSystemGetCudaDriverVersion(int *v) { *v = number("SIM_CUDA"); return 0; }
int nvmlDeviceGetCount_v2(unsigned *n) { *n = count(); return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned i, void **h) { *h = (void *)(size_t)(i + 1); return fault("lost") ? 15 : 0; }
int nvmlDeviceGetName(void *h, char *s, unsigned n) { snprintf(s, n, "%s", card(INDEX(h)).name); return 0; }
int nvmlDeviceGetUUID(void *h, char *s, unsigned n) { snprintf(s, n, "GPU-%08x-7b2d-4c9e", (unsigned)INDEX(h) + 0xa0); return 0; }
int nvmlDeviceGetCudaComputeCapability(void *h, int *a, int *b) {
    *a = card(INDEX(h)).major; *b = card(INDEX(h)).minor; return fault("no-capability") ? 3 : 0;
}
int nvmlDeviceGetMemoryInfo(void *h, unsigned long long *m) {
    m[0] = (unsigned long long)card(INDEX(h)).mib << 20; m[2] = (unsigned long long)card(INDEX(h)).used << 20;
    m[1] = m[0] - m[2]; return 0;
}
int nvmlDeviceGetPciInfo_v3(void *h, struct pci *p) {
    *p = (struct pci){"", 0, INDEX(h) + 1, 0, (unsigned)card(INDEX(h)).device << 16 | 0x10de, 0, ""}; return 0;
}
int nvmlDeviceGetMigMode(void *h, unsigned *now, unsigned *next) { *now = *next = card(INDEX(h)).mig >= 0; return 0; }
int nvmlDeviceGetMaxMigDeviceCount(void *h, unsigned *n) { *n = 7; return 0; }
int nvmlDeviceGetMigDeviceHandleByIndex(void *h, int i, void **m) { *m = h; return i < card(INDEX(h)).mig ? 0 : 6; }
int nvmlDeviceGetComputeRunningProcesses_v2(void *h, unsigned *n, struct process *p) {
    if (!number("SIM_PID")) return 3;
    *n = 1;
    if (!p) return 7;
    *p = (struct process){number("SIM_PID"), (unsigned long long)card(INDEX(h)).used << 20, 0, 0}; return 0;
}

/* SIM_HEALTH is the last card's: "uncorrected errors,pending,failed,retired pages,slowdown bits,C,lanes,NVLinks up".
 * The other cards are sound. Without it no card supports these queries. */
static int health(void *h, int field, unsigned *answer) {
    unsigned v[8] = {0, 0, 0, 0, 1, 38, 16, 12};
    if (!getenv("SIM_HEALTH")) return 3;
    if (INDEX(h) == count() - 1)
        sscanf(getenv("SIM_HEALTH"), "%u,%u,%u,%u,%u,%u,%u,%u", v, v + 1, v + 2, v + 3, v + 4, v + 5, v + 6, v + 7);
    *answer = v[field]; return 0;
}
int nvmlDeviceGetTotalEccErrors(void *h, int uncorrected, int lifetime, unsigned long long *n) {
    unsigned errors = 0; int code = health(h, 0, &errors); *n = !uncorrected ? 7 : lifetime ? errors + 5 : errors; return code;
}
int nvmlDeviceGetRemappedRows(void *h, unsigned *corrected, unsigned *uncorrected, unsigned *pending, unsigned *failed) {
    *corrected = 1; *uncorrected = 0; return health(h, 1, pending) | health(h, 2, failed);
}
int nvmlDeviceGetRetiredPages(void *h, int cause, unsigned *n, void *pages) { int code = health(h, 3, n); *n *= cause; return code; }
int nvmlDeviceGetCurrentClocksThrottleReasons(void *h, unsigned long long *r) {
    static int asked; unsigned bits = 0; int code = health(h, 4, &bits); *r = fault("blip") && asked++ ? 0 : bits; return code;
}
int nvmlDeviceGetTemperature(void *h, int sensor, unsigned *c) { return health(h, 5, c); }
int nvmlDeviceGetTemperatureThreshold(void *h, int which, unsigned *c) { *c = which == 1 ? 93 : 98; return 0; }
int nvmlDeviceGetCurrPcieLinkWidth(void *h, unsigned *n) { return health(h, 6, n); }
int nvmlDeviceGetMaxPcieLinkWidth(void *h, unsigned *n) { *n = 16; return 0; }
int nvmlDeviceGetCurrPcieLinkGeneration(void *h, unsigned *n) { *n = 1; return 0; }
int nvmlDeviceGetMaxPcieLinkGeneration(void *h, unsigned *n) { *n = 4; return 0; }
int nvmlDeviceGetNvLinkState(void *h, unsigned link, unsigned *on) {
    unsigned up = 0; int code = health(h, 7, &up); *on = link < up; return link < 12 ? code : 2;
}
#else
static int first(void) { return number("CUDA_VISIBLE_DEVICES"); }
static int visible(void) {
    const char *setting = getenv("CUDA_VISIBLE_DEVICES");
    if (setting && !strcmp(setting, "NoDevFiles")) return 0;
    return !setting ? count() : *setting && first() >= 0 && first() < count();
}
int cuInit(unsigned flags) { int error = start("SIM_CUDA_ERROR"); return error ? error : visible() ? 0 : 100; }
int cuDriverGetVersion(int *v) { *v = number("SIM_CUDA"); return 0; }
int cuDeviceGetCount(int *n) { *n = visible(); return 0; }
int cuDeviceGet(int *d, int i) { *d = first() + i; return 0; }
int cuDeviceGetName(char *s, int n, int d) { snprintf(s, n, "%s", card(d).name); return 0; }
int cuDeviceGetPCIBusId(char *s, int n, int d) { snprintf(s, n, "0000:%02x:00.0", d + 1); return 0; }
int cuDeviceTotalMem_v2(size_t *b, int d) { *b = (size_t)card(d).mib << 20; return 0; }
int cuDeviceGetAttribute(int *v, int which, int d) {
    *v = which == 75 ? card(d).major : which == 76 ? card(d).minor : which == 16 ? 16 : which == 10 ? 32
       : which == 13 || which == 36 ? 901500 : which == 37 ? 64 : which == 18 ? 0 : 1024;
    return fault("no-capability") ? (*v = 0, 1) : 0;
}
int cuDeviceComputeCapability(int *a, int *b, int d) { *a = card(d).major; *b = card(d).minor; return 0; }
int cuDeviceGetProperties(void *p, int d) { memset(p, 0, 56); return 0; }
int cuGetErrorName(int e, const char **s) {
    *s = e == 100 ? "CUDA_ERROR_NO_DEVICE" : e == 2 ? "CUDA_ERROR_OUT_OF_MEMORY"
       : e == 214 ? "CUDA_ERROR_ECC_UNCORRECTABLE" : "CUDA_ERROR_UNKNOWN";
    return 0;
}
int cuGetErrorString(int e, const char **s) { return cuGetErrorName(e, s); }
#ifdef COMPUTES
#include "compute.c"
#endif
#endif
