// What the buffers rely on the walkers for: each word names the turn of its tile, and a tile is exported in rising order.
wire imports = engine.importer.tick_valid && engine.importer.tick_ready;
wire exports = engine.exporter.tick_valid && engine.exporter.tick_ready;
wire tick_input = `INPUT_OF(engine.importer.tick);
reg [INPUTS-1:0][1:0] imported;
reg [1:0] exported, exported_word;
always @(posedge aclk) begin
    if (imports) imported[tick_input] <= imported[tick_input] + engine.importer.tick_ends_tile;
    if (exports && engine.exporter.tick_takes) exported_word <= engine.exporter.tick_buffer_word;
    if (exports && engine.exporter.tick_ends_tile) {exported, exported_word} <= {exported + 2'd1, 2'd0};
    if (!is_active) {imported, exported, exported_word} <= 0;
end

wire import_names_turn = !engine.importer.tick_valid || engine.importer.tick_tag_turn == imported[tick_input];
wire export_names_turn = !engine.exporter.tick_valid || engine.exporter.tick_tag_turn == exported;
wire export_rises = !engine.exporter.tick_valid || !engine.exporter.tick_takes
    || engine.exporter.tick_buffer_word >= exported_word;
