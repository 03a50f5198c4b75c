// Every burst is INCR, in whole words, no longer than the design allows, and within one 4 KiB page.
function is_legal(input [31:0] address, input [7:0] length, input [2:0] size, input [1:0] burst);
    is_legal = burst == 1 && size == 2 && address[1:0] == 0 && length < MAX_BURST && address[11:2] + length < 1024;
endfunction

always @* if (aresetn) begin
    if (m_axi_arvalid) read_stays_in_page: assert (is_legal(m_axi_araddr, m_axi_arlen, m_axi_arsize, m_axi_arburst));
    if (m_axi_awvalid) write_stays_in_page: assert (is_legal(m_axi_awaddr, m_axi_awlen, m_axi_awsize, m_axi_awburst));
end
