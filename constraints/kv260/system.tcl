# The engine's registers on the processor's HPM0, its memory through HP0, and its interrupt on the first line from the fabric.
add_ip ps zynq_ultra_ps_e
apply_bd_automation -rule xilinx.com:bd_rule:zynq_ultra_ps_e -config {apply_board_preset "1"} [get_bd_cells ps]
configure ps PSU__USE__M_AXI_GP0 1 PSU__USE__M_AXI_GP1 0 PSU__USE__M_AXI_GP2 0 PSU__USE__S_AXI_GP2 1 \
    PSU__SAXIGP2__DATA_WIDTH 128 PSU__USE__IRQ0 1 PSU__CRL_APB__PL0_REF_CTRL__FREQMHZ $clock_mhz
add_ip reset proc_sys_reset

attach_engine ps/pl_clk0 reset/peripheral_aresetn ps/M_AXI_HPM0_FPD ps/S_AXI_HP0_FPD
connect ps/pl_clk0 ps/maxihpm0_fpd_aclk ps/saxihp0_fpd_aclk reset/slowest_sync_clk
connect ps/pl_resetn0 reset/ext_reset_in
connect engine/irq ps/pl_ps_irq0

map ps/Data engine/s_axil/reg0 0xA0000000 0x4000
map engine/m_axi ps/SAXIGP2/HP0_DDR_LOW 0 0x80000000
