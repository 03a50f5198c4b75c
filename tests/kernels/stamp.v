// A memory kernel for tiles of up to 8 x 4 u64, written from the manual's port table.
// It adds to each element its position, and its tile's flags. A tile that starts with all ones is never released.
module stamp (
    input wire clk,
    input wire rst,

    input wire src_available,
    input wire [31:0] src_origin_x, src_origin_y,
    input wire [3:0] src_size_x,
    input wire [2:0] src_size_y,
    input wire src_first_x, src_last_x, src_first_y, src_last_y,
    input wire [4:0] src_pitch_y,
    output wire src_acquire, src_release, src_read,
    output wire [4:0] src_read_address,
    input wire [63:0] src_read_data,

    input wire dst_available,
    input wire [31:0] dst_origin_x, dst_origin_y,
    input wire [3:0] dst_size_x,
    input wire [2:0] dst_size_y,
    input wire dst_first_x, dst_last_x, dst_first_y, dst_last_y,
    input wire [4:0] dst_pitch_y,
    output wire dst_acquire, dst_release,
    output wire [4:0] dst_write_address,
    output wire [7:0] dst_write,
    output wire [63:0] dst_write_data
);
    localparam [2:0] IDLE = 0, READ = 1, WAIT = 2, WRITE = 3, STUCK = 4;

    reg [2:0] state, y, size_y;
    reg [3:0] x, size_x, flags;
    reg [31:0] origin_x, origin_y;

    wire ends_row = x == size_x - 1;
    wire ends_tile = ends_row && y == size_y - 1;
    wire is_poisoned = x == 0 && y == 0 && &src_read_data;

    assign src_acquire = state == IDLE && src_available && dst_available;
    assign dst_acquire = src_acquire;
    assign src_read = state == READ;
    assign src_read_address = y * src_pitch_y + {1'b0, x};
    assign dst_write_address = y * dst_pitch_y + {1'b0, x};
    assign dst_write = {8{state == WRITE}};
    assign dst_write_data = src_read_data + {flags, 28'd0, origin_y[15:0] + {13'd0, y}, origin_x[15:0] + {12'd0, x}};
    assign src_release = state == WRITE && ends_tile && !is_poisoned;
    assign dst_release = src_release;

    always @(posedge clk) begin
        if (rst) state <= IDLE;
        else case (state)
            IDLE: if (src_acquire) begin
                {x, y} <= 0;
                {origin_x, origin_y, size_x, size_y} <= {src_origin_x, dst_origin_y, dst_size_x, src_size_y};
                flags <= {src_first_x, dst_last_x, dst_first_y, src_last_y};
                state <= READ;
            end
            READ: state <= WAIT;
            WAIT: state <= WRITE;
            WRITE: begin
                x <= ends_row ? 0 : x + 1;
                y <= y + {2'd0, ends_row};
                state <= is_poisoned ? STUCK : ends_tile ? IDLE : READ;
            end
            default: ;
        endcase
    end
endmodule
