// The register port answers each access once, after it has taken it, and keeps to the handshake.
steady #(2) our_b (aclk, aresetn, s_axil_bvalid, s_axil_bready, s_axil_bresp);
steady #(34) our_r (aclk, aresetn, s_axil_rvalid, s_axil_rready, {s_axil_rresp, s_axil_rdata});

reg [1:0] addresses = 0, data = 0, reads = 0;
reg [3:0] write_waits = 0, read_waits = 0;
wire answers_write = s_axil_bvalid && s_axil_bready;
always @(posedge aclk) if (aresetn) begin
    addresses <= addresses + (s_axil_awvalid && s_axil_awready) - answers_write;
    data <= data + (s_axil_wvalid && s_axil_wready) - answers_write;
    reads <= reads + (s_axil_arvalid && s_axil_arready) - (s_axil_rvalid && s_axil_rready);
    write_waits <= (addresses || (s_axil_awvalid && s_axil_wvalid)) && !s_axil_bvalid ? write_waits + 1 : 0;
    read_waits <= (reads || s_axil_arvalid) && !s_axil_rvalid ? read_waits + 1 : 0;
end

always @* begin
    if (aresetn && s_axil_bvalid) write_is_answered_once: assert (addresses == 1 && data == 1 && !s_axil_bresp[0]);
    if (aresetn && s_axil_rvalid) read_is_answered_once: assert (reads == 1 && s_axil_rresp == 0);
    answers_come_soon: assert (write_waits < 4 && read_waits < 6);
end
