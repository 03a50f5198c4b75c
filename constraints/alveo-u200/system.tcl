# The engine's registers in BAR 0 of AMD's bridge, its memory through one window that leaves addresses as they are,
# and its interrupt as one MSI vector. The board's files give the pins.
if {$clock_mhz ni {125 250}} {
    error "The bridge gives the engine 125 or 250 MHz, and the board's bus.clock_mhz is $clock_mhz."
}
add_ip reference util_ds_buf C_BUF_TYPE IBUFDSGTE DIFF_CLK_IN_BOARD_INTERFACE pcie_refclk
add_ip pcie xdma functional_mode AXI_Bridge mode_selection Advanced \
    PCIE_BOARD_INTERFACE pci_express_x4 SYS_RST_N_BOARD_INTERFACE pcie_perstn \
    pl_link_cap_max_link_width X4 pl_link_cap_max_link_speed 8.0_GT/s \
    axi_data_width [expr {32000 / $clock_mhz}]_bit axisten_freq $clock_mhz axi_addr_width 64 \
    c_s_axi_supports_narrow_burst true xdma_axilite_slave true \
    vendor_id $pci_vendor pf0_device_id $pci_device pf0_base_class_menu Processing_accelerators \
    pf0_bar0_scale Kilobytes pf0_bar0_size 16 pciebar2axibar_0 0x0000000000000000 \
    axibar_num 1 axibar2pciebar_0 0x0000000000000000 \
    pf0_interrupt_pin NONE pf0_msi_enabled true pf0_msix_enabled false xdma_num_usr_irq 1
make_bd_intf_pins_external [get_bd_intf_pins reference/CLK_IN_D]
make_bd_intf_pins_external [get_bd_intf_pins pcie/pcie_mgt]
make_bd_pins_external [get_bd_pins pcie/sys_rst_n]
connect reference/IBUF_DS_ODIV2 pcie/sys_clk
connect reference/IBUF_OUT pcie/sys_clk_gt

attach_engine pcie/axi_aclk pcie/axi_aresetn pcie/M_AXI_B pcie/S_AXI_B

create_bd_cell -type module -reference ${name}_msi msi
connect pcie/axi_aclk msi/aclk
connect pcie/axi_aresetn msi/aresetn
connect engine/irq msi/irq
connect pcie/msi_enable msi/msi_enable
connect msi/usr_irq_req pcie/usr_irq_req
connect pcie/usr_irq_ack msi/usr_irq_ack
connect_bus msi/m_axil pcie/S_AXI_LITE

map pcie/M_AXI_B engine/s_axil/reg0 0 0x4000
map engine/m_axi pcie/S_AXI_B/BAR0 0 [format 0x%X [expr {1 << $address_width}]]
map msi/m_axil pcie/S_AXI_LITE/CTL0 0 0x20000000
