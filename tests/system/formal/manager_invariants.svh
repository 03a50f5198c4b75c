// What makes the properties of the AXI4 port inductive: each burst and each beat is in exactly one place.
// These are proved along with them.

`include "common.svh"

`RING(open_reads, engine.importer.outstanding.log, 2)
`RING(read_ahead, engine.importer.read_ahead.slots, 8)
`RING(open_writes, engine.exporter.outstanding.log, 2)
`RING(addresses, engine.exporter.addresses.slots, 4)
`RING(write_behind, engine.exporter.write_behind.slots, 4)

always @* if (engine.jobs.is_idle) assert (open_reads == 0 && open_writes == 0);

// Reads.
wire [1:0] in_memory = ars - rs;
wire waits_for_ar = !engine.importer.next_ar_skid_is_empty;
wire [3:0] credit_used = engine.importer.words_requested - engine.importer.words_used;
wire [4:0] words_to_come = (waits_for_ar ? 1 + engine.importer.next_ar_skid_extra_words : 0)
    + (m_axi_arvalid ? 1 + m_axi_arlen : 0)
    + (in_memory > 0 ? 1 + read_lengths[rs[0]] - read_beat : 0)
    + (in_memory > 1 ? 1 + read_lengths[!rs[0]] : 0);
always @* begin
    assert (open_reads == in_memory + waits_for_ar + m_axi_arvalid + (engine.importer.r_valid && engine.importer.r_last));
    assert (credit_used < 8 && credit_used == words_to_come + engine.importer.r_valid + read_ahead
        + engine.importer.read_ahead.out_valid + engine.importer.word_used_valid);
    if (read_beat) assert (owes_r && read_lengths[rs[0]]);
end

// Writes. A list of bits is kept as a number: a 1, and then the bits, the oldest first.
function [15:0] with_bit(input [15:0] list, input is_there, input value);
    with_bit = is_there ? {list, value} : list;
endfunction
function [15:0] with_beats(input [15:0] list, input is_there, input has_two);
    with_beats = with_bit(with_bit(list, is_there && has_two, 0), is_there, 1);
endfunction

wire [1:0] unaddressed = admitted - aws, unwritten = admitted - ws, unanswered = admitted - bs;
wire [1:0] reserved_tail = engine.exporter.reserved_after_tail - 1;
wire [1:0] reserved_apart = reserved_tail - engine.exporter.reserved_head;
reg [15:0] lengths, lasts, reserved;
always @* begin
    lengths = with_bit(1, m_axi_awvalid, m_axi_awlen[0]);
    lasts = with_bit(1, m_axi_wvalid, m_axi_wlast);
    for (int slot = 0; slot < 4; slot++) begin
        lengths = with_bit(lengths, slot < addresses,
            engine.exporter.addresses.ram.words[2'(engine.exporter.addresses.slots_head + slot)][30]);
        lasts = with_bit(lasts, slot < write_behind,
            engine.exporter.write_behind.ram.words[2'(engine.exporter.write_behind.slots_head + slot)][36]);
    end
    lasts = with_bit(lasts, engine.exporter.write_behind_in_valid, engine.exporter.realigner.out_ends_burst);
    lasts = with_bit(lasts, engine.exporter.realigner.window_valid && engine.exporter.realigner.window_emits,
        engine.exporter.realigner.window_ends_burst);
    lasts = with_bit(lasts, engine.exporter.wait2_valid && engine.exporter.wait2_emits, engine.exporter.wait2_ends_burst);
    lasts = with_bit(lasts, engine.exporter.wait1_valid && engine.exporter.wait1_emits, engine.exporter.wait1_ends_burst);
    lasts = with_bit(lasts, engine.exporter.read_valid && engine.exporter.read_emits, engine.exporter.read_ends_burst);
    reserved = lasts << engine.exporter.sent_valid;
    lasts = with_beats(lasts, engine.exporter.beat_valid, !engine.exporter.beat_is_last);
    lasts = with_beats(lasts, !engine.exporter.length_skid_is_empty, engine.exporter.length_skid_extra_beats);

    assert (unanswered + engine.exporter.b_valid == open_writes && unaddressed <= unanswered && unwritten <= unanswered);
    assert (lengths == with_bit(with_bit(1, unaddressed > 0, write_lengths[aws[0]]), unaddressed > 1, write_lengths[!aws[0]]));
    assert (lasts == with_beats(with_beats(1, unwritten > 0, write_lengths[ws[0]] && !write_beat), unwritten > 1,
        write_lengths[!ws[0]]));
    assert (reserved >> (engine.exporter.reserved_has_room ? reserved_apart : 4) == 1);
    assert (engine.exporter.reserved_has_room || reserved_apart == 0);
    assert (engine.exporter.reserved_after_head == 2'(engine.exporter.reserved_head + 1));
    if (!engine.exporter.beat_is_last) assert (engine.exporter.beat_valid && engine.exporter.beat_remaining == 1);
    if (write_beat) assert (unwritten > 0 && write_lengths[ws[0]]);
end
