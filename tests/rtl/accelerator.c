/* The Verilated accelerators, driven as a host would, through a memory that checks the protocol. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/integer.h"
#include "offload/fpga/board.h"
#include "support/testing.h"

static const tw_design *const ffts[] = {&tw_design_narrow_fft, &tw_design_fft};
static const tw_link calm = {.latency = 150};
static const tw_link rough = {20, .jitter = 200, .stall_share = 0.3};

enum { ARRAY_BYTES = 4 << 20, UNTOUCHED = 0x5A };

static tw_board board;
static tw_descriptor descriptor;
static _Alignas(TW_LINE_BYTES) float source[ARRAY_BYTES / sizeof(float)],
    target[ARRAY_BYTES / sizeof(float)];

static void open_board(const tw_design *design, tw_link link) {
    tw_board_close(&board);
    assert_true(tw_board_open(&board, design, link));
}

static void prepare(size_t bytes, uint32_t size, uint32_t options) {
    descriptor = (tw_descriptor){
        TW_DESCRIPTOR_MAGIC, 0, (uintptr_t)source, (uintptr_t)target, bytes, .size = size, options};
    board.memory.windows[0] = (tw_memory_window){&descriptor, sizeof descriptor, true};
    board.memory.windows[1] = (tw_memory_window){source, bytes, false};
    board.memory.windows[2] = (tw_memory_window){target, bytes, true};
    fill_random(source, bytes / sizeof(float), TWITE_SAMPLE_F32);
    memset(target, UNTOUCHED, bytes);
}

static uint32_t finish(void) {
    uint32_t status = tw_board_settle(&board);
    assert_null(board.memory.violation);
    assert_true(tw_memory_is_idle(&board.memory));
    return status;
}

/* Returns the clocks until the status word is seen. */
static uint64_t run_job(void) {
    uint64_t start = board.memory.clocks;
    assert_true(tw_board_start(&board, &descriptor) && tw_board_watch(&board, &descriptor.status));
    uint64_t clocks = board.memory.clocks - start;
    assert_int_equal(descriptor.status, TW_SHELL_DONE);
    assert_int_equal(finish(), TW_SHELL_DONE);
    return clocks;
}

static double complex pair_at(const float *numbers, size_t index) {
    return numbers[2 * index] + I * numbers[2 * index + 1];
}

/* As a share of the library's bound for floats. The inverse divides by the length. */
static double transform_error(uint32_t log_length, size_t frames, bool inverse) {
    size_t length = (size_t)1 << log_length;
    prepare(frames * length * 2 * sizeof(float), log_length,
            inverse ? TW_FFT_INVERSE | log_length : 0);
    run_job();
    double complex *values = must_allocate(length, sizeof *values);
    error_sum errors = {0};
    for (size_t first = 0; first < frames * length; first += length) {
        for (size_t i = 0; i < length; i++)
            values[i] = pair_at(source, first + i);
        reference_dft(values, length);
        for (size_t i = 0; i < length; i++)
            add_error(&errors, pair_at(target, first + i),
                      inverse ? values[(length - i) % length] / (double)length : values[i]);
    }
    free(values);
    return sqrt(errors.error / errors.norm) / (0x1p-24 * sqrt(log_length));
}

TEST(every_size_and_width_is_within_twice_the_bound_under_stalls_and_reordering) {
    const tw_link links[] = {rough, {.jitter = 3, .stall_share = 0.8}, {0}};
    double worst = 0;
    for (size_t i = 0; i < TW_COUNT(ffts) * TW_COUNT(links); i++) {
        open_board(ffts[i % 2], links[i / 2]);
        /* Sizes go down and up, since a frame may leave traces in stages that the next skips. */
        for (uint32_t turn = 0; turn < 14; turn++) {
            uint32_t log_length = 6 + turn * 3 % 7;
            double error =
                transform_error(log_length, 1 + random_below(4 + (512U >> log_length)), turn >= 7);
            assert_true(error < 2);
            worst = fmax(worst, error);
        }
        assert_true((board.memory.overtakes > 0) == (links[i / 2].jitter > 0));
    }
    printf("# the worst error is %.2f of the library's bound\n", worst);
}

static uint64_t clocks_for(uint32_t log_length, size_t samples) {
    prepare(samples * 2 * sizeof(float), log_length, 0);
    return run_job();
}

TEST(each_further_frame_takes_exactly_its_beats) {
    for (size_t i = 0; i < TW_COUNT(ffts); i++) {
        open_board(ffts[i], calm);
        for (uint32_t log_length = 6; log_length <= 12; log_length++) {
            uint64_t more = clocks_for(log_length, 24576) - clocks_for(log_length, 8192);
            assert_int_equal(more, 16384 >> (i + 1));
        }
    }
}

TEST(a_long_batch_sustains_95_percent_and_the_papers_link_holds_it_to_22_8_gflops) {
    enum { SAMPLES = ARRAY_BYTES / 8 };
    open_board(&tw_design_fft, calm);
    double share = SAMPLES / 4.0 / (double)clocks_for(12, SAMPLES);
    open_board(&tw_design_fft, (tw_link){150, .bytes_per_clock = 3.04e9 / 250e6});
    double gflops = 5 * 12 * 0.25 * SAMPLES / (double)clocks_for(12, SAMPLES);
    printf("# %.1f%% of 4 samples a clock; %.2f GFLOPS on the link\n", 100 * share, gflops);
    assert_true(share >= 0.95 && gflops > 22 && gflops <= 22.8);
}

TEST(a_chain_is_the_cpus_at_one_number_a_clock) {
    enum { COUNT = 4096 };
    open_board(&tw_design_chain_f32, rough);
    for (uint32_t links = 0; links <= 32; links += 8) {
        prepare(COUNT * sizeof(float), links, 0);
        memcpy(&descriptor.factor, &(float){0.3F}, sizeof(float));
        run_job();
        for (size_t i = 0; i < COUNT; i++) {
            for (uint32_t link = 0; link < links; link++)
                source[i] += 0.3F * source[i];
        }
        assert_memory_equal(source, target, COUNT * sizeof(float));
    }
    open_board(&tw_design_chain_f64, calm);
    uint64_t clocks[2];
    for (size_t i = 0; i < 2; i++) {
        double right = 1.1;
        prepare((i + 1) * COUNT * sizeof right, 16, 0);
        memcpy(source, &right, sizeof right);
        memcpy(&descriptor.factor, &(double){0.3}, sizeof right);
        clocks[i] = run_job();
        for (int link = 0; link < 16; link++)
            right += 0.3 * right;
        assert_memory_equal(target, &right, sizeof right);
    }
    assert_int_equal(clocks[1] - clocks[0], COUNT);
}

static bool is_untouched(size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        if (((const uint8_t *)target)[i] != UNTOUCHED)
            return false;
    }
    return true;
}

enum { FRAME_BYTES = 256 * 8, FRAMES = 40, FAULTS = 15 };

typedef struct outcome {
    tw_shell_status status;
    bool by_interrupt; /* The status word cannot be used. */
} outcome;

static outcome plant_fault(size_t fault, const void **address) {
    tw_memory_window *windows = board.memory.windows;
    switch (fault) {
    case 0:
        descriptor.magic ^= 1;
        return (outcome){TW_SHELL_BAD_DESCRIPTOR, true};
    case 1:
        *address = (char *)&descriptor + 64;
        return (outcome){TW_SHELL_BAD_DESCRIPTOR, true};
    case 2:
        descriptor.flags = 2;
        break;
    case 3:
        descriptor.source += 8;
        break;
    case 4:
        descriptor.bytes -= TW_LINE_BYTES;
        break;
    case 5:
        descriptor.bytes = (uint64_t)1 << 39;
        break;
    case 6:
        descriptor.zeros[2] = 1;
        break;
    case 7:
        descriptor.size = 5;
        return (outcome){.status = TW_SHELL_UNSUPPORTED};
    case 8:
        descriptor.size = 13;
        return (outcome){.status = TW_SHELL_UNSUPPORTED};
    case 9:
        descriptor.options = 32;
        return (outcome){.status = TW_SHELL_UNSUPPORTED};
    case 10:
        windows[0].bytes = 0;
        return (outcome){TW_SHELL_READ_ERROR, true};
    case 11:
        descriptor.source = 0;
        descriptor.bytes = (uint64_t)1 << 38;
        return (outcome){.status = TW_SHELL_READ_ERROR};
    case 12:
        windows[1].bytes = 20 * FRAME_BYTES + TW_LINE_BYTES;
        return (outcome){.status = TW_SHELL_READ_ERROR};
    case 13:
        windows[2].bytes = (size_t)3 * TW_LINE_BYTES;
        return (outcome){.status = TW_SHELL_WRITE_ERROR};
    default:
        windows[0].writable = false;
        return (outcome){TW_SHELL_WRITE_ERROR, true};
    }
    return (outcome){.status = TW_SHELL_BAD_DESCRIPTOR};
}

TEST(each_fault_gives_its_status_and_leaves_the_shell_ready) {
    for (size_t i = 0; i < TW_COUNT(ffts) * 2 * FAULTS; i++) {
        size_t fault = i % FAULTS;
        if (fault == 0)
            open_board(ffts[i / FAULTS % 2], i / FAULTS < 2 ? rough : calm);
        prepare((size_t)FRAMES * FRAME_BYTES, 8, 0);
        const void *address = &descriptor;
        outcome right = plant_fault(fault, &address);
        assert_true(tw_board_start(&board, address) && tw_board_watch(&board, &descriptor.status));
        assert_int_equal(finish(), right.status);
        assert_int_equal(descriptor.status, right.by_interrupt ? TW_SHELL_PENDING : right.status);
        assert_int_equal(tw_board_read(&board, TW_REGISTER_INTERRUPT), right.by_interrupt);
        assert_true(fault > 12 ||
                    is_untouched(fault == 12 ? 20 * FRAME_BYTES : 0, (size_t)FRAMES * FRAME_BYTES));
        assert_true(tw_board_write(&board, TW_REGISTER_INTERRUPT, 1));
        assert_true(transform_error(7, 3, false) < 2);
    }
}

TEST(the_registers_tell_the_design_and_a_job_may_interrupt) {
    open_board(&tw_design_fft, calm);
    assert_int_equal(tw_board_read(&board, TW_REGISTER_DESIGN), 12 << 16 | 5 << 8);
    prepare(FRAME_BYTES, 8, 0);
    descriptor.flags = TW_WANTS_INTERRUPT;
    descriptor.target = descriptor.source;
    board.memory.windows[1].writable = true;
    uint64_t start = board.memory.clocks;
    assert_true(tw_board_start(&board, &descriptor));
    assert_int_equal(tw_board_read(&board, TW_REGISTER_STATUS), TW_SHELL_BUSY);
    assert_false(tw_board_start(&board, NULL));
    assert_true(tw_board_watch(&board, &(uint32_t){0}));
    assert_int_equal(descriptor.status, TW_SHELL_DONE);
    uint64_t clocks = board.memory.clocks - start;
    assert_in_range(tw_board_read(&board, TW_REGISTER_CYCLES_LOW), clocks - 10, clocks);
    assert_true(board.pins.irq && tw_board_write(&board, TW_REGISTER_INTERRUPT, 1));
    assert_false(board.pins.irq || tw_board_write(&board, TW_REGISTER_STATUS, 0));
}

TEST(the_next_job_may_start_as_soon_as_the_status_word_is_seen) {
    open_board(&tw_design_fft, calm);
    for (uint32_t job = 0; job < 4; job++) {
        prepare(FRAME_BYTES, job % 2 ? 5 : 8, 0);
        assert_true(tw_board_start(&board, &descriptor));
        assert_true(tw_board_watch(&board, &descriptor.status));
        assert_int_equal(descriptor.status, job % 2 ? TW_SHELL_UNSUPPORTED : TW_SHELL_DONE);
    }
    assert_int_equal(finish(), TW_SHELL_UNSUPPORTED);
}

TEST(a_registers_ready_does_not_follow_valid_within_the_clock) {
    open_board(&tw_design_fft, calm);
    board.pins.lite.writes = true;
    tw_board_tick(&board);
    assert_false(board.pins.lite.written);
    tw_board_tick(&board);
    assert_true(board.pins.lite.written);
}

/* One tap of 256, which is a gain of 1, and 3 frames of a constant in 64 complex samples. */
TEST(the_spectrometer_refuses_bad_jobs_and_outlasts_bus_errors) {
    enum {
        POINTS = 64,
        LOADS = 1,
        ONE_TAP = 1 << 8,
        JOB = 3 << 16 | ONE_TAP,
        BYTES = 3 * 2 * POINTS
    };
    static const struct {
        uint32_t bytes, size, options;
        uint64_t factor;
        size_t source_bytes, target_bytes;
        tw_shell_status status;
    } jobs[] = {{BYTES + 128, 6, JOB, 0, 512, 512, TW_SHELL_UNSUPPORTED},
                {BYTES, 15, JOB, 0, 512, 512, TW_SHELL_UNSUPPORTED},
                {BYTES, 6, 3 << 16, 0, 512, 512, TW_SHELL_UNSUPPORTED},
                {BYTES, 6, JOB, (uint64_t)POINTS << 32, 512, 512, TW_SHELL_UNSUPPORTED},
                {BYTES, 6, JOB, 0, 128, 512, TW_SHELL_READ_ERROR},
                {BYTES, 6, JOB, 0, 512, 128, TW_SHELL_WRITE_ERROR},
                {BYTES, 6, JOB, 2, 512, 512, TW_SHELL_DONE}};
    open_board(&tw_design_spectrometer, rough);
    prepare(POINTS * sizeof(int32_t), 6, LOADS | ONE_TAP);
    for (size_t i = 0; i < POINTS; i++)
        memcpy(&source[i], &(int32_t){256}, sizeof(int32_t));
    run_job();
    for (size_t i = 0; i < TW_COUNT(jobs); i++) {
        prepare(jobs[i].bytes, jobs[i].size, jobs[i].options);
        memset(source, 5, jobs[i].bytes);
        descriptor.factor = jobs[i].factor;
        board.memory.windows[1].bytes = jobs[i].source_bytes;
        board.memory.windows[2].bytes = jobs[i].target_bytes;
        assert_true(tw_board_start(&board, &descriptor) &&
                    tw_board_watch(&board, &descriptor.status));
        assert_int_equal(finish(), jobs[i].status);
    }
    /* The second frame is left out, and each part of the middle channel is 5 x 64. */
    const uint64_t right[POINTS] = {[POINTS / 2] = (uint64_t)2 * 2 * 320 * 320};
    assert_memory_equal(target, right, sizeof right);
}

int main(void) {
    seed_random(10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            every_size_and_width_is_within_twice_the_bound_under_stalls_and_reordering),
        cmocka_unit_test(each_further_frame_takes_exactly_its_beats),
        cmocka_unit_test(
            a_long_batch_sustains_95_percent_and_the_papers_link_holds_it_to_22_8_gflops),
        cmocka_unit_test(a_chain_is_the_cpus_at_one_number_a_clock),
        cmocka_unit_test(each_fault_gives_its_status_and_leaves_the_shell_ready),
        cmocka_unit_test(the_registers_tell_the_design_and_a_job_may_interrupt),
        cmocka_unit_test(the_next_job_may_start_as_soon_as_the_status_word_is_seen),
        cmocka_unit_test(the_spectrometer_refuses_bad_jobs_and_outlasts_bus_errors),
        cmocka_unit_test(a_registers_ready_does_not_follow_valid_within_the_clock),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    tw_board_close(&board);
    return failures;
}
