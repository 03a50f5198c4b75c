// What makes the walkers' order inductive. Each pipeline is followed upstream, from the words to the steps.
`include "common.svh"

`RING(import_rows, `TRANSFERS.slots, 8)
`RING(export_rows, engine.exporter.transfers.slots, 4)

// A stage holds a part of the tile whose turn has come.
`define IN_TURN(is_there, its_turn, ends_tile) \
    if (is_there) begin \
        assert (its_turn == turn); \
        {turn, is_mid_tile} = {2'(turn + ends_tile), !ends_tile}; \
    end
`define STAGE(stage) `IN_TURN(stage``_valid, stage``_tag_turn, stage``_ends_tile)
`define WHOLE_TILE(stage) `IN_TURN(stage``_valid, stage``_tag_turn, 1)

// The same in the importer, where only the stages that hold a part of input `i` count.
`define IMPORT_STAGE(stage) `IN_TURN(stage``_valid && `INPUT_OF(stage) == i, stage``_tag_turn, stage``_ends_tile)
`define IMPORT_TILE(stage) `IN_TURN(stage``_valid && `INPUT_OF(stage) == i, stage``_tag_turn, 1)
`define IMPORT_SKID(skid) `IN_TURN(!skid``_empty && `IF_FULL(skid``_tag_operand_spare, 0) == i, \
    skid``_tag_turn_spare, skid``_ends_tile_spare)

wire [INPUTS-1:0][1:0] walker_turn = `PER_INPUT(`TILES, _turn);

for (genvar i = 0; i < INPUTS; i++) always @* if (is_active) begin : import_turns
    logic [1:0] turn;
    logic is_mid_tile;
    transfer_t row;
    {turn, is_mid_tile} = {imported[i], 1'b0};
    `IMPORT_SKID(engine.importer.tick)
    `IMPORT_STAGE(`TICKS.tick)
    `IMPORT_STAGE(`TICKS.word)
    `IMPORT_STAGE(`TICKS.row)
    `IMPORT_STAGE(engine.importer.transfer)
    `IMPORT_STAGE(`TRANSFERS.out)
    for (int slot = 0; slot < 8; slot++) begin
        row = `TRANSFERS.ram.words[3'(`TRANSFERS.slots_head + slot)];
        `IN_TURN(slot < import_rows && `IF_FULL(row.operand, 0) == i, row.turn, row.ends_tile)
    end
    `IMPORT_STAGE(`ROWS.row)
`ifdef FULL
    `IMPORT_SKID(`ROWS.after_done)
    `IMPORT_STAGE(`ROWS.after_patch)
    `IMPORT_STAGE(`ROWS.after)
    `IMPORT_STAGE(`ROWS.after_edge)
    `IMPORT_SKID(`ROWS.before_done)
    `IMPORT_STAGE(`ROWS.before_patch)
    `IMPORT_STAGE(`ROWS.before)
    `IMPORT_STAGE(`ROWS.before_edge)
    `IMPORT_SKID(`ROWS.slice)
    `IMPORT_STAGE(`ROWS.folded)
    `IMPORT_STAGE(`ROWS.folding)
    `IMPORT_STAGE(`ROWS.overhang)
`endif
    `IMPORT_TILE(`ROWS.axis1)
`ifdef FULL
    `IMPORT_TILE(`ROWS.tile)
`endif
    `IMPORT_TILE(`TILES.clipped)
    `IMPORT_TILE(`TILES.unclipped)
    assert (!is_mid_tile && turn == 2'(walker_turn[i] + `TILES.step_taken + (i < offered_input)));
    assert (!offered_input || `TILES.step_valid);
    `ONE_STEP(`TILES)
end

// A stage reads the words from `first` to `last`, none of which lies before one that is read earlier.
`define RISING(is_there, first, last, ends_tile) \
    if (is_there) begin \
        if (!engine.job.dst_outside) assert (floor <= 4'(first) && floor <= 4'(last) && 4'(last) < 4); \
        floor = ends_tile ? 0 : 4'(last); \
    end
`define WORD(is_there, takes, word, ends_tile) \
    `RISING(is_there && takes, word, word, ends_tile) \
    if (is_there && ends_tile) floor = 0;
`define ROW(is_there, word, first_byte, last_byte, ends_tile) \
    if (is_there && !engine.job.dst_outside) assert (first_byte <= last_byte); \
    `RISING(is_there, word, word + (engine.job.dst_skip[1:0] + last_byte - first_byte) / 4, ends_tile)

// From here on, these are the exporter's.
`undef TICKS
`undef ROWS
`define TICKS engine.exporter.ticks
`define ROWS engine.exporter.rows
wire [1:0] row_start = `TICKS.word_at_3 - `TICKS.word_at;
always @* if (is_active) begin : export_order
    logic [1:0] turn;
    logic [3:0] floor;
    logic [10:0] row;
    logic is_mid_tile;
    {turn, is_mid_tile, floor} = {exported, 3'd0, exported_word};

    `IN_TURN(!engine.exporter.tick_empty, engine.exporter.tick_tag_turn_spare, engine.exporter.tick_ends_tile_spare)
    `WORD(!engine.exporter.tick_empty, engine.exporter.tick_takes_spare, engine.exporter.tick_buffer_word_spare,
        engine.exporter.tick_ends_tile_spare)
    `STAGE(`TICKS.tick)
    `WORD(`TICKS.tick_valid, `TICKS.tick_takes_term, `TICKS.tick_buffer_word, `TICKS.tick_ends_tile)
    if (engine.job.dst_outside) begin
        assert (!engine.exporter.tick_valid || !engine.exporter.tick_takes);
        assert (!`TICKS.tick_valid || !`TICKS.tick_takes_term);
        assert (!`TICKS.is_priming && !(`TICKS.row_valid && `TICKS.row_needs_priming));
    end

    `STAGE(`TICKS.word)
    `RISING(`TICKS.word_valid, row_start + `TICKS.word_at + (`TICKS.word_needs_priming && !`TICKS.is_priming),
        row_start + `TICKS.word_last_byte / 4 + `TICKS.word_needs_priming - `TICKS.word_last_is_early,
        `TICKS.word_ends_tile)
    if (`TICKS.word_valid) begin
        assert (`TICKS.word_at + `TICKS.word_remaining + 0 == `TICKS.word_last_byte / 4);
        assert (`TICKS.word_at_2 == `TICKS.word_at + 1);
        assert (`TICKS.word_is_last == (`TICKS.word_remaining == 0));
    end
    if (!`TICKS.word_valid) assert (`TICKS.word_is_last);
    if (`TICKS.is_priming) assert (`TICKS.word_valid && `TICKS.word_needs_priming && `TICKS.word_at == 0);

    `STAGE(`TICKS.row)
    `RISING(`TICKS.row_valid, `TICKS.row_buffer_word,
        `TICKS.row_buffer_word + `TICKS.row_last_word + `TICKS.row_needs_priming - `TICKS.row_last_is_early,
        `TICKS.row_ends_tile)
    if (`TICKS.row_valid) assert (`TICKS.row_last_word == `TICKS.row_last_byte / 4);

    `STAGE(engine.exporter.transfers.out)
    `ROW(engine.exporter.transfers.out_valid, engine.exporter.transfers.out_buffer_word,
        engine.exporter.transfers.out_first_byte, engine.exporter.transfers.out_last_byte,
        engine.exporter.transfers.out_ends_tile)
    for (int slot = 0; slot < 4; slot++) begin
        row = engine.exporter.transfers.ram.words[2'(engine.exporter.transfers.slots_head + slot)];
        `IN_TURN(slot < export_rows, row[1:0], row[10])
        `ROW(slot < export_rows, row[3:2], row[5:4], row[9:6], row[10])
    end
    `STAGE(`ROWS.row)
    `ROW(`ROWS.row_valid, `ROWS.row_buffer_word, `ROWS.row_address[1:0], `ROWS.row_2[3:0], `ROWS.row_ends_tile)

    `WHOLE_TILE(`ROWS.axis1)
    `ROW(`ROWS.axis1_valid, `ROWS.axis1_at_buffer_word, 0, `ROWS.axis1_span, `ROWS.axis1_is_last)
    `ROW(!`ROWS.axis1_is_last, `ROWS.axis1_at_buffer_word + 2, 0, `ROWS.axis1_span, 1)
    if (`ROWS.axis1_valid) assert (`ROWS.axis1_span < 8);
    if (!`ROWS.axis1_is_last) assert (`ROWS.axis1_valid && `ROWS.axis1_remaining == 1);
    assert (floor == 0 && !is_mid_tile);
    assert (turn == 2'(engine.exporter.tiles.dst_turn + engine.exporter.tiles.step_taken));
    `ONE_STEP(engine.exporter.tiles)
end
