// The engine among partners that may do all that AXI allows. It starts from any state, with any descriptor, and is
// reset for 8 cycles. The macro PROPERTIES names the file that holds what is to be proved.
// A property has a label. An assertion without one is an invariant, which is there only to make induction succeed.
module harness (
    input aclk,
    input [13:0] s_axil_awaddr, s_axil_araddr,
    input [2:0] s_axil_awprot, s_axil_arprot,
    input [31:0] s_axil_wdata, m_axi_rdata,
    input [3:0] s_axil_wstrb,
    input s_axil_awvalid, s_axil_wvalid, s_axil_bready, s_axil_arvalid, s_axil_rready,
    input [1:0] m_axi_rresp, m_axi_bresp,
    input m_axi_arready, m_axi_awready, m_axi_wready, m_axi_rid, m_axi_bid,
    // The memory answers in this cycle, if it owes an answer.
    input offers_r, offers_b
);
    localparam MAX_BURST = 2, OUTSTANDING = 2;

    wire s_axil_awready, s_axil_wready, s_axil_bvalid, s_axil_arready, s_axil_rvalid, irq;
    wire [1:0] s_axil_bresp, s_axil_rresp, m_axi_arburst, m_axi_awburst;
    wire [31:0] s_axil_rdata, m_axi_araddr, m_axi_awaddr, m_axi_wdata;
    wire [7:0] m_axi_arlen, m_axi_awlen;
    wire [3:0] m_axi_arcache, m_axi_awcache, m_axi_wstrb;
    wire [2:0] m_axi_arsize, m_axi_awsize, m_axi_arprot, m_axi_awprot;
    wire m_axi_arid, m_axi_arlock, m_axi_arvalid, m_axi_awid, m_axi_awlock, m_axi_awvalid;
    wire m_axi_wlast, m_axi_wvalid, m_axi_rvalid, m_axi_rlast, m_axi_rready, m_axi_bvalid, m_axi_bready;

    reg [3:0] age = 0;
    wire aresetn = age == 8;
    always @(posedge aclk) if (!aresetn) age <= age + 1;

    engine engine (.*);

    wire ar = aresetn && m_axi_arvalid && m_axi_arready, r = m_axi_rvalid && m_axi_rready;
    wire aw = aresetn && m_axi_awvalid && m_axi_awready, b = m_axi_bvalid && m_axi_bready;
    wire w = aresetn && m_axi_wvalid && m_axi_wready;

    // The memory: it answers each read with its beats, and each write once it has both address and data.
    // The bursts that have been requested, written and answered are counted modulo 4.
    reg [1:0] ars = 0, rs = 0, aws = 0, ws = 0, bs = 0;
    reg [OUTSTANDING-1:0] read_lengths;
    reg read_beat = 0;
    wire owes_r = ars != rs, owes_b = aws != bs && ws != bs;
    assign m_axi_rvalid = owes_r && offers_r;
    assign m_axi_rlast = read_beat == read_lengths[rs[0]];
    assign m_axi_bvalid = owes_b && offers_b;
    always @(posedge aclk) begin
        if (ar) read_lengths[ars[0]] <= m_axi_arlen[0];
        if (r) read_beat <= !m_axi_rlast;
        {ars, rs} <= {ars + ar, rs + (r && m_axi_rlast)};
        {aws, ws, bs} <= {aws + aw, ws + (w && m_axi_wlast), bs + b};
    end

    // The host: it is quiet during reset, and keeps to what it offers.
    steady #(14, 0) host_aw (aclk, aresetn, s_axil_awvalid, s_axil_awready, s_axil_awaddr);
    steady #(36, 0) host_w (aclk, aresetn, s_axil_wvalid, s_axil_wready, {s_axil_wstrb, s_axil_wdata});
    steady #(14, 0) host_ar (aclk, aresetn, s_axil_arvalid, s_axil_arready, s_axil_araddr);
    always @* if (!aresetn) assume (!s_axil_awvalid && !s_axil_wvalid && !s_axil_arvalid);

    wire is_active = aresetn && !engine.jobs.is_idle;

    `include "designs.svh"
    `include `PROPERTIES
endmodule

// What a channel offers stays as it is until it is taken. This is asserted of the engine, and assumed of others.
module steady #(parameter WIDTH = 1, IS_OURS = 1) (input clock, is_awake, valid, ready, input [WIDTH-1:0] payload);
    reg was_stalled = 0;
    reg [WIDTH-1:0] offered;
    always @(posedge clock) {was_stalled, offered} <= {is_awake && valid && !ready, payload};
    wire holds = !was_stalled || (valid && payload == offered);
    always @* if (IS_OURS) is_steady: assert (holds); else assume (holds);
endmodule
