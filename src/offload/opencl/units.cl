/* A spectrometer's units, around the transform of their frames in `work`. unit_format.h has the
 * layouts. A frame is CHANNELS pairs of numbers: complex samples, or two real ones. */

#define COARSE (INPUTS / 2)
#define PLANES (CROSSED ? 2 * INPUTS : INPUTS)

#define JOINED(a, b) a##b
#define JOIN(a, b) JOINED(a, b)

/* Unpacks, and applies the window or the filter bank. A work item is one pair of one frame. */
kernel void weigh(global const uchar *source, global float2 *work, global float *target,
                  global const float *weights, ulong items) {
    size_t item = get_global_id(0);
    if (item >= items)
        return;
    size_t pair = item % CHANNELS;
    size_t row = item / CHANNELS;
    size_t plane = row / FRAMES;
    size_t block = plane % INPUTS * (FRAMES + TAPS - 1) + row % FRAMES;
    global const JOIN(SAMPLE, 2) *samples =
        (global const void *)(source + plane / INPUTS * SOURCE_BYTES + SAMPLES_OFFSET);
    float2 sum = 0;
    for (size_t tap = 0; tap < TAPS; tap++) {
        size_t at = tap * CHANNELS + pair;
        float2 value = convert_float2(samples[block * CHANNELS + at]) - ZERO;
        if (WEIGHED)
            value *= REAL_SIGNAL ? ((global const float2 *)weights)[at] : (float2)(weights[at]);
        sum += value;
    }
    work[item] = sum;
}

float2 bin_of(global const float2 *frame, size_t channel, float2 turn) {
    if (!REAL_SIGNAL || CHANNELS == 1)
        return frame[(channel + CHANNELS - CHANNELS / 2) % CHANNELS];
    float2 own = frame[channel];
    float2 mirror = frame[(CHANNELS - channel) % CHANNELS];
    float2 even = 0.5f * (float2)(own.x + mirror.x, own.y - mirror.y);
    float2 odd = 0.5f * (float2)(own.y + mirror.y, mirror.x - own.x);
    return even + (float2)(odd.x * turn.x - odd.y * turn.y, odd.x * turn.y + odd.y * turn.x);
}

/* To a sum of powers, and their sum of squares over the square of that. */
float2 add_power(float2 sums, float2 bin) {
    float power = bin.x * bin.x + bin.y * bin.y;
    float total = sums.x + power;
    if (!SQUARES || total == 0)
        return (float2)(total, 0);
    float before = sums.x / total;
    float own = power / total;
    return (float2)(total, sums.y * before * before + own * own);
}

/* Detects and integrates. A work item is one channel of one input, or of P and Q together. */
kernel void detect(global const uchar *source, global const float2 *work, global float *target,
                   global const float2 *turns, ulong items) {
    size_t item = get_global_id(0);
    if (item >= items)
        return;
    size_t channel = item % CHANNELS;
    size_t groups = CROSSED ? COARSE : INPUTS;
    size_t unit = item / CHANNELS / groups;
    size_t input = item / CHANNELS % groups;
    global const uint *masks = (global const uint *)(source + unit * SOURCE_BYTES);
    uint lost = masks[input] | (CROSSED ? masks[input + COARSE] : 0);
    global const float2 *frames = work + (unit * INPUTS + input) * FRAMES * CHANNELS;
    float2 turn = turns[1 + channel];
    float2 pp = 0;
    float2 qq = 0;
    float2 pq = 0;
    for (size_t frame = 0; frame < FRAMES; frame++) {
        if (lost >> frame & 1)
            continue;
        float2 p = bin_of(frames + frame * CHANNELS, channel, turn);
        pp = add_power(pp, p);
        if (CROSSED) {
            float2 q = bin_of(frames + (COARSE * FRAMES + frame) * CHANNELS, channel, turn);
            qq = add_power(qq, q);
            pq += (float2)(p.x * q.x + p.y * q.y, p.y * q.x - p.x * q.y);
        }
    }
    global float *sums = target + (unit * (PLANES + SQUARES * INPUTS) + input) * CHANNELS + channel;
    sums[0] = pp.x;
    if (SQUARES)
        sums[PLANES * CHANNELS] = pp.y;
    if (CROSSED) {
        sums[COARSE * CHANNELS] = qq.x;
        sums[2 * COARSE * CHANNELS] = pq.x;
        sums[3 * COARSE * CHANNELS] = pq.y;
    }
    if (CROSSED && SQUARES)
        sums[(PLANES + COARSE) * CHANNELS] = qq.y;
}
