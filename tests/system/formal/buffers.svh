// No word is overwritten before it has been used or exported, and nobody reads a buffer that does not hold the tile in turn.
// One buffer is followed at a time. Which tile belongs in it is counted here, by the manual's table.
`ifdef DUPLEX
localparam INPUTS_FREE = 1, OUTPUTS_FREE = 1;
function [1:0] input_buffer(input [4:0] tile); input_buffer = 0; endfunction
function [1:0] output_buffer(input [4:0] tile); output_buffer = 1; endfunction
wire [3:0] is_written = {|engine.scratchpad.buffer1.write_lanes, |engine.scratchpad.buffer0.write_lanes};
`elsif SIMPLEX
localparam INPUTS_FREE = 2, OUTPUTS_FREE = 1;
function [1:0] input_buffer(input [4:0] tile); input_buffer = tile % 5'd3; endfunction
function [1:0] output_buffer(input [4:0] tile); output_buffer = (tile + 5'd2) % 5'd3; endfunction
wire [3:0] is_written = {
    |engine.scratchpad.buffer2.write_lanes, |engine.scratchpad.buffer1.write_lanes, |engine.scratchpad.buffer0.write_lanes
};
`else
localparam INPUTS_FREE = 2, OUTPUTS_FREE = 2;
function [1:0] input_buffer(input [4:0] tile); input_buffer = tile[0]; endfunction
function [1:0] output_buffer(input [4:0] tile); output_buffer = 3 - tile[0]; endfunction
wire [3:0] is_written = {
    |engine.scratchpad.buffer3.write_lanes, |engine.scratchpad.buffer2.write_lanes,
    |engine.scratchpad.buffer1.write_lanes, |engine.scratchpad.buffer0.write_lanes
};
`endif

// With no initial value, these are any buffer and any word.
reg [1:0] buffer;
reg [2:0] word;
always @(posedge aclk) {buffer, word} <= {buffer, word};

// A tile's last word reaches its RAM two cycles after it enters the realigner, and one after the kernel writes it.
reg fill_nears_end, fill_ends, result_ends;
always @(posedge aclk) begin
    fill_nears_end <= is_active && engine.importer.halos.moves && engine.importer.halos.move_ends_tile;
    fill_ends <= is_active && fill_nears_end;
    result_ends <= is_active && engine.dst_socket.held_pop;
end
wire use_ends = engine.src_socket.held_pop;
wire drain_ends = engine.exporter.read_valid && engine.exporter.read_ends_tile;

// Tiles are counted modulo 12, which both the engine's turns and every rotation divide.
reg [3:0] filled, used, computed, drained;
function [3:0] after(input [3:0] tile, input ends); after = !is_active || (ends && tile == 11) ? 0 : tile + ends; endfunction
always @(posedge aclk) begin
    {filled, used} <= {after(filled, fill_ends), after(used, use_ends)};
    {computed, drained} <= {after(computed, result_ends), after(drained, drain_ends)};
end
wire importer_is_here = input_buffer(filled) == buffer, reader_is_here = input_buffer(used) == buffer;
wire writer_is_here = output_buffer(computed) == buffer, exporter_is_here = output_buffer(drained) == buffer;

wire fills = importer_is_here && engine.importer.realigner.valid && engine.importer.realigner.out_emits;
wire fills_word = fills && engine.importer.realigner.out_buffer_word == word;
wire uses = reader_is_here && engine.src_socket.held_has_item;
wire computes = writer_is_here && engine.scratchpad.dst_write_lanes != 0;
wire drains = exporter_is_here && engine.exporter.read_valid && engine.exporter.read_takes;

reg is_filling, holds_input, is_computing, holds_output, is_overwritten;
always @(posedge aclk) begin
    if (fills) is_filling <= 1;
    if (computes) is_computing <= 1;
    if (fills_word && holds_output) is_overwritten <= 1;
    if (importer_is_here && fill_ends) {is_filling, holds_input} <= 2'b01;
    if (reader_is_here && use_ends) holds_input <= 0;
    if (writer_is_here && result_ends) {is_computing, holds_output} <= 2'b01;
    if (exporter_is_here && drain_ends) {holds_output, is_overwritten} <= 0;
    if (!is_active) {is_filling, holds_input, is_computing, holds_output, is_overwritten} <= 0;
end

`include "order.svh"

always @* if (is_active) begin
    assume (is_in_order);
    assert (is_written[buffer] == (fills || computes));
    if (fills) assert (!holds_input && !is_computing);
    if (computes) assert (!holds_input && !is_filling && !holds_output);
    if (uses) assert (holds_input && !holds_output);
    if (drains) assert (holds_output);
    if (drains && engine.exporter.read_buffer_word == word) assert (!is_overwritten && !fills_word);
    cover (drained == 3 && fills);
end

`include "buffers_invariants.svh"
