// Compiled once for each design, whose name is DESIGN.
#include "offload/fpga/design.h"

#include <cstring>
#include <new>

#include MODEL_HEADER

namespace {

struct model {
    VerilatedContext context;
    MODEL top{single_threaded(&context)};

    static VerilatedContext *single_threaded(VerilatedContext *context) {
        context->threads(1);
        return context;
    }
};

void *create() {
    try {
        return new model;
    } catch (const std::bad_alloc &) {
        return nullptr;
    }
}

void destroy(void *self) {
    delete static_cast<model *>(self);
}

void apply(MODEL &top, const tw_pins &pins) {
    top.reset = pins.reset;
    top.s_axil_awvalid = top.s_axil_wvalid = pins.lite.writes;
    top.s_axil_arvalid = pins.lite.reads;
    top.s_axil_awaddr = top.s_axil_araddr = pins.lite.address;
    top.s_axil_wdata = pins.lite.write_data;
    top.s_axil_bready = top.s_axil_rready = 1;
    top.m_axi_arready = pins.ar.ready;
    top.m_axi_rvalid = pins.r.valid;
    top.m_axi_rid = pins.r.id;
    top.m_axi_rresp = pins.r.response;
    top.m_axi_rlast = pins.r.last;
    std::memcpy(static_cast<void *>(&top.m_axi_rdata), pins.r.data, sizeof top.m_axi_rdata);
    top.m_axi_awready = pins.aw.ready;
    top.m_axi_wready = pins.w.ready;
    top.m_axi_bvalid = pins.b.valid;
    top.m_axi_bresp = pins.b.response;
}

// The design is always ready for read data and for write responses.
void sample(const MODEL &top, tw_pins &pins) {
    pins.irq = top.irq;
    pins.lite.written = top.s_axil_awready && top.s_axil_wready;
    pins.lite.answers = top.s_axil_bvalid;
    pins.lite.response = top.s_axil_bresp;
    pins.lite.read = top.s_axil_arready;
    pins.lite.gives = top.s_axil_rvalid;
    pins.lite.read_data = top.s_axil_rdata;
    pins.ar = {top.m_axi_arvalid != 0, pins.ar.ready,    top.m_axi_araddr, top.m_axi_arid,
               top.m_axi_arlen,        top.m_axi_arsize, top.m_axi_arburst};
    pins.aw = {top.m_axi_awvalid != 0, pins.aw.ready,    top.m_axi_awaddr, 0,
               top.m_axi_awlen,        top.m_axi_awsize, top.m_axi_awburst};
    pins.w.valid = top.m_axi_wvalid;
    pins.w.last = top.m_axi_wlast;
    pins.w.strobes = top.m_axi_wstrb;
    std::memcpy(pins.w.data, &top.m_axi_wdata, sizeof top.m_axi_wdata);
}

void tick(void *self, tw_pins *pins) {
    MODEL &top = static_cast<model *>(self)->top;
    apply(top, *pins);
    top.clock = 0;
    top.eval();
    sample(top, *pins);
    top.clock = 1;
    top.eval();
}

} // namespace

const tw_design DESIGN = {create, destroy, tick};
