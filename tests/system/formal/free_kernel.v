// Every kernel at once: the solver drives these outputs as it likes, in every cycle.
module free_kernel (
    input wire src_available,
    output wire src_acquire,
    output wire src_release,
    output wire src_read,
    output wire [2:0] src_read_address,
    input wire [31:0] src_read_data,

`ifdef FULL
    input wire aux_available,
    output wire aux_acquire,
    output wire aux_release,
    output wire aux_read,
    output wire [2:0] aux_read_address,
    input wire [31:0] aux_read_data,
`endif

    input wire dst_available,
    output wire dst_acquire,
    output wire dst_release,
    output wire [3:0] dst_write,
    output wire [1:0] dst_write_address,
    output wire [31:0] dst_write_data
);
endmodule
