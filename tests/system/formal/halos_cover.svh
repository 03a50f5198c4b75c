// The assumptions of `halos.svh` allow a whole band of the widest tiles. A trace this long is too much to search for,
// so one job is spelled out: 24 x 2 bytes, aligned so that each row needs both FIFOs, with nothing that stalls it.
wire [INPUTS-1:0][31:0] address = `PER_INPUT(engine.job, _address);

reg [2:0] cycles = 0;
always @(posedge aclk) if (aresetn && cycles < 7) cycles <= cycles + 1;
always @* assume (is_active == (cycles == 7));

for (genvar i = 0; i < INPUTS; i++) always @* if (is_active) begin
    assume (last_tile_x == 2 && last_tile_y == 0 && reuses[i] && !is_outside[i]);
    assume (address[i] == 3 && &start_x[i] && step_x[i] == 8 && last_span_x[i] == 9 && limit_x[i] == 23);
    assume (pitch_y[i] == 24 && last_span_y[i] == 1 && limit_y[i] == 1);
`ifdef FULL
    assume (&`PER_INPUT(engine.job, _element_bytes) && `PER_INPUT(engine.job, _mirror_span_x) == {4'd1, 4'd1});
`endif
    assume (engine.importer.run_ready && `HALOS.has_word_valid == engine.importer.issue_is_full);
end

// What has been taken from the FIFOs, and how many tiles have been fed to their last word.
reg [3:0] heads_taken, tails_taken, tiles_fed;
always @(posedge aclk) begin
    if (`HALOS.supplied_valid) {heads_taken, tails_taken} <= {heads_taken + takes[HEAD], tails_taken + takes[TAIL]};
    if (`HALOS.supplied_valid) tiles_fed <= tiles_fed + engine.importer.issue_ends_tile;
    if (!is_active) {heads_taken, tails_taken, tiles_fed} <= 0;
end

always @* if (is_active) begin
    // Both rows of each input's second and third tile have taken their words, and none is left.
    band_of_three_ends: cover (tiles_fed == 3 * INPUTS && heads_taken == 4 * INPUTS && tails_taken == 4 * INPUTS
        && !`HALOS.heads.out_valid && !`HALOS.tails.out_valid);
`ifdef FULL
    patch_passes_kept_words: cover (`HALOS.move_valid && `HALOS.move_is_patch && `HALOS.heads.out_valid);
    inputs_share_the_fifos: cover (tiles_fed == 1 && `HALOS.heads.out_valid
        && `HALOS.supplied_valid && `LEAVES(engine.importer.issue));
`endif
end
