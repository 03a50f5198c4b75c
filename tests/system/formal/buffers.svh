// No word is overwritten before it has been used or exported, and nobody reads a buffer that does not hold the tile in turn.
// One buffer is followed at a time. Which tile belongs in it is counted here, by the manual's table.
// A second input has buffers of its own, and in simplex it is doubled.
`ifdef DUPLEX
localparam BUFFERS = INPUTS + 1, INPUTS_FREE = 1, OUTPUTS_FREE = 1;
function [2:0] input_buffer(input i, input [4:0] tile); input_buffer = i; endfunction
function [2:0] output_buffer(input [4:0] tile); output_buffer = INPUTS; endfunction
`elsif SIMPLEX
localparam BUFFERS = 2 * INPUTS + 1, INPUTS_FREE = 2, OUTPUTS_FREE = 1;
function [2:0] input_buffer(input i, input [4:0] tile); input_buffer = i ? 3 + tile[0] : tile % 5'd3; endfunction
function [2:0] output_buffer(input [4:0] tile); output_buffer = (tile + 5'd2) % 5'd3; endfunction
`else
localparam BUFFERS = 2 * INPUTS + 2, INPUTS_FREE = 2, OUTPUTS_FREE = 2;
function [2:0] input_buffer(input i, input [4:0] tile); input_buffer = 2 * i + tile[0]; endfunction
function [2:0] output_buffer(input [4:0] tile); output_buffer = BUFFERS - 1 - tile[0]; endfunction
`endif

// The write enable of each RAM.
wire [7:0] is_written;
`define RAM(n) if (n < BUFFERS) assign is_written[n] = |engine.scratchpad.buffer``n.write_lanes; else assign is_written[n] = 0;
`RAM(0) `RAM(1) `RAM(2) `RAM(3) `RAM(4) `RAM(5) `RAM(6) `RAM(7)

// With no initial value, these are any buffer and any word.
reg [2:0] buffer, word;
always @(posedge aclk) {buffer, word} <= {buffer, word};
// The input whose tiles this buffer may hold.
wire owner = INPUTS > 1 && buffer >= input_buffer(1, 0);

// A tile's last word reaches its RAM two cycles after it enters the realigner, and one after the kernel writes it.
wire [INPUTS-1:0] fill_enters_realigner = (`HALOS.move_valid && `HALOS.move_ends_tile) << `INPUT_OF(`HALOS.move);
reg [INPUTS-1:0] fill_nears_end, fill_ends;
reg result_ends;
always @(posedge aclk) begin
    {fill_nears_end, fill_ends, result_ends} <= {fill_enters_realigner, fill_nears_end, engine.dst_socket.held_pop};
    if (!is_active) {fill_nears_end, fill_ends, result_ends} <= 0;
end
wire [INPUTS-1:0] kernel_holds = `PER_INPUT(engine, _socket.held_has_item), use_ends = `PER_INPUT(engine, _socket.held_pop);
wire drain_ends = engine.exporter.read_valid && engine.exporter.read_ends_tile;
`define INITIALIZER engine.scratchpad.dst_initializer
wire init_writes = `IF_FULL(`INITIALIZER.word_valid, 0), init_ends = `IF_FULL(`INITIALIZER.ends_tile, 0);

// Tiles are counted modulo 12, which both the engine's sequence numbers and every rotation divide.
reg [INPUTS-1:0][3:0] filled, used;
reg [3:0] initialized, computed, drained;
function [3:0] after(input [3:0] tile, input ends); after = !is_active || (ends && tile == 11) ? 0 : tile + ends; endfunction
always @(posedge aclk) begin
    for (int i = 0; i < INPUTS; i++) {filled[i], used[i]} <= {after(filled[i], fill_ends[i]), after(used[i], use_ends[i])};
    initialized <= after(initialized, init_ends);
    {computed, drained} <= {after(computed, result_ends), after(drained, drain_ends)};
end
wire importer_is_here = input_buffer(owner, filled[owner]) == buffer;
wire reader_is_here = input_buffer(owner, used[owner]) == buffer;
wire initializer_is_here = output_buffer(initialized) == buffer;
wire writer_is_here = output_buffer(computed) == buffer;
wire exporter_is_here = output_buffer(drained) == buffer;

// What happens to the buffer in this cycle. A patch of mirroring writes only its own lanes.
wire fills = importer_is_here && `REALIGNER.out_valid && `REALIGNER.out_emits && `INPUT_OF(`REALIGNER.out) == owner
    && `IF_FULL((!`REALIGNER.out_is_patch || `REALIGNER.out_lanes != 0), 1);
wire fills_word = fills && `REALIGNER.out_buffer_word == word;
wire uses = reader_is_here && kernel_holds[owner];
wire initializes = initializer_is_here && init_writes;
wire computes = writer_is_here && engine.scratchpad.dst_write_lanes != 0;
wire drains = exporter_is_here && engine.exporter.read_valid && engine.exporter.read_takes;
wire drains_word = drains && engine.exporter.read_buffer_word == word;

// What it holds: a part of a tile, or all of it.
reg is_filling, holds_input, is_initializing, holds_init, is_computing, holds_output;
reg word_holds_init, word_is_overwritten;
always @(posedge aclk) begin
    if (fills) is_filling <= 1;
    if (initializes) is_initializing <= 1;
    if (computes) is_computing <= 1;
    if (initializes && `IF_FULL(`INITIALIZER.word_at_address, 0) == word[1:0]) word_holds_init <= 1;
    if (fills_word && holds_output) word_is_overwritten <= 1;
    if (importer_is_here && fill_ends[owner]) {is_filling, holds_input} <= 2'b01;
    if (reader_is_here && use_ends[owner]) holds_input <= 0;
    if (initializer_is_here && init_ends) {is_initializing, holds_init} <= 2'b01;
    if (writer_is_here && result_ends) {holds_init, word_holds_init, is_computing, holds_output} <= 4'b0001;
    if (exporter_is_here && drain_ends) {holds_output, word_is_overwritten} <= 0;
    if (!is_active) begin
        {is_filling, holds_input, is_initializing, holds_init, is_computing, holds_output} <= 0;
        {word_holds_init, word_is_overwritten} <= 0;
    end
end

`include "order.svh"

always @* if (is_active) begin
    assume (import_is_in_turn && export_is_in_turn && export_rises);

    no_other_writes: assert (is_written[buffer] == (fills || initializes || computes));
    input_is_kept_until_used: assert (!(holds_input && fills) && !((is_filling || holds_input) && (initializes || computes)));
    // In simplex the importer refills a buffer while it is drained, so there the order matters word by word.
    output_is_kept_until_exported: assert (!(is_computing && (fills || initializes))
        && !(holds_output && (initializes || computes)) && !(drains_word && (word_is_overwritten || fills_word)));
    if (uses) kernel_reads_its_tile: assert (holds_input && !holds_output);
    if (drains) exporter_reads_its_tile: assert (holds_output);
`ifdef FULL
    init_is_kept_until_used: assert (!((is_initializing || holds_init) && fills) && !(holds_init && initializes));
    if (computes) output_starts_at_init: assert (holds_init && word_holds_init);
`endif

    buffer_is_refilled: cover (drained == 3 && fills && owner == 0);
`ifdef SIMPLEX
    import_follows_export: cover (fills && drains);
`endif
`ifdef FULL
    second_input_is_refilled: cover (used[1] == 3 && fills && owner == 1);
    buffer_is_initialized_again: cover (drained == 3 && computes);
    patch_is_written: cover (fills && `REALIGNER.out_is_patch);
`endif
end

`ifdef WITH_INVARIANTS
`include "buffers_invariants.svh"
`endif
