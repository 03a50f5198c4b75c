// The ECP5's block RAM, as far as Yosys uses it for our buffers and FIFOs: port A writes and port B reads, at one width.
// The test puts the wires of a bus, the highest first, in place of its macro.
module DP16KD (
    input `DIA, `DIB, `ADA, `ADB,
    input CLKA, CEA, OCEA, WEA, RSTA, CSA0, CSA1, CSA2,
    input CLKB, CEB, OCEB, WEB, RSTB, CSB0, CSB1, CSB2,
    output `DOA, `DOB
);
    parameter DATA_WIDTH_A = 18, DATA_WIDTH_B = 18;
    parameter REGMODE_A = "", REGMODE_B = "", RESETMODE = "", ASYNC_RESET_RELEASE = "", GSR = "";
    parameter CSDECODE_A = "", CSDECODE_B = "", CLKAMUX = "", CLKBMUX = "", WRITEMODE_A = "", WRITEMODE_B = "";
    `INITVALS

    localparam WIDTH = DATA_WIDTH_A, LANES = WIDTH > 9 ? WIDTH / 9 : 1, LANE_BITS = WIDTH / LANES;
    // An address counts bits, less the ninth of each byte. In a wide word, its lowest bits enable the bytes.
    localparam SHIFT = $clog2(WIDTH - WIDTH / 9);
    wire _TECHMAP_FAIL_ = DATA_WIDTH_A != DATA_WIDTH_B;

    wire [13:0] write_address = {`ADA}, read_address = {`ADB};
    wire [35:0] write_data = {`DIB, `DIA};
    reg [WIDTH-1:0] words[0:(16384 >> SHIFT) - 1];
    reg [WIDTH-1:0] read_data;
    assign {`DOB, `DOA} = WIDTH == 36 ? read_data : {read_data, 18'd0};

    // A read of the word that is being written gives its complement, since the chip promises nothing then.
    wire collides = CEA && WEA && (LANES == 1 || write_address[LANES-1:0] != 0) && write_address >> SHIFT == read_address >> SHIFT;
    integer lane;
    always @(posedge CLKA) begin
        for (lane = 0; lane < LANES; lane = lane + 1)
            if (CEA && WEA && (LANES == 1 || write_address[lane]))
                words[write_address >> SHIFT][LANE_BITS*lane+:LANE_BITS] <= write_data[LANE_BITS*lane+:LANE_BITS];
        if (CEB) read_data <= RSTB ? 0 : words[read_address >> SHIFT] ^ {WIDTH{collides}};
    end
endmodule
