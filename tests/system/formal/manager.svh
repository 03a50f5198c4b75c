// The AXI4 port, with any descriptor, kernel, errors and aborts.

// AR, AW and W keep to the handshake.
steady #(40) our_ar (aclk, aresetn, m_axi_arvalid, m_axi_arready, {m_axi_araddr, m_axi_arlen});
steady #(40) our_aw (aclk, aresetn, m_axi_awvalid, m_axi_awready, {m_axi_awaddr, m_axi_awlen});
steady #(37) our_w (aclk, aresetn, m_axi_wvalid, m_axi_wready, {m_axi_wdata, m_axi_wstrb, m_axi_wlast});

// Either of AW and W may come first, so both are held to the length that the burst had when the engine let it in.
reg [1:0] admitted = 0;
reg [OUTSTANDING-1:0] write_lengths;
reg write_beat = 0;
always @(posedge aclk) begin
    if (is_active && `WRITES.outstanding.log_push) begin
        write_lengths[admitted[0]] <= `WRITES.request_extra_words;
        admitted <= admitted + 1;
    end
    if (w) write_beat <= !m_axi_wlast;
end

always @* begin
    answers_never_wait: assert (m_axi_rready && m_axi_bready);
    if (m_axi_arvalid) open_reads_are_limited: assert (2'(ars - rs) < OUTSTANDING);
    if (m_axi_awvalid) open_writes_are_limited: assert (2'(aws - bs) < OUTSTANDING);
    if (m_axi_awvalid) awlen_matches_burst: assert (aws != admitted && m_axi_awlen == write_lengths[aws[0]]);
    if (m_axi_wvalid) wlast_ends_burst: assert (ws != admitted && m_axi_wlast == (write_beat == write_lengths[ws[0]]));

    // A job ends, well or badly, with nothing open.
    if (!engine.jobs.is_running) job_leaves_nothing_open: assert (!m_axi_arvalid && !m_axi_awvalid && !m_axi_wvalid
        && ars == rs && aws == bs && ws == bs);

`ifndef BLOCKS
    // The FIFO after R is written without a look at its ready. `reservation.svh` has the one before W.
    if (engine.importer.r_valid) read_ahead_has_room: assert (engine.importer.read_ahead.slots_has_room);
`endif
end

`ifdef BLOCKS
`include "rings.svh"
`endif

`ifdef WITH_INVARIANTS
`include "manager_invariants.svh"
`endif
