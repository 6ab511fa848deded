/* The roofline's kernel. A work item has CHAINS vectors, which hide the latency of each other's
 * FMAs. Those of neighbouring items lie side by side. */

#define CHAINS 8

#define JOINED(a, b) a##b
#define JOIN(a, b) JOINED(a, b)
#if LANES == 1
#define VECTOR REAL
#define LOAD(index, numbers) numbers[index]
#define STORE(value, index, numbers) (numbers[index] = value)
#else
#define VECTOR JOIN(REAL, LANES)
#define LOAD JOIN(vload, LANES)
#define STORE JOIN(vstore, LANES)
#endif

kernel void chain(global const REAL *source, global REAL *work, global REAL *target,
                  global const REAL *factors, ulong stride) {
    size_t first = get_global_id(0);
    if (first >= stride)
        return;
    VECTOR factor = *factors;
    VECTOR x[CHAINS];
#pragma unroll
    for (int i = 0; i < CHAINS; i++)
        x[i] = LOAD(first + i * stride, source);
#pragma unroll 4
    for (int link = 0; link < LINKS; link++) {
#pragma unroll
        for (int i = 0; i < CHAINS; i++)
            x[i] = fma(x[i], factor, x[i]);
    }
#pragma unroll
    for (int i = 0; i < CHAINS; i++)
        STORE(x[i], first + i * stride, target);
}
