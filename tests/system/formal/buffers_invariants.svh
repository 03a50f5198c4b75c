// What makes the buffers' properties inductive: the engine's sequence numbers agree with the tiles that have been counted here,
// and each user of a buffer stays behind the one that frees it.
`include "common.svh"

// How far one count is ahead of another, from -6 to 5.
function signed [4:0] lead(input [3:0] ahead, behind); lead = 5'((5'd18 + ahead - behind) % 5'd12) - 5'd6; endfunction
function signed [4:0] one(input happens); one = happens; endfunction

// Who frees each operand's buffers. In simplex, `src` and `dst` free each other's.
`ifdef SIMPLEX
wire [INPUTS-1:0][3:0] frees_input = `IF_FULL({used[1], drained}, drained);
wire [3:0] frees_output = used[0];
wire [1:0] passed = engine.scratchpad.src_passed;
`else
wire [INPUTS-1:0][3:0] frees_input = used;
wire [3:0] frees_output = drained;
wire [1:0] passed = 0;
`endif

wire import_is_issuing = engine.importer.issue_is_full, export_is_issuing = engine.exporter.issue_is_full;
always @* if (is_active) begin
    if (engine.importer.issue_valid) assert (import_is_issuing);
    if (engine.exporter.issue_valid) assert (export_is_issuing);
end

// Input `i`, whose name is `name`.
`define INPUT(i, name) \
    `RING(name``_held, engine.name``_socket.held, 4) \
    always @* if (is_active) begin \
        logic signed [4:0] waiting, announced, realigning; \
        logic is_issuing; \
        waiting = lead(filled[i], used[i]); \
        announced = one(fill_nears_end[i]) + one(fill_ends[i]); \
        realigning = announced + one(fill_enters_realigner[i]); \
        is_issuing = import_is_issuing && `INPUT_OF(engine.importer.issue) == i; \
        assert (filled[i] < 12 && used[i] < 12 && waiting >= 0 && waiting <= 3); \
        assert (engine.scratchpad.name``_writable == 2'(frees_input[i] + INPUTS_FREE)); \
        assert (engine.scratchpad.name``_produced == 2'(filled[i] + announced)); \
        assert (imported[i] == 2'(filled[i] + realigning + (is_issuing && engine.importer.issue_ends_tile))); \
        if (is_issuing) assert (engine.importer.issue_tag_sequence == 2'(filled[i] + realigning)); \
        assert (lead(filled[i], frees_input[i]) >= -1 && lead(filled[i], frees_input[i]) + realigning <= INPUTS_FREE); \
        `ONE_STEP(engine.name``_socket) \
        assert (2'(engine.name``_socket.name``_sequence + engine.name``_socket.step_taken) == 2'(used[i] + name``_held)); \
        assert ($signed(name``_held) <= waiting); \
`ifndef DUPLEX \
        assert (engine.scratchpad.name``_filling == 1 << input_buffer(i, filled[i]) - input_buffer(i, 0)); \
        assert (engine.scratchpad.name``_reading == 1 << input_buffer(i, used[i]) - input_buffer(i, 0)); \
`endif \
    end

`INPUT(0, src)
`ifdef FULL
`INPUT(1, aux)
`endif

// The output.
`RING(outputs_held, engine.dst_socket.held, 4)
wire signed [4:0] outputs_waiting = lead(computed, drained);
always @* if (is_active) begin
    assert (computed < 12 && drained < 12 && outputs_waiting >= 0 && outputs_waiting <= 3);
    assert (engine.scratchpad.dst_writable == 2'(frees_output + OUTPUTS_FREE));
    assert (engine.scratchpad.dst_produced == 2'(computed + result_ends));

    `ONE_STEP(engine.dst_socket)
    assert (2'(engine.dst_socket.dst_sequence + engine.dst_socket.step_taken) == 2'(computed + result_ends + outputs_held));
    assert (lead(computed, frees_output) >= -2);
    assert (lead(computed, frees_output) + one(result_ends) + $signed(outputs_held) <= OUTPUTS_FREE);

    assert (exported == 2'(drained + drain_ends + (export_is_issuing && engine.exporter.issue_ends_tile)));
    if (export_is_issuing) assert (engine.exporter.issue_tag_sequence == 2'(drained + drain_ends));
    assert (one(drain_ends) <= outputs_waiting);
`ifndef DUPLEX
    assert (engine.scratchpad.dst_writing == 1 << input_buffer(0, computed));
    assert (engine.scratchpad.dst_draining == 1 << input_buffer(0, drained));
`endif
end

// The initializer, which works between whoever frees a buffer and the kernel.
`ifdef FULL
wire signed [4:0] inits_waiting = lead(initialized, computed);
always @* if (is_active) begin
    assert (initialized < 12 && `INITIALIZER.initialized == 2'(initialized));
    assert (`INITIALIZER.begun == 2'(initialized + init_writes));
    assert (init_writes || `INITIALIZER.word_is_last);
    assert (one(result_ends) + $signed(outputs_held) <= inits_waiting && inits_waiting <= 3);
    assert (lead(initialized, frees_output) + one(init_writes) <= OUTPUTS_FREE);
`ifndef DUPLEX
    assert (engine.scratchpad.dst_initializing == 1 << input_buffer(0, initialized));
`endif
end
`else
wire signed [4:0] inits_waiting = 0;
`endif

// The buffer that is followed holds what the counts say.
always @* if (is_active) begin : contents
    logic has_input, has_init, has_output;
    {has_input, has_init, has_output} = 0;
    for (int tile = 0; tile < 3; tile++) begin
        if (tile < lead(filled[owner], used[owner]) && input_buffer(owner, used[owner] + tile) == buffer) has_input = 1;
        if (tile < inits_waiting && output_buffer(computed + tile) == buffer) has_init = 1;
        if (tile < outputs_waiting && output_buffer(drained + tile) == buffer) has_output = 1;
    end
    assert (holds_input == has_input && holds_init == has_init && holds_output == has_output);
    if (is_filling) assert (importer_is_here
        && (lead(filled[owner], frees_input[owner]) < INPUTS_FREE || (owner == 0 && passed > 0)));
    if (is_initializing) assert (initializes);
    if (holds_init) assert (word_holds_init);
    if (is_computing) assert (writer_is_here && outputs_held + result_ends > 0);
    if (word_is_overwritten) assert (holds_output && exporter_is_here && word < passed);
end

// The exporter has passed no word that it has yet to read.
always @* if (is_active) begin : passed_words
    logic [1:0] floor;
    floor = passed;
    if (passed > 0) assert (outputs_waiting > 0);
    if (engine.exporter.read_valid && engine.exporter.read_takes) begin
        assert (floor <= engine.exporter.read_buffer_word);
        floor = engine.exporter.read_buffer_word;
    end
    if (drain_ends) floor = 0;
    if (export_is_issuing && engine.exporter.issue_takes) begin
        assert (floor <= engine.exporter.issue_buffer_word);
        floor = engine.exporter.issue_buffer_word;
    end
    if (export_is_issuing && engine.exporter.issue_ends_tile) floor = 0;
    assert (floor <= exported_word);
end
