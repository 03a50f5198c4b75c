// Kernels that copy tiles of 6 u8, and depend on noise in the way that the parameter `bug` picks. 0 is none.

// 1: a sum with no reset. 2: one bit with no reset. 3: a counter that noise would never show to be small.
// 4: a table whose file is short. 5: an x. 6: a RAM that is read first. 7: a state that may never leave.
// 8: a division by zero.
// Its pace has no reset either, and that does no harm.
module noisy_stream (
    input wire clk, rst,
    input wire [7:0] bug, src_tdata,
    input wire src_tvalid, dst_tready,
    output reg [7:0] dst_tdata,
    output wire dst_tvalid, src_tready
);
    reg [7:0] sum, scratch[0:255];
    reg [31:0] count;
    reg [15:0] state;
    reg [1:0] pace;
    reg inverts;
    wire [7:0] entry;
    wire moves = pace != 0 && (bug != 7 || state == 0);

    short_table table_of_halves(src_tdata, entry);
    assign {dst_tvalid, src_tready} = {src_tvalid && moves, dst_tready && moves};

    always @* case (bug)
        1: dst_tdata = src_tdata + sum;
        2: dst_tdata = inverts ? ~src_tdata : src_tdata;
        3: dst_tdata = count < 3 ? 8'd0 : src_tdata;
        4: dst_tdata = entry;
        5: dst_tdata = src_tdata == 200 ? 8'hxx : src_tdata;
        6: dst_tdata = scratch[src_tdata];
        8: dst_tdata = src_tdata / {7'd0, src_tdata != 200};
        default: dst_tdata = src_tdata;
    endcase

    always @(posedge clk) begin
        if (!dst_tvalid || dst_tready) pace <= pace + 2'd1;
        if (src_tvalid && src_tready) begin
            {sum, count, inverts, state} <= {sum + src_tdata, count + 32'd1, !inverts, 16'd0};
            scratch[src_tdata] <= src_tdata;
        end
    end
endmodule

module short_table (input wire [7:0] index, output wire [7:0] entry);
    reg [7:0] words[0:255];
    initial $readmemh("four words.hex", words);
    assign entry = words[index];
endmodule

// 1: does not write an element that is 200. 2: adds the next element, for which it would need a halo.
// 3: reads the next element and drops it, as a pipelined loop does.
module noisy_hls (
    input wire ap_clk, ap_rst, ap_start,
    output wire ap_ready, ap_done,
    input wire [7:0] bug, src_q0,
    output wire [2:0] src_address0, dst_address0,
    output wire src_ce0, dst_ce0, dst_we0,
    output wire [7:0] dst_d0
);
    // By such a name Tilewright knows the sources to be from Vitis, and lets them read past an array.
    localparam ap_ST_fsm_state1 = 3'd0;
    reg [2:0] step;
    reg [7:0] element;

    assign {src_ce0, src_address0} = {ap_start && step < (bug < 2 ? 6 : 7), step};
    assign {dst_ce0, dst_address0, dst_d0} = {step >= 2, step - 3'd2, element + (bug == 2 ? src_q0 : 8'd0)};
    assign dst_we0 = dst_ce0 && !(bug == 1 && element == 200);
    assign {ap_ready, ap_done} = {2{step == 7}};

    always @(posedge ap_clk) {element, step} <= {src_q0, ap_rst ? ap_ST_fsm_state1 : step + {2'd0, ap_start}};
endmodule

// 1: does not write a tile that starts with 200. 2: reads its result back one cycle after writing it, which is too soon.
module noisy_memory (
    input wire clk, rst,
    input wire [7:0] bug,
    input wire src_available, dst_available,
    output wire src_acquire, src_release, src_read, src_read_address, dst_acquire, dst_release, dst_write_address,
    output wire dst_read, dst_read_address,
    input wire [63:0] src_read_data, dst_read_data,
    output wire [7:0] dst_write,
    output wire [63:0] dst_write_data
);
    reg [5:0] step;

    assign {src_acquire, dst_acquire} = {2{src_available && dst_available && step == 0}};
    assign {src_release, dst_release} = {2{step[5]}};
    assign {src_read, src_read_address, dst_read, dst_read_address, dst_write_address} = {step[0], 1'd0, step[3], 2'd0};
    assign dst_write_data = step[2] ? src_read_data : dst_read_data;
    assign dst_write = {8{step[2] && !(bug == 1 && src_read_data[7:0] == 200) || step[5] && bug == 2}};

    always @(posedge clk) step <= rst ? 6'd0 : {step[4:0], src_acquire};
endmodule
