// HLS `axis` ports, under the names that Vitis gives `in` and `out`. As in its Verilog, TVALID waits for TREADY.
module look_up_kernel #(parameter int BIAS = 0, parameter HIGH_TABLE = "") (
    input logic ap_clk, ap_rst_n, ap_start,
    output logic ap_ready, ap_done,
    input logic [7:0] in_r_TDATA,
    input logic in_r_TVALID, in_r_TLAST, in_r_TKEEP, in_r_TSTRB,
    input logic [1:0] in_r_TUSER,
    output logic in_r_TREADY,
    output logic [15:0] out_r_TDATA,
    output logic out_r_TVALID, out_r_TLAST,
    input logic out_r_TREADY
);
    logic [15:0] entry;

    tables #(.HIGH_TABLE(HIGH_TABLE)) rom (.index(in_r_TDATA ^ 8'(`MASK)), .entry);
    vendor_adder adder (.a(entry), .b(16'(BIAS) + 16'(in_r_TUSER)), .sum(out_r_TDATA));

    assign in_r_TREADY = ap_rst_n && ap_start && out_r_TREADY;
    assign out_r_TVALID = in_r_TREADY && in_r_TVALID && in_r_TKEEP && in_r_TSTRB;
    assign out_r_TLAST = in_r_TLAST;
    assign {ap_ready, ap_done} = {2{out_r_TVALID && out_r_TLAST}};

    always_ff @(posedge ap_clk) if (ap_done) $display("A kernel may print, and standard output stays JSON.");
endmodule
