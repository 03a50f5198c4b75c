// What the buffers rely on the walkers for: each word bears the number of its tile, and a tile is exported in rising order.
wire imports = engine.importer.uop_valid && engine.importer.issue_loads;
wire exports = engine.exporter.uop_valid && engine.exporter.issue_loads;
wire uop_input = `INPUT_OF(engine.importer.uop);
reg [INPUTS-1:0][1:0] imported;
reg [1:0] exported, exported_word;
always @(posedge aclk) begin
    if (imports) imported[uop_input] <= imported[uop_input] + engine.importer.uop_ends_tile;
    if (exports && engine.exporter.uop_takes) exported_word <= engine.exporter.uop_buffer_word;
    if (exports && engine.exporter.uop_ends_tile) {exported, exported_word} <= {exported + 2'd1, 2'd0};
    if (!is_active) {imported, exported, exported_word} <= 0;
end

wire import_is_in_turn = !engine.importer.uop_valid || engine.importer.uop_tag_sequence == imported[uop_input];
wire export_is_in_turn = !engine.exporter.uop_valid || engine.exporter.uop_tag_sequence == exported;
wire export_rises = !engine.exporter.uop_valid || !engine.exporter.uop_takes
    || engine.exporter.uop_buffer_word >= exported_word;
