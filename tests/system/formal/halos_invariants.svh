// What makes the room in the halo FIFOs inductive. Each row of each input's tile has at most one head and one tail in
// them, and takes just what the same row of the tile before left. That is followed upstream, from the FIFOs to the walker.
`include "common.svh"

`RING(heads, `HALOS.heads.slots, 2 * INPUTS)
`RING(tails, `HALOS.tails.slots, 2 * INPUTS)
`RING(import_rows, `TRANSFERS.slots, 8)

localparam ROW_WORDS = 3;

// Two tiles share two bytes of a row, and the lane of the first decides in which words they lie:
//
//     lane 0   |AB..|        a tail
//     lane 1   |.AB.|        a head, which is a word that starts before the next tile's row; so too for lane 2
//     lane 3   |...A|B...|   a head and a tail
function [1:0] shared_words(input [1:0] lane); shared_words = {lane != 0, lane == 0 || lane == 3}; endfunction

// For each input and each of its two rows, whether it has a head and whether it has a tail in the FIFOs.
reg [INPUTS-1:0][1:0][1:0] kept;
wire fed_input = `INPUT_OF(engine.importer.issue), fed_row = engine.importer.issue_buffer_word >= ROW_WORDS;
always @(posedge aclk) begin
    if (`HALOS.supplied_valid) kept[fed_input][fed_row] <= kept[fed_input][fed_row] & ~takes | `LEAVES(engine.importer.issue);
    if (!is_active) kept <= 0;
end

always @* if (is_active) begin
    assert (heads + `HALOS.heads.out_valid + `HALOS.keeps_head == $countones(kept & {2 * INPUTS{2'b10}}));
    assert (tails + `HALOS.tails.out_valid + `HALOS.keeps_tail == $countones(kept & {2 * INPUTS{2'b01}}));
    assert (engine.importer.issue_is_full || !engine.importer.issue_valid);
end

// Each macro below checks one stage against `ahead`, which is `kept` as it will be once all that is downstream of the
// stage has been fed, and then moves `ahead` past that stage. Only the stages that hold a part of input `i` count.
`define HOLDS(stage) (stage``_valid && `INPUT_OF(stage) == i)

`define UOP(is_there, buffer_word, its_takes, its_leaves) \
    if (is_there) begin \
        y = buffer_word >= ROW_WORDS; \
        assert ((its_takes & ~ahead[y]) == 0 && (its_leaves & ahead[y] & ~its_takes) == 0); \
        ahead[y] = ahead[y] & ~its_takes | its_leaves; \
    end

// Copies a stage's fields into `row`.
`define READ(stage, lane, blank, word) \
    row = '{reuse_takes: stage``_reuse_takes, reuse_keeps: stage``_reuse_keeps, is_blank: blank, \
        first_byte: stage``_first_byte, last_byte: stage``_last_byte, last_word: stage``_last_word, \
        source_lane: 2'(lane), buffer_word: word, default: 0};

// A patch of mirroring neither takes nor keeps, and nor does a row outside the tensor.
`define SHARES ((row.reuse_takes || row.reuse_keeps) && !row.is_blank)
// Also sets `y` to which of the tile's rows it is, and `lane` to where it starts, halo included.
`define IS_LEGAL \
    assert ((row.buffer_word == 0 || row.buffer_word == ROW_WORDS) && row.last_word < ROW_WORDS); \
    assert (row.first_byte <= !row.reuse_takes && row.last_byte >= 1 && row.last_byte / 4 <= row.last_word); \
    assert (!row.reuse_keeps || row.last_byte == span_x[i]); \
    y = row.buffer_word != 0; \
    lane = row.source_lane - row.first_byte;
`define ROW(is_there) \
    if (is_there && `SHARES) begin \
        `IS_LEGAL \
        assert (ahead[y] == (row.reuse_takes ? shared_words(lane) : 0)); \
        ahead[y] = row.reuse_keeps ? shared_words(lane + step_x[i]) : 0; \
    end

// Stages of the row walker.
`define STAGE(stage, is_row) \
    `READ(stage, stage``_address, stage``_is_outside, stage``_buffer_word) \
    `ROW(`HOLDS(stage) && is_row)
`define SKID(skid) \
    `READ(skid``_skid, skid``_skid_address, skid``_skid_is_outside, skid``_skid_buffer_word) \
    `ROW(!skid``_skid_is_empty && skid``_skid_tag_operand == i)
// A patch gets a new `last_byte` on its way out.
`define NO_PATCH_SHARES(is_there, is_patch) if (is_there && `SHARES) assert (!is_patch);

// `row` is at `position` on y, and another may follow it.
`define TILE(is_there, position, has_second) \
    if (is_there) assert (position + has_second <= 256); \
    row.is_blank = is_outside[i] || position > limit_y[i]; \
    `ROW(is_there) \
    row.is_blank = is_outside[i] || position >= limit_y[i]; \
    row.source_lane += pitch_y[i]; \
    row.buffer_word += ROW_WORDS; \
    `ROW(is_there && has_second)

// With two inputs, a tile carries these fields of its descriptor along.
`define CARRIES(stage, axis) \
`ifdef FULL \
    if (`HOLDS(stage)) assert (stage``_is_outside == is_outside[i] && stage``axis``_pitch == pitch_y[i] \
        && stage``axis``_limit == limit_y[i] && !stage``axis``_mirror_span); \
`endif

// What the realigner has worked out about `row` follows from its lanes.
`define IS_ALIGNED(stage) \
    if (`HOLDS(stage)) begin \
        assert (stage``_first_is_early == (row.first_byte[1:0] < row.source_lane)); \
        assert (stage``_last_is_early == (row.last_byte[1:0] < stage``_rotation)); \
        assert (stage``_needs_priming == (stage``_first_is_early && row.first_byte < 4 && !row.is_blank)); \
        assert (stage``_is_preloaded == row.reuse_takes); \
        assert (stage``_keeps_first_word == (row.reuse_keeps && step_x[i] < stage``_rotation)); \
    end

// One chain through every stage is too much for the solver. So `ahead` is remembered in a register at a few stages, and
// at each slot of the FIFO of transfers, and the chain starts afresh from there.
localparam AT_SEQUENCER = 0, AT_FIFO = 1, AT_AFTER_EDGE = 2, AT_BEFORE_EDGE = 3, AT_OVERHANG = 4, AT_CLIPPED = 5;
`define CHECKPOINT(at, stage, ready, check) \
    assert (ahead == checkpoints[i][at]); \
    ahead = checkpoints[i][at]; \
    check \
    if (stage``_valid && ready) next_checkpoints[i][at] = ahead;

wire [INPUTS-1:0][31:0] walker_address = `PER_INPUT(`TILES, _address), walker_jump = `PER_INPUT(`TILES, _address_jump);
wire [INPUTS-1:0] walker_jumps = `PER_INPUT(`TILES, _address_jumps);
wire ends_band = `TILES.index_x == last_tile_x, is_last_band = `TILES.index_y == last_tile_y;

reg [INPUTS-1:0][5:0][1:0][1:0] checkpoints, next_checkpoints;
reg [INPUTS-1:0][7:0][1:0][1:0] at_slots;
always @(posedge aclk) begin
    checkpoints <= next_checkpoints;
    for (int i = 0; i < INPUTS; i++) if (`TRANSFERS.slots_push) at_slots[i][`TRANSFERS.slots_tail] <= checkpoints[i][AT_FIFO];
end

for (genvar i = 0; i < INPUTS; i++) always @* if (!is_active) next_checkpoints[i] = 0; else begin : upstream
    logic [1:0][1:0] ahead;
    transfer_t row;
    logic y, has_passed_on, has_neighbour;
    logic [1:0] lane;
    logic [4:0] bytes_in;
    {ahead, next_checkpoints[i], y, lane, bytes_in} = {kept[i], checkpoints[i], 8'd0};

    // Micro-ops.
    `UOP(engine.importer.issue_is_full && fed_input == i, engine.importer.issue_buffer_word,
        takes, `LEAVES(engine.importer.issue))
    `UOP(!engine.importer.uop_skid_is_empty && `IF_FULL(engine.importer.uop_skid_tag_operand, 0) == i,
        engine.importer.uop_skid_buffer_word, `TAKES(engine.importer.uop_skid), `LEAVES(engine.importer.uop_skid))
    // This stage has yet to apply whether it takes a word at all.
    `UOP(`HOLDS(`DECODER.cycle), `DECODER.cycle_buffer_word, (`TAKES(`DECODER.cycle) & {1'b1, `DECODER.uop_takes}),
        (`LEAVES(`DECODER.cycle) & {2{`DECODER.uop_takes}} | {`DECODER.cycle_passes_head_on, 1'b0}))

    // The row that is being cut into cycles. It takes in its first, and leaves each word as that word comes in.
    row = '{reuse_takes: `SEQUENCER.word_reuse_takes, reuse_keeps: `SEQUENCER.word_reuse_keeps, is_blank: `SEQUENCER.word_is_blank,
        first_byte: `SEQUENCER.word_first_byte, last_byte: `SEQUENCER.word_last_byte,
        last_word: 2'(`SEQUENCER.word_at_index + `SEQUENCER.word_remaining), source_lane: 2'(`SEQUENCER.word_first_byte - `SEQUENCER.word_rotation),
        buffer_word: `SEQUENCER.word_at_buffer_word - `SEQUENCER.word_at_index, default: 0};
    `IS_ALIGNED(`SEQUENCER.word)
    if (`SEQUENCER.word_valid) assert (`SEQUENCER.word_at_index + `SEQUENCER.word_remaining < 4 && `SEQUENCER.word_at_next_index == `SEQUENCER.word_at_index + 1);
    assert (`SEQUENCER.word_is_last == (!`SEQUENCER.word_valid || `SEQUENCER.word_remaining == 0));
    if (`SEQUENCER.is_priming) assert (`SEQUENCER.word_valid && `SEQUENCER.word_needs_priming && !row.reuse_takes && `SEQUENCER.word_at_index == 0);
    if (`HOLDS(`SEQUENCER.word) && `SHARES) begin
        `IS_LEGAL
        bytes_in = `SEQUENCER.is_priming ? 0 : 4 * `SEQUENCER.word_at_index + `SEQUENCER.word_rotation;
        if (row.reuse_takes && `SEQUENCER.word_at_index == 0) assert (ahead[y] == shared_words(lane));
        else if (!row.reuse_keeps) assert (ahead[y] == 0);
        else assert (ahead[y] == (shared_words(lane + step_x[i]) & {step_x[i] < bytes_in, span_x[i] < bytes_in}));
        ahead[y] = row.reuse_keeps ? shared_words(lane + step_x[i]) : 0;
    end

    // Whole rows.
    `READ(`SEQUENCER.row, `SEQUENCER.row_first_byte - `SEQUENCER.row_rotation, `SEQUENCER.row_is_blank, `SEQUENCER.row_buffer_word)
    `IS_ALIGNED(`SEQUENCER.row)
    if (`SEQUENCER.row_valid) assert (`SEQUENCER.row_forbids_prefetch == `SEQUENCER.row_keeps_first_word);
    `CHECKPOINT(AT_SEQUENCER, `SEQUENCER.row, `SEQUENCER.word_loads, `ROW(`HOLDS(`SEQUENCER.row)))
    `READ(engine.importer.transfer, engine.importer.transfer_source_lane, engine.importer.transfer_is_blank,
        engine.importer.transfer_buffer_word)
    `ROW(`HOLDS(engine.importer.transfer))
    row = `TRANSFERS.ram.read_data;
    `ROW(`HOLDS(`TRANSFERS.out))
    assert (ahead == (import_rows ? at_slots[i][`TRANSFERS.slots_head] : checkpoints[i][AT_FIFO]));
    for (int slot = 0; slot < 8; slot++) if (3'(slot - `TRANSFERS.slots_head) < import_rows) begin
        {ahead, row} = {at_slots[i][slot], `TRANSFERS.ram.words[slot]};
        `ROW(`IF_FULL(row.operand, 0) == i)
        assert (ahead == ((slot + 1) % 8 == `TRANSFERS.slots_tail ? checkpoints[i][AT_FIFO] : at_slots[i][(slot + 1) % 8]));
    end
    ahead = checkpoints[i][AT_FIFO];
    `CHECKPOINT(AT_FIFO, `ROWS.row, `ROWS.row_ready, `STAGE(`ROWS.row, 1))
`ifdef FULL
    `SKID(`ROWS.after_done)
    `NO_PATCH_SHARES(!`ROWS.after_done_skid_is_empty, `ROWS.after_done_skid_mirror_is_patch)
    `STAGE(`ROWS.after_patch, 1)
    `NO_PATCH_SHARES(`ROWS.after_patch_valid, `ROWS.after_patch_mirror_is_patch)
    `STAGE(`ROWS.after, `ROWS.after_at_is_row)
    `NO_PATCH_SHARES(`ROWS.after_valid, `ROWS.after_mirror_is_patch)
    `CHECKPOINT(AT_AFTER_EDGE, `ROWS.after_edge, `ROWS.after_loads, `STAGE(`ROWS.after_edge, 1))
    `NO_PATCH_SHARES(`ROWS.after_edge_valid, `ROWS.after_edge_mirror_is_patch)
    `SKID(`ROWS.before_done)
    `NO_PATCH_SHARES(!`ROWS.before_done_skid_is_empty, `ROWS.before_done_skid_mirror_is_patch)
    `STAGE(`ROWS.before_patch, 1)
    `NO_PATCH_SHARES(`ROWS.before_patch_valid, `ROWS.before_patch_mirror_is_patch)
    `STAGE(`ROWS.before, `ROWS.before_at_is_row)
    `CHECKPOINT(AT_BEFORE_EDGE, `ROWS.before_edge, `ROWS.before_loads, `STAGE(`ROWS.before_edge, 1))
    `SKID(`ROWS.axis1_slice)
    `STAGE(`ROWS.axis1_folded, 1)
    // With no halo on y, a row outside the tensor is blank, and no other is moved.
    `STAGE(`ROWS.axis1_folding, 1)
    if (`ROWS.axis1_folding_valid) assert (`ROWS.axis1_folding_is_outside || `ROWS.axis1_folding_correction == 0);
    `READ(`ROWS.axis1_overhang, `ROWS.axis1_overhang_address, `ROWS.axis1_overhang_is_outside || `ROWS.axis1_overhang_is_after,
        `ROWS.axis1_overhang_buffer_word)
    `CHECKPOINT(AT_OVERHANG, `ROWS.axis1_overhang, `ROWS.axis1_folding_loads, `ROW(`HOLDS(`ROWS.axis1_overhang)))
    if (`ROWS.axis1_overhang_valid) assert (!`ROWS.axis1_overhang_is_before && !`ROWS.axis1_overhang_axis_mirror_span
        && (!`ROWS.axis1_overhang_is_after || `ROWS.axis1_overhang_past_limit != 0));
`endif

    // Tiles.
    `READ(`ROWS.axis1, `ROWS.axis1_at_address, 0, `ROWS.axis1_at_buffer_word)
    `TILE(`HOLDS(`ROWS.axis1), `ROWS.axis1_at_position, !`ROWS.axis1_is_last)
    `CARRIES(`ROWS.axis1, _axis)
    if (!`ROWS.axis1_is_last) assert (`ROWS.axis1_valid && `ROWS.axis1_remaining == 1);
`ifdef FULL
    `READ(`ROWS.tile, `ROWS.tile_address, 0, 0)
    `TILE(`HOLDS(`ROWS.tile), `ROWS.tile_outer0_position, `ROWS.tile_outer0_span)
    `CARRIES(`ROWS.tile, _outer0)
`endif
    `READ(`TILES.clipped, `TILES.clipped_address, 0, 0)
    `CHECKPOINT(AT_CLIPPED, `TILES.clipped, `TILES.tile_ready,
        `TILE(`HOLDS(`TILES.clipped), `TILES.clipped_outer0_position, `TILES.clipped_outer0_span))
    `CARRIES(`TILES.clipped, _outer0)
    row = '{reuse_takes: `TILES.unclipped_reuse_takes, reuse_keeps: `TILES.unclipped_reuse_keeps,
        first_byte: `TILES.unclipped_first_byte, last_word: `TILES.unclipped_last_word,
        last_byte: 4'(`TILES.unclipped_limit < `TILES.unclipped_last_byte ? `TILES.unclipped_limit : `TILES.unclipped_last_byte),
        source_lane: 2'(`TILES.unclipped_address + `TILES.unclipped_first_byte), default: 0};
    `TILE(`HOLDS(`TILES.unclipped), `TILES.unclipped_outer0_position, `TILES.unclipped_outer0_span)
    `CARRIES(`TILES.unclipped, _outer0)

    // The walker. What is left belongs to its current tile or, once it has passed that on, to the next.
    has_passed_on = i < offered_input || `TILES.step_taken;
    has_neighbour = reuses[i] && !is_outside[i] && (has_passed_on ? !ends_band : !`TILES.is_first_x);
    lane = walker_address[i] + (walker_jumps[i] ? walker_jump[i] : 0) + (has_passed_on ? step_x[i] : 0);
    assert (ahead[0] == (has_neighbour ? shared_words(lane) : 0));
    has_neighbour &= (is_last_band ? last_span_y[i] : span_y[i]) && walker_y[i] < limit_y[i];
    assert (ahead[1] == (has_neighbour ? shared_words(lane + pitch_y[i]) : 0));
    assert (walker_x[i] < 256 || (&walker_x[i] && `TILES.is_first_x));
    if (`TILES.step_valid || `TILES.step_taken) assert (!walker_jumps[i]);
end

// Induction over several cycles would find these by itself, but this proof is quick enough only over one.
always @* begin
    assert (!engine.jobs.load || (engine.jobs.is_idle && !engine.jobs.launch));
    assert (!engine.jobs.launch || engine.jobs.is_running);
    if (is_active) begin
        `ONE_STEP(`TILES)
        assert (!offered_input || `TILES.step_valid);
        if (`TILES.step_valid || `TILES.step_taken) assert ({`TILES.is_last_x, `TILES.is_last_y} == {ends_band, is_last_band});
        assert ({`TILES.moves_x, `TILES.wraps_x, `TILES.moves_y} == (`TILES.step_taken ? {1'b1, ends_band, ends_band} : 0));
        assert (`TILES.wraps_y == (`TILES.moves_y && is_last_band));
    end
end
