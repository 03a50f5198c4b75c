// What makes the properties of the AXI4 port inductive: each burst and each beat is in exactly one place.
// These are proved along with them.

`include "common.svh"

`RING(open_reads, `READS.outstanding.log, 2)
`RING(open_writes, `WRITES.outstanding.log, 2)
`RING(addresses, `WRITES.addresses.slots, 4)
`RING(write_behind, `WRITES.write_behind.slots, 4)

always @* if (engine.jobs.is_idle) assert (open_reads == 0 && open_writes == 0);

// Reads.
wire [1:0] in_memory = ars - rs;
wire waits_for_ar = !`READS.next_ar_skid_is_empty;
wire [4:0] words_to_come = (waits_for_ar ? 1 + `READS.next_ar_skid_extra_words : 0)
    + (m_axi_arvalid ? 1 + m_axi_arlen : 0)
    + (in_memory > 0 ? 1 + read_lengths[rs[0]] - read_beat : 0)
    + (in_memory > 1 ? 1 + read_lengths[!rs[0]] : 0);
always @* begin
    assert (open_reads == in_memory + waits_for_ar + m_axi_arvalid + (`READS.r_valid && `READS.r_last));
    if (read_beat) assert (owes_r && read_lengths[rs[0]]);
end

`ifndef BLOCKS
`RING(read_ahead, `READS.read_ahead.slots, 8)
wire [3:0] credit_used = `READS.words_requested - `READS.words_used;
always @* assert (credit_used < 8 && credit_used == words_to_come + `READS.r_valid + read_ahead
    + `READS.read_ahead.out_valid + `READS.word_used_valid);
`endif

// Writes. A list of bits is kept as a number: a 1, and then the bits, the oldest first.
function [15:0] with_bit(input [15:0] list, input is_there, input value);
    with_bit = is_there ? {list, value} : list;
endfunction
function [15:0] with_beats(input [15:0] list, input is_there, input has_two);
    with_beats = with_bit(with_bit(list, is_there && has_two, 0), is_there, 1);
endfunction

wire [1:0] unaddressed = admitted - aws, unwritten = admitted - ws, unanswered = admitted - bs;
wire [1:0] reserved_tail = `WRITES.reserved_after_tail - 1;
wire [1:0] reserved_apart = reserved_tail - `WRITES.reserved_head;
reg [15:0] lengths, lasts, reserved;
always @* begin
    lengths = with_bit(1, m_axi_awvalid, m_axi_awlen[0]);
    lasts = with_bit(1, m_axi_wvalid, m_axi_wlast);
    for (int slot = 0; slot < 4; slot++) begin
        lengths = with_bit(lengths, slot < addresses,
            `WRITES.addresses.ram.words[2'(`WRITES.addresses.slots_head + slot)][30]);
        lasts = with_bit(lasts, slot < write_behind,
            `WRITES.write_behind.ram.words[2'(`WRITES.write_behind.slots_head + slot)][36]);
    end
`ifdef BLOCKS
    lasts = with_bit(lasts, `WRITES.masked_valid, `WRITES.masked_last);
    lasts = with_bit(lasts, `WRITES.unmasked_valid, `WRITES.unmasked_last);
    lasts = with_bit(lasts, `WRITES.ring_read_valid, `WRITES.ring_read_is_last);
`else
    lasts = with_bit(lasts, `WRITES.write_behind_in_valid, `WRITES.realigner.out_ends_burst);
    lasts = with_bit(lasts, `WRITES.realigner.window_valid && `WRITES.realigner.window_emits,
        `WRITES.realigner.window_ends_burst);
    lasts = with_bit(lasts, `WRITES.wait2_valid && `WRITES.wait2_emits, `WRITES.wait2_ends_burst);
    lasts = with_bit(lasts, `WRITES.wait1_valid && `WRITES.wait1_emits, `WRITES.wait1_ends_burst);
    lasts = with_bit(lasts, `WRITES.read_valid && `WRITES.read_emits, `WRITES.read_ends_burst);
`endif
    reserved = lasts << `WRITES.sent_valid;
    lasts = with_beats(lasts, `WRITES.beat_valid, !`WRITES.beat_is_last);
    lasts = with_beats(lasts, !`WRITES.length_skid_is_empty, `WRITES.length_skid_extra_beats);

    assert (unanswered + `WRITES.b_valid == open_writes && unaddressed <= unanswered && unwritten <= unanswered);
    assert (lengths == with_bit(with_bit(1, unaddressed > 0, write_lengths[aws[0]]), unaddressed > 1, write_lengths[!aws[0]]));
    assert (lasts == with_beats(with_beats(1, unwritten > 0, write_lengths[ws[0]] && !write_beat), unwritten > 1,
        write_lengths[!ws[0]]));
    assert (reserved >> (`WRITES.reserved_has_room ? reserved_apart : 4) == 1);
    assert (`WRITES.reserved_has_room || reserved_apart == 0);
    assert (`WRITES.reserved_after_head == 2'(`WRITES.reserved_head + 1));
    if (!`WRITES.beat_is_last) assert (`WRITES.beat_valid && `WRITES.beat_remaining == 1);
    if (write_beat) assert (unwritten > 0 && write_lengths[ws[0]]);
end

`ifdef BLOCKS
// The bursts that wait for a ring have the positions after those of the words that are under way, which have room.
`define REQUESTS(side, position, under_way, room) \
    always @* if (is_active) begin \
        reg [4:0] last; \
        last = position + under_way - 1; \
        assert (under_way + (side.request_valid ? 1 + side.request_extra_words : 0) <= room); \
        assert (side.request_is_full || (!side.request_valid && side.next_request_skid_is_empty)); \
        if (side.request_is_full) last += 1 + side.request_extra_words; \
        if (side.request_is_full) assert (side.request_last_position == last); \
        if (!side.next_request_skid_is_empty) last += 1 + side.next_request_skid_extra_words; \
        if (!side.next_request_skid_is_empty) assert (side.next_request_skid_last_position == last); \
        if (side.counted_valid) last += 1 + side.counted_extra_words; \
        assert (side.last_position == last); \
    end

wire [4:0] words_to_read = words_to_come + `READS.r_valid;
wire [4:0] words_to_send = (`WRITES.beat_valid ? 1 + !`WRITES.beat_is_last : 0)
    + (`WRITES.length_skid_is_empty ? 0 : 1 + `WRITES.length_skid_extra_beats);
`REQUESTS(`READS, `READS.arrived, words_to_read, read_room)
`REQUESTS(`WRITES, `WRITES.sent_words, words_to_send, write_room)

always @* if (engine.jobs.load) assert (engine.jobs.is_idle);
always @* if (is_active && engine.job.takes_turns) assert ((engine.turns.is_writing ? open_reads : open_writes) == 0);
`endif
