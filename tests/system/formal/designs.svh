// How the engines of the design files here differ. Input 0 is `src`, and input 1 is `aux`.
//
// PER_INPUT(engine.job, _step_x) is that signal of every input, input 0 lowest.
// IF_FULL(a, b) is for a signal that only one of the engines has.
`ifdef FULL
localparam INPUTS = 2;
`define PER_INPUT(scope, suffix) {scope.aux``suffix, scope.src``suffix}
`define IF_FULL(full, plain) full
`else
localparam INPUTS = 1;
`define PER_INPUT(scope, suffix) scope.src``suffix
`define IF_FULL(full, plain) plain
`endif

// Where each direction's bursts meet the bus.
`ifdef BLOCKS
`define READS engine.importer.blocks
`define WRITES engine.exporter.blocks
`else
`define READS engine.importer
`define WRITES engine.exporter
`endif

// The input that a stage of the importer holds a part of.
`define INPUT_OF(stage) `IF_FULL(stage``_tag_operand, 1'b0)

// The parts of the importer, in the order in which a tile passes them.
`define TILES engine.importer.tiles
`define ROWS engine.importer.rows
`define TRANSFERS engine.importer.transfers
`define SEQUENCER engine.importer.sequencer
`define DECODER engine.importer.decoder
`define HALOS engine.importer.halos
`define REALIGNER engine.importer.realigner
