// What makes the walkers' order inductive. Each pipeline is followed upstream, from the words to the steps.
`include "common.svh"

`RING(import_rows, `TRANSFERS.slots, 8)
`RING(export_rows, engine.exporter.transfers.slots, 4)

// A stage holds a part of the tile whose number is due.
`define IN_TURN(is_there, its_number, ends_tile) \
    if (is_there) begin \
        assert (its_number == number); \
        {number, is_mid_tile} = {2'(number + ends_tile), !ends_tile}; \
    end
`define STAGE(stage) `IN_TURN(stage``_valid, stage``_tag_sequence, stage``_ends_tile)
`define WHOLE_TILE(stage) `IN_TURN(stage``_valid, stage``_tag_sequence, 1)

// The same in the importer, where only the stages that hold a part of input `i` count.
`define IMPORT_STAGE(stage) `IN_TURN(stage``_valid && `INPUT_OF(stage) == i, stage``_tag_sequence, stage``_ends_tile)
`define IMPORT_TILE(stage) `IN_TURN(stage``_valid && `INPUT_OF(stage) == i, stage``_tag_sequence, 1)
`define IMPORT_SKID(skid) `IN_TURN(!skid``_skid_is_empty && `IF_FULL(skid``_skid_tag_operand, 0) == i, \
    skid``_skid_tag_sequence, skid``_skid_ends_tile)

wire [INPUTS-1:0][1:0] walker_number = `PER_INPUT(`TILES, _sequence);

for (genvar i = 0; i < INPUTS; i++) always @* if (is_active) begin : import_numbers
    logic [1:0] number;
    logic is_mid_tile;
    transfer_t row;
    {number, is_mid_tile} = {imported[i], 1'b0};
    `IMPORT_SKID(engine.importer.uop)
    `IMPORT_STAGE(`DECODER.cycle)
    `IMPORT_STAGE(`SEQUENCER.word)
    `IMPORT_STAGE(`SEQUENCER.row)
    `IMPORT_STAGE(engine.importer.transfer)
    `IMPORT_STAGE(`TRANSFERS.out)
    for (int slot = 0; slot < 8; slot++) begin
        row = `TRANSFERS.ram.words[3'(`TRANSFERS.slots_head + slot)];
        `IN_TURN(slot < import_rows && `IF_FULL(row.operand, 0) == i, row.number, row.ends_tile)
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
    `IMPORT_SKID(`ROWS.axis1_slice)
    `IMPORT_STAGE(`ROWS.axis1_folded)
    `IMPORT_STAGE(`ROWS.axis1_folding)
    `IMPORT_STAGE(`ROWS.axis1_overhang)
`endif
    `IMPORT_TILE(`ROWS.axis1)
`ifdef FULL
    `IMPORT_TILE(`ROWS.tile)
`endif
    `IMPORT_TILE(`TILES.clipped)
    `IMPORT_TILE(`TILES.unclipped)
    assert (!is_mid_tile && number == 2'(walker_number[i] + `TILES.step_taken + (i < offered_input)));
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
`undef SEQUENCER
`undef DECODER
`undef ROWS
`define SEQUENCER engine.exporter.sequencer
`define DECODER engine.exporter.decoder
`define ROWS engine.exporter.rows
wire [1:0] row_start = `SEQUENCER.word_at_buffer_word - `SEQUENCER.word_at_index;
always @* if (is_active) begin : export_order
    logic [1:0] number;
    logic [3:0] floor;
    logic [10:0] row;
    logic is_mid_tile;
    {number, is_mid_tile, floor} = {exported, 3'd0, exported_word};

    `IN_TURN(!engine.exporter.uop_skid_is_empty, engine.exporter.uop_skid_tag_sequence, engine.exporter.uop_skid_ends_tile)
    `WORD(!engine.exporter.uop_skid_is_empty, engine.exporter.uop_skid_takes, engine.exporter.uop_skid_buffer_word,
        engine.exporter.uop_skid_ends_tile)
    `STAGE(`DECODER.cycle)
    `WORD(`DECODER.cycle_valid, `DECODER.uop_takes, `DECODER.cycle_buffer_word, `DECODER.cycle_ends_tile)
    if (engine.job.dst_outside) begin
        assert (!engine.exporter.uop_valid || !engine.exporter.uop_takes);
        assert (!`DECODER.cycle_valid || !`DECODER.uop_takes);
        assert (!`SEQUENCER.is_priming && !(`SEQUENCER.row_valid && `SEQUENCER.row_needs_priming));
    end

    `STAGE(`SEQUENCER.word)
    `RISING(`SEQUENCER.word_valid, row_start + `SEQUENCER.word_at_index + (`SEQUENCER.word_needs_priming && !`SEQUENCER.is_priming),
        row_start + `SEQUENCER.word_last_byte / 4 + `SEQUENCER.word_needs_priming - `SEQUENCER.word_last_is_early,
        `SEQUENCER.word_ends_tile)
    if (`SEQUENCER.word_valid) begin
        assert (`SEQUENCER.word_at_index + `SEQUENCER.word_remaining + 0 == `SEQUENCER.word_last_byte / 4);
        assert (`SEQUENCER.word_at_next_index == `SEQUENCER.word_at_index + 1);
        assert (`SEQUENCER.word_is_last == (`SEQUENCER.word_remaining == 0));
    end
    if (!`SEQUENCER.word_valid) assert (`SEQUENCER.word_is_last);
    if (`SEQUENCER.is_priming) assert (`SEQUENCER.word_valid && `SEQUENCER.word_needs_priming && `SEQUENCER.word_at_index == 0);

    `STAGE(`SEQUENCER.row)
    `RISING(`SEQUENCER.row_valid, `SEQUENCER.row_buffer_word,
        `SEQUENCER.row_buffer_word + `SEQUENCER.row_last_word + `SEQUENCER.row_needs_priming - `SEQUENCER.row_last_is_early,
        `SEQUENCER.row_ends_tile)
    if (`SEQUENCER.row_valid) assert (`SEQUENCER.row_last_word == `SEQUENCER.row_last_byte / 4);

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
    `ROW(`ROWS.row_valid, `ROWS.row_buffer_word, `ROWS.row_address[1:0], `ROWS.row_bus_end[3:0], `ROWS.row_ends_tile)

    `WHOLE_TILE(`ROWS.axis1)
    `ROW(`ROWS.axis1_valid, `ROWS.axis1_at_buffer_word, 0, `ROWS.axis1_bus_span, `ROWS.axis1_is_last)
    `ROW(!`ROWS.axis1_is_last, `ROWS.axis1_at_buffer_word + 2, 0, `ROWS.axis1_bus_span, 1)
    if (`ROWS.axis1_valid) assert (`ROWS.axis1_bus_span < 8);
    if (!`ROWS.axis1_is_last) assert (`ROWS.axis1_valid && `ROWS.axis1_remaining == 1);
    assert (floor == 0 && !is_mid_tile);
    assert (number == 2'(engine.exporter.tiles.dst_sequence + engine.exporter.tiles.step_taken));
    `ONE_STEP(engine.exporter.tiles)
end
