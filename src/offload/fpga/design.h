/* A Verilated twite_accelerator, as C sees it. */
#ifndef TW_OFFLOAD_FPGA_DESIGN_H
#define TW_OFFLOAD_FPGA_DESIGN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { TW_MOST_BEAT_BYTES = 32 };

typedef struct tw_axi_address {
    bool valid, ready;
    uint64_t address;
    unsigned id, last_beat, log_bytes, burst;
} tw_axi_address;

/* The ports, by their names in AXI. */
typedef struct tw_pins {
    bool reset, irq;
    struct {
        bool writes, written, answers; /* AWVALID and WVALID; their readies; BVALID. */
        bool reads, read, gives;       /* ARVALID, ARREADY, RVALID. */
        uint8_t address, response;
        uint32_t write_data, read_data;
    } lite;
    tw_axi_address ar, aw;
    struct {
        bool valid, last;
        uint8_t id, response;
        uint8_t data[TW_MOST_BEAT_BYTES];
    } r;
    struct {
        bool valid, ready, last;
        uint32_t strobes;
        uint8_t data[TW_MOST_BEAT_BYTES];
    } w;
    struct {
        bool valid;
        uint8_t response;
    } b;
} tw_pins;

typedef struct tw_design {
    void *(*create)(void); /* NULL if memory runs out. */
    void (*destroy)(void *model);
    /* Applies the inputs, leaves in `pins` the outputs as they are before the edge, and clocks. */
    void (*tick)(void *model, tw_pins *pins);
} tw_design;

/* The FFT with 4 lanes and with 2, the chains, and the spectrometer. A program has those that it
 * links. */
extern const tw_design tw_design_fft, tw_design_narrow_fft, tw_design_chain_f32,
    tw_design_chain_f64, tw_design_spectrometer;

#ifdef __cplusplus
}
#endif

#endif
