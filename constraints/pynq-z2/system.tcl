# The engine's registers on the processor's GP0, its memory through HP0, and its interrupt on the first line from the fabric.
add_ip ps processing_system7
apply_bd_automation -rule xilinx.com:bd_rule:processing_system7 \
    -config {make_external "FIXED_IO, DDR" apply_board_preset "1" Master "Disable" Slave "Disable"} [get_bd_cells ps]
configure ps PCW_USE_M_AXI_GP0 1 PCW_USE_S_AXI_HP0 1 PCW_USE_FABRIC_INTERRUPT 1 PCW_IRQ_F2P_INTR 1 \
    PCW_FPGA0_PERIPHERAL_FREQMHZ $clock_mhz
add_ip reset proc_sys_reset

attach_engine ps/FCLK_CLK0 reset/peripheral_aresetn ps/M_AXI_GP0 ps/S_AXI_HP0
connect ps/FCLK_CLK0 ps/M_AXI_GP0_ACLK ps/S_AXI_HP0_ACLK reset/slowest_sync_clk
connect ps/FCLK_RESET0_N reset/ext_reset_in
connect engine/irq ps/IRQ_F2P

map ps/Data engine/s_axil/reg0 0x40000000 0x4000
map engine/m_axi ps/S_AXI_HP0/HP0_DDR_LOWOCM 0 0x20000000
