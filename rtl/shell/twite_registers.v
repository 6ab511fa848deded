// The host's view of the accelerator, on AXI4-Lite. docs/fpga.md has the map.
module twite_registers #(
    parameter [31:0] IDENTITY = 0
) (
    input  wire        clock,
    input  wire        reset,

    input  wire        s_axil_awvalid,
    output wire        s_axil_awready,
    input  wire [4:0]  s_axil_awaddr,
    input  wire        s_axil_wvalid,
    output wire        s_axil_wready,
    input  wire [31:0] s_axil_wdata,
    output reg         s_axil_bvalid,
    input  wire        s_axil_bready,
    output reg  [1:0]  s_axil_bresp,
    input  wire        s_axil_arvalid,
    output wire        s_axil_arready,
    input  wire [4:0]  s_axil_araddr,
    output reg         s_axil_rvalid,
    input  wire        s_axil_rready,
    output reg  [31:0] s_axil_rdata,
    output wire [1:0]  s_axil_rresp,
    output reg         irq,

    output reg  [63:0] descriptor,
    output reg         start,  // For one clock.
    input  wire        busy,
    input  wire        is_ending,
    input  wire [2:0]  status,
    input  wire        raises_interrupt
);
    localparam [4:0] DESCRIPTOR_LOW = 'h00, DESCRIPTOR_HIGH = 'h04, STATUS = 'h08, INTERRUPT = 'h0C,
                     CYCLES_LOW = 'h10, CYCLES_HIGH = 'h14, DESIGN = 'h18;
    localparam [1:0] OKAY = 0, SLAVE_ERROR = 2;

    // The host may see the status word before its write is answered, so the next job's address waits
    // for that. `writes` is a register because AXI allows no path from an input to an output.
    reg  writes;
    wire waits   = s_axil_bvalid || (is_ending && s_axil_awaddr != INTERRUPT);
    wire is_free = !busy && !start;
    wire allowed = s_axil_awaddr == INTERRUPT
                || (is_free && (s_axil_awaddr == DESCRIPTOR_LOW || s_axil_awaddr == DESCRIPTOR_HIGH));
    assign {s_axil_awready, s_axil_wready} = {2{writes}};
    assign s_axil_arready = !s_axil_rvalid;
    assign s_axil_rresp   = OKAY;

    reg [63:0] cycles;
    always @(posedge clock)
        if (reset) begin
            {writes, s_axil_bvalid, s_axil_rvalid, irq, start, descriptor, cycles} <= 0;
        end else begin
            writes <= s_axil_awvalid && s_axil_wvalid && !writes && !waits;
            start  <= writes && allowed && s_axil_awaddr == DESCRIPTOR_HIGH;
            cycles <= start ? 64'b0 : cycles + {63'b0, busy};
            if (s_axil_bready) s_axil_bvalid <= 0;
            if (writes) {s_axil_bvalid, s_axil_bresp} <= {1'b1, allowed ? OKAY : SLAVE_ERROR};
            if (writes && allowed)
                case (s_axil_awaddr)
                    DESCRIPTOR_LOW:  descriptor[31:0] <= s_axil_wdata;
                    DESCRIPTOR_HIGH: descriptor[63:32] <= s_axil_wdata;
                    default:         if (s_axil_wdata[0]) irq <= 0;
                endcase
            if (raises_interrupt) irq <= 1;

            if (s_axil_rready) s_axil_rvalid <= 0;
            if (s_axil_arvalid && s_axil_arready) begin
                s_axil_rvalid <= 1;
                case (s_axil_araddr)
                    DESCRIPTOR_LOW:  s_axil_rdata <= descriptor[31:0];
                    DESCRIPTOR_HIGH: s_axil_rdata <= descriptor[63:32];
                    STATUS:          s_axil_rdata <= is_free ? {29'b0, status} : 32'h8000_0000;
                    INTERRUPT:       s_axil_rdata <= {31'b0, irq};
                    CYCLES_LOW:      s_axil_rdata <= cycles[31:0];
                    CYCLES_HIGH:     s_axil_rdata <= cycles[63:32];
                    DESIGN:          s_axil_rdata <= IDENTITY;
                    default:         s_axil_rdata <= 0;
                endcase
            end
        end
endmodule
