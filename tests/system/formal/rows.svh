// The rows of strips take turns in four slots. No slot is written while it holds a row, or read unless it does.
// This looks at the ports of the two RAMs, and follows one slot of each.
`define INPUT_RAM engine.scratchpad.buffer0
`define OUTPUT_RAM engine.scratchpad.buffer1

// With no initial value, this is any slot.
reg [1:0] slot;
always @(posedge aclk) slot <= slot;

// The movers number their rows in turn, which takes only the counter in `rows`. Here it is assumed.
reg [2:0] imported, exported;
always @(posedge aclk) begin
    imported <= !is_active ? 0 : imported + (engine.importer.issue_valid && engine.importer.issue_ready && engine.importer.issue_ends_tile);
    exported <= !is_active ? 0 : exported + (engine.exporter.issue_valid && engine.exporter.issue_ready && engine.exporter.issue_ends_tile);
end

wire fills = `INPUT_RAM.write_lanes && `INPUT_RAM.write_address[3:2] == slot;
wire uses = `INPUT_RAM.read_enable && `INPUT_RAM.read_address[3:2] == slot;
wire computes = `OUTPUT_RAM.write_lanes && `OUTPUT_RAM.write_address[2:1] == slot;
wire drains = `OUTPUT_RAM.read_enable && `OUTPUT_RAM.read_address[2:1] == slot;

reg holds_input, holds_output;
always @(posedge aclk) begin
    if (`REALIGNER.out_valid && `REALIGNER.out_ends_tile && `INPUT_RAM.write_address[3:2] == slot) holds_input <= 1;
    if (engine.window_reader.src_row_end1_valid && `INPUT_RAM.read_address[3:2] == slot) holds_input <= 0;
    if (engine.scratchpad.dst_was_released && `OUTPUT_RAM.write_address[2:1] == slot) holds_output <= 1;
    if (engine.exporter.read_valid && engine.exporter.read_ends_tile && `OUTPUT_RAM.read_address[2:1] == slot) holds_output <= 0;
    if (!is_active) {holds_input, holds_output} <= 0;
end

always @* if (is_active) begin
    if (engine.importer.issue_is_full) assume (engine.importer.issue_tag_sequence == imported);
    if (engine.exporter.issue_is_full) assume (engine.exporter.issue_tag_sequence == exported);

    if (fills) row_is_kept_until_swept: assert (!holds_input);
    if (uses) sweep_reads_its_row: assert (holds_input);
    if (computes) row_is_kept_until_exported: assert (!holds_output);
    if (drains) exporter_reads_its_row: assert (holds_output);

    input_slot_is_refilled: cover (imported == 5 && fills);
    output_slot_is_drained_again: cover (exported == 4 && drains);
end
