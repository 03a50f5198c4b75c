// What makes the buffers' properties inductive: the engine's turns agree with the tiles that have been counted here,
// and each user of a buffer stays behind the one that frees it.
`include "common.svh"

`RING(inputs_held, engine.src_socket.held, 4)
`RING(outputs_held, engine.dst_socket.held, 4)

// How far one count is ahead of another, from -6 to 5.
function signed [4:0] lead(input [3:0] ahead, behind); lead = 5'((5'd18 + ahead - behind) % 5'd12) - 5'd6; endfunction
function signed [4:0] one(input happens); one = happens; endfunction

`ifdef SIMPLEX
wire [3:0] frees_input = drained, frees_output = used;
wire [1:0] passed = engine.scratchpad.src_passed;
`else
wire [3:0] frees_input = used, frees_output = drained;
wire [1:0] passed = 0;
`endif

wire signed [4:0] inputs_waiting = lead(filled, used), outputs_waiting = lead(computed, drained);
wire signed [4:0] announced = one(fill_nears_end) + one(fill_ends);
wire signed [4:0] realigning = announced + one(engine.importer.halos.moves && engine.importer.halos.move_ends_tile);
wire import_is_cleared = engine.importer.cleared_held, export_is_cleared = engine.exporter.cleared_held;

always @* if (is_active) begin : invariants
    logic has_input, has_output;
    logic [1:0] floor;
    assert (filled < 12 && used < 12 && computed < 12 && drained < 12);
    assert (inputs_waiting >= 0 && inputs_waiting <= 3 && outputs_waiting >= 0 && outputs_waiting <= 3);
    assert (engine.scratchpad.src_writable == 2'(frees_input + INPUTS_FREE));
    assert (engine.scratchpad.dst_writable == 2'(frees_output + OUTPUTS_FREE));
    assert (engine.scratchpad.src_produced == 2'(filled + announced));
    assert (engine.scratchpad.dst_produced == 2'(computed + result_ends));

    assert (imported == 2'(filled + realigning + (import_is_cleared && engine.importer.cleared_ends_tile)));
    if (import_is_cleared) assert (engine.importer.cleared_tag_turn == 2'(filled + realigning));
    if (engine.importer.cleared_valid) assert (import_is_cleared);
    assert (lead(filled, frees_input) >= -1 && lead(filled, frees_input) + realigning <= INPUTS_FREE);

    `ONE_STEP(engine.src_socket)
    assert (2'(engine.src_socket.src_turn + engine.src_socket.step_taken) == 2'(used + inputs_held));
    assert ($signed(inputs_held) <= inputs_waiting);
    `ONE_STEP(engine.dst_socket)
    assert (2'(engine.dst_socket.dst_turn + engine.dst_socket.step_taken) == 2'(computed + result_ends + outputs_held));
    assert (lead(computed, frees_output) >= -2);
    assert (lead(computed, frees_output) + one(result_ends) + $signed(outputs_held) <= OUTPUTS_FREE);

    assert (exported == 2'(drained + drain_ends + (export_is_cleared && engine.exporter.cleared_ends_tile)));
    if (export_is_cleared) assert (engine.exporter.cleared_tag_turn == 2'(drained + drain_ends));
    if (engine.exporter.cleared_valid) assert (export_is_cleared);
    assert (one(drain_ends) <= outputs_waiting);

    {has_input, has_output} = 0;
    for (int tile = 0; tile < 3; tile++) begin
        if (tile < inputs_waiting && input_buffer(used + tile) == buffer) has_input = 1;
        if (tile < outputs_waiting && output_buffer(drained + tile) == buffer) has_output = 1;
    end
    assert (holds_input == has_input && holds_output == has_output);
    if (is_filling) assert (importer_is_here && (lead(filled, frees_input) < INPUTS_FREE || passed > 0));
    if (is_computing) assert (writer_is_here && outputs_held + result_ends > 0);
    if (is_overwritten) assert (holds_output && exporter_is_here && word < passed);

    // The exporter has passed no word that it has yet to read.
    floor = passed;
    if (passed > 0) assert (outputs_waiting > 0);
    if (engine.exporter.read_valid && engine.exporter.read_takes) begin
        assert (floor <= engine.exporter.read_buffer_word);
        floor = engine.exporter.read_buffer_word;
    end
    if (drain_ends) floor = 0;
    if (export_is_cleared && engine.exporter.cleared_takes) begin
        assert (floor <= engine.exporter.cleared_buffer_word);
        floor = engine.exporter.cleared_buffer_word;
    end
    if (export_is_cleared && engine.exporter.cleared_ends_tile) floor = 0;
    assert (floor <= exported_word);

`ifndef DUPLEX
    assert (engine.scratchpad.src_filling == 1 << input_buffer(filled));
    assert (engine.scratchpad.src_reading == 1 << input_buffer(used));
    assert (engine.scratchpad.dst_writing == 1 << input_buffer(computed));
    assert (engine.scratchpad.dst_draining == 1 << input_buffer(drained));
`endif
end
