// Stands for a part that synthesis would take from a vendor's library.
module vendor_adder (input wire [15:0] a, b, output wire [15:0] sum);
    assign sum = a + b;
endmodule
