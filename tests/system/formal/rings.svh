// The bus's side of each block buffer: no beat passes the limit that the realigner's side has set, whatever bursts come.
// That side is free here, except that a limit moves only forward, and stays within two rings of the bus.
wire [4:0] read_room = `READS.bus_limit - `READS.arrived, write_room = `WRITES.bus_limit - `WRITES.sent_words;
reg [4:0] last_read_limit, last_write_limit;
always @(posedge aclk) {last_read_limit, last_write_limit} <= is_active ? {`READS.bus_limit, `WRITES.bus_limit} : {5'd8, 5'd0};

always @* if (is_active) begin
    assume (read_room < 16 && 5'(`READS.bus_limit - last_read_limit) < 16);
    assume (write_room < 16 && 5'(`WRITES.bus_limit - last_write_limit) < 16);

    if (`READS.r_valid) beat_overwrites_no_live_word: assert (read_room > 0);
    if (`WRITES.credit_valid) beat_leaves_whole: assert (write_room > 0);
    // A burst is open from the cycle after it is admitted.
    if (engine.job.takes_turns) one_direction_is_open: assert (!`READS.outstanding.log_has_item || !`WRITES.outstanding.log_has_item);

    read_ring_wraps: cover (`READS.arrived == 10);
    write_ring_wraps: cover (`WRITES.sent_words == 10);
    turn_comes_back: cover (engine.job.takes_turns && bs == 1 && rs == 2 && m_axi_arvalid);
end
